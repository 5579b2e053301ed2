package dev.fenceline.cli.internal.result;

import dev.fenceline.cli.internal.io.Position;
import dev.fenceline.cli.internal.io.Printable;
import java.io.PrintWriter;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lines as a compiler prints them, {@code path:line:column: error: ...}. A pass prints none. */
final class GccPrinter implements Printer {
  private static final Pattern PLACED = Pattern.compile("(.+?:\\d+:\\d+): (.*)");

  private final PrintWriter out;
  private final PrintWriter err;
  private final SourcePositions positions = new SourcePositions();

  GccPrinter(PrintWriter out, PrintWriter err) {
    this.out = out;
    this.err = err;
  }

  @Override
  public void print(Outcome outcome) {
    print(outcome, new Position(outcome.file(), 1, 1));
  }

  @Override
  public void print(JobResult result) {
    print(result.labelled(), new Position(result.outcome().file(), 1, 1));
  }

  private void print(Outcome outcome, Position input) {
    if (outcome instanceof Outcome.Judged judged) {
      Remark.of(judged).forEach(remark -> print(remark, judged.file(), input));
    } else if (outcome instanceof Outcome.Refused refused) {
      List<String> lines = Printable.about(input.file(), refused.message()).lines().toList();
      Matcher placed = PLACED.matcher(lines.get(0));
      if (placed.matches()) {
        out.print(placed.group(1) + ": error: " + placed.group(2) + "\n");
      } else {
        String named = Printable.line(input.file()) + ": ";
        line(
            input,
            "error",
            lines.get(0).substring(lines.get(0).startsWith(named) ? named.length() : 0));
      }
      lines.stream().skip(1).forEach(more -> out.print("  " + more + "\n"));
    } else if (outcome instanceof Outcome.Skipped skipped) {
      err.println(Printable.line(skipped.notice()));
    }
  }

  private void print(Remark remark, String label, Position input) {
    Position at = remark.sites().stream().findFirst().map(positions::of).orElse(input);
    line(at, Remark.word(remark.severity()), remark.message() + " [" + remark.rule() + "]");
    for (Remark.Note note : remark.notes()) {
      line(note.site().map(positions::of).orElse(at), "note", note.text());
    }
    remark.excuse().ifPresent(excuse -> line(at, "note", excuse));
    if (remark.severity() != Remark.Severity.NOTE
        && !(at.equals(input) && label.equals(input.file()))) {
      line(input, "note", "in the check of " + label);
    }
  }

  private void line(Position at, String severity, String text) {
    out.print(
        Printable.line(
                "%s:%s:%s: %s: %s".formatted(at.file(), at.line(), at.column(), severity, text))
            + "\n");
  }
}
