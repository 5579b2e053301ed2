package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.order.LazyClock;
import java.util.ArrayList;
import java.util.List;

/**
 * A block's waits for its launch's primary. A run starts a dependent launch only when its primary
 * has ended, as CUDA may, so such a wait never blocks: it only gains the order that the start
 * lacks.
 */
@SuppressWarnings("ReferenceEquality") // Most lanes still have the clocks that they began with.
final class PrimaryWaits {
  /** Some lanes that have waited, at a time of their warp. */
  private record Passage(int key, int lanes, int time) {}

  private final List<Passage> passages = new ArrayList<>(0);

  static void run(Warp warp, int lanes, JoinCache joins) {
    LaunchRun launch = warp.block.launch;
    LaunchRun.End primary = launch.primary;
    if (primary == null) {
      return;
    }
    for (int left = lanes; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      LazyClock causal = warp.causal[lane];
      warp.causal[lane] =
          causal == launch.causalStart
              ? launch.causalAfterWait
              : causal.after(launch.afterWait, 0, 0, joins);
      warp.forced[lane] = warp.forced[lane].after(primary.forced(), 0, 0, joins);
    }
    int fresh = lanes & ~warp.followsPrimary;
    if (fresh != 0) {
      warp.block.primaryWaits.passages.add(new Passage(warp.key, fresh, warp.time));
    }
    warp.followsPrimary |= lanes;
    if (fresh != 0 && warp.followsPrimary == warp.all) {
      warp.common =
          warp.common == launch.start
              ? launch.afterWait
              : warp.common.join(launch.afterWait, joins);
    }
  }

  /**
   * What has passed a launch boundary, which is every proxy fence, in the block of some lanes and
   * on its way to each of them.
   */
  static Clock fencedFor(Warp warp, int lanes) {
    LaunchRun launch = warp.block.launch;
    if (launch.primary == null) {
      return launch.start;
    }
    for (int left = lanes & ~warp.followsPrimary; left != 0; left &= left - 1) {
      if (!warp.block.primaryWaits.isAnyBefore(warp.causal[Integer.numberOfTrailingZeros(left)])) {
        return launch.start;
      }
      warp.followsPrimary |= left & -left;
    }
    return launch.afterWait;
  }

  /** Whether some lanes are of a dependent launch, and all follow a wait of their block. */
  static boolean haveWaited(Warp warp, int lanes, LaunchRun launch) {
    return warp.block.launch == launch && fencedFor(warp, lanes) != launch.start;
  }

  private boolean isAnyBefore(LazyClock clock) {
    for (Passage passage : passages) {
      for (int left = passage.lanes(); left != 0; left &= left - 1) {
        if (clock.knows(passage.key() + Integer.numberOfTrailingZeros(left), passage.time())) {
          return true;
        }
      }
    }
    return false;
  }
}
