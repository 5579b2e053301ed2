package dev.fenceline.internal.device;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.device.Counts;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.report.DeviceReport;
import dev.fenceline.internal.report.DeviceReport.Failure;
import dev.fenceline.internal.report.DeviceReport.Row;
import dev.fenceline.internal.report.DeviceReport.Standing;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Trace;
import dev.fenceline.internal.report.text.DeviceText;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Asks the model about each outcome that a backend saw. */
public final class OutcomeChecker {
  private final Threads threads;
  private final @Nullable Question question;
  private final Counts counts;
  private final Map<List<Long>, Long> finished =
      new TreeMap<>(
          Comparator.comparing(
              (List<Long> values) -> values.toArray(Long[]::new), Arrays::compare));
  private final Map<Failure, Long> failures =
      new TreeMap<>(
          Comparator.comparing(Failure::kind)
              .thenComparing(failure -> failure.site().file())
              .thenComparingInt(failure -> failure.site().line())
              .thenComparing(Failure::message));

  private OutcomeChecker(Threads threads, Counts counts) {
    this.threads = threads;
    this.counts = counts;
    question = threads.program().question();
    counts
        .outcomes()
        .forEach(
            (outcome, count) -> {
              if (outcome instanceof Observation.Fault fault) {
                failures.merge(
                    new Failure(
                        fault.kind(), fault.message(), threads.site(fault.thread(), fault.pc())),
                    count,
                    Long::sum);
              } else {
                finished.put(((Observation.Finished) outcome).values(), count);
              }
            });
  }

  /**
   * Judges the counts of a call for {@code wanted} runs. The options' time is all for the model.
   */
  public static DeviceReport judge(
      ProgramWorkload workload, Counts counts, long wanted, Options options) {
    return new OutcomeChecker(workload.program(), counts).judge(wanted, options);
  }

  private DeviceReport judge(long wanted, Options options) {
    Report checked =
        Verifier.check(
            threads.program(),
            options.withEnough(
                found ->
                    options.enough().test(found)
                        && failures.keySet().stream()
                            .allMatch(failure -> match(found, failure).isPresent())));
    Standing unfound =
        checked.coverage() == Report.Coverage.EXHAUSTIVE ? Standing.FORBIDDEN : Standing.UNKNOWN;
    List<Row> rows = new ArrayList<>(finishedRows(checked, unfound));
    failures.forEach(
        (failure, count) ->
            rows.add(
                new Row(
                    List.of(),
                    failure,
                    count,
                    match(checked.findings(), failure).isPresent() ? Standing.ALLOWED : unfound,
                    false)));
    List<Diagnosis> findings =
        rows.stream().flatMap(row -> finding(row, checked).stream()).toList();

    List<String> caveats = new ArrayList<>(counts.caveats());
    boolean cutShort = counts.runs() < wanted && findings.isEmpty();
    if (cutShort) {
      caveats.add(
          "it stopped after "
              + Words.count(counts.runs(), "run")
              + " of the "
              + DeviceText.number(wanted)
              + " asked for; try a longer --timeout or fewer --runs");
    }
    boolean unjudged = rows.stream().anyMatch(row -> row.standing() == Standing.UNKNOWN);
    if (unjudged) {
      caveats.add(
          "the search of the model was not complete, so an outcome that it did not find is `unknown`; try a longer --timeout or a smaller size");
    }
    if (findings.isEmpty() && question == null && checked.verdict() != Verdict.PASS) {
      caveats.add(
          checked.verdict() == Verdict.FAIL
              ? "the model fails this program ("
                  + Words.list(
                      checked.findings().stream()
                          .map(found -> Words.of(found.kind()))
                          .distinct()
                          .toList(),
                      4)
                  + "), though these runs did not show it; see `fenceline check`"
              : "the search of the model was not complete, and runs alone prove nothing; see `fenceline check`");
    }
    Verdict verdict =
        !findings.isEmpty()
            ? Verdict.FAIL
            : cutShort || unjudged ? Verdict.INCONCLUSIVE : Verdict.PASS;
    Report report =
        Report.builder(checked.name(), checked.model())
            .size(checked.size())
            .verdict(verdict)
            .coverage(Report.Coverage.SAMPLED)
            .caveats(caveats)
            .notes(notes(rows, checked))
            .assumptions(checked.assumptions())
            .executions(counts.runs())
            .findings(findings)
            .answer(answer(rows, checked))
            .build();
    return new DeviceReport(counts.device(), report, checked, List.copyOf(rows));
  }

