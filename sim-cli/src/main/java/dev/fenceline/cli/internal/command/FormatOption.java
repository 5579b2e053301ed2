package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.result.Format;
import dev.fenceline.cli.internal.result.Printer;
import dev.fenceline.cli.internal.scenario.Given;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The {@code --format} option, for each command that prints results. */
final class FormatOption {
  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "text (default), json, junit, sarif or gcc.")
  String format = "text";

  @Mixin TextOptions text = new TextOptions();

  boolean isText() {
    return chosen() == Format.TEXT;
  }

  boolean isJson() {
    return chosen() == Format.JSON;
  }

  private Format chosen() {
    return Given.in("--format", format).constant("format", Format.class);
  }

  Printer printer(Console console, int inputs) {
    return chosen().printer(console.out(), console.err(), inputs, text.style());
  }
}
