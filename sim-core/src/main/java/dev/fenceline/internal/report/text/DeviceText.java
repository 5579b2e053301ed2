package dev.fenceline.internal.report.text;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.report.DeviceReport;
import dev.fenceline.internal.report.DeviceReport.Row;
import dev.fenceline.internal.report.DeviceReport.Standing;
import dev.fenceline.internal.report.Report;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Prints a trial as a table of outcomes. */
public final class DeviceText {
  private DeviceText() {}

  public static String of(DeviceReport trial) {
    Report report = trial.report();
    Report.Answer answer = report.answer();
    TerminalPage page = new TerminalPage();
    page.wrap(
        0,
        answer == null
            ? report.verdict() + (report.verdict() == Verdict.PASS ? " (sampled)  " : "  ")
            : "",
        report.name() + ": " + summary(trial));
    if (answer != null) {
      page.wrap(2, answer.condition());
    }
    page.wrap(
        2,
        "Sample: ",
        (answer == null ? report.size() + "; " : "")
            + Words.count(report.executions(), "run")
            + " on "
            + trial.device());
    if (!report.assumptions().isEmpty()) {
      page.wrap(2, "Assuming: ", String.join(", ", report.assumptions()));
    }
    report.caveats().forEach(caveat -> page.wrap(2, "Caveat: ", caveat));
    report.notes().forEach(note -> page.wrap(2, "Note: ", note));
    page.blank();
    table(
        page,
        trial.rows(),
        answer == null ? List.of() : answer.columns(),
        answer == null ? "every check held" : "");
    return page.toString();
  }

  public static String number(long count) {
    return String.format(Locale.ROOT, "%,d", count);
  }

  private static String summary(DeviceReport trial) {
    Report report = trial.report();
    if (trial.sawForbidden()) {
      return "the device gave an outcome that the model forbids";
    }
    List<String> failures =
        trial.rows().stream()
            .flatMap(row -> Stream.ofNullable(row.failure()))
            .map(failure -> noun(failure.kind()))
            .distinct()
            .toList();
    if (!failures.isEmpty()) {
      return "the device showed " + Words.list(failures, failures.size());
    }
    if (report.answer() == null) {
      return "no wrong value, hang or misuse was seen";
    }
    long asked = trial.rows().stream().filter(Row::asked).mapToLong(Row::count).sum();
    String outcome =
        report.verdict() == Verdict.FAIL
            ? "an outcome that breaks the condition"
            : "the outcome asked about";
    boolean unknown = trial.rows().stream().anyMatch(row -> row.standing() == Standing.UNKNOWN);
    return outcome
        + (asked == 0 ? " was not seen" : " was seen " + Words.count(asked, "time"))
        + (unknown ? "" : "; the model allows all that was seen");
  }

  private static String noun(FindingKind kind) {
    return kind == FindingKind.ASSERTION ? "a wrong value" : "a " + Words.of(kind);
  }

  private static void table(
      TerminalPage page, List<Row> rows, List<String> columns, String success) {
    List<List<String>> lines = new ArrayList<>();
    lines.add(Stream.concat(Stream.of("runs", "model"), columns.stream()).toList());
    for (Row row : rows) {
      String standing =
          row.standing() == Standing.FORBIDDEN ? "FORBIDDEN" : Words.of(row.standing());
      lines.add(
          Stream.concat(
                  Stream.of(number(row.count()), standing),
                  row.values().stream().map(String::valueOf))
              .toList());
    }
    int[] widths = new int[2 + columns.size()];
    for (List<String> cells : lines) {
      for (int at = 0; at < cells.size(); at++) {
        widths[at] = Math.max(widths[at], cells.get(at).length());
      }
    }
    page.line(2, aligned(lines.get(0), widths) + (columns.isEmpty() ? "outcome" : ""));
    for (int at = 0; at < rows.size(); at++) {
      DeviceReport.Failure failure = rows.get(at).failure();
      String words =
          failure != null
              ? Words.of(failure.kind())
                  + " at "
                  + Words.line(failure.site())
                  + ": "
                  + failure.message()
              : rows.get(at).asked() ? "<- the outcome asked about" : success;
      page.wrap(2, aligned(lines.get(at + 1), widths), words);
    }
  }

  private static String aligned(List<String> cells, int[] widths) {
    StringBuilder line = new StringBuilder();
    for (int at = 0; at < cells.size(); at++) {
      String padding = " ".repeat(widths[at] - cells.get(at).length());
      line.append(at == 1 ? cells.get(at) + padding : padding + cells.get(at)).append("  ");
    }
    return line.toString();
  }
}