  private List<Row> finishedRows(Report checked, Standing unfound) {
    Report.Answer answer = checked.answer();
    if (question == null || answer == null) {
      return List.of(
          new Row(
              List.of(),
              null,
              finished.getOrDefault(List.<Long>of(), 0L),
              Standing.ALLOWED,
              false));
    }
    Set<List<Long>> allowed =
        answer.outcomes().stream().map(Report.Outcome::values).collect(Collectors.toSet());
    answer.outcomes().forEach(outcome -> finished.putIfAbsent(outcome.values(), 0L));
    List<Row> rows = new ArrayList<>();
    for (Map.Entry<List<Long>, Long> entry : finished.entrySet()) {
      List<Long> values = entry.getKey();
      boolean kept = question.filter().holdsIn(values);
      boolean asked =
          kept
              && question.condition().holdsIn(values)
                  != (question.quantifier() == Question.Quantifier.FORALL);
      rows.add(
          new Row(
              values,
              null,
              entry.getValue(),
              !kept ? Standing.FILTERED : allowed.contains(values) ? Standing.ALLOWED : unfound,
              asked));
    }
    return rows;
  }

  /** A hang or a misuse involves several lines, and the model may name another of them. */
  private static Optional<Diagnosis> match(List<Diagnosis> found, Failure failure) {
    return found.stream()
        .filter(one -> one.kind() == failure.kind())
        .filter(
            one ->
                one.kind() != FindingKind.ASSERTION
                    || one.sites().stream()
                        .anyMatch(site -> Words.line(site).equals(Words.line(failure.site()))))
        .findFirst();
  }

  private Optional<Diagnosis> finding(Row row, Report checked) {
    String often =
        "In " + DeviceText.number(row.count()) + " of " + Words.count(counts.runs(), "run");
    Failure failure = row.failure();
    if (failure != null) {
      return Optional.of(
          diagnosis(
              failure.kind(),
              often + ", at " + Words.line(failure.site()) + ": " + failure.message(),
              failure.site(),
              match(checked.findings(), failure).flatMap(Diagnosis::needsWeakMemory)));
    }
    boolean forbidden = row.standing() == Standing.FORBIDDEN;
    if (question == null
        || row.count() == 0
        || !(forbidden || (row.asked() && question.quantifier() != Question.Quantifier.EXISTS))) {
      return Optional.empty();
    }
    List<Question.Column> columns = question.columns();
    String values =
        IntStream.range(0, columns.size())
            .mapToObj(at -> columns.get(at).name() + "=" + row.values().get(at))
            .collect(Collectors.joining(", "));
    return Optional.of(
        diagnosis(
            FindingKind.ASSERTION,
            often
                + ", the outcome was "
                + values
                + ", which "
                + (forbidden ? "the model forbids" : "breaks the condition"),
            question.site(),
            Optional.empty()));
  }

  private static Diagnosis diagnosis(
      FindingKind kind, String message, Site site, Optional<Boolean> weak) {
    return new Diagnosis(
        kind,
        message,
        List.of(new Diagnosis.Party("", "", site)),
        List.of(),
        new Trace(List.of()),
        weak,
        List.of());
  }

  private List<String> notes(List<Row> rows, Report checked) {
    List<String> notes = new ArrayList<>();
    List<Row> forbidden =
        rows.stream().filter(row -> row.standing() == Standing.FORBIDDEN).toList();
    Optional<Diagnosis> undefined =
        checked.findings().stream()
            .filter(found -> found.kind() == FindingKind.RACE || found.kind() == FindingKind.MISUSE)
            .findFirst();
    if (!forbidden.isEmpty()) {
      if (undefined.isPresent()) {
        notes.add(
            "the program has a "
                + Words.of(undefined.get().kind())
                + ", so the model's answer does not bind the compiler, which may merge or move plain accesses. "
                + undefined.get().message());
      } else if (checked.model() != MemoryModel.PTX || !checked.assumptions().isEmpty()) {
        notes.add(
            "the model was made stronger by --model or by assumptions, which this device need not meet");
      } else {
        notes.add(
            "the program has no race, so the device, its compiler or Fenceline departs from the model; please report it");
      }
    }
    if (counts.outcomes().keySet().stream().anyMatch(outcome -> outcome.hangs())) {
      notes.add(
          "a wait is given up after a time, and the first hang ends the call, so its count is no frequency");
    }
    if (rows.stream()
        .anyMatch(row -> row.failure() != null && row.standing() == Standing.ALLOWED)) {
      notes.add("`fenceline check` shows the execution and the fix");
    }
    return notes;
  }

  private Report.@Nullable Answer answer(List<Row> rows, Report checked) {
    Report.Answer model = checked.answer();
    if (question == null || model == null) {
      return null;
    }
    Question.Formula condition = question.condition();
    List<Row> seen =
        rows.stream()
            .filter(
                row ->
                    row.count() > 0 && row.failure() == null && row.standing() != Standing.FILTERED)
            .toList();
    boolean shown = seen.stream().anyMatch(Row::asked);
    return new Report.Answer(
        question.text(),
        shown == (question.quantifier() == Question.Quantifier.EXISTS),
        shown,
        model.columns(),
        seen.stream()
            .map(row -> new Report.Outcome(row.values(), condition.holdsIn(row.values())))
            .toList(),
        null);
  }
}
