package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Restart;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.List;

/** Where the explorer may take its short cuts. What a search learns here outlasts its restarts. */
public final class Reductions {
  final Fallback flags;
  final Fallback counters;

  /** The flags on which a wait could have taken a later write. */
  private final LongSet withChoice = new LongOpenHashSet();

  /** The flags whose waits were taken to have no such choice, since the last start. */
  private final LongSet reliedOn = new LongOpenHashSet();

  private boolean applied;
  private boolean keepsFailedTries;

  public Reductions(boolean enabled) {
    this(new Fallback(enabled), new Fallback(enabled));
  }

  private Reductions(Fallback flags, Fallback counters) {
    this.flags = flags;
    this.counters = counters;
  }

  /** Whether any wait or atomic has been reduced. */
  public boolean wereApplied() {
    return applied;
  }

  Reductions copy() {
    Reductions copy = new Reductions(flags.copy(), counters.copy());
    copy.withChoice.addAll(withChoice);
    copy.reliedOn.addAll(reliedOn);
    copy.applied = applied;
    copy.keepsFailedTries = keepsFailedTries;
    return copy;
  }

  /** A number that grows with whatever is learnt without a restart. */
  int version() {
    return withChoice.size() + reliedOn.size() + (applied ? 1 : 0);
  }

  void startAgain() {
    reliedOn.clear();
  }

  void noteApplied() {
    applied = true;
  }

  /** Gives up all that a graph reduces, after it let something through that is not real. */
  Restart giveUp(Graph graph) {
    List<Event> waits = new ArrayList<>();
    List<Event> updates = new ArrayList<>();
    for (Node node : graph.nodes) {
      if (node.counted != null) {
        updates.add(node.event);
      } else if (node.waiter != null) {
        waits.add(node.event);
      }
    }
    Restart unused = counters.giveUp(graph.threads, updates);
    return flags.giveUp(graph.threads, waits);
  }

  boolean keepsFailedTries() {
    return keepsFailedTries;
  }

  /**
   * A wait's last try stands for its failed ones in every race. That ends once a race is excused
   * for its values, since a failed try reads another.
   */
  void noteExcusedPoll() {
    keepsFailedTries = true;
    throw new Restart(false);
  }

  void noteChoice(long cell) {
    if (withChoice.add(cell) && reliedOn.contains(cell)) {
      throw new Restart(false);
    }
  }

  /** Whether waits on a flag have had a choice. If not, the first that does restarts the search. */
  boolean hasChoice(long cell) {
    if (withChoice.contains(cell)) {
      return true;
    }
    reliedOn.add(cell);
    return false;
  }
}
