package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.html.HtmlReport;
import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.OutputFiles;
import dev.fenceline.cli.internal.result.Outcome;
import dev.fenceline.internal.BadInputException;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The {@code --report} option, for each command that has results to show. */
final class ReportOption {
  @Option(
      names = "--report",
      paramLabel = "FILE.html",
      description = "Also write the results as one web page, with each execution as a graph.")
  @Nullable Path target;

  private final HtmlReport page = new HtmlReport();

  boolean isGiven() {
    return target != null;
  }

  void requireSafe(List<Input> inputs) {
    if (target != null) {
      Outputs.REPORT.requireSafe(target, inputs);
    }
  }

  /** Refuses another option's file if it is the report's too. */
  void requireApart(String option, @Nullable Path other) {
    if (target != null
        && other != null
        && FileNames.canonical(target).equals(FileNames.canonical(other))) {
      throw new BadInputException(
          "--report and " + option + " both name " + target + "; give each a file of its own");
    }
  }

  void add(Outcome outcome, List<Path> files) {
    if (target != null) {
      page.add(outcome, files);
    }
  }

  void save(PrintWriter err) {
    if (target != null) {
      OutputFiles.replace(target, page.text());
      err.println("Saved the report in " + target + ". Open it in a browser.");
    }
  }
}
