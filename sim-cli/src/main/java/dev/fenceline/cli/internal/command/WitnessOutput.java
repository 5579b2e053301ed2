package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.OutputFiles;
import dev.fenceline.cli.internal.io.Printable;
import dev.fenceline.cli.internal.result.ExitCode;
import dev.fenceline.cli.internal.result.Outcome;
import dev.fenceline.cli.internal.witness.WitnessFile;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The file of {@code --witness}. It takes the first execution that fails the call, or else the
 * first that any input shows.
 */
final class WitnessOutput {
  private final Path target;
  private Outcome.@Nullable Judged chosen;

  WitnessOutput(Path target, List<Input> inputs) {
    Outputs.WITNESS.requireSafe(target, inputs);
    this.target = target;
  }

  void consider(Outcome outcome) {
    if (outcome instanceof Outcome.Judged judged
        && (chosen == null || (!fails(chosen) && fails(judged)))
        && WitnessFile.hasExecution(judged.report())) {
      chosen = judged;
    }
  }

  private static boolean fails(Outcome outcome) {
    return outcome.exitCode() == ExitCode.FAILED;
  }

  void save(PrintWriter err) {
    if (chosen == null) {
      err.println("There is no execution to save, so " + target + " was not written.");
      return;
    }
    OutputFiles.replace(
        target,
        WitnessFile.encode(chosen.report(), FileNames.canonical(target).resolveSibling("."))
            .orElseThrow());
    err.println(
        "Saved the execution of %s. To see it in full: fenceline replay %s"
            .formatted(Printable.line(chosen.file()), Printable.line(ShellWords.quote(target))));
  }
}
