package dev.fenceline.cli.internal.result;

import dev.fenceline.cli.internal.io.Printable;
import java.time.Duration;
import java.util.function.Function;

/** An outcome, with the job that it came of and the wall-clock time that it took. */
public record JobResult(Job job, Outcome outcome, Duration took) {
  public static JobResult timed(Job job, Function<Job, Outcome> work) {
    long start = System.nanoTime();
    Outcome outcome = work.apply(job);
    return new JobResult(job, outcome, Duration.ofNanos(System.nanoTime() - start));
  }

  /** The outcome under the job's label, for a format that has no other place for a size. */
  public Outcome labelled() {
    if (outcome instanceof Outcome.Judged judged) {
      return new Outcome.Judged(
          job.label(),
          judged.report(),
          judged.text(),
          judged.comparison(),
          judged.simulation(),
          judged.device());
    } else if (outcome instanceof Outcome.Refused refused) {
      String size = job.swept().isEmpty() ? "" : " (with " + String.join(" ", job.size()) + ")";
      return new Outcome.Refused(
          job.label(),
          refused.exitCode(),
          Printable.about(refused.file(), refused.message()) + size);
    }
    return new Outcome.Skipped(job.label(), ((Outcome.Skipped) outcome).reason());
  }
}
