package dev.fenceline.internal.execution;

import org.jspecify.annotations.Nullable;

/**
 * A thread that can go no further.
 *
 * @param pc the barrier or join that it waits at, or the head of the loop that it spins in
 * @param meeting what it waits for, or null if it spins
 * @param iteration the index of the first event of the iteration that repeats, if it spins
 */
public record Stall(int thread, int pc, @Nullable SyncPoint meeting, int iteration) {
  public boolean awaits(SyncPoint.Kind kind) {
    return meeting != null && meeting.kind() == kind;
  }
}
