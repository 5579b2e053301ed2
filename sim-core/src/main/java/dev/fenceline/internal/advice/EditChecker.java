package dev.fenceline.internal.advice;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.Editor;
import dev.fenceline.internal.report.Advice;
import dev.fenceline.internal.verify.Deadline;
import dev.fenceline.internal.verify.FinalMemory;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.kernel.Scope;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/** Checks edited forms of one program, all within one time-out. */
final class EditChecker {
  /** No one edited form may take more than this part of the time. */
  private static final int SHARE = 4;

  private static final long EXPLANATION_WORK = 2_000_000;

  private final Program program;
  private final Options options;
  private final Deadline deadline;
  private final Map<Set<Edit>, Verdict> verdicts = new HashMap<>();

  EditChecker(Program program, Options options) {
    deadline = new Deadline(options.timeout(), options.cancelled());
    this.program = Editor.staged(program);
    this.options = options;
  }

  Program program() {
    return program;
  }

  QuickCheck unedited() {
    return QuickCheck.of(program, options);
  }

  QuickCheck probe(List<Edit> edits) {
    QuickCheck probe = QuickCheck.of(Editor.apply(program, edits), share(options.model()));
    verdicts.put(Set.copyOf(edits), probe.verdict());
    return probe;
  }

  QuickCheck probeWeakened(QuickCheck passed, List<Edit> edits) {
    return passed.ofWeakened(Editor.apply(program, edits), share(options.model()));
  }

  QuickCheck probeUnderSc(List<Edit> edits) {
    return QuickCheck.of(Editor.apply(program, edits), share(MemoryModel.SC));
  }

  boolean hasOneResult(List<Edit> edits) {
    return FinalMemory.isDetermined(Editor.apply(program, edits), share(options.model()));
  }

  Verdict verdict(List<Edit> edits) {
    Verdict known = verdicts.get(Set.copyOf(edits));
    if (known != null) {
      return known;
    }
    return isOver() ? Verdict.INCONCLUSIVE : probe(edits).verdict();
  }

  boolean passes(List<Edit> edits) {
    return verdict(edits) == Verdict.PASS;
  }

  boolean finishes(List<Edit> edits) {
    return !isOver() && QuickCheck.finishes(Editor.apply(program, edits), share(options.model()));
  }

  /** How many edited forms have been searched. */
  int searches() {
    return verdicts.size();
  }

  boolean isOver() {
    return deadline.getAsBoolean();
  }

  /** Why the work stopped, as a caveat. */
  String overBecause() {
    return options.cancelled().getAsBoolean()
        ? "interrupted"
        : "time ran out; try a longer --timeout, or a smaller size with --set";
  }

  /**
   * With one block on each of several GPUs, no execution could show that block scope is too narrow.
   */
  Scope narrowestScope() {
    boolean testable =
        !Goal.of(program).hasLaunches()
            || program.machine().gpus() == 1
            || program.launches().stream().anyMatch(launch -> launch.blocks().size() > 1);
    return testable ? Scope.CTA : Scope.GPU;
  }

  boolean hasThreadsThatShareABlock() {
    return program.launches().stream()
        .flatMap(launch -> launch.blocks().stream())
        .anyMatch(block -> block.threads().size() > 1);
  }

  Advice.Failure failure(QuickCheck failed) {
    return failed
        .explain(new Budget(options.cancelled(), EXPLANATION_WORK))
        .map(
            found ->
                new Advice.Failure(
                    found.kind(), found.message(), found.sites().stream().distinct().toList()))
        .orElseGet(this::outcome);
  }

  private Advice.Failure outcome() {
    Question question = Objects.requireNonNull(program.question());
    String message =
        question.quantifier() == Question.Quantifier.FORALL
            ? "An outcome can break `"
            : "The outcome is allowed: `";
    return new Advice.Failure(
        FindingKind.ASSERTION, message + question.text() + "`.", List.of(question.site()));
  }

  private Options share(MemoryModel model) {
    return options
        .withModel(model)
        .withTimeout(options.timeout().dividedBy(SHARE))
        .withEnough(Options.FIRST_FAILURE)
        .withCancelled(deadline)
        .at(Parallelism.ALONE);
  }
}
