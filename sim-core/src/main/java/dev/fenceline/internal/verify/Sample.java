package dev.fenceline.internal.verify;

import dev.fenceline.internal.engine.simulate.Campaign;
import dev.fenceline.internal.engine.simulate.RunResult;
import dev.fenceline.internal.engine.simulate.Schedule;
import dev.fenceline.internal.report.Report;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * What some runs of a program showed.
 *
 * @param notable the run to repeat: the first that failed, or that gave a litmus test's outcome
 * @param timing the first run's times and counts, in words
 */
public record Sample(Report report, Campaign campaign, Optional<Schedule> notable, String timing) {
  /** The waits that reached their limits in the run that failed, or else in the first. */
  public List<RunResult.Expiry> expiries() {
    return shown(campaign).expiries();
  }

  static RunResult shown(Campaign campaign) {
    return Objects.requireNonNullElse(campaign.failure(), campaign.first());
  }
}
