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

  /** By thread, the halves of restricted fences, newest first. */
  private final Map<Integer, Deque<Release>> releases = new LinkedHashMap<>(0);

  private final Map<Integer, Deque<Release>> acquires = new LinkedHashMap<>(0);

  void addHalf(Release fence, boolean isRelease) {
    Deque<Release> own =
        (isRelease ? releases : acquires)
            .computeIfAbsent(fence.key(), unused -> new ArrayDeque<>(2));
    own.addFirst(fence);
    if (own.size() > KEPT_FOR_EACH_THREAD) {
      own.removeLast();
    }
  }

  void add(Release fence, Region.@Nullable Space space, boolean ownBlock) {
    Deque<Entry> own = byThread.computeIfAbsent(fence.key(), unused -> new ArrayDeque<>(2));
    own.addFirst(new Entry(fence, space, ownBlock));
    if (own.size() > KEPT_FOR_EACH_THREAD) {
      own.removeLast();
    }
  }

  /** What has passed a fence for some memory, or the start of the launch, on its way to a lane. */
  Clock before(Warp warp, int lane, Storage storage, ProofRun run) {
    boolean shared = storage.isShared();
    boolean ofPeer = shared && storage.owner != warp.block.place.block();
    Clock fenced = before(warp, lane, shared, ofPeer, run.joins);
    if (!ofPeer) {
      return shared ? withHalves(fenced, this, warp, lane, run.joins) : fenced;
    }
    for (Block owner : run.streams.running()) {
      if (owner.place.launch() == warp.block.place.launch()
          && owner.place.block() == storage.owner) {
        fenced = fenced.join(owner.proxyFences.beforeOwnShared(warp, lane, run.joins), run.joins);
        return withHalves(fenced, owner.proxyFences, warp, lane, run.joins);
      }
    }
    return fenced;
  }

  /** Adds each thread of the memory's block up to its last release that has been acquired. */
  private Clock withHalves(
      Clock whole, AsyncProxyFences owner, Warp warp, int lane, JoinCache joins) {
    if (acquires.isEmpty()) {
      return whole;
    }
    ClockBuilder acquired = new ClockBuilder(joins);
    for (Deque<Release> own : acquires.values()) {
      own.stream()
          .filter(fence -> isBefore(fence, warp, lane))
          .findFirst()
          .ifPresent(
              fence -> {
                acquired.add(fence.causal());
                acquired.add(fence.key(), fence.time());
              });
    }
    Clock known = acquired.build();
    ClockBuilder fenced = new ClockBuilder(joins);
    fenced.add(whole);
    for (Deque<Release> own : owner.releases.values()) {
      own.stream()
          .filter(fence -> known.get(fence.key()) >= fence.time())
          .findFirst()
          .ifPresent(fence -> fenced.add(fence.key(), fence.time()));
    }
    return fenced.build();
  }

  private static boolean isBefore(Release fence, Warp warp, int lane) {
    return fence.key() == warp.key + lane || warp.causal[lane].knows(fence.key(), fence.time());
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
            && isBefore(fence, warp, lane)) {
          fenced.add(fence.causal());
          fenced.add(fence.key(), fence.time());
          break;
        }
      }
    }
    return fenced.build();
  }
}
