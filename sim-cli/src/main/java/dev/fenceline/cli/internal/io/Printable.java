package dev.fenceline.cli.internal.io;

import dev.fenceline.internal.report.text.TerminalPage;
import java.util.stream.Collectors;

/** Keeps a name or a message from acting on the terminal that shows it. */
public final class Printable {
  private Printable() {}

  /** With escapes for control characters, line ends too. */
  public static String line(String text) {
    return TerminalPage.clean(text);
  }

  /** The same, but it keeps its lines. */
  public static String lines(String text) {
    return text.lines().map(Printable::line).collect(Collectors.joining("\n"))
        + (text.endsWith("\n") ? "\n" : "");
  }

  /** A message about a file, whose name must not start a line of its own. */
  public static String about(String file, String message) {
    return lines(file.isEmpty() ? message : message.replace(file, line(file)));
  }
}
