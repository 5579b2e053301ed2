package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.Signals;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Two threads each raise a flag and test the other's, and both find it down. */
final class StoreBuffering {
  private StoreBuffering() {}

  /** Reports that pattern if it is what lets both accesses run. */
  static boolean explain(ExecutionIndex run, Signals signals, Causes causes, int one, int other) {
    int ownTest = missedFlag(run, signals, one, other);
    int otherTest = missedFlag(run, signals, other, one);
    if (ownTest < 0 || otherTest < 0) {
      return false;
    }
    String scope = Words.of(run.distance(one, other));
    for (int test : List.of(ownTest, otherTest)) {
      causes.addInstruction(
          "Store buffering: each thread raises its flag, then reads the other's and misses it. Release and acquire"
              + " do not keep a load behind an earlier store; only fence.sc in both threads does.",
          "fence.sc." + scope,
          "before this line",
          test);
      Arrays.stream(run.execution().writesAt(test)).forEach(causes::show);
    }
    return true;
  }

  /** A test before one access that missed a store made before the other thread's tests, or -1. */
  private static int missedFlag(ExecutionIndex run, Signals signals, int access, int other) {
    int[] otherTests = tests(run, signals, other).toArray();
    return tests(run, signals, access)
        .filter(
            test ->
                Arrays.stream(run.execution().writesAt(test))
                    .anyMatch(
                        raise ->
                            run.co(run.execution().source(test), raise)
                                && Arrays.stream(otherTests)
                                    .anyMatch(
                                        later -> run.event(raise).precedes(run.event(later)))))
        .findFirst()
        .orElse(-1);
  }

  private static IntStream tests(ExecutionIndex run, Signals signals, int access) {
    return run.execution()
        .ofThread(run.event(access).thread())
        .intStream()
        .filter(
            id ->
                run.event(id).precedes(run.event(access))
                    && run.event(id).isRead()
                    && run.order(id).isStrong()
                    && signals.steers(id)
                    && !signals.polls(id));
  }
}
