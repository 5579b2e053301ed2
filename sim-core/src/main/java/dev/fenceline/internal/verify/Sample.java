package dev.fenceline.internal.verify;

import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.engine.simulate.Campaign;
import dev.fenceline.internal.engine.simulate.RunResult;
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
  /** How long the first run took. */
  public long virtualTimeNs() {
    return campaign.first().virtualTimeNs();
  }

  public long events() {
    return campaign.events();
  }

  public long traceHash() {
    return campaign.traceHash();
  }

  /** What the waits said that reached their limits in the run that failed, or else in the first. */
  public List<String> timeouts() {
    return shown(campaign).expiries().stream().map(RunResult.Expiry::report).distinct().toList();
  }

  static RunResult shown(Campaign campaign) {
    return Objects.requireNonNullElse(campaign.failure(), campaign.first());
  }
}
