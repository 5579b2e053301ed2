package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.result.TextStyle;
import dev.fenceline.cli.internal.scenario.Given;
import java.util.Map;
import picocli.CommandLine.Option;

/** The options that say how text results look. */
final class TextOptions {
  private enum When {
    AUTO,
    ALWAYS,
    NEVER
  }

  @Option(
      names = {"--color", "--colour"},
      paramLabel = "WHEN",
      description = "auto (default: on a terminal, unless NO_COLOR is set), always or never.")
  String colour = "auto";

  @Option(
      names = {"--quiet", "-q"},
      description = "Print only what went wrong and its fix, with no trace or progress.")
  boolean quiet;

  /** Java cannot tell whether standard output is a terminal, so the start scripts say. */
  TextStyle style() {
    return style(Boolean.getBoolean("fenceline.colour"), System.getenv());
  }

  TextStyle style(boolean terminal, Map<String, String> environment) {
    When when = Given.in("--color", colour).constant("choice", When.class);
    boolean usual = terminal && environment.getOrDefault("NO_COLOR", "").isEmpty();
    return new TextStyle(when == When.AUTO ? usual : when == When.ALWAYS, quiet);
  }

  ProgressLine progress(Console console) {
    return quiet ? ProgressLine.NONE : ProgressLine.on(console);
  }
}
