package dev.fenceline.internal.execution;

import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.TensorCoreAccess;
import dev.fenceline.internal.program.Threads;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * One thing that a thread did. Its number is {@code (thread, index)}.
 *
 * @param step its place in program order, from 1. The parts of a vector access share a step, and an
 *     atomic's write has the step after its read.
 * @param pc the instruction
 * @param value the bits read or written, the option chosen, the value that an exchange gave or
 *     took, or the wrong value of an assertion
 * @param data the earlier events of its thread from which its value was computed
 * @param address those from which its address was computed
 * @param control those that fed a branch since the thread's previous event; every later event of
 *     the thread depends on them too
 * @param taint marks the bits of the value that are undefined or unspecified
 */
public record Event(
    int thread,
    int index,
    int step,
    int pc,
    Action action,
    long value,
    Sources data,
    Sources address,
    Sources control,
    @Nullable Taint taint) {
  public Event(
      int thread,
      int index,
      int step,
      int pc,
      Action action,
      long value,
      Sources data,
      Sources address,
      Sources control) {
    this(thread, index, step, pc, action, value, data, address, control, null);
  }

  public Event withValue(long taken) {
    return taken == value
        ? this
        : new Event(thread, index, step, pc, action, taken, data, address, control, taint);
  }

  public Event withTaint(@Nullable Taint mark) {
    return Objects.equals(mark, taint)
        ? this
        : new Event(thread, index, step, pc, action, value, data, address, control, mark);
  }

  public Event withAction(Action other) {
    return new Event(thread, index, step, pc, other, value, data, address, control, taint);
  }

  /** Whether its thread takes something from it beside the value. */
  public boolean hasMoreThanValue() {
    return taint != null || (action instanceof Action.Wait wait && !wait.met().isEmpty());
  }

  public boolean isRead() {
    return action instanceof Action.Access access && !access.writes();
  }

  public boolean isWrite() {
    return action instanceof Action.Access access && access.writes();
  }

  public boolean isAccess() {
    return action instanceof Action.Access;
  }

  /** Whether it arrives or waits at a meeting of this kind. */
  public boolean meets(SyncPoint.Kind kind) {
    return (action instanceof Action.Arrive arrive && arrive.meeting().kind() == kind)
        || (action instanceof Action.Wait wait && wait.meeting().kind() == kind);
  }

  /** Whether it is an arrival that does not release all that is before it. A departure is one. */
  public boolean isRelaxedArrival() {
    return action instanceof Action.Arrive arrive && arrive.relaxed();
  }

  public boolean isFence(Restriction kind) {
    return action instanceof Action.RestrictedFence fence && fence.restriction() == kind;
  }

  /** The tcgen05 operation whose access it is, if it is one. */
  public @Nullable TensorCoreAccess tensorCore() {
    return action instanceof Action.Access access ? access.mode().tensorCore() : null;
  }

  /** Whether it is such an access, or a fence or a wait for them. */
  public boolean isOfTensorCores() {
    return action instanceof Action.RestrictedFence fence
        ? fence.restriction().isOfTensorCores()
        : tensorCore() != null;
  }

  /** The action of an event that is known to read or write. */
  public Action.Access access() {
    return (Action.Access) action;
  }

  /** Whether this is in program order before {@code other}. */
  public boolean precedes(Event other) {
    return thread == other.thread && step < other.step;
  }

  /** Whether it is a thread's arrival at the end of its launch. */
  public boolean endsThread() {
    return action instanceof Action.Arrive && meets(SyncPoint.Kind.LAUNCH);
  }

  /** Whether it is a {@code griddepcontrol.wait} that had a launch to wait for. */
  public boolean awaitsPrimary(Threads threads) {
    return action instanceof Action.Wait wait && wait.meeting().endsPrimaryOf(threads, thread);
  }
}
