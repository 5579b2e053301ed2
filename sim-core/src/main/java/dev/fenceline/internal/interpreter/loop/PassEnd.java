package dev.fenceline.internal.interpreter.loop;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.program.analysis.Loop;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A thread that has come back to the start of a loop.
 *
 * @param last the pass that it has just made
 * @param carried the loop's live registers now
 * @param address what the next pass polls first, or 0
 * @param touches its accesses, up to the end of the pass
 * @param meets whether it met other threads in the pass
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and on a hot path.
record PassEnd(
    Iteration last,
    long[] carried,
    long address,
    Iteration.@Nullable Touch touches,
    boolean meets,
    int bound) {

  /** Whether the accesses that another pass might not make have been made by one that was kept. */
  boolean isKept(boolean anyMayDiffer) {
    return last.kept().containsAll(last.unusualAccesses(touches, anyMayDiffer));
  }

  /** Blocks the thread, which is back where it was when an earlier pass began. */
  void spin(ThreadState state, Iteration since, boolean alwaysAlike) {
    LoopWatch.set(state, last.loop(), i -> since.carried()[i]);
    state.spin(
        since,
        alwaysAlike
            && last.loop().kind() == Loop.Kind.WAIT
            && last.unusualAccesses(touches, false).isEmpty());
  }

  /** Begins the next pass after one that was wasted, or that {@code counts} towards the bound. */
  void repeat(ThreadState state, Retries retries, boolean counts) {
    Set<List<Long>> kept = counts ? Set.of() : kept();
    int repeats = last.repeats() + (counts ? 1 : 0);
    state.iterations = last.next(state, carried, address, kept, repeats, retries);
    if (repeats > LoopWatch.MOST_REPEATS) {
      state.status = ThreadState.Status.RUNAWAY;
    } else if (repeats > bound && counts) {
      // A trip count that was fixed before the loop runs out by itself, if the loop counts at all.
      boolean advances = !Arrays.equals(last.carried(), carried);
      Sources reads = advances ? last.exitReads().from(last.enteredAt()) : last.exitReads();
      if (!reads.isEmpty()) {
        state.emit(new Action.PastBound(reads, last.enteredAt()), ThreadState.NOTHING);
      }
    }
  }

  /** Begins a pass with registers that have been set for it. */
  void restart(ThreadState state, Retries retries) {
    state.iterations =
        last.next(
            state, LoopWatch.carried(state, last.loop()), address, kept(), last.repeats(), retries);
  }

  private Set<List<Long>> kept() {
    Set<List<Long>> kept = new HashSet<>(last.unusualAccesses(touches, true));
    kept.addAll(last.kept());
    return kept;
  }
}
