package dev.fenceline.internal.verify;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.program.Acceptance;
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
 * @param strict whether to turn off the readings that are on by default
 * @param resizer builds the same program at other sizes
 * @param followsUp whether a failure is followed by searches for what it needs and what clears it
 * @param acceptance the findings of a kernel that do not count; a litmus test must be given none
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
    Parallelism pace,
    Resizer resizer,
    boolean followsUp,
    Acceptance acceptance) {
  public static final Predicate<List<Diagnosis>> FIRST_FAILURE = findings -> !findings.isEmpty();
  public static final Predicate<List<Diagnosis>> ALL_FAILURES = findings -> false;
  public static final Options DEFAULT =
      new Options(
          MemoryModel.PTX,
          List.of(),
          Duration.ofSeconds(60),
          3,
          FIRST_FAILURE,
          () -> false,
          true,
          false,
          Parallelism.ALONE,
          Resizer.NONE,
          true,
          Acceptance.NONE);

  public Options withModel(MemoryModel other) {
    return new Options(
        other,
        assumptions,
        timeout,
        bound,
        enough,
        cancelled,
        reductions,
        strict,
        pace,
        resizer,
        followsUp,
        acceptance);
  }

  public Options withAssumptions(List<String> other) {
    return new Options(
        model,
        other,
        timeout,
        bound,
        enough,
        cancelled,
        reductions,
        strict,
        pace,
        resizer,
        followsUp,
        acceptance);
  }

  public Options withTimeout(Duration other) {
    return new Options(
        model,
        assumptions,
        other,
        bound,
        enough,
        cancelled,
        reductions,
        strict,
        pace,
        resizer,
        followsUp,
        acceptance);
  }

  public Options withBound(int other) {
    return new Options(
        model,
        assumptions,
        timeout,
        other,
        enough,
        cancelled,
        reductions,
        strict,
        pace,
        resizer,
        followsUp,
        acceptance);
  }

  public Options withEnough(Predicate<List<Diagnosis>> other) {
    return new Options(
        model,
        assumptions,
        timeout,
        bound,
        other,
        cancelled,
        reductions,
        strict,
        pace,
        resizer,
        followsUp,
        acceptance);
  }

  public Options withCancelled(BooleanSupplier other) {
    return new Options(
        model,
        assumptions,
        timeout,
        bound,
        enough,
        other,
        reductions,
        strict,
        pace,
        resizer,
        followsUp,
        acceptance);
  }

  public Options withReductions(boolean other) {
    return new Options(
        model,
        assumptions,
        timeout,
        bound,
        enough,
        cancelled,
        other,
        strict,
        pace,
        resizer,
        followsUp,
        acceptance);
  }

  public Options withStrict(boolean other) {
    return new Options(
        model,
        assumptions,
        timeout,
        bound,
        enough,
        cancelled,
        reductions,
        other,
        pace,
        resizer,
        followsUp,
        acceptance);
  }

  public Options at(Parallelism other) {
    return new Options(
        model,
        assumptions,
        timeout,
        bound,
        enough,
        cancelled,
        reductions,
        strict,
        other,
        resizer,
        followsUp,
        acceptance);
  }

  public Options withoutFollowUps() {
    return new Options(
        model,
        assumptions,
        timeout,
        bound,
        enough,
        cancelled,
        reductions,
        strict,
        pace,
        resizer,
        false,
        acceptance);
  }

  public Options withAcceptance(Acceptance other) {
    return new Options(
        model,
        assumptions,
        timeout,
        bound,
        enough,
        cancelled,
        reductions,
        strict,
        pace,
        resizer,
        followsUp,
        other);
  }

  public Options withResizer(Resizer other) {
    return new Options(
        model,
        assumptions,
        timeout,
        bound,
        enough,
        cancelled,
        reductions,
        strict,
        pace,
        other,
        followsUp,
        acceptance);
  }
}
