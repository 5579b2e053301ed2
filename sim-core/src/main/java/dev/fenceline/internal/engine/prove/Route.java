package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.FencedClocks.Band;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Scope;
import org.jspecify.annotations.Nullable;

/**
 * The virtual address by which an access reaches its bytes, and whether it goes through the fabric.
 * Accesses by different routes need a fence between them.
 *
 * @param alias the position of the alias, or {@link Region#NO_ALIAS} for the memory's own address
 * @param multicast for a multicast address, the grounds that say whether polls see its writes
 */
record Route(int alias, boolean fabric, @Nullable Grounds multicast) {
  static final Route DIRECT = new Route(Region.NO_ALIAS, false, null);

  @SuppressWarnings("ReferenceEquality") // Addresses makes no other like it.
  boolean isDirect() {
    return this == DIRECT;
  }

  /** What an access by this route must have passed, to be before a later one. */
  Band bandFor(Route later) {
    return Band.between(fabric, later.fabric, alias == later.alias);
  }

  /**
   * Whether a strong read by another route observes a strong write by this one.
   *
   * @param scope the narrower of their scopes
   */
  boolean reaches(Route read, Scope scope) {
    return fabric
        ? scope == Scope.SYS
        : multicast != null && read.isDirect() && multicast.holds(Assumption.MULTIMEM_POLLS);
  }
}
