package dev.fenceline.internal;

/**
 * Hears what a run did, once and in a fixed order, though not in the order of time. Times are
 * virtual nanoseconds.
 */
public interface TraceListener {
  TraceListener NONE = new TraceListener() {};

  /** A block, by its launch's position in the program and its own in the launch. */
  record Track(int launch, int block) {}

  /** What a block was doing. */
  enum Activity {
    /** Waiting for an SM. */
    QUEUED,
    /** On an SM. Waits and fences lie inside this span. */
    RESIDENT,
    /** At least one of its threads was polling. A block's waits do not overlap. */
    WAIT,
    /** At least one of its threads was in a fence. A block's fences do not overlap. */
    FENCE,
    /** Asynchronous work that it started, which may overlap other work and outlive the block. */
    AGENT
  }

  default void span(Track track, Activity activity, long startNs, long endNs) {}

  /** A write by one block ended a wait of another; {@code flag} names the memory. */
  default void arrow(Track from, long sentNs, Track to, long seenNs, String flag) {}
}
