package dev.fenceline.internal.explain.race;

import java.util.List;

/**
 * A way by which one access was meant to come before another.
 *
 * @param events all that it passes, in order
 * @param hops where it goes from one thread to another
 * @param cost how much is wrong with it
 */
record OrderingPath(List<Integer> events, List<Hop> hops, int cost) {
  /** What takes a path to another thread. */
  enum Kind {
    /** A barrier, a launch boundary, a fork, a join or the order of {@code fence.sc}. */
    SOUND,
    /** A write that the other thread read. */
    SIGNAL,
    /** A write that the other thread is still waiting for. */
    AWAITED_SIGNAL,
    /** A write that the other thread went on without. */
    MISSED_SIGNAL,
    /** A block barrier that is not there. */
    NO_BARRIER,
    /** A wait for asynchronous work that is not there. */
    NO_JOIN
  }

  /**
   * One change of thread.
   *
   * @param read the receiving end of a signal, and otherwise {@code to}
   * @param to where the path goes on: that read, or a later event that acquires for it
   */
  record Hop(Kind kind, int from, int read, int to) {}

  /** Whether every hop happened in the execution, however weakly. */
  boolean isReal() {
    return hops.stream().allMatch(hop -> hop.kind() == Kind.SOUND || hop.kind() == Kind.SIGNAL);
  }

  int first() {
    return events.get(0);
  }

  int last() {
    return events.get(events.size() - 1);
  }
}
