package dev.fenceline.internal.verify;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.engine.Parallelism;
import dev.fenceline.internal.report.Diagnosis;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * How to check a program.
 *
 * @param assumptions as the user typed them, such as {@code polls-acquire@a.cu:12}
 * @param bound how often a loop may repeat when its exit depends on a contested read
 * @param enough given the findings so far, whether the search may stop
 * @param cancelled polled; once true, the check ends as if its time had run out
 * @param reductions whether the explorer may skip executions that differ in nothing that matters
 * @param strict whether to grant none of the readings of the fabric rules that NVIDIA leaves open
 */
public record Options(
    MemoryModel model,
    List<String> assumptions,
    Duration timeout,
    int bound,
    Predicate<List<Diagnosis>> enough,
    BooleanSupplier cancelled,
    boolean reductions,
    boolean strict,
    Parallelism pace) {
  public static final Predicate<List<Diagnosis>> FIRST_FAILURE = findings -> !findings.isEmpty();
  public static final Predicate<List<Diagnosis>> ALL_FAILURES = findings -> false;
  public static final Options DEFAULT =
      new Options(
          MemoryModel.PTX, List.of(), Duration.ofSeconds(60), 3, FIRST_FAILURE, () -> false);

  /** On one worker. */
  public Options(
      MemoryModel model,
      List<String> assumptions,
      Duration timeout,
      int bound,
      Predicate<List<Diagnosis>> enough,
      BooleanSupplier cancelled,
      boolean reductions,
      boolean strict) {
    this(
        model,
        assumptions,
        timeout,
        bound,
        enough,
        cancelled,
        reductions,
        strict,
        Parallelism.ALONE);
  }

  /** On one worker, with reductions, in the default profile. */
  public Options(
      MemoryModel model,
      List<String> assumptions,
      Duration timeout,
      int bound,
      Predicate<List<Diagnosis>> enough,
      BooleanSupplier cancelled) {
    this(model, assumptions, timeout, bound, enough, cancelled, true, false);
  }

  public Options withTimeout(Duration other) {
    return new Options(
        model, assumptions, other, bound, enough, cancelled, reductions, strict, pace);
  }

  public Options at(Parallelism other) {
    return new Options(
        model, assumptions, timeout, bound, enough, cancelled, reductions, strict, other);
  }
}
