package dev.fenceline.internal.report;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.text.DeviceText;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a device did with a program, held against the model.
 *
 * @param report the verdict on the runs
 * @param checked the model's own verdict on the program
 * @param rows every outcome that was seen and, for a litmus test, every one that the model allows
 */
public record DeviceReport(String device, Report report, Report checked, List<Row> rows) {
  /** What the model says of an outcome. */
  public enum Standing {
    ALLOWED,
    FORBIDDEN,
    /** The search did not find it, and was not complete. */
    UNKNOWN,
    /** The litmus test's filter leaves it out. */
    FILTERED
  }

  /**
   * An outcome: a fault if there is one, and otherwise the values of a litmus test's columns.
   *
   * @param asked whether it is one that a litmus test's condition is about
   */
  public record Row(
      List<Long> values, @Nullable Failure failure, long count, Standing standing, boolean asked) {}

  /** What went wrong in a run, and where. */
  public record Failure(FindingKind kind, String message, Site site) {}

  public boolean sawForbidden() {
    return rows.stream().anyMatch(row -> row.standing() == Standing.FORBIDDEN);
  }

  public String text() {
    return DeviceText.of(this);
  }
}
