package dev.fenceline.cli.internal.result;

import dev.fenceline.cli.internal.io.Printable;
import dev.fenceline.internal.report.text.TextReport;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Reports for a terminal. Several inputs each get a heading, and a summary at the end. */
final class TextPrinter implements Printer {
  private final PrintWriter out;
  private final PrintWriter err;
  private final boolean several;
  private final TextStyle style;
  private final Map<ExitCode, List<String>> files = new EnumMap<>(ExitCode.class);
  private int inputs;
  private int skipped;

  TextPrinter(PrintWriter out, PrintWriter err, boolean several, TextStyle style) {
    this.out = out;
    this.err = err;
    this.several = several;
    this.style = style;
  }

  @Override
  public void print(Outcome outcome) {
    inputs++;
    if (outcome instanceof Outcome.Skipped skip) {
      skipped++;
      out.print(style.quiet() ? "" : Printable.line(skip.notice()) + (several ? "\n\n" : "\n"));
    } else {
      files
          .computeIfAbsent(outcome.exitCode(), code -> new ArrayList<>())
          .add(Printable.line(outcome.file()));
    }
    if (outcome instanceof Outcome.Judged judged) {
      String text =
          Printable.about(
              judged.file(), style.quiet() ? briefly(judged) : judged.textWithComparison());
      out.print(
          style.show(
              several && !text.isEmpty()
                  ? "== " + Printable.line(judged.file()) + "\n" + text + "\n"
                  : text));
    } else if (outcome instanceof Outcome.Refused refused) {
      err.println(Printable.about(refused.file(), refused.message()));
    }
    out.flush();
  }

  private static String briefly(Outcome.Judged judged) {
    if (judged.exitCode() == ExitCode.OK) {
      return "";
    }
    // What a device did is not in the report.
    return judged.device().isPresent()
        ? judged.textWithComparison()
        : TextReport.brief(judged.report())
            + judged.comparison().map(c -> c.text() + "\n").orElse("");
  }

  @Override
  public void finish() {
    if (!several || (style.quiet() && files.keySet().stream().allMatch(ExitCode.OK::equals))) {
      return;
    }
    List<String> counts = new ArrayList<>();
    files.forEach(
        (code, named) -> {
          counts.add(named.size() + " " + word(code));
          if (code != ExitCode.OK) {
            named.forEach(file -> out.print(word(code) + ": " + file + "\n"));
          }
        });
    if (skipped > 0) {
      counts.add(skipped + " skipped");
    }
    out.print(inputs + " inputs: " + String.join(", ", counts) + "\n");
  }

  private static String word(ExitCode code) {
    return switch (code) {
      case OK -> "ok";
      case INCONCLUSIVE -> "inconclusive";
      case FAILED -> "failed";
      case BAD_INPUT -> "refused";
      case FAULT -> "not checked";
    };
  }
}
