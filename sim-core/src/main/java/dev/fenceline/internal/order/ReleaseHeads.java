package dev.fenceline.internal.order;

import dev.fenceline.kernel.Scope;
import org.jspecify.annotations.Nullable;

/**
 * The first events of the release patterns that end in a write, newest first: PTX ISA 8.8. No heads
 * are null.
 *
 * @param <H> what an engine keeps of a release
 */
public record ReleaseHeads<H>(H head, Scope scope, @Nullable ReleaseHeads<H> older) {
  /** One thread's heads with a later one, less those whose scope that one includes. */
  public static <H> ReleaseHeads<H> own(H head, Scope scope, @Nullable ReleaseHeads<H> older) {
    ReleaseHeads<H> wider = older;
    while (wider != null && scope.includes(wider.scope)) {
      wider = wider.older;
    }
    return new ReleaseHeads<>(head, scope, wider);
  }

  /** Both lists in one; the first, which is copied, should be the short one. */
  public static <H> @Nullable ReleaseHeads<H> concat(
      @Nullable ReleaseHeads<H> newer, @Nullable ReleaseHeads<H> older) {
    return newer == null || older == null
        ? (newer == null ? older : newer)
        : new ReleaseHeads<>(newer.head, newer.scope, concat(newer.older, older));
  }
}
