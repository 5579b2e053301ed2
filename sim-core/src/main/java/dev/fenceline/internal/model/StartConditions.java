package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.program.LaunchOrder;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.BitSet;
import java.util.stream.IntStream;

/**
 * PTX ISA 9.7.13.13: a dependent launch starts only when each block of its primary has ended, or
 * has a thread that has triggered. That orders no memory, so it only rules out the executions in
 * which a trigger depends on what the dependent launch did, or never comes.
 *
 * <p>Which thread triggers for a block is no edge of an execution. So the searches start a
 * dependent launch with its primary, and ask here before they report anything.
 */
public final class StartConditions {
  private final Execution execution;
  private final Threads threads;
  private final boolean over;
  private final BitSet unstarted = new BitSet();

  /** The nodes of {@link Dependencies} that follow the start of such a launch. */
  private BitSet ruledOut = new BitSet();

  /**
   * @param over whether no thread can go on, so that one which has not triggered never will
   */
  public StartConditions(Execution execution, boolean over) {
    this.execution = execution;
    this.over = over;
    threads = execution.threads();
    LaunchOrder order = threads.order();
    if (!order.hasDependents()) {
      return;
    }
    IntStream.range(0, threads.program().launches().size())
        .filter(launch -> order.primary(launch) >= 0)
        .forEach(unstarted::set);
    // A loose read may as well take another write, which need not follow the launch.
    Digraph graph =
        Dependencies.plus(
            new Causality(execution),
            read -> execution.isLoose(read) && (!over || execution.writesAt(read).length > 1));
    for (int left = -1; left != unstarted.cardinality(); ) {
      left = unstarted.cardinality();
      ruledOut = graph.reachedFrom(starts());
      for (int launch : unstarted.stream().toArray()) {
        int primary = order.primary(launch);
        unstarted.set(launch, unstarted.get(primary) || !hasTriggered(primary));
      }
    }
  }

  /** Whether an event could not have happened, as it depends on a launch that had not started. */
  public boolean rulesOut(int event) {
    return ruledOut.get(event);
  }

  /** Whether a dependent launch's condition is not met. */
  public boolean isUnstarted(int launch) {
    return unstarted.get(launch);
  }

  private IntList starts() {
    IntList gates = new IntArrayList();
    for (int id = 0; id < execution.size(); id++) {
      Event event = execution.event(id);
      boolean waitsToStart =
          event.action() instanceof Action.Wait
              && event.meets(SyncPoint.Kind.LAUNCH)
              && !event.awaitsPrimary(threads);
      if (unstarted.get(threads.place(event.thread()).launch()) && !waitsToStart) {
        gates.add(Dependencies.gate(execution, id));
      }
    }
    return gates;
  }

  private boolean hasTriggered(int launch) {
    int end = threads.firstOfLaunch(launch + 1);
    for (int first = threads.firstOfLaunch(launch);
        first < end;
        first = threads.place(first).blockEnd()) {
      int[] own =
          IntStream.range(first, threads.place(first).blockEnd())
              .filter(thread -> threads.place(thread).agent() == 0)
              .toArray();
      if (IntStream.of(own).noneMatch(this::triggers) && !IntStream.of(own).allMatch(this::ends)) {
        return false;
      }
    }
    return true;
  }

  private boolean triggers(int thread) {
    IntList own = execution.ofThread(thread);
    for (int id : own) {
      if (execution.event(id).meets(SyncPoint.Kind.TRIGGER)) {
        return !rulesOut(id);
      }
    }
    return !over
        && endOf(thread) < 0
        && (own.isEmpty()
            || !ruledOut.get(Dependencies.gate(execution, own.getInt(own.size() - 1))));
  }

  private boolean ends(int thread) {
    return endOf(thread) < 0 ? !over : !rulesOut(endOf(thread));
  }

  private int endOf(int thread) {
    IntList own = execution.ofThread(thread);
    int last = own.isEmpty() ? -1 : own.getInt(own.size() - 1);
    return last >= 0 && execution.event(last).endsThread() ? last : -1;
  }
}
