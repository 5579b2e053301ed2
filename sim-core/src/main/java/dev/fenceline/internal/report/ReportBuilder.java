package dev.fenceline.internal.report;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Site;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Makes a {@link Report}. Until it is told otherwise, that is inconclusive, bounded and empty. */
public final class ReportBuilder {
  private final String name;
  private final MemoryModel model;
  private String size = "";
  private Verdict verdict = Verdict.INCONCLUSIVE;
  private Report.Coverage coverage = Report.Coverage.BOUNDED;
  private List<String> caveats = List.of();
  private List<String> notes = List.of();
  private List<String> assumptions = List.of();
  private long executions;
  private long assertions;
  private List<Site> unreached = List.of();
  private List<Diagnosis> findings = List.of();
  private Report.@Nullable Answer answer;
  private List<Report.Accepted> accepted = List.of();

  ReportBuilder(String name, MemoryModel model) {
    this.name = name;
    this.model = model;
  }

  ReportBuilder(Report report) {
    this(report.name(), report.model());
    size = report.size();
    verdict = report.verdict();
    coverage = report.coverage();
    caveats = report.caveats();
    notes = report.notes();
    assumptions = report.assumptions();
    executions = report.executions();
    assertions = report.assertions();
    unreached = report.unreached();
    findings = report.findings();
    answer = report.answer();
    accepted = report.accepted();
  }

  public ReportBuilder size(String size) {
    this.size = size;
    return this;
  }

  public ReportBuilder verdict(Verdict verdict) {
    this.verdict = verdict;
    return this;
  }

  public ReportBuilder coverage(Report.Coverage coverage) {
    this.coverage = coverage;
    return this;
  }

  public ReportBuilder caveats(List<String> caveats) {
    this.caveats = caveats;
    return this;
  }

  public ReportBuilder notes(List<String> notes) {
    this.notes = notes;
    return this;
  }

  public ReportBuilder assumptions(List<String> assumptions) {
    this.assumptions = assumptions;
    return this;
  }

  public ReportBuilder executions(long executions) {
    this.executions = executions;
    return this;
  }

  public ReportBuilder assertions(long assertions) {
    this.assertions = assertions;
    return this;
  }

  public ReportBuilder unreached(List<Site> unreached) {
    this.unreached = unreached;
    return this;
  }

  public ReportBuilder findings(List<Diagnosis> findings) {
    this.findings = findings;
    return this;
  }

  public ReportBuilder answer(Report.@Nullable Answer answer) {
    this.answer = answer;
    return this;
  }

  public ReportBuilder accepted(List<Report.Accepted> accepted) {
    this.accepted = accepted;
    return this;
  }

  public Report build() {
    return new Report(
        name,
        model,
        size,
        verdict,
        coverage,
        caveats,
        notes,
        assumptions,
        executions,
        assertions,
        unreached,
        findings,
        answer,
        accepted);
  }
}
