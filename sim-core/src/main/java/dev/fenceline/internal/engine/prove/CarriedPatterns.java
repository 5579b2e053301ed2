package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.ints.Int2ObjectLinkedOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectLinkedOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The ends of a block's patterns through the fabric. Beside program order, only barriers of the
 * whole block carry them here, and only the latest of each kind is kept: that grants less.
 */
final class CarriedPatterns {
  /** The heads that a strong read came by. */
  record Sighting(ReleaseHeads<Release> heads, boolean throughFabric) {}

  /** What one thread has begun. */
  private static final class Ends {
    @Nullable Release plainFence;
    @Nullable Release fabricFence;
    final Long2ObjectMap<Sighting> byAddress = new Long2ObjectLinkedOpenHashMap<>(0);
  }

  /** The Generic-to-Fabric release fences, which a reading lets publish shared memory. */
  final AsyncProxyFences stagingFences = new AsyncProxyFences();

  // By key: since the thread began, since the last barrier, and until the last barrier.
  private final Int2ObjectMap<Ends> own = new Int2ObjectLinkedOpenHashMap<>(0);
  private final Int2ObjectMap<Warp> changed = new Int2ObjectLinkedOpenHashMap<>(0);
  private final Int2ObjectMap<Ends> carried = new Int2ObjectLinkedOpenHashMap<>(0);

  /** Hears of a release fence of system scope. */
  void released(Warp warp, int lane, Release fence) {
    Ends ends = change(warp, lane);
    ends.fabricFence = fence.link() ? fence : ends.fabricFence;
    ends.plainFence = fence.link() ? ends.plainFence : fence;
  }

  void observed(Warp warp, int lane, long address, Sighting sighting) {
    change(warp, lane).byAddress.put(address, sighting);
  }

  /** Hears that all the threads that are left have waited at one barrier. */
  void carry() {
    for (int key : changed.keySet()) {
      Warp warp = changed.get(key);
      if (!warp.isAgent() && (warp.ended >>> (key - warp.key) & 1) == 0) {
        Ends now = own.get(key);
        Ends kept = new Ends();
        kept.plainFence = now.plainFence;
        kept.fabricFence = now.fabricFence;
        for (long address : now.byAddress.keySet()) {
          if (isFromOutside(now.byAddress.get(address), warp.block.place)) {
            kept.byAddress.put(address, now.byAddress.get(address));
          }
        }
        if (kept.plainFence != null || kept.fabricFence != null || !kept.byAddress.isEmpty()) {
          carried.put(key, kept);
        }
      }
    }
    changed.clear();
  }

  /**
   * Adds to the heads of a lane's strong write the fabric fences that reach it and, if it goes
   * through the fabric, the plain fences of other threads.
   */
  @Nullable ReleaseHeads<Release> headsOf(
      Warp warp,
      int lane,
      boolean throughFabric,
      @Nullable ReleaseHeads<Release> plain,
      ProofRun run) {
    Ends mine = own.get(warp.key + lane);
    ReleaseHeads<Release> heads = with(mine == null ? null : mine.fabricFence, plain);
    for (Ends ends : ofOthers(warp, lane)) {
      Release plainFence = throughFabric ? ends.plainFence : null;
      if ((plainFence != null || ends.fabricFence != null) && crossesBarriers(run)) {
        heads = with(ends.fabricFence, with(plainFence, heads));
      }
    }
    return heads;
  }

  /** What an acquire fence in a lane can end. A plain one has the lane's own from its patterns. */
  List<Sighting> sightings(Warp warp, int lane, boolean fabricFence, ProofRun run) {
    List<Sighting> all = new ArrayList<>();
    Ends mine = own.get(warp.key + lane);
    if (fabricFence && mine != null) {
      all.addAll(mine.byAddress.values());
    }
    for (Ends ends : ofOthers(warp, lane)) {
      for (Sighting seen : ends.byAddress.values()) {
        if ((fabricFence || seen.throughFabric()) && crossesBarriers(run)) {
          all.add(seen);
        }
      }
    }
    return all;
  }

  private List<Ends> ofOthers(Warp warp, int lane) {
    return warp.isAgent() || carried.isEmpty()
        ? List.of()
        : carried.int2ObjectEntrySet().stream()
            .filter(entry -> entry.getIntKey() != warp.key + lane)
            .map(Int2ObjectMap.Entry::getValue)
            .toList();
  }

  /** The barrier itself orders the block's own heads. */
  private static boolean isFromOutside(Sighting seen, BlockPlace block) {
    for (ReleaseHeads<Release> at = seen.heads(); at != null; at = at.older()) {
      if (at.head().distanceTo(block) != Scope.CTA) {
        return true;
      }
    }
    return false;
  }

  private static boolean crossesBarriers(ProofRun run) {
    return run.grounds.holds(Assumption.COOP_PATTERNS);
  }

  private Ends change(Warp warp, int lane) {
    changed.put(warp.key + lane, warp);
    return own.computeIfAbsent(warp.key + lane, unused -> new Ends());
  }

  private static @Nullable ReleaseHeads<Release> with(
      @Nullable Release fence, @Nullable ReleaseHeads<Release> others) {
    return fence == null ? others : new ReleaseHeads<>(fence, Scope.SYS, others);
  }
}
