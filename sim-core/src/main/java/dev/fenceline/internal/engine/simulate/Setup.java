package dev.fenceline.internal.engine.simulate;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.program.Acceptance;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * How to simulate a program.
 *
 * @param enough given the findings so far, whether to look for no more
 * @param expired polled now and then, from any thread; once true, runs are cut short
 */
public record Setup(
    Hardware hardware,
    MemoryModel model,
    List<Grant> grants,
    Acceptance acceptance,
    Predicate<List<SampledFinding>> enough,
    BooleanSupplier expired) {
  Setup with(MemoryModel other, BooleanSupplier over) {
    return new Setup(hardware, other, grants, acceptance, enough, over);
  }

  /** Assumes nothing, stops at the first finding, and never runs out of time. */
  public static Setup of(Hardware hardware, MemoryModel model) {
    return new Setup(
        hardware, model, List.of(), Acceptance.NONE, findings -> !findings.isEmpty(), () -> false);
  }
}
