package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.program.Mode;

/**
 * A step of a thread. It is all that is kept of a plain load, whose cells share one, since a large
 * run remembers millions of them.
 */
class Stamp {
  /** The step by which a clock knows a thread that has ended. */
  static final int ENDED = Integer.MAX_VALUE;

  final int thread;
  final int step;
  final int pc;

  /** The region that an access went through. */
  final int region;

  /** False only for an access through another proxy than the generic one. */
  final boolean generic;

  Stamp(int thread, int step, int pc, int region, boolean generic) {
    this.generic = generic;
    this.thread = thread;
    this.step = step;
    this.pc = pc;
    this.region = region;
  }

  /**
   * Equal for accesses of a cell that have the same qualifiers and, if strong, the same threads in
   * scope. Only strong ones have a positive kind, so equal positive kinds are morally strong.
   */
  long kind() {
    return -1L - region;
  }

  /** Whether this is a weak access through the generic proxy. */
  final boolean isPlain() {
    return kind() == -1L - region;
  }

  /** Whether this is base-before another event. */
  final boolean isBefore(ClockedEvent later) {
    return thread == later.thread ? step < later.step : later.clock.knows(thread, step);
  }

  /** Whether base causality, or synchronisation at fabric fences, leads to another event. */
  final boolean isLinkedTo(ClockedEvent later) {
    return thread == later.thread ? step < later.step : later.clock.isLinkedFrom(thread, step);
  }

  /** This with its event, given another access of its cell. */
  ClockedEvent inFull(ClockedEvent neighbour) {
    Action.Access cell = neighbour.event.access();
    Action load =
        new Action.Access(
            false,
            Action.Role.PLAIN,
            Mode.WEAK,
            cell.cell(),
            region,
            cell.offset(),
            cell.bytes(),
            cell.bytes(),
            cell.bytes(),
            1,
            cell.initial());
    return new ClockedEvent(
        new Event(thread, 0, step, pc, load, 0, Sources.NONE, Sources.NONE, Sources.NONE),
        neighbour.clock,
        kind());
  }
}
