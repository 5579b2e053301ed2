package dev.fenceline.internal.verify;

import java.time.Duration;
import java.util.function.BooleanSupplier;

/** The one place that reads the clock: true once the time is up or the user has cancelled. */
public final class Deadline implements Timekeeper {
  private static final Duration LONGEST = Duration.ofDays(36_500);

  private final long end;
  private final BooleanSupplier cancelled;

  public Deadline(Duration allowed, BooleanSupplier cancelled) {
    this.cancelled = cancelled;
    end = nanoTime() + (allowed.compareTo(LONGEST) < 0 ? allowed : LONGEST).toNanos();
  }

  /** The same, or as soon as something else holds. */
  Deadline orWhen(BooleanSupplier stop) {
    Deadline own = this;
    return new Deadline(
        LONGEST,
        new Timekeeper() {
          @Override
          public long nanoTime() {
            return own.nanoTime();
          }

          @Override
          public boolean getAsBoolean() {
            return own.getAsBoolean() || stop.getAsBoolean();
          }
        });
  }

  @Override
  public long nanoTime() {
    return cancelled instanceof Timekeeper keeper ? keeper.nanoTime() : System.nanoTime();
  }

  @Override
  public boolean getAsBoolean() {
    return nanoTime() - end >= 0 || cancelled.getAsBoolean();
  }
}
