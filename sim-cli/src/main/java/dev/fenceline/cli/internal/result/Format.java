package dev.fenceline.cli.internal.result;

import java.io.PrintWriter;

/** The values of {@code --format}. */
public enum Format {
  TEXT,
  JSON,
  JUNIT,
  SARIF,
  GCC;

  /** Results go to {@code out}, and remarks that a format has no place for to {@code err}. */
  public Printer printer(PrintWriter out, PrintWriter err, int inputs) {
    return printer(out, err, inputs, TextStyle.PLAIN);
  }

  public Printer printer(PrintWriter out, PrintWriter err, int inputs, TextStyle style) {
    return switch (this) {
      case TEXT -> new TextPrinter(out, err, inputs > 1, style);
      case JSON -> new JsonPrinter(out, err);
      case JUNIT -> new JunitPrinter(out);
      case SARIF -> new SarifPrinter(out, err);
      case GCC -> new GccPrinter(out, err);
    };
  }
}
