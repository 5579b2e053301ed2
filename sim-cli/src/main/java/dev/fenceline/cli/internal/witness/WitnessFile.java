package dev.fenceline.cli.internal.witness;

import com.fasterxml.jackson.core.JsonGenerator;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Report;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.Optional;

/** A saved result: JSON that holds its executions and source lines, and needs nothing else. */
public final class WitnessFile {
  static final int FORMAT = 1;
  static final String TYPE = "fenceline-witness";

  private WitnessFile() {}

  /** The file's text, or nothing when there is no execution to show. */
  public static Optional<String> encode(Report report) {
    return encode(report, Path.of(""));
  }

  /** The same, for a file in some folder, from which the paths of its sources then start. */
  public static Optional<String> encode(Report report, Path folder) {
    return hasExecution(report)
        ? Optional.of(WitnessWriter.write(report, folder))
        : Optional.empty();
  }

  public static boolean hasExecution(Report report) {
    Report.Answer answer = report.answer();
    return !report.findings().isEmpty() || (answer != null && answer.example() != null);
  }

  /**
   * The report that a file holds.
   *
   * @throws BadInputException if the file is damaged, no witness, or from a later release
   */
  public static Report replay(String fileName, String text) {
    WitnessValue root =
        WitnessValue.parse(fileName, text.startsWith("\uFEFF") ? text.substring(1) : text);
    if (!root.has("type") || !root.get("type").is(TYPE)) {
      throw root.error(
          "this is not a witness file. Make one with `fenceline check --witness FILE`.");
    }
    WitnessValue format = root.get("format");
    if (format.number(1, Long.MAX_VALUE) > FORMAT) {
      throw format.error(
          "this witness has format "
              + format.number(1, Long.MAX_VALUE)
              + ", and this release reads up to format "
              + FORMAT
              + ". Use a newer Fenceline.");
    }
    Report report = WitnessReader.read(root, Path.of(fileName));
    root.refuseUnreadKeys();
    return report;
  }

  /**
   * Writes any report in this form, without its whole traces, and returns the sites that it names.
   */
  public static Collection<Site> writeForPage(JsonGenerator out, Report report) throws IOException {
    return WitnessWriter.writeForPage(out, report);
  }
}
