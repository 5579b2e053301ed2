package dev.fenceline.internal.device;

import static dev.fenceline.internal.program.Machine.WARP;

import dev.fenceline.kernel.Scope;
import org.jspecify.annotations.Nullable;

/** One phase of a barrier, one vote or shuffle, or the end of a launch or of an agent. */
final class HostSyncPoint {
  /** What each lane brought to a vote or shuffle; a sum is in the first. */
  final long[] values;

  /** The scope at which it orders memory, or null for a vote or shuffle. */
  final @Nullable Scope scope;

  private int missing;
  private volatile boolean complete;

  HostSyncPoint(int members, @Nullable Scope scope) {
    this.scope = scope;
    missing = members;
    values = new long[scope == null ? WARP : 0];
  }

  /** Call it with the run's lock held. */
  void arrive() {
    complete = --missing <= 0;
  }

  boolean isComplete() {
    return complete;
  }
}
