package dev.fenceline.internal.program;

/**
 * How one reading of a program settles what PTX leaves to the GPU: the lane that {@code elect.sync}
 * picks, and the lanes that {@code activemask} finds. It remembers which of those were asked for,
 * so that a check can read the program again with the others.
 */
public final class Choices {
  public static final int LAST_LANE = Machine.WARP - 1;

  private final int electedLane;
  private final boolean converged;
  private volatile boolean elects;
  private volatile boolean groups;

  public Choices(int electedLane, boolean converged) {
    this.electedLane = electedLane;
    this.converged = converged;
  }

  /** The ones that code is least likely to count on: the last lane, and each lane alone. */
  static Choices usual() {
    return new Choices(LAST_LANE, false);
  }

  /** An election picks the last lane of its mask up to this one, or else the first. */
  public int electedLane() {
    elects = true;
    return electedLane;
  }

  /** Whether lanes that take the same branches run together, rather than each alone. */
  public boolean converged() {
    groups = true;
    return converged;
  }

  public boolean elects() {
    return elects;
  }

  public boolean groups() {
    return groups;
  }

  /** Whether other choices could make another program. */
  public boolean matter() {
    return elects || groups;
  }

  Choices unasked() {
    return new Choices(electedLane, converged);
  }
}
