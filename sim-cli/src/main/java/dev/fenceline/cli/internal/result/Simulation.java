package dev.fenceline.cli.internal.result;

import dev.fenceline.cli.internal.io.Printable;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Sample;
import java.util.Optional;

/**
 * What a simulated input has besides its report.
 *
 * @param repeatCommand runs the sample's notable run again
 * @param trace the text for {@code --trace}, if that was asked for
 */
public record Simulation(Sample sample, Optional<String> repeatCommand, Optional<String> trace) {
  public Simulation with(Report report) {
    return new Simulation(
        new Sample(report, sample.campaign(), sample.notable(), sample.timing()),
        repeatCommand,
        trace);
  }

  public String text() {
    return sample.report().text()
        + sample.timing()
        + repeatCommand
            .map(command -> "\nTo repeat the run:\n  " + Printable.line(command) + "\n")
            .orElse("");
  }
}
