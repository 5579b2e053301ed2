package dev.fenceline.internal.engine.prove;

import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A block that has started. */
final class Block {
  final LaunchRun launch;
  final BlockPlace place;
  final int threads;
  final List<Warp> warps = new ArrayList<>();
  final Long2ObjectMap<BarrierPhase> barriers = new Long2ObjectOpenHashMap<>(2);
  final Long2ObjectMap<Exchanges.Round> exchanges = new Long2ObjectOpenHashMap<>(0);

  /** By thread, the phase of the cluster barrier at which it arrived without waiting. */
  final Int2ObjectMap<BarrierPhase> clusterArrivals = new Int2ObjectOpenHashMap<>(0);

  /** By key, the queues of asynchronous work that a thread has used. */
  final Int2ObjectMap<WorkQueues.OfThread> copies = new Int2ObjectOpenHashMap<>(0);

  final TensormapFences.Acquires tensormaps = new TensormapFences.Acquires();
  final AsyncProxyFences proxyFences = new AsyncProxyFences();
  final PrimaryWaits primaryWaits = new PrimaryWaits();
  final CarriedPatterns fabric = new CarriedPatterns();

  /** Its shared memory, by region. */
  final Int2ObjectMap<Storage> shared;

  /** The keys of the agents that its threads may join. */
  final IntList agents = new IntArrayList(0);

  /** By warp, the lanes that have departed. */
  final Int2IntMap departed = new Int2IntOpenHashMap(0);

  int runningWarps;

  BlockExits.@Nullable Past beforeExit;

  /** Null for a real block. */
  final @Nullable StandIn standIn;

  private @Nullable BlockWaits waits;

  Block(LaunchRun launch, BlockPlace place, int threads, @Nullable StandIn standIn) {
    this.standIn = standIn;
    this.launch = launch;
    this.place = place;
    this.threads = threads;
    shared =
        standIn == null ? launch.sharedMemoryOf(place.block()) : new Int2ObjectOpenHashMap<>(2);
  }

  BlockWaits waits() {
    if (waits == null) {
      // The threads of a stand-in may have waited for anything before it began.
      waits = new BlockWaits(threads, standIn == null ? 0 : launch.firstTime + 1);
    }
    return waits;
  }
}
