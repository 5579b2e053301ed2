package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.ClockBuilder;
import dev.fenceline.internal.order.FencedClocks;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.order.LazyClock;
import dev.fenceline.internal.order.Patterns;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Launch;
import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import java.util.BitSet;
import java.util.IdentityHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A launch that has begun. Its blocks start one by one, when nothing else can run. */
final class LaunchRun {
  /** What is before the end of a launch, its own threads included. */
  record End(Clock causal, Clock forced) {}

  final int index;
  final Launch launch;
  final Streams.Keys keys;

  /** What is causally before all its threads, and the first of their times. */
  final Clock start;

  final int firstTime;
  final LazyClock causalStart;
  final LazyClock forcedStart;
  final Patterns<Release> noPatterns = new Patterns<>();

  /** For a dependent launch, the end of its primary, and its start together with that. */
  final @Nullable End primary;

  final Clock afterWait;
  final LazyClock causalAfterWait;

  /** What is before its threads that have ended. */
  final ClockBuilder causalEnd;

  final ClockBuilder forcedEnd;
  int lastTime;

  final IdentityHashMap<Code, FlatCode> sharedCodes = new IdentityHashMap<>();

  /** By cluster, its barriers. */
  final Int2ObjectMap<Long2ObjectMap<BarrierPhase>> clusterBarriers = new Int2ObjectOpenHashMap<>();

  final Int2ObjectMap<RestrictedFences.Heads> restrictedHeads = new Int2ObjectOpenHashMap<>(0);

  /** By cluster, how many threads have departed. */
  final Int2IntMap departed = new Int2IntOpenHashMap(0);

  int started;
  int running;

  private final Int2ObjectMap<Int2ObjectMap<Storage>> sharedMemory = new Int2ObjectOpenHashMap<>();
  private final BitSet dropped = new BitSet();
  private final Int2ObjectMap<Position> exits = new Int2ObjectOpenHashMap<>(0);
  private @Nullable Int2ObjectMap<IntList> clusters;

  LaunchRun(
      int index,
      Launch launch,
      Streams.Keys keys,
      List<End> predecessors,
      @Nullable End primary,
      ProofRun run) {
    JoinCache joins = run.joins;
    this.index = index;
    this.launch = launch;
    this.keys = keys;
    this.primary = primary;
    Clock causal = Clock.ZERO;
    Clock forced = Clock.ZERO;
    for (End end : predecessors) {
      causal = causal.join(end.causal(), joins);
      forced = forced.join(end.forced(), joins);
    }
    start = causal;
    causalStart = LazyClock.of(start);
    forcedStart = predecessors.isEmpty() ? LazyClock.ZERO : LazyClock.of(forced);
    afterWait = primary == null ? start : start.join(primary.causal(), joins);
    causalAfterWait = LazyClock.of(afterWait);
    firstTime = Math.incrementExact(keys.lastTime);
    lastTime = firstTime;
    causalEnd = new ClockBuilder(joins);
    forcedEnd = new ClockBuilder(joins);
    causalStart.addTo(causalEnd);
    forcedStart.addTo(forcedEnd);
  }

  /** Once all its threads have ended. */
  End end(ProofRun run) {
    Clock ended = causalEnd.build().withRange(keys.first, keys.end, lastTime);
    return new End(
        run.hasRoutes ? FencedClocks.launched(ended, run.joins) : ended, forcedEnd.build());
  }

  Int2ObjectMap<Storage> sharedMemoryOf(int block) {
    return sharedMemory.computeIfAbsent(block, unused -> new Int2ObjectOpenHashMap<>(2));
  }

  /** Lets go of a block's shared memory, unless blocks are known to use each other's. */
  void ended(int block) {
    if (clusters == null) {
      sharedMemory.remove(block);
      dropped.set(block);
    }
  }

  void freed(int block, Position exit) {
    sharedMemory.remove(block);
    exits.put(block, exit);
  }

  /** Where a block freed its shared memory, if it has. */
  @Nullable Position exitOf(int block) {
    return exits.get(block);
  }

  boolean hasDropped(int block) {
    return dropped.get(block);
  }

  /** The block of a rank in a cluster, or -1. */
  int blockOfRank(int cluster, int rank) {
    if (clusters == null) {
      clusters = new Int2ObjectOpenHashMap<>();
      for (int block = 0; block < launch.blocks().size(); block++) {
        clusters
            .computeIfAbsent(launch.blocks().get(block).cluster(), unused -> new IntArrayList())
            .add(block);
      }
    }
    IntList members = clusters.get(cluster);
    return rank < members.size() ? members.getInt(rank) : -1;
  }
}
