package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one run showed. Times are virtual nanoseconds from its start.
 *
 * @param threads what the numbers of threads mean
 * @param findings a litmus test's races are among them, though they do not fail it
 * @param caveats why a run was cut, and which findings were too large for the axioms to confirm
 * @param delays those of a reduced schedule
 * @param ranks one for each GPU
 * @param launches those that started, in the program's order
 * @param expiries the waits that outlasted their limits, the earliest at each line
 * @param outcome the value of each column of a litmus test that finished
 */
public record RunResult(
    Threads threads,
    Schedule schedule,
    End end,
    List<SampledFinding> findings,
    List<Caveat> caveats,
    List<Delay> delays,
    long virtualTimeNs,
    List<RankTime> ranks,
    List<LaunchTime> launches,
    List<Expiry> expiries,
    Counts counts,
    long traceHash,
    @Nullable List<Long> outcome) {
  /** How a run came to stop. */
  public enum End {
    FINISHED,
    /** A thread stopped at a trap or a misuse. */
    TRAPPED,
    HUNG,
    /** A large run was ended soon after its first finding. */
    STOPPED,
    /** Time or memory ran out, or a loop seemed endless. The run proves nothing. */
    CUT
  }

  /** One GPU; {@code waitingNs} is the sum over its launches. */
  public record RankTime(int gpu, long endNs, long waitingNs) {}

  /**
   * One launch on one GPU.
   *
   * @param launch its position in the program
   * @param waitingNs the longest that any one of its threads spent in waits that had to poll again
   */
  public record LaunchTime(int launch, long startNs, long endNs, long waitingNs) {}

  /** A wait that reached its limit, and what its code says then. */
  public record Expiry(int thread, Site site, long atNs, String report) {}

  /**
   * How much was done.
   *
   * @param messages instructions that accessed another GPU's memory, and {@code bytes} their size
   * @param assertions those run, failed or not
   */
  public record Counts(long events, long messages, long bytes, long fences, long assertions) {}
}
