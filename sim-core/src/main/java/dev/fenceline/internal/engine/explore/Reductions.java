package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Restart;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where the explorer may take its short cuts. What a search learns here outlasts its restarts. */
public final class Reductions {
  final Fallback flags;
  final Fallback counters;
  final Fallback fixedLoads;
  final SeparateGpus gpus;

  /** The flags on which a wait could have taken a later write. */
  private final LongSet withChoice = new LongOpenHashSet();

  /** The flags whose waits were taken to have no such choice, since the last start. */
  private final LongSet reliedOn = new LongOpenHashSet();

  private boolean applied;
  private boolean keepsFailedTries;
  private boolean keepsTears;

  private final long racyWork;
  private @Nullable RacyReads racyReads;

  /** With every value of every racy read. */
  public Reductions(boolean enabled) {
    this(enabled, Long.MAX_VALUE);
  }

  /** With so much work, in events, for the values of {@linkplain RacyReads racy reads}. */
  public Reductions(boolean enabled, long racyWork) {
    this(
        new Fallback(enabled),
        new Fallback(enabled),
        new Fallback(enabled),
        new SeparateGpus(enabled),
        racyWork);
  }

  private Reductions(
      Fallback flags, Fallback counters, Fallback fixedLoads, SeparateGpus gpus, long racyWork) {
    this.gpus = gpus;
    this.fixedLoads = fixedLoads;
    this.racyWork = racyWork;
    this.flags = flags;
    this.counters = counters;
  }

  /** Whether any wait or atomic has been reduced. */
  public boolean wereApplied() {
    return applied;
  }

  Reductions copy() {
    Reductions copy =
        new Reductions(
            flags.copy(),
            counters.copy(),
            fixedLoads.copy(),
            new SeparateGpus(false),
            Long.MAX_VALUE);
    copy.withChoice.addAll(withChoice);
    copy.reliedOn.addAll(reliedOn);
    copy.applied = applied;
    copy.keepsFailedTries = keepsFailedTries;
    copy.keepsTears = keepsTears;
    return copy;
  }

  /** A number that grows with whatever is learnt without a restart. */
  int version() {
    return withChoice.size() + reliedOn.size() + (applied ? 1 : 0);
  }

  /** One limit serves all the admission orders of a search, and begins anew with its results. */
  RacyReads racyReads(SearchResults tally) {
    if (racyReads == null || !racyReads.isFor(tally)) {
      racyReads = new RacyReads(tally, racyWork);
    }
    return racyReads;
  }

  void startAgain(Threads threads) {
    gpus.startAgain(threads);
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
    throw new Restart(Restart.Reason.FEWER_REDUCTIONS);
  }

  boolean keepsTears() {
    return keepsTears;
  }

  /**
   * A torn read is a dead end only until some write comes that could take its place in one part.
   */
  void notePartialWrite() {
    keepsTears = true;
    throw new Restart(Restart.Reason.FEWER_REDUCTIONS);
  }

  void noteChoice(long cell) {
    if (withChoice.add(cell) && reliedOn.contains(cell)) {
      throw new Restart(Restart.Reason.FEWER_REDUCTIONS);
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
