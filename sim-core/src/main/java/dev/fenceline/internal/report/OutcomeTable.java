package dev.fenceline.internal.report;

import dev.fenceline.check.MemoryModel;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A litmus test's outcomes under both models, with the reasons.
 *
 * @param rows in ascending order
 * @param omitted how many more outcomes were tried and are forbidden by both
 */
public record OutcomeTable(List<Row> rows, int omitted) {
  /** What a model says of an outcome. */
  public enum Status {
    ALLOWED,
    FORBIDDEN,
    /** It was not seen, but the search was not complete. */
    UNKNOWN
  }

  /**
   * One outcome.
   *
   * @param asked whether it satisfies the condition's formula; for {@code forall}, breaks it
   * @param witness an execution that PTX allows
   * @param refutation under PTX if that forbids the outcome, and otherwise under sequential
   *     consistency
   */
  public record Row(
      List<Long> values,
      boolean asked,
      Status sc,
      Status ptx,
      LazyPicture witness,
      @Nullable Refutation refutation) {
    public Status under(MemoryModel model) {
      return model == MemoryModel.SC ? sc : ptx;
    }
  }

  /**
   * An execution that would give an outcome, and the axiom that it breaks.
   *
   * @param rule what the axiom demands, as a sentence
   * @param onlyWay whether no other choice of sources and orders gives the outcome
   * @param drawing has the cycle
   */
  public record Refutation(String axiom, String rule, boolean onlyWay, LazyPicture drawing) {}
}
