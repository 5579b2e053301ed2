package dev.fenceline.internal.engine.enumerate;

import java.util.List;

/**
 * What a read may be supposed to return.
 *
 * @param wild whether to include what no model allows: a write that its own thread has overwritten
 *     or has yet to make
 * @param seeds values to try though nothing is known to write them, so that one can come out of
 *     thin air
 */
public record Guesses(boolean wild, List<Long> seeds) {
  /** Enough for every execution that the axioms allow. */
  public static final Guesses PLAUSIBLE = new Guesses(false, List.of());

  public static Guesses wild(List<Long> seeds) {
    return new Guesses(true, seeds);
  }
}
