package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.result.ExitCode;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Assumption.Standing;
import dev.fenceline.internal.program.KernelDescription;
import dev.fenceline.internal.verify.JavaKernel;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Shape;
import dev.fenceline.models.BuiltInKernels;
import picocli.CommandLine.Command;

/** {@code fenceline list}. */
@Command(
    name = "list",
    description = "Show the built-in kernels, the assumptions and the readings.")
final class ListCommand implements Subcommand {
  @Override
  public ExitCode run(Console console) {
    StringBuilder text =
        new StringBuilder("Kernels, with their defaults (change one with --set):\n");
    for (Kernel kernel : BuiltInKernels.all()) {
      describe(JavaKernel.describe(kernel), text);
    }
    text.append("\nAssumptions (grant one with --assume NAME, or NAME@FILE:LINE):\n");
    list(Standing.BY_LINE, text);
    text.append(
        "%s and %s are not true of hardware in general: an H200 broke both.\n"
            .formatted(Assumption.POLLS_ACQUIRE, Assumption.FLAGS_RELEASE));
    text.append("\nAssumptions about the whole program (grant one with --assume NAME):\n");
    list(Standing.OFF, text);
    text.append("\nReadings, on unless --strict (grant one back with --assume NAME):\n");
    list(Standing.READING, text);
    text.append("\nReadings that are always on:\n");
    list(Standing.ALWAYS, text);
    console.out().print(text);
    return ExitCode.OK;
  }

  private static void list(Standing standing, StringBuilder text) {
    for (Assumption assumption : Assumption.values()) {
      if (assumption.standing() == standing) {
        text.append("  %-22s %s\n".formatted(assumption, assumption.grants()));
      }
    }
  }

  private static void describe(KernelDescription kernel, StringBuilder text) {
    Shape shape = kernel.shape();
    text.append("\n  %s: %s\n".formatted(kernel.name(), kernel.description()));
    text.append(
        "    gpus=%s nodes=%s blocks=%s threads=%s repeat=%s\n"
            .formatted(
                shape.gpus(), shape.nodes(), shape.blocks(), shape.threads(), shape.repeat()));
    for (KernelDescription.Param param : kernel.params()) {
      text.append(
          "    %s=%s (%s): %s\n"
              .formatted(param.name(), param.byDefault(), param.allowed(), param.description()));
    }
  }
}
