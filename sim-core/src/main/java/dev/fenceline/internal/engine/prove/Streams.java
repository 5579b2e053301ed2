package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.FencedClocks;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.LaunchOrder;
import dev.fenceline.internal.program.Program;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Starts each launch when its predecessors and its primary have ended, and their blocks in turn,
 * and sees them end.
 */
final class Streams {
  /** The keys of the threads of a track's launches. The last block of them is spare. */
  static final class Keys {
    final int first;
    final int end;

    /** The last time that a launch has used. */
    int lastTime;

    Keys(int first, int end) {
      this.first = first;
      this.end = end;
    }
  }

  private final ProofRun run;
  private final Program program;
  private final LaunchOrder order;
  private final Int2ObjectMap<Keys> keys = new Int2ObjectOpenHashMap<>();

  /** The ends that some launch has yet to take. */
  private final Int2ObjectMap<LaunchRun.End> ends = new Int2ObjectOpenHashMap<>();

  /**
   * By launch, how many ends it still waits for, and how many launches have yet to take its own.
   */
  private final int[] awaited;

  private final int[] takers;
  private final Deque<LaunchRun> starting = new ArrayDeque<>();
  private final Map<Integer, Block> running = new LinkedHashMap<>();
  private long keysUsed;
  private long blocks;
  private long blocksEnded;
  private int widestBlock;

  Streams(ProofRun run, Program program, LaunchOrder order) {
    this.run = run;
    this.program = program;
    this.order = order;
    List<Launch> launches = program.launches();
    awaited = new int[launches.size()];
    takers = new int[launches.size()];
    Map<Integer, Integer> widest = new LinkedHashMap<>();
    for (int index = 0; index < launches.size(); index++) {
      int size = launches.get(index).blocks().size();
      awaited[index] = order.predecessors(index).size() + (order.primary(index) < 0 ? 0 : 1);
      if (size > 0) {
        blocks += size;
        widest.merge(order.track(index), size, Math::max);
      }
    }
    widest.forEach(
        (track, size) -> {
          long first = keysUsed;
          keysUsed += (size / Warp.LANES + 1L) * Warp.LANES * BlockPlace.KEYS;
          keys.put((int) track, new Keys((int) first, (int) keysUsed));
        });
  }

  void begin() {
    requireKeys();
    for (int index = 0; index < awaited.length; index++) {
      if (awaited[index] == 0 && !program.launches().get(index).blocks().isEmpty()) {
        begin(index);
      }
    }
  }

  /** A key for an agent or a transfer. */
  int newKey() {
    keysUsed++;
    requireKeys();
    return (int) keysUsed - 1;
  }

  /** The first of the keys for a stand-in block. */
  int newBlockKey() {
    keysUsed =
        (keysUsed + BlockPlace.KEYS - 1) / BlockPlace.KEYS * BlockPlace.KEYS + BlockPlace.KEYS;
    requireKeys();
    return (int) keysUsed - BlockPlace.KEYS;
  }

  /** Starts a stand-in, which has its warps, and for which its launch has been kept running. */
  void startStandIn(Block block) {
    blocksEnded--;
    running.put(block.place.key(), block);
    block.runningWarps = block.warps.size();
    for (Warp warp : block.warps) {
      warp.code.users++;
      run.wake(warp, warp.all);
    }
  }

  /** Starts a block, if any can start. */
  boolean startBlock() {
    for (int tried = starting.size(); tried > 0; tried--) {
      LaunchRun launch = starting.remove();
      boolean admitted = run.residency.admits(launch);
      if (admitted) {
        start(launch, run.residency.blockInTurn(launch, launch.started++));
      }
      if (launch.started < launch.launch.blocks().size()) {
        starting.add(launch);
      }
      if (admitted) {
        return true;
      }
    }
    return false;
  }

  Collection<Block> running() {
    return running.values();
  }

  int widestBlock() {
    return widestBlock;
  }

  double fractionDone() {
    return (double) blocksEnded / Math.max(1, blocks);
  }

