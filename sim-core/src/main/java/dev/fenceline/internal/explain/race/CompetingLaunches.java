package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.explain.index.ExecutionIndex;

/** Explains a read that took one launch's write in place of another's. */
public final class CompetingLaunches {
  private CompetingLaunches() {}

  /** Takes two unordered writes of a word, and returns whether a missing event is to blame. */
  public static boolean explain(ExecutionIndex run, Causes causes, int taken, int meant) {
    LaunchLinks launches = new LaunchLinks(run, taken, meant);
    if (!launches.lacksEvent()) {
      return false;
    }
    launches.explainEvent(causes);
    return true;
  }
}
