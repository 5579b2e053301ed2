package dev.fenceline.internal.device;

/** Tells when a thread's loop is stuck: it has gone round for long, with no effect anywhere. */
final class SpinWatch {
  /** How many repeats, or polls of a barrier, pass between two looks at the other threads. */
  static final int LOOK = 1024;

  /** A loop is stuck after this many quiet looks; after more if its registers change. */
  private static final int IDLE_LOOKS = 8;

  private static final int BUSY_LOOKS = 2048;

  /** How many effects the run had when the loop was found to be stuck. */
  private volatile long stuckAt = -1;

  private int quietLooks;
  private long effectsSeen = -1;
  private int registersSeen;

  /** Takes the run's count of effects and a hash of the thread's registers. */
  void look(long effects, int registers) {
    quietLooks = effects == effectsSeen ? quietLooks + 1 : 0;
    stuckAt = quietLooks >= (registers == registersSeen ? IDLE_LOOKS : BUSY_LOOKS) ? effects : -1;
    effectsSeen = effects;
    registersSeen = registers;
  }

  boolean isStuckAt(long effects) {
    return stuckAt == effects;
  }
}
