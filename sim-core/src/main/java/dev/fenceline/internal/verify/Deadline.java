package dev.fenceline.internal.verify;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** The one place that reads the clock: true once the time is up or the user has cancelled. */
public final class Deadline implements BooleanSupplier {
  private static final Duration LONGEST = Duration.ofDays(36_500);

  private final long end;
  private final BooleanSupplier cancelled;

  public Deadline(Duration allowed, BooleanSupplier cancelled) {
    end = System.nanoTime() + (allowed.compareTo(LONGEST) < 0 ? allowed : LONGEST).toNanos();
    this.cancelled = cancelled;
  }

  @Override
  public boolean getAsBoolean() {
    return System.nanoTime() - end >= 0 || cancelled.getAsBoolean();
  }
}
