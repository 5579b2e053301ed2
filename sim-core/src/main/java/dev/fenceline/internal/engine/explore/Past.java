package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.JoinCache;

/**
 * The last step of each thread that is before some point, leaving out the fence order. The other
 * two clocks stay zero in a program without fabric operations.
 *
 * @param base by base causality
 * @param links the same, but also following synchronisation at fabric fences
 * @param patterns along the order in which a release or acquire pattern can run
 */
@SuppressWarnings("ReferenceEquality") // A clock that gains nothing stays the same object.
record Past(Clock base, Clock links, Clock patterns) {
  static final Past NONE = new Past(Clock.ZERO, Clock.ZERO, Clock.ZERO);

  /** This itself, if the other adds nothing. */
  Past join(Past other, JoinCache cache) {
    return with(
        base.join(other.base, cache),
        links.join(other.links, cache),
        patterns.join(other.patterns, cache));
  }

  Past with(Clock newBase, Clock newLinks, Clock newPatterns) {
    return newBase == base && newLinks == links && newPatterns == patterns
        ? this
        : new Past(newBase, newLinks, newPatterns);
  }
}
