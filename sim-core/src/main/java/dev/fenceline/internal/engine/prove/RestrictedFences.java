package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.Patterns;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Fences that order only some accesses. What they pass on has keys of its own in the clocks, which
 * are looked at only for an access that nothing else orders.
 */
final class RestrictedFences {
  /** A search goes back through so many acquired heads; to miss one only grants less. */
  private static final int MOST_HEADS = 1024;

  private record Covered(Restriction restriction, int thread) {}

  private record Acquired(Release head, int key) {}

  /** The heads that restricted acquires have come by in one cluster, oldest first. */
  static final class Heads {
    private final IdentityHashMap<Release, Integer> keys = new IdentityHashMap<>();
    private final List<Acquired> inOrder = new ArrayList<>();
  }

  final TensorCores tensorCores;
  private final ProofRun run;

  /** The key that says up to when a thread's accesses of some kind are known. */
  private final Map<Covered, Integer> keys = new HashMap<>();

  private final Set<Position> initialisations = new HashSet<>();

  RestrictedFences(ProofRun run) {
    this.run = run;
    tensorCores = new TensorCores(run);
  }

  void run(Warp warp, int lane, Restriction restriction) {
    if (restriction.isOfTensorCores()) {
      tensorCores.fence(warp, lane, restriction);
      return;
    } else if (restriction.isOfProxies()) {
      warp.block.proxyFences.addHalf(
          warp.release(lane, run.joins), restriction == Restriction.RELEASE_TO_ASYNC);
      return;
    } else if (!restriction.releases()) {
      warp.patterns[lane] = warp.patterns[lane].acquiringSome(new Acquire(warp, lane));
      return;
    }
    int own =
        restriction == Restriction.COPIES
            ? -1
            : restriction == Restriction.ASYNC_STORE
                ? warp.key + lane
                : keys.computeIfAbsent(
                    new Covered(restriction, warp.key + lane), unused -> run.streams.newKey());
    Clock released = own < 0 ? warp.joinedAgents : Clock.ZERO.with(own, warp.tick());
    // With a time of 0, a head's key only tells which earlier one it stands for.
    warp.patterns[lane] =
        warp.patterns[lane].releasingSome(
            new Release(warp.block.place, Scope.CTA, Math.max(own, 0), 0, released, Clock.ZERO),
            earlier -> earlier.time() == 0 && earlier.key() == own);
  }

  void initialised(Position mbarrierInit) {
    initialisations.add(mbarrierInit);
  }

  /** Whether they put an access to some memory, by a key at a time, before the accessor. */
  boolean order(Storage storage, Position earlier, int key, int time, Accessor by) {
    if (!storage.isShared()) {
      return false;
    }
    List<Integer> stands = new ArrayList<>(3);
    if (storage.owner == earlier.block()) {
      addKey(stands, keys.get(new Covered(Restriction.OWN_SHARED, key)));
    }
    if (initialisations.contains(earlier)) {
      addKey(stands, keys.get(new Covered(Restriction.MBARRIER_INIT, key)));
    }
    if (stands.stream().anyMatch(stand -> by.follows(stand, time))) {
      return true;
    }
    stands.add(key);
    List<Acquired> heads = headsOf(by.warp).inOrder;
    for (int i = heads.size() - 1; i >= Math.max(0, heads.size() - MOST_HEADS); i--) {
      Release head = heads.get(i).head();
      if (by.follows(heads.get(i).key(), 1)
          && ((head.key() == key && head.time() >= time)
              || stands.stream().anyMatch(stand -> head.causal().get(stand) >= time))) {
        return true;
      }
    }
    return false;
  }

  private static void addKey(List<Integer> keys, @Nullable Integer key) {
    if (key != null) {
      keys.add(key);
    }
  }

  private static Heads headsOf(Warp warp) {
    return warp.block.launch.restrictedHeads.computeIfAbsent(
        warp.block.place.cluster(), unused -> new Heads());
  }

  /** A lane at a restricted acquire gains a key that stands for the head. */
  private final class Acquire implements Patterns.Acquirer<Release> {
    private final Warp warp;
    private final int lane;

    Acquire(Warp warp, int lane) {
      this.warp = warp;
      this.lane = lane;
    }

    @Override
    public Scope distanceTo(Release head) {
      return head.distanceTo(warp.block.place);
    }

    @Override
    public void follow(Release head) {
      if (head.place() == null) {
        run.copies.awaited(head);
        warp.follow(lane, head, run.joins);
        return;
      }
      Heads heads = headsOf(warp);
      Integer key = heads.keys.get(head);
      if (key == null) {
        key = run.streams.newKey();
        heads.keys.put(head, key);
        heads.inOrder.add(new Acquired(head, key));
      }
      warp.causal[lane] = warp.causal[lane].after(Clock.ZERO, key, 1, run.joins);
    }
  }
}
