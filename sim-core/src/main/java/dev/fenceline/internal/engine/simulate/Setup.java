package dev.fenceline.internal.engine.simulate;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.report.Diagnosis;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * How to simulate a program.
 *
 * @param assumptions as the user typed them
 * @param enough given the findings so far, whether to look for no more
 * @param expired polled now and then, from any thread; once true, runs are cut short
 * @param strict whether to grant only the readings of the fabric rules that are documented
 */
public record Setup(
    Hardware hardware,
    MemoryModel model,
    List<String> assumptions,
    Predicate<List<Diagnosis>> enough,
    BooleanSupplier expired,
    boolean strict) {
  /** With the default readings of the fabric rules. */
  public Setup(
      Hardware hardware,
      MemoryModel model,
      List<String> assumptions,
      Predicate<List<Diagnosis>> enough,
      BooleanSupplier expired) {
    this(hardware, model, assumptions, enough, expired, false);
  }

  Setup with(MemoryModel other, BooleanSupplier over) {
    return new Setup(hardware, other, assumptions, enough, over, strict);
  }

  /** Stops at the first finding, and never runs out of time. */
  public static Setup of(Hardware hardware, MemoryModel model, List<String> assumptions) {
    return new Setup(hardware, model, assumptions, findings -> !findings.isEmpty(), () -> false);
  }
}
