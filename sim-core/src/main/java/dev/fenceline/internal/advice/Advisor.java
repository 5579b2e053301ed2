package dev.fenceline.internal.advice;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.edit.Editor;
import dev.fenceline.internal.report.Advice;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Alternatives;
import dev.fenceline.internal.verify.Assumptions;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.internal.verify.Verifier;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Advises on a program: a repair if it fails, and a review of its orderings if it passes. */
public final class Advisor {
  private Advisor() {}

  /** It takes the options' time-out, and up to a quarter more for a last check of its proposal. */
  public static Advice advise(Program given, Options options) {
    Program program = Alternatives.failing(Assumptions.applied(given, options), options);
    EditChecker checker = new EditChecker(program, options);
    QuickCheck first = checker.unedited();
    Set<String> caveats = new LinkedHashSet<>();
    Advice.Conclusion conclusion =
        switch (first.verdict()) {
          case FAIL -> new Repairer(checker, caveats).repair(first);
          case PASS -> new Reviewer(checker, first, caveats).review();
          case INCONCLUSIVE -> {
            caveats.addAll(first.caveats());
            yield new Advice.Unknown(Optional.empty());
          }
        };
    Options brief = options.withTimeout(options.timeout().dividedBy(4));
    if (conclusion instanceof Advice.Repair repair) {
      caveats.addAll(caveatsOf(Editor.apply(checker.program(), repair.edits()), brief));
    } else if (conclusion instanceof Advice.Review review) {
      caveats.addAll(caveatsOf(Editor.apply(checker.program(), review.edits()), brief));
    }
    boolean litmus = Goal.of(program) == Goal.OUTCOMES;
    return new Advice(
        program.name(),
        options.model(),
        litmus,
        litmus ? Verifier.check(program, brief).verdict() : first.verdict(),
        first.size(),
        Assumptions.parse(options.assumptions()).stream().map(Grant::toString).toList(),
        conclusion,
        List.copyOf(caveats));
  }

  /**
   * A proposal may lean on something, such as a reading of the fabric rules, that the original did
   * not.
   */
  private static List<String> caveatsOf(Program proposal, Options options) {
    if (proposal.grounds().choices().matter()) {
      return List.of(
          "elect.sync and activemask were tried with one outcome only; run `check` on the result");
    }
    Report report = Verifier.check(proposal, options);
    if (report.coverage() != Report.Coverage.EXHAUSTIVE) {
      return List.of("no time was left to list what the result relies on; run `check` on it");
    }
    Stream<String> unreached =
        report.unreached().stream().map(site -> "no execution reaches " + Words.line(site));
    return Stream.of(report.caveats().stream(), report.notes().stream(), unreached)
        .flatMap(some -> some)
        .toList();
  }
}
