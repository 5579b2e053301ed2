package dev.fenceline.ptx.internal.launch;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.report.Report;
import java.util.Locale;

/** A report in a word. */
final class Verdicts {
  private Verdicts() {}

  /** The kind of the first finding, or else the verdict. */
  static String of(Report report) {
    Enum<?> word =
        report.verdict() == Verdict.FAIL ? report.findings().get(0).kind() : report.verdict();
    return word.name().toLowerCase(Locale.ROOT);
  }
}
