package dev.fenceline.internal.verify;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.program.Acceptance;
import dev.fenceline.internal.report.Diagnosis;
import java.time.Duration;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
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
    return with(copy -> copy.model = other);
  }

  public Options withAssumptions(List<String> other) {
    return with(copy -> copy.assumptions = other);
  }

  public Options withTimeout(Duration other) {
    return with(copy -> copy.timeout = other);
  }

  public Options withBound(int other) {
    return with(copy -> copy.bound = other);
  }

  public Options withEnough(Predicate<List<Diagnosis>> other) {
    return with(copy -> copy.enough = other);
  }

  public Options withCancelled(BooleanSupplier other) {
    return with(copy -> copy.cancelled = other);
  }

  public Options withReductions(boolean other) {
    return with(copy -> copy.reductions = other);
  }

  public Options withStrict(boolean other) {
    return with(copy -> copy.strict = other);
  }

  public Options at(Parallelism other) {
    return with(copy -> copy.pace = other);
  }

  public Options withResizer(Resizer other) {
    return with(copy -> copy.resizer = other);
  }

  public Options withoutFollowUps() {
    return with(copy -> copy.followsUp = false);
  }

  public Options withAcceptance(Acceptance other) {
    return with(copy -> copy.acceptance = other);
  }

  private Options with(Consumer<Copy> change) {
    Copy copy = new Copy();
    change.accept(copy);
    return new Options(
        copy.model,
        copy.assumptions,
        copy.timeout,
        copy.bound,
        copy.enough,
        copy.cancelled,
        copy.reductions,
        copy.strict,
        copy.pace,
        copy.resizer,
        copy.followsUp,
        copy.acceptance);
  }

  private final class Copy {
    MemoryModel model = model();
    List<String> assumptions = assumptions();
    Duration timeout = timeout();
    int bound = bound();
    Predicate<List<Diagnosis>> enough = enough();
    BooleanSupplier cancelled = cancelled();
    boolean reductions = reductions();
    boolean strict = strict();
    Parallelism pace = pace();
    Resizer resizer = resizer();
    boolean followsUp = followsUp();
    Acceptance acceptance = acceptance();
  }
}
