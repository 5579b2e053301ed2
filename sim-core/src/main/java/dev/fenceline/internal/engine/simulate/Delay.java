package dev.fenceline.internal.engine.simulate;

/**
 * One delay of a schedule that hunts bugs.
 *
 * @param id what a reduced schedule calls it
 * @param thread the one that is delayed, or the first of the block or launch
 */
public record Delay(int id, Kind kind, int thread, int pc, long lengthNs) {
  /** What is delayed. */
  public enum Kind {
    LATE_LAUNCH,
    LATE_BLOCK,
    LATE_AGENT,
    STRAGGLER,
    /** A change of priority: the thread stops while the others run. */
    PAUSE,
    LATE_STORE,
    /** The load takes the oldest value that the model allows. */
    STALE_LOAD,
    /** The load takes its value only when that is needed. */
    LATE_LOAD,
    /** The load takes a later write through another proxy. */
    OVERTAKEN_LOAD,
    /** The launch starts only when its GPU runs no other that it could have overlapped. */
    HELD_LAUNCH,
    /** The threads of a block are held up at one test of an mbarrier, each time that they come. */
    LATE_WAIT
  }
}
