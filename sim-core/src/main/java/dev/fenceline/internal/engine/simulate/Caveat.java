package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.program.Site;
import org.jspecify.annotations.Nullable;

/**
 * Something that limits what some runs mean.
 *
 * @param site the line that it is about, if any
 * @param seed that of the run, for one that the axioms reject; else 0
 */
public record Caveat(Reason reason, @Nullable Site site, long seed) {
  static final Caveat OUT_OF_TIME = new Caveat(Reason.OUT_OF_TIME, null, 0);

  /** What happened. */
  public enum Reason {
    /** More threads reached one phase of a barrier than it counts. */
    SURPLUS_ARRIVAL,
    ACCEPTED_MISUSE,
    /** Every run stopped at an accepted trap or hang. */
    NEVER_FINISHED,
    ENDLESS_LOOP,
    /** A thread has come to something that is not modelled. */
    GAVE_UP,
    OUT_OF_TIME,
    /** The axioms do not allow a run that has a finding. */
    REJECTED,
    /** Two uses of a barrier may overlap, in a run that is too large for the axioms. */
    BARRIER_REUSE,
    /** A finding rests on the simulator's clocks alone. */
    UNCONFIRMED
  }
}
