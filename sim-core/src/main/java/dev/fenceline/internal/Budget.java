package dev.fenceline.internal;

import java.util.function.BooleanSupplier;

/** Ends a search that has had its share. The engines tick it and never read a clock. */
public final class Budget {
  private static final int TICKS_PER_POLL = 64;

  /** Thrown through the engine when the budget is spent. */
  public static final class Spent extends RuntimeException {
    public Spent() {
      super(null, null, false, false);
    }
  }

  private final BooleanSupplier expired;
  private final long limit;
  private long ticks;
  private int polls;

  /**
   * @param expired polled now and then
   * @param limit how many ticks there are, for a cut-off that is the same on every machine
   */
  public Budget(BooleanSupplier expired, long limit) {
    this.expired = expired;
    this.limit = limit;
  }

  public static Budget unlimited() {
    return new Budget(() -> false, Long.MAX_VALUE);
  }

  /** A budget of its own ticks, which ends when this one's time does. */
  public Budget part(long allowed) {
    return new Budget(expired, allowed);
  }

  public long spent() {
    return ticks;
  }

  /** Looks out for the end of the time, in work that is too fine to be counted. */
  public void poll() {
    if (++polls % TICKS_PER_POLL == 0 && isExpired()) {
      throw new Spent();
    }
  }

  /** Looks at the time now, before work that is not worth starting late. */
  public void pollNow() {
    if (isExpired()) {
      throw new Spent();
    }
  }

  /** Accounts for a small piece of work. */
  public void tick() {
    if (++ticks > limit || (ticks % TICKS_PER_POLL == 0 && isExpired())) {
      throw new Spent();
    }
  }

  private boolean isExpired() {
    Cancellation.check();
    return expired.getAsBoolean();
  }
}
