package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.result.ExitCode;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Reading;
import dev.fenceline.internal.staging.Description;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Shape;
import dev.fenceline.models.BuiltInKernels;
import picocli.CommandLine.Command;

/** {@code fenceline list}. */
@Command(name = "list", description = "Show the built-in kernels and the hardware assumptions.")
final class ListCommand implements Subcommand {
  @Override
  public ExitCode run(Console console) {
    StringBuilder text =
        new StringBuilder("Kernels, with their defaults (change one with --set):\n");
    for (Kernel kernel : BuiltInKernels.all()) {
      describe(Stager.describe(kernel), text);
    }
    text.append("\nAssumptions (grant one with --assume NAME, or NAME@FILE:LINE):\n");
    for (Assumption assumption : Assumption.values()) {
      if (assumption.reading().isEmpty()) {
        text.append("  %-17s %s\n".formatted(assumption, assumption.grants()));
      }
    }
    text.append(
        "%s and %s are not true of hardware in general: an H200 broke both.\n"
            .formatted(Assumption.POLLS_ACQUIRE, Assumption.FLAGS_RELEASE));
    text.append("\nReadings of the fabric rules (grant one with --assume NAME):\n");
    for (Assumption assumption : Assumption.values()) {
      assumption
          .reading()
          .ifPresent(
              reading ->
                  text.append(
                      "  %-22s %s (%s)\n"
                          .formatted(assumption, assumption.grants(), standing(reading))));
    }
    console.out().print(text);
    return ExitCode.OK;
  }

  private static String standing(Reading reading) {
    if (Reading.profile(true).contains(reading)) {
      return "always on";
    }
    return Reading.profile(false).contains(reading) ? "on unless --strict" : "off by default";
  }

  private static void describe(Description kernel, StringBuilder text) {
    Shape shape = kernel.shape();
    text.append("\n  %s: %s\n".formatted(kernel.name(), kernel.description()));
    text.append(
        "    gpus=%s nodes=%s blocks=%s threads=%s repeat=%s\n"
            .formatted(
                shape.gpus(), shape.nodes(), shape.blocks(), shape.threads(), shape.repeat()));
    for (Description.Param param : kernel.params()) {
      text.append(
          "    %s=%s (%s): %s\n"
              .formatted(param.name(), param.byDefault(), param.allowed(), param.description()));
    }
  }
}
