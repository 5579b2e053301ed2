package dev.fenceline.cli.internal.result;

import dev.fenceline.cli.internal.io.Printable;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Sample;
import java.util.Optional;

/**
 * What a simulated input has besides its report.
 *
 * @param sample none for a whole program, whose runs are not timed
 * @param repeatCommand runs the sample's notable run again
 * @param trace the text for {@code --trace}, if that was asked for
 */
public record Simulation(
    Report report,
    Optional<Sample> sample,
    Optional<String> repeatCommand,
    Optional<String> trace) {
  public Simulation with(Report other) {
    return new Simulation(other, sample, repeatCommand, trace);
  }

  public String text() {
    return report.text()
        + sample.map(Sample::timing).orElse("")
        + repeatCommand
            .map(command -> "\nTo repeat the run:\n  " + Printable.line(command) + "\n")
            .orElse("");
  }
}
