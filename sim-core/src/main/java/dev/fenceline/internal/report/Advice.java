package dev.fenceline.internal.report;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.Mutations;
import dev.fenceline.internal.report.text.AdviceText;
import java.util.List;
import java.util.Optional;

/**
 * What to change in a program.
 *
 * @param verdict what {@code check} says of the program as it stands
 * @param size the one size at which all of this was established
 * @param caveats what limits the advice
 */
public record Advice(
    String name,
    MemoryModel model,
    boolean litmus,
    Verdict verdict,
    String size,
    List<String> assumptions,
    Conclusion conclusion,
    List<String> caveats) {

  /** One way to fail. A litmus test's allowed outcome is an assertion. */
  public record Failure(FindingKind kind, String message, List<Site> sites) {}

  /** What the search for edits came to. */
  public sealed interface Conclusion {}

  /**
   * Edits with which a failing program passes an exhaustive check.
   *
   * @param smallest whether every smaller set of the edits considered was ruled out
   */
  public record Repair(Failure failure, List<Edit> edits, boolean smallest) implements Conclusion {}

  /**
   * The program still fails with all the ordering that can be added.
   *
   * @param onAnyMachine whether it then fails under sequential consistency too
   */
  public record Unfixable(Failure remaining, boolean onAnyMachine) implements Conclusion {}

  /**
   * The orderings of a program that passes.
   *
   * @param edits with all of which it still passes
   * @param complete false if time ran out
   */
  public record Review(List<Edit> edits, List<Need> needed, List<Open> open, boolean complete)
      implements Conclusion {}

  /** There is no advice; the caveats say why. */
  public record Unknown(Optional<Failure> failure) implements Conclusion {}

  /** An ordering, in the form that a review leaves it, and what breaks with each step weaker. */
  public record Need(Mutations.Use use, List<Breakage> breakages) {}

  /**
   * How a weakening fails.
   *
   * @param alone false if the edit is harmless by itself, and fails only with the review's others
   */
  public record Breakage(Edit edit, Failure failure, boolean alone) {}

  /** An ordering of which a review cannot say whether it is needed. */
  public record Open(Mutations.Use use, String reason) {}

  public String text() {
    return new AdviceText(this).print();
  }
}
