package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.TextFiles;
import dev.fenceline.cli.internal.result.ExitCode;
import dev.fenceline.cli.internal.result.Outcome;
import dev.fenceline.cli.internal.result.Printer;
import dev.fenceline.cli.internal.witness.WitnessFile;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.text.TextReport;
import java.util.List;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** {@code fenceline replay}. */
@Command(name = "replay", description = "Show a saved execution again.")
final class ReplayCommand implements Subcommand {
  @Parameters(paramLabel = "WITNESS", description = "A file that `check --witness` wrote.")
  String witness = "";

  @Mixin FormatOption format = new FormatOption();

  @Mixin ReportOption page = new ReportOption();

  @Override
  public ExitCode run(Console console) {
    Printer printer = format.printer(console, 1);
    page.requireSafe(List.of());
    page.requireApart("WITNESS", FileNames.path(witness));
    Outcome outcome;
    try {
      Report report = WitnessFile.replay(witness, TextFiles.read(FileNames.path(witness)));
      outcome =
          new Outcome.Judged(witness, report, TextReport.withFullTraces(report), Optional.empty());
    } catch (RuntimeException e) {
      outcome = Outcome.Refused.of(witness, e);
    }
    printer.print(outcome);
    printer.finish();
    page.add(outcome, List.of());
    page.save(console.err());
    return outcome.exitCode();
  }
}
