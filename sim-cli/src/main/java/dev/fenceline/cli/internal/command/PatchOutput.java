package dev.fenceline.cli.internal.command;

import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.OutputFiles;
import dev.fenceline.cli.internal.io.Printable;
import dev.fenceline.cli.internal.repair.Fix;
import dev.fenceline.cli.internal.source.Patch;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.report.Advice;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** The file of {@code --patch}. */
record PatchOutput(Path target) {
  void requireSafe(List<Input> inputs) {
    if (inputs.size() > 1) {
      throw new BadInputException(
          "--patch: a patch is checked against one input; name one, not " + inputs.size());
    }
    Outputs.PATCH.requireSafe(target, inputs);
  }

  void save(Advice advice, Optional<Fix> fix, PrintWriter err) {
    if (fix.isEmpty()) {
      err.println(
          "No patch was written: "
              + (advice.verdict() == Verdict.FAIL
                  ? "no edit of the source was found that passes the check."
                  : "the check found no failure to repair."));
      return;
    }
    Patch patch = fix.get().patch();
    Path here = FileNames.canonical(Path.of("").toAbsolutePath());
    OutputFiles.replace(target, patch.diff(here));
    boolean outside = patch.files().stream().anyMatch(file -> !file.path().startsWith(here));
    err.println(
        Printable.lines(
            "Wrote the patch; make it with `git apply %s%s`."
                .formatted(outside ? "--unsafe-paths " : "", ShellWords.quote(target))));
  }
}
