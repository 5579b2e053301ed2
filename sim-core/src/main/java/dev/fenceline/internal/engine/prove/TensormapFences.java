package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction.TensormapFence;
import dev.fenceline.internal.program.tile.TensorMap;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The tensormap proxy. A copy must follow an acquire of its map in its own block, and each write of
 * the map must reach such an acquire through a release in its block, or the end of a launch.
 */
final class TensormapFences {
  /** A fence; an acquire remembers the writes that were found to reach it. */
  private record Fence(Release at, Scope scope, Set<WarpAccess> reached) {
    boolean follows(int key, int time) {
      return (at.key() == key && at.time() >= time) || at.causal().get(key) >= time;
    }
  }

  /** A block's acquires by the address of their map, oldest first. */
  static final class Acquires {
    private final Long2ObjectMap<List<Fence>> byMap = new Long2ObjectOpenHashMap<>(0);
  }

  private final ProofRun run;
  private final Accessor by;
  private final List<Fence> releases = new ArrayList<>();

  TensormapFences(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
  }

  void run(Warp warp, int lane, Step step) {
    TensormapFence named = (TensormapFence) step.instruction;
    Fence fence = new Fence(warp.release(lane, run.joins), named.scope(), new HashSet<>(0));
    if (named.order().releases()) {
      releases.add(fence);
    } else {
      warp.block
          .tensormaps
          .byMap
          .computeIfAbsent(warp.read(step.inputs[0], lane), unused -> new ArrayList<>())
          .add(fence);
    }
  }

  /** Judges the accessor's read of the map at an address of global memory. */
  void require(long address, Storage storage, long start) {
    List<Fence> acquires = by.warp.block.tensormaps.byMap.getOrDefault(address, List.of());
    Scope least =
        TensorMap.isFromHost(
                at -> storage.page(start + at, Long.BYTES).get(start + at, Long.BYTES),
                storage.region,
                start)
            ? Scope.SYS
            : Scope.CTA;
    int latest = acquires.size() - 1;
    while (latest >= 0
        && !(acquires.get(latest).scope().includes(least) && isKnown(acquires.get(latest)))) {
      latest--;
    }
    if (latest < 0) {
      throw run.fail(FindingKind.MISUSE, by.position());
    }
    for (long at = start; at < start + TensorMap.BYTES; ) {
      Page page = storage.page(at, Page.WIDEST_GRANULE);
      if (page.word(page.granuleOf(at)) != null) {
        throw run.refuse(Attempt.Reason.UNSUPPORTED, by.position());
      }
      for (WarpAccess write = page.writes[page.granuleOf(at)]; write != null; write = write.next) {
        int lane = Integer.numberOfTrailingZeros(write.lanesAt(at));
        if (!isAcquired(write, lane, acquires.subList(0, latest + 1))) {
          run.race(write.at(lane), write.keyOf(lane), write.time, by);
        }
      }
      at += 1L << page.shift;
    }
  }

  private boolean isKnown(Fence acquire) {
    int key = acquire.at().key();
    return key == by.warp.key + by.lane || by.warp.causal[by.lane].knows(key, acquire.at().time());
  }

  private boolean isAcquired(WarpAccess write, int lane, List<Fence> acquires) {
    for (int i = acquires.size() - 1; i >= 0; i--) {
      Fence acquire = acquires.get(i);
      if (isKnown(acquire)
          && (acquire.reached().contains(write) || reaches(write, lane, acquire))) {
        if (Integer.bitCount(write.lanes) == 1) {
          acquire.reached().add(write);
        }
        return true;
      }
    }
    return false;
  }

  private boolean reaches(WarpAccess write, int lane, Fence acquire) {
    int key = write.keyOf(lane);
    if (!write.route.isDirect() || !acquire.scope().includes(write.place.distance(by.place()))) {
      return false;
    }
    for (int i = releases.size() - 1; i >= 0; i--) {
      Fence release = releases.get(i);
      if (release.follows(key, write.time)
          && release.at().distanceTo(write.place) == Scope.CTA
          && release.scope().includes(release.at().distanceTo(by.place()))
          && acquire.follows(release.at().key(), release.at().time())) {
        return true;
      }
    }
    return by.warp.block.launch.start.get(key) >= write.time
        && (write.place.gpu() < 0 || run.grounds.holds(Assumption.LAUNCHES_RELEASE_MAPS));
  }
}
