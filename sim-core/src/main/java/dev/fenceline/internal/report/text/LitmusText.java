package dev.fenceline.internal.report.text;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.OutcomeTable;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Trace;
import java.util.List;
import java.util.Locale;

/** Prints the answer to a litmus test, which is a question and so neither passes nor fails. */
final class LitmusText {
  private static final int MOST_RACES = 5;
  private static final int MOST_STEPS = 40;

  private LitmusText() {}

  /** "allowed", "forbidden", or "undecided" when a search that found nothing was not complete. */
  static String headline(Report report, Report.Answer answer) {
    if (answer.allowed()) {
      return "allowed";
    }
    return report.coverage() == Report.Coverage.EXHAUSTIVE ? "forbidden" : "undecided";
  }

  static void condition(TerminalPage page, Report report, Report.Answer answer) {
    page.wrap(2, answer.condition());
    String subject = isForall(answer) ? "An outcome that breaks it" : "That outcome";
    if (answer.isDecided(report.coverage())) {
      page.wrap(
          2,
          subject
              + " is "
              + headline(report, answer)
              + ", so the condition "
              + (answer.holds() ? "holds" : "does not hold")
              + " as written.");
    } else {
      page.wrap(2, subject + " was not found, but the search was not complete.");
    }
  }

  static void details(TerminalPage page, Report report, Report.Answer answer, boolean full) {
    OutcomeTable table = answer.table();
    if (table == null || table.rows().isEmpty() || answer.columns().isEmpty()) {
      outcomes(page, report, answer);
    } else {
      TableText.table(page, answer, table, mark(answer));
      if (!answer.allowed() && answer.isDecided(report.coverage())) {
        TableText.refutation(page, report.model(), answer, table);
      }
    }
    List<Diagnosis> races =
        report.findings().stream().filter(finding -> finding.kind() == FindingKind.RACE).toList();
    if (!races.isEmpty()) {
      page.blank();
      page.line(2, "Races, which do not fail a litmus test:");
      int most = full ? races.size() : MOST_RACES;
      races.stream().limit(most).forEach(race -> page.wrap(4, "- ", race.message()));
      if (races.size() > most) {
        page.line(4, "... and " + (races.size() - most) + " more");
      }
    }
    Trace example = answer.example();
    if (example != null) {
      TraceText.print(page, "One way to get it", example, full ? TraceText.ALL : MOST_STEPS);
    }
    for (Diagnosis finding : report.findings()) {
      // An assertion with no line of its own in the threads is the outcome shown above.
      boolean shown = finding.kind() == FindingKind.ASSERTION && example != null;
      if (finding.kind() != FindingKind.RACE && !shown) {
        FindingText.print(page, List.of(finding), 0, full);
      }
    }
  }

  private static void outcomes(TerminalPage page, Report report, Report.Answer answer) {
    page.blank();
    String title =
        Words.count(answer.outcomes().size(), "outcome")
            + (report.coverage() == Report.Coverage.EXHAUSTIVE ? "" : " so far");
    if (answer.outcomes().isEmpty() || answer.columns().isEmpty()) {
      page.line(2, title + ".");
      return;
    }
    page.line(2, title + ":");
    List<List<String>> rows =
        answer.outcomes().stream()
            .map(outcome -> outcome.values().stream().map(String::valueOf).toList())
            .toList();
    int[] widths = answer.columns().stream().mapToInt(String::length).toArray();
    for (List<String> row : rows) {
      for (int at = 0; at < Math.min(row.size(), widths.length); at++) {
        widths[at] = Math.max(widths[at], row.get(at).length());
      }
    }
    page.line(2, row(answer.columns(), widths));

    for (int at = 0; at < rows.size(); at++) {
      boolean marked = answer.outcomes().get(at).satisfies() != isForall(answer);
      page.line(2, row(rows.get(at), widths) + (marked ? mark(answer) : ""));
    }
  }

  private static String mark(Report.Answer answer) {
    return isForall(answer) ? "  <- breaks the condition" : "  <- the outcome asked about";
  }

  private static String row(List<String> cells, int[] widths) {
    StringBuilder row = new StringBuilder();
    for (int at = 0; at < Math.min(cells.size(), widths.length); at++) {
      row.append(" ".repeat(widths[at] - cells.get(at).length() + 2)).append(cells.get(at));
    }
    return row.toString();
  }

  private static boolean isForall(Report.Answer answer) {
    return answer.condition().strip().toLowerCase(Locale.ROOT).startsWith("forall");
  }
}