  /** Hears that all the lanes of a warp of threads have ended. */
  void ended(Warp warp) {
    Block block = warp.block;
    LaunchRun launch = block.launch;
    warp.addPast(warp.all, launch.causalEnd, launch.forcedEnd);
    launch.lastTime = Math.max(launch.lastTime, warp.time);
    if (--block.runningWarps > 0) {
      return;
    }
    run.agents.forget(block);
    block.warps.clear();
    running.remove(block.place.key());
    launch.ended(block.place.block());
    run.residency.ended(block);
    blocksEnded++;
    if (--launch.running == 0 && launch.started == launch.launch.blocks().size()) {
      launch.sharedCodes.values().forEach(run.coverage::leave);
      launch.sharedCodes.clear();
      launch.keys.lastTime = launch.lastTime;
      if (order.isFollowed(launch.index)) {
        startFollowers(launch);
      }
    }
  }

  private void startFollowers(LaunchRun launch) {
    List<Integer> next = new ArrayList<>(order.followers(launch.index));
    if (order.dependent(launch.index) >= 0) {
      next.add(order.dependent(launch.index));
    }
    ends.put(launch.index, launch.end(run));
    takers[launch.index] = next.size();
    for (int follower : next) {
      if (--awaited[follower] == 0) {
        begin(follower);
      }
    }
  }

  private void begin(int index) {
    int primary = order.primary(index);
    starting.add(
        new LaunchRun(
            index,
            program.launches().get(index),
            keys.get(order.track(index)),
            order.predecessors(index).stream().map(this::takeEnd).toList(),
            primary < 0 ? null : takeEnd(primary),
            run));
  }

  private LaunchRun.End takeEnd(int launch) {
    return --takers[launch] == 0 ? ends.remove(launch) : ends.get(launch);
  }

  private void start(LaunchRun launch, int position) {
    Launch.Block staged = launch.launch.blocks().get(position);
    List<Code> threads = staged.threads();
    if (threads.isEmpty() || threads.size() > BlockPlace.KEYS) {
      throw run.refuse(Attempt.Reason.TOO_LARGE);
    }
    BlockPlace place =
        new BlockPlace(
            launch.index,
            position,
            staged.cluster(),
            launch.launch.host() ? -1 : launch.launch.gpu(),
            launch.keys.first + position * BlockPlace.KEYS,
            launch.keys.end - 1);
    Block block = new Block(launch, place, threads.size(), null);
    for (int first = 0; first < threads.size(); first += Warp.LANES) {
      int end = Math.min(threads.size(), first + Warp.LANES);
      if (shareCode(threads, first, end)) {
        Position user = place.at(first, 0);
        add(
            block,
            launch.sharedCodes.computeIfAbsent(
                threads.get(first), code -> decodeShared(code, user)),
            first,
            end - first);
      } else {
        for (int thread = first; thread < end; thread++) {
          add(block, run.coverage.decode(threads.get(thread), 1, place.at(thread, 0)), thread, 1);
        }
      }
    }
    widestBlock = Math.max(widestBlock, threads.size());
    launch.running++;
    running.put(place.key(), block);
    run.residency.started(block);
  }

  @SuppressWarnings("ReferenceEquality")
  private static boolean shareCode(List<Code> threads, int first, int end) {
    for (int thread = first + 1; thread < end; thread++) {
      if (threads.get(thread) != threads.get(first)) {
        return false;
      }
    }
    return end - first > 1 || (first > 0 && threads.get(first) == threads.get(0));
  }

  private void add(Block block, FlatCode code, int first, int lanes) {
    Warp warp =
        new Warp(block, code, first, lanes, block.place.key() + first, block.launch.firstTime);
    block.warps.add(warp);
    block.runningWarps++;
    run.interpreter.begin(warp);
  }

  private FlatCode decodeShared(Code code, Position user) {
    FlatCode flat = run.coverage.decode(code, Warp.LANES, user);
    flat.users++;
    return flat;
  }

  private void requireKeys() {
    if (keysUsed >= (run.hasRoutes ? FencedClocks.KEYS : Integer.MAX_VALUE)) {
      throw run.refuse(Attempt.Reason.TOO_LARGE);
    }
  }
}
