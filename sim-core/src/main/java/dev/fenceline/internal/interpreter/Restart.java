package dev.fenceline.internal.interpreter;

/** Thrown when a run shows that events made so far were cut, qualified or left out wrongly. */
public final class Restart extends RuntimeException {
  /** What was learnt. Unless it says otherwise, the thrower has already noted it. */
  public enum Reason {
    /** An access covers part of a cell. */
    FINER_CELLS,
    /** A wait polls, or a branch tests, a word that was taken for data. */
    POLLED_WORD,
    /** A block's exit left out shared memory that others access. */
    SHARED_FROM_OUTSIDE,
    /** A thread forked more agents than it had room for. The catcher must make room, or give up. */
    MORE_AGENTS,
    /** A condition of a reduction does not hold. */
    FEWER_REDUCTIONS,
    /** A loop goes round with effects that a wait may have. The catcher must allow them. */
    WIDER_WAITS
  }

  private final Reason reason;

  public Restart(Reason reason) {
    super(reason.name(), null, false, false);
    this.reason = reason;
  }

  public Reason reason() {
    return reason;
  }
}
