package dev.fenceline.internal.engine;

import dev.fenceline.internal.interpreter.loop.LoopWatch;

/** Reasons for an inconclusive verdict that both engines can meet. */
public final class InconclusiveReasons {
  public static final String SURPLUS_ARRIVAL =
      "more threads reach one phase of this barrier than it counts, so who meets whom depends on timing; give each group of threads a barrier of its own";

  public static final String UNMATCHED_ARRIVAL =
      "who meets whom here does not follow from counting each thread's arrivals";

  public static final String OUT_OF_STEP = LoopWatch.OUT_OF_STEP;
  public static final String RACY_READ =
      "this read of a racy word was not tried with every value, so more may go wrong after the race; a longer --timeout tries more";

  public static final String ACCEPTED_MISUSE =
      "what follows the accepted misuse here is undefined, so it was not checked";
  public static final String NEVER_FINISHED =
      "no execution ran to its end, so what follows the accepted finding here was not checked";

  private InconclusiveReasons() {}
}
