package dev.fenceline.internal.report.text;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** Prints a report for a terminal, 100 columns wide. */
public final class TextReport {
  private static final int MOST_UNREACHED = 8;

  private final TerminalPage page = new TerminalPage();
  private final Report report;
  private final boolean full;

  private TextReport(Report report, boolean full) {
    this.report = report;
    this.full = full;
  }

  /** The report, with each trace cut to the steps that matter. */
  public static String of(Report report) {
    return new TextReport(report, false).print();
  }

  /** The report, with every step of every trace. */
  public static String withFullTraces(Report report) {
    return new TextReport(report, true).print();
  }

  /** Only the verdict, and each finding with its fix; for an inconclusive check, the reasons. */
  public static String brief(Report report) {
    TerminalPage page = new TerminalPage();
    page.wrap(0, report.verdict() + "  ", report.name() + ": " + headline(report));
    FindingText.printBriefly(page, report.findings());
    if (report.verdict() == Verdict.INCONCLUSIVE) {
      report.caveats().forEach(caveat -> page.wrap(2, "Caveat: ", caveat));
    }
    return page.toString();
  }

  /** What the verdict means, such as "racy under the PTX model". */
  public static String headline(Report report) {
    Report.Answer answer = report.answer();
    String model =
        report.model() == MemoryModel.PTX
            ? " under the PTX model"
            : " under sequential consistency";
    if (answer == null) {
      return new TextReport(report, false).summary(model);
    }
    boolean hangs =
        report.findings().stream().anyMatch(finding -> finding.kind() == FindingKind.HANG);
    return LitmusText.headline(report, answer) + model + (hangs ? ", and it can hang" : "");
  }

  private String print() {
    Report.Answer answer = report.answer();
    if (answer == null) {
      page.wrap(
          0,
          report.verdict()
              + (isSampled() && report.verdict() == Verdict.PASS ? " (sampled)  " : "  "),
          report.name() + ": " + headline(report));
      List<Diagnosis> findings = report.findings();
      for (int at = 0; at < findings.size(); at++) {
        FindingText.print(page, findings, at, full);
      }
      if (!findings.isEmpty()) {
        page.blank();
      }
      coverage();
    } else {
      page.wrap(0, report.name() + ": " + headline(report));
      LitmusText.condition(page, report, answer);
      coverage();
      LitmusText.details(page, report, answer, full);
    }
    return page.toString();
  }

  private String summary(String model) {
    List<String> kinds =
        report.findings().stream()
            .map(Diagnosis::kind)
            .distinct()
            .sorted()
            .map(TextReport::phrase)
            .toList();
    String others =
        kinds.size() > 1
            ? "; also " + Words.list(kinds.subList(1, kinds.size()), kinds.size())
            : "";
    return switch (report.verdict()) {
      case PASS ->
          (report.accepted().isEmpty()
                  ? "no race, wrong value, hang or misuse"
                  : "nothing but accepted findings")
              + (isSampled() ? " was seen" : "")
              + model;
      case FAIL -> (kinds.isEmpty() ? "fails" : kinds.get(0)) + model + others;
      case INCONCLUSIVE -> "neither proved nor refuted" + model;
    };
  }

  private static String phrase(FindingKind kind) {
    return switch (kind) {
      case RACE -> "racy";
      case ASSERTION -> "can give a wrong value";
      case HANG -> "can hang";
      case MISUSE -> "breaks a rule";
    };
  }

  private boolean isSampled() {
    return report.coverage() == Report.Coverage.SAMPLED;
  }

  private void coverage() {
    String executions = Words.count(report.executions(), "execution");
    boolean stopped = report.caveats().contains(Report.STOPPED_AT_FAILURE) && !isSampled();
    String explored =
        stopped
            ? "stopped at a failure, --all goes on"
            : report.coverage() == Report.Coverage.EXHAUSTIVE
                ? "exhaustive, " + executions
                : "not exhaustive, "
                    + (report.executions() == 0
                        ? "stopped in the first execution"
                        : "stopped after " + executions);
    boolean sized = report.answer() == null && !report.size().isEmpty();
    if (isSampled()) {
      page.wrap(
          2,
          "Sample: ",
          (sized ? report.size() + "; " : "")
              + Words.count(report.executions(), "run")
              + (sized && report.verdict() == Verdict.PASS
                  ? "; "
                      + Words.count(report.assertions(), "assertion")
                      + " ran"
                      + (report.executions() > 1 ? " in the first" : "")
                  : ""));
    } else if (report.verdict() == Verdict.PASS && report.answer() == null) {
      if (!report.size().isEmpty()) {
        page.wrap(2, "Holds for: ", report.size());
      }
      page.wrap(
          2,
          "Search: ",
          explored
              + (report.assertions() == 0
                  ? "; no assertion ran"
                  : "; "
                      + Words.count(report.assertions(), "assertion")
                      + " ran"
                      + (report.executions() > 1 ? " in the one with most" : "")));
    } else {
      page.wrap(2, "Search: ", (sized ? report.size() + "; " : "") + explored);
    }
    for (Report.Accepted accepted : report.accepted()) {
      page.wrap(
          2,
          "Accepted: ",
          accepted.describe() + (accepted.reason().isBlank() ? "" : ": " + accepted.reason()));
    }
    if (!report.assumptions().isEmpty()) {
      page.wrap(2, "Assuming: ", String.join(", ", report.assumptions()));
      FindingText.warn(page, report.assumptions());
    }
    report.caveats().stream()
        .filter(caveat -> !stopped || !caveat.equals(Report.STOPPED_AT_FAILURE))
        .forEach(caveat -> page.wrap(2, "Caveat: ", caveat));
    report.notes().forEach(note -> page.wrap(2, "Note: ", note));
    unreached();
  }

  private void unreached() {
    // One call into the toolkit can hold many such instructions, and none of them is the user's.
    Set<List<Site.Frame>> calls = new HashSet<>();
    List<Site> sites =
        report.unreached().stream()
            .filter(
                site ->
                    !site.callsToolkit()
                        || calls.add(site.frames().subList(site.main(), site.frames().size())))
            .toList();
    if (sites.isEmpty()) {
      return;
    }
    page.line(2, "Never reached, so not checked:");
    int most = full ? sites.size() : MOST_UNREACHED;
    sites.stream().limit(most).forEach(site -> page.site(6, site));
    if (sites.size() > most) {
      page.line(6, "... and " + (sites.size() - most) + " more");
    }
  }
}
