package dev.fenceline.internal.verify;

import java.util.function.BooleanSupplier;

/** A source of cancellation with a clock of its own, which the deadlines under it go by. */
public interface Timekeeper extends BooleanSupplier {
  /** As {@link System#nanoTime}, but it may stand still, as it does while a compiler runs. */
  long nanoTime();
}
