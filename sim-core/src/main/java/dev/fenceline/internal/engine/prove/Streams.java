package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.order.FencedClocks;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Starts launches in stream order, and their blocks in turn, and sees them end. */
final class Streams {
  /** The keys of a stream's threads. The last block of them is spare. */
  record Keys(int first, int end) {}

  private final ProofRun run;
  private final Program program;
  private final @Nullable Keys[] keys;
  private final int[] next;
  private final IntList firsts = new IntArrayList();
  private final Deque<LaunchRun> starting = new ArrayDeque<>();
  private final Map<Integer, Block> running = new LinkedHashMap<>();
  private long keysUsed;
  private long blocks;
  private long blocksEnded;
  private int widestBlock;

  Streams(ProofRun run, Program program) {
    this.run = run;
    this.program = program;
    List<Launch> launches = program.launches();
    keys = new Keys[launches.size()];
    next = new int[launches.size()];
    Map<List<Integer>, IntList> streams = new LinkedHashMap<>();
    for (int index = 0; index < launches.size(); index++) {
      Launch launch = launches.get(index);
      if (!launch.blocks().isEmpty()) {
        blocks += launch.blocks().size();
        streams
            .computeIfAbsent(List.of(launch.gpu(), launch.stream()), unused -> new IntArrayList())
            .add(index);
      }
    }
    for (IntList stream : streams.values()) {
      int widest =
          stream.intStream().map(index -> launches.get(index).blocks().size()).max().orElse(0);
      long first = keysUsed;
      keysUsed += (widest / Warp.LANES + 1L) * Warp.LANES * BlockPlace.KEYS;
      firsts.add(stream.getInt(0));
      for (int i = 0; i < stream.size(); i++) {
        keys[stream.getInt(i)] = new Keys((int) first, (int) keysUsed);
        next[stream.getInt(i)] = i + 1 < stream.size() ? stream.getInt(i + 1) : -1;
      }
    }
  }

  void begin() {
    requireKeys();
    firsts.forEach((int index) -> begin(index, null));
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
      if (next[launch.index] >= 0) {
        begin(next[launch.index], launch);
      }
    }
  }

  private void begin(int index, @Nullable LaunchRun previous) {
    starting.add(
        new LaunchRun(
            index, program.launches().get(index), requireNonNull(keys[index]), previous, run));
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
            launch.keys.first() + position * BlockPlace.KEYS,
            launch.keys.end() - 1);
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
