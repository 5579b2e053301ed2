package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.ClockBuilder;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.order.LazyClock;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One phase of a block, warp or cluster barrier. */
final class BarrierPhase {
  /** Some lanes, at a time of their warp; 0 for a relaxed arrival, which names none. */
  record Stamp(Warp warp, int lanes, int time) {}

  final long members;

  final List<Stamp> arrivals = new ArrayList<>();
  final List<Warp.Lanes> waiting = new ArrayList<>();

  /** Who is known to have got past it. */
  final List<Stamp> passed = new ArrayList<>();

  final ClockBuilder causal;
  final ClockBuilder forced;
  @Nullable BarrierPhase previous;
  int arrived;
  int waiters;

  /** Whether every thread of its block waited at it. */
  boolean wholeBlock;

  /** What is before its end, once it is complete. */
  Clock end = Clock.ZERO;

  LazyClock causalEnd = LazyClock.ZERO;
  LazyClock forcedEnd = LazyClock.ZERO;

  BarrierPhase(long members, @Nullable BarrierPhase previous, JoinCache joins) {
    this.members = members;

    this.previous = previous;
    causal = new ClockBuilder(joins);
    forced = new ClockBuilder(joins);
  }

  boolean isComplete() {
    return arrived == members;
  }

  /** Whether a lane is causally after this phase, so that no timing could put it in this one. */
  boolean isBefore(Warp warp, int lanes) {
    int left = wholeBlock && !warp.isAgent() ? 0 : lanes;
    for (int i = 0; i < passed.size() && left != 0; i++) {
      left &= passed.get(i).warp() == warp ? ~passed.get(i).lanes() : -1;
    }
    for (; left != 0; left &= left - 1) {
      LazyClock view = warp.causal[Integer.numberOfTrailingZeros(left)];
      if (passed.stream().noneMatch(stamp -> knowsAny(view, stamp))) {
        return false;
      }
    }
    return true;
  }

  private static boolean knowsAny(LazyClock view, Stamp stamp) {
    for (int left = stamp.lanes(); left != 0; left &= left - 1) {
      if (view.knows(stamp.warp().key + Integer.numberOfTrailingZeros(left), stamp.time())) {
        return true;
      }
    }
    return false;
  }
}
