package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.ClockBuilder;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.program.Region;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A block's fences between the generic proxy and the async one. */
final class AsyncProxyFences {
  /** To forget a fence grants less. One thread's are all but always used in their order. */
  private static final int KEPT_FOR_EACH_THREAD = 8;

  private record Entry(Release fence, Region.@Nullable Space space, boolean ownBlock) {}

  private final Map<Integer, Deque<Entry>> byThread = new LinkedHashMap<>(0);

  void add(Release fence, Region.@Nullable Space space, boolean ownBlock) {
    Deque<Entry> own = byThread.computeIfAbsent(fence.key(), unused -> new ArrayDeque<>(2));
    own.addFirst(new Entry(fence, space, ownBlock));
    if (own.size() > KEPT_FOR_EACH_THREAD) {
      own.removeLast();
    }
  }

  /** What has passed a fence for some memory, or the start of the launch, on its way to a lane. */
  Clock before(Warp warp, int lane, Storage storage, JoinCache joins) {
    boolean shared = storage.isShared();
    return before(warp, lane, shared, shared && storage.owner != warp.block.place.block(), joins);
  }

  /** The same for the shared memory of the lane's own block. */
  Clock beforeOwnShared(Warp warp, int lane, JoinCache joins) {
    return before(warp, lane, true, false, joins);
  }

  private Clock before(Warp warp, int lane, boolean shared, boolean ofPeer, JoinCache joins) {
    ClockBuilder fenced = new ClockBuilder(joins);
    fenced.add(PrimaryWaits.fencedFor(warp, 1 << lane));
    for (Deque<Entry> own : byThread.values()) {
      for (Entry entry : own) {
        Release fence = entry.fence();
        if ((entry.space() == null || (entry.space() == Region.Space.SHARED) == shared)
            && !(ofPeer && entry.ownBlock())
            && (fence.key() == warp.key + lane
                || warp.causal[lane].knows(fence.key(), fence.time()))) {
          fenced.add(fence.causal());
          fenced.add(fence.key(), fence.time());
          break;
        }
      }
    }
    return fenced.build();
  }
}
