package dev.fenceline.internal.explain.hang;

import dev.fenceline.internal.execution.Stall;
import java.util.List;

/**
 * A stuck thread, in words.
 *
 * @param shown the events that the trace should hold for it
 */
record Waiter(
    Stall stall, Cause cause, String did, String problem, String change, List<Integer> shown) {
  static final int MOST_NAMES = 2;

  /** Why a thread waits, from the likeliest root of a hang to its merest consequence. */
  enum Cause {
    OVERTAKEN("the value that it wants was overwritten"),
    DESERTED("a thread that it counts on never comes"),
    WRITER_QUEUED("the writer cannot get an SM"),
    NEVER_WRITTEN("the value never comes"),
    WRITER_WAITS("the writer is itself stuck"),
    MEMBER_WAITS("a thread that it counts on is itself stuck");

    final String words;

    Cause(String words) {
      this.words = words;
    }
  }
}
