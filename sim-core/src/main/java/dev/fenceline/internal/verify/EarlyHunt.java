package dev.fenceline.internal.verify;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Lets the simulator try once when a search turns out slow. The search goes depth first, so many
 * waiters or a race can keep it from a failure that one late thread or one held launch shows.
 */
final class EarlyHunt {
  private static final int SEEDS = 64;

  /** The search has the time-out divided by this to itself, and the simulator then gets as much. */
  private static final int SHARE = 16;

  private final Program program;
  private final Options options;
  private final Deadline due;
  private boolean tried;
  private volatile @Nullable Report failure;

  EarlyHunt(Program program, Options options, Deadline deadline) {
    this.program = program;
    this.options = options.withTimeout(options.timeout().dividedBy(SHARE)).withCancelled(deadline);
    due = new Deadline(this.options.timeout(), deadline);
  }

  /** Hunts if that is due, and tells whether the search can stop. Its workers all ask. */
  boolean succeeds() {
    if (due.getAsBoolean()) {
      huntOnce();
    }
    return failure != null;
  }

  /** A failure with all the findings that the caller wants. */
  Optional<Report> failure() {
    return Optional.ofNullable(failure);
  }

  private synchronized void huntOnce() {
    if (!tried && !options.cancelled().getAsBoolean()) {
      tried = true;
      Report report = Sampler.sample(program, options, SEEDS);
      options.pace().progress().phase("searching", Double.NaN);
      if (report.verdict() == Verdict.FAIL && options.enough().test(report.findings())) {
        failure = report;
      }
    }
  }
}
