package dev.fenceline.cli.internal.result;

import dev.fenceline.check.FindingKind;
import dev.fenceline.cli.internal.scenario.Expectation;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * One thing that an outcome says about some lines, for the formats that editors and code hosts
 * read.
 *
 * @param rule a finding's kind, {@code expect} or {@code inconclusive}
 * @param sites those of the finding; none if it is about the input as a whole
 * @param excuse why it does not fail the call, if it does not
 */
record Remark(
    String rule,
    Severity severity,
    String message,
    List<Site> sites,
    List<Note> notes,
    Optional<String> excuse) {
  /** As SARIF and compilers name them. */
  enum Severity {
    ERROR,
    WARNING,
    NOTE;

    /** A litmus test's races are listed, but do not fail it. */
    static Severity of(Diagnosis finding, Report report) {
      return report.answer() != null && finding.kind() == FindingKind.RACE ? WARNING : ERROR;
    }
  }

  /** More about a remark, at another line or else at its own. */
  record Note(String text, Optional<Site> site) {}

  static List<Remark> of(Outcome.Judged judged) {
    Report report = judged.report();
    Optional<String> expected =
        judged
            .comparison()
            .filter(comparison -> comparison.match() == Expectation.Match.MET)
            .map(Expectation.Comparison::text);
    List<Remark> remarks = new ArrayList<>();
    for (Diagnosis finding : report.findings()) {
      remarks.add(
          new Remark(
              word(finding.kind()),
              Severity.of(finding, report),
              finding.message(),
              finding.sites(),
              notesOn(finding),
              expected));
    }
    for (Report.Accepted accepted : report.accepted()) {
      remarks.add(
          new Remark(
              word(accepted.kind()),
              Severity.NOTE,
              "Accepted: " + accepted.describe() + ".",
              accepted.sites(),
              List.of(),
              Optional.of(
                  accepted.reason().isBlank() ? "It is in the baseline." : accepted.reason())));
    }
    Optional<String> compared = judged.comparison().map(Expectation.Comparison::text);
    if (judged.exitCode() == ExitCode.INCONCLUSIVE) {
      String why =
          compared.map(text -> text + " ").orElse("") + String.join("; ", report.caveats());
      remarks.add(onInput("inconclusive", Severity.WARNING, "Neither proved nor refuted: " + why));
    } else if (judged.exitCode() == ExitCode.FAILED
        && (compared.isPresent()
            || remarks.stream().noneMatch(one -> one.severity == Severity.ERROR))) {
      remarks.add(
          onInput(
              "expect",
              Severity.ERROR,
              compared.orElseGet(() -> judged.text().lines().findFirst().orElse("It fails."))));
    }
    return remarks;
  }

  /** What is wrong, as one paragraph. */
  static String why(Diagnosis finding) {
    return finding.links().stream()
        .map(Diagnosis.Link::problem)
        .filter(problem -> !problem.isEmpty())
        .collect(Collectors.joining(" "));
  }

  /** What to change, each with the line that it calls "this". */
  static String fix(Diagnosis finding) {
    return finding.links().stream()
        .filter(link -> !link.change().isEmpty())
        .map(
            link ->
                link.change()
                    + (link.site() == null
                        ? ""
                        : " (" + link.site().file() + ":" + link.site().line() + ")"))
        .collect(Collectors.joining(" "));
  }

  static String word(Enum<?> value) {
    return value.name().toLowerCase(Locale.ROOT);
  }

  private static List<Note> notesOn(Diagnosis finding) {
    List<Note> notes = new ArrayList<>();
    for (Diagnosis.Party party : finding.parties()) {
      notes.add(new Note(party.thread() + " " + party.did(), Optional.of(party.site())));
    }
    for (Diagnosis.Link link : finding.links()) {
      if (!link.problem().isEmpty()) {
        notes.add(new Note("Why: " + link.problem(), Optional.empty()));
      }
      if (!link.change().isEmpty()) {
        notes.add(new Note("Fix: " + link.change(), Optional.ofNullable(link.site())));
      }
    }
    if (!finding.trialText().isEmpty()) {
      notes.add(new Note(finding.trialText(), Optional.empty()));
    }
    return notes;
  }

  private static Remark onInput(String rule, Severity severity, String message) {
    return new Remark(rule, severity, message, List.of(), List.of(), Optional.empty());
  }
}
