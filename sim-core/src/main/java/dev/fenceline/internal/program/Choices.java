package dev.fenceline.internal.program;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * How one reading of a program settles what PTX leaves to the GPU: the lane that {@code elect.sync}
 * picks, the lanes that {@code activemask} finds, the clusters that are cancelled, and how the SMs'
 * clocks differ. It remembers which of those were asked for, so that a check can read the program
 * again with the others.
 */
public final class Choices {

  private final Election election;
  private final Cancellations cancellations;
  private volatile boolean cancels;
  private final boolean converged;
  private final int skew;
  private volatile boolean readsClock;
  private volatile boolean elects;
  private volatile boolean groups;
  private final AtomicInteger electionMask = new AtomicInteger();
  private final Set<Taint.Origin> actedOn = new ConcurrentSkipListSet<>();

  public Choices(Election election, boolean converged, int skew, Cancellations cancellations) {
    this.cancellations = cancellations;
    this.skew = skew;
    this.election = election;
    this.converged = converged;
  }

  /** The ones that code is least likely to count on: the last lane, and each lane alone. */
  static Choices usual() {
    return new Choices(Election.USUAL, false, 0, Cancellations.USUAL);
  }

  public Election election() {
    elects = true;
    return election;
  }

  public Cancellations cancellations() {
    cancels = true;
    return cancellations;
  }

  public boolean cancels() {
    return cancels;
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

  /** Hears that a thread has acted on an unspecified value, so that there can be no pass. */
  public void noteActedOn(Taint.Origin origin) {
    actedOn.add(origin);
  }

  /** Where the values came from that threads have so acted on. */
  public List<Taint.Origin> actedOn() {
    return List.copyOf(actedOn);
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
    return elects || groups || cancels;
  }

  Choices unasked() {
    return new Choices(election, converged, skew, cancellations);
  }
}
