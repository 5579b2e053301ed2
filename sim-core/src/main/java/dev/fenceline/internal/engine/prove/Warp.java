package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.ClockBuilder;
import dev.fenceline.internal.order.FencedClocks;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.order.LazyClock;
import dev.fenceline.internal.order.Patterns;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.tile.TileData;
import dev.fenceline.kernel.Scope;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The lanes of a warp that share their code; or one thread with code of its own, or one agent.
 * Lanes step together where they happen to be at one instruction. That assumes no lockstep, since
 * any schedule serves the proof, and each lane has its own place in the two orders.
 */
final class Warp {
  static final int LANES = Machine.WARP;

  final Block block;
  final FlatCode code;
  final int firstThread;

  /** That of lane 0 in a clock. */
  final int key;

  final int all;
  final int[] pcs;
  final LazyClock[] causal;

  /** What is forced before a lane, beyond what is causally so. */
  final LazyClock[] forced;

  final Patterns<Release>[] patterns;
  long[] registers;

  /** Null while no register holds an undefined or unspecified value. */
  @Nullable TaintedRegisters taints;

  /** Beside the registers; null until one holds a value that depends on an open order. */
  @Nullable Symbol @Nullable [] symbols;

  /** By lane, the branch for a winner on one of whose sides it is. */
  Winners.@Nullable Detour @Nullable [] detours;

  /** Causally before every lane. */
  Clock common;

  /** The time of what its lanes do now. It moves on whenever one of them tells others. */
  int time;

  int runnable;
  int polling;
  int ended;

  /** The lanes that are known to follow a wait of their block for its launch's primary. */
  int followsPrimary;

  /**
   * The lanes that are at the poll of a wait that others make with them; see {@link GroupWaits}.
   */
  int parked;

  /** Those that are to make their next read alone all the same. */
  int readsAlone;

  boolean queued;

  final LoopCounts loops = new LoopCounts();

  /** Whether a lane has been held back at the instruction where it is, and may now run it. */
  boolean released;

  /** The lanes that have let all else run before the read at which they are. */
  int patient;

  /** The lanes that wait for the rest to issue asynchronous work with them. */
  int issuing;

  /** By the lane that issued it, the last result of such work. */
  @Nullable TileData @Nullable [] results;

  /** Accesses that are all before {@link #common}. */
  @Nullable WarpAccess known;

  /** Null until it has run a tcgen05 instruction. */
  TensorCores.@Nullable Progress tensorCores;

  /** For an agent, the accesses of those that it has joined, and of theirs. */
  Clock joinedAgents = Clock.ZERO;

  /** An agent's causal clock for as long as that has only its start and {@link #joinedAgents}. */
  @Nullable LazyClock inherited;

  /** For an agent, the lanes that wait for its end. */
  @Nullable List<Lanes> joiners;

  /** For an agent that has yet to run, the values of its code's {@code inputsOfAgent}. */
  long @Nullable [] handed;

  Warp(Block block, FlatCode code, int firstThread, int lanes, int key, int time) {
    this(
        block,
        code,
        firstThread,
        lanes,
        key,
        time,
        code.newRegisters(firstThread, block.place.block(), block.launch.launch.gpu()));
  }

  @SuppressWarnings({"unchecked", "rawtypes"})
  Warp(
      Block block, FlatCode code, int firstThread, int lanes, int key, int time, long[] registers) {
    this.block = block;
    this.code = code;
    this.firstThread = firstThread;
    this.key = key;
    this.time = time;
    all = (int) ((1L << lanes) - 1);
    runnable = all;
    pcs = new int[lanes];
    this.registers = registers;
    common = block.launch.start;
    causal = new LazyClock[lanes];
    forced = new LazyClock[lanes];
    patterns = new Patterns[lanes];
    Arrays.fill(causal, block.launch.causalStart);
    Arrays.fill(forced, block.launch.forcedStart);
    Arrays.fill(patterns, block.launch.noPatterns);
  }

  /** Some lanes of a warp. */
  record Lanes(Warp warp, int mask) {}

  boolean isAgent() {
    return joiners != null;
  }

  long read(int place, int lane) {
    return registers[place + (lane & code.laneMask(place))];
  }

  /** Those of some lanes in which an operand has the value that it has in the first. */
  int alike(int place, int lanes) {
    if (place >= code.uniform) {
      return lanes;
    }
    long value = registers[place + Integer.numberOfTrailingZeros(lanes)];
    int same = 0;
    for (int left = lanes; left != 0; left &= left - 1) {
      same |= registers[place + Integer.numberOfTrailingZeros(left)] == value ? left & -left : 0;
    }
    return same;
  }

  void moveTo(int pc, int lanes) {
    for (int left = lanes; left != 0; left &= left - 1) {
      pcs[Integer.numberOfTrailingZeros(left)] = pc;
    }
  }

  /** Ends the present time, and returns it. */
  int tick() {
    time = Math.incrementExact(time);
    return time - 1;
  }

  Position at(int lane, int pc) {
    return block.place.at(firstThread + lane, pc);
  }

  /** The lane as the head of a release pattern, which takes in all that it did so far. */
  Release release(int lane, JoinCache joins) {
    join(lane, joins);
    Release head = asHead(lane);
    tick();
    return head;
  }

  /** The same, for a lane that has joined its clocks, and whose time is about to move on. */
  Release asHead(int lane) {
    return new Release(
        block.place,
        Scope.CTA,
        key + lane,
        time,
        causal[lane].toClock(null),
        forced[lane].toClock(null));
  }

  void join(int lane, JoinCache joins) {
    causal[lane] = causal[lane].joined(joins);
    forced[lane] = forced[lane].joined(joins);
  }

  void follow(int lane, Release head, JoinCache joins) {
    if (head.link()) {
      causal[lane] = causal[lane].after(FencedClocks.linked(head.causal()), 0, 0, joins);
    } else if (head.time() == 0 || !causal[lane].knows(head.key(), head.time())) {
      causal[lane] = causal[lane].after(head.causal(), head.key(), head.time(), joins);
      forced[lane] = forced[lane].after(head.forced(), 0, 0, joins);
    }
  }

  /** Adds what is before some lanes, but not the lanes themselves. */
  @SuppressWarnings("ReferenceEquality") // Neighbours mostly share their clocks.
  void addPast(int lanes, ClockBuilder toCausal, ClockBuilder toForced) {
    int previous = -1;
    for (int left = lanes; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      if (previous < 0 || causal[lane] != causal[previous]) {
        causal[lane].addTo(toCausal);
      }
      if (previous < 0 || forced[lane] != forced[previous]) {
        forced[lane].addTo(toForced);
      }
      previous = lane;
    }
  }
}
