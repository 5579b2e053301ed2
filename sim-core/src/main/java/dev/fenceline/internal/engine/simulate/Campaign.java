package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.Schedule;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What many runs showed. Unless time ran out, it does not depend on the number of workers.
 *
 * @param runs how many count: fewer than were asked for if the findings were enough, or time ran
 *     out
 * @param cut whether any run was cut short, or time ran out
 * @param first the run with the first seed
 * @param failure the first run that failed, reduced to few delays where that is possible
 * @param findings those of all runs, each once
 * @param outcomes a litmus test's, in ascending order
 * @param events of all runs
 * @param traceHash of all runs
 */
public record Campaign(
    long runs,
    boolean cut,
    RunResult first,
    @Nullable RunResult failure,
    List<SampledFinding> findings,
    List<Caveat> caveats,
    List<Outcome> outcomes,
    long events,
    long traceHash) {
  /** A value for each column of a litmus test, how many runs gave them, and the first that did. */
  public record Outcome(List<Long> values, long runs, Schedule first) {}
}
