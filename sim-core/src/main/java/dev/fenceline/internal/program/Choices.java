package dev.fenceline.internal.program;

import java.util.concurrent.atomic.AtomicInteger;

/**
 * How one reading of a program settles what PTX leaves to the GPU: the lane that {@code elect.sync}
 * picks, the lanes that {@code activemask} finds, and how the SMs' clocks differ. It remembers
 * which of those were asked for, so that a check can read the program again with the others.
 */
public final class Choices {
  public static final int LAST_LANE = Machine.WARP - 1;

  private final int electedLane;
  private final boolean converged;
  private final int skew;
  private volatile boolean readsClock;
  private volatile boolean elects;
  private volatile boolean groups;
  private final AtomicInteger electionMask = new AtomicInteger();

  public Choices(int electedLane, boolean converged, int skew) {
    this.skew = skew;
    this.electedLane = electedLane;
    this.converged = converged;
  }

  /** The ones that code is least likely to count on: the last lane, and each lane alone. */
  static Choices usual() {
    return new Choices(LAST_LANE, false, 0);
  }

  /** An election picks the last lane of its mask up to this one, or else the first. */
  public int electedLane() {
    elects = true;
    return electedLane;
  }

  /**
   * The one mask whose every leader gets tried, which is the first to be offered. Each other mask
   * has a leader of its own, and not every combination of those is tried.
   */
  public int electionMask(int offered) {
    return electionMask.updateAndGet(first -> first == 0 ? offered : first);
  }

  /** Whether lanes that take the same branches run together, rather than each alone. */
  public boolean converged() {
    groups = true;
    return converged;
  }

  /** How many cycles each block's clock is ahead of that of the block before. */
  public int skew() {
    readsClock = true;
    return skew;
  }

  public boolean readsClock() {
    return readsClock;
  }

  public boolean elects() {
    return elects;
  }

  public boolean groups() {
    return groups;
  }

  /** Whether a pass needs other choices too. Other clocks can only show a failure. */
  public boolean matter() {
    return elects || groups;
  }

  Choices unasked() {
    return new Choices(electedLane, converged, skew);
  }
}
