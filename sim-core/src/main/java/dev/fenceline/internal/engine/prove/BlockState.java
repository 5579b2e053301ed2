package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.LazyClock;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Taint;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * What some blocks have in common as one thread of each waits for its ticket: where their threads
 * stand, their registers, and their shared memory.
 */
@SuppressWarnings("ReferenceEquality")
final class BlockState {
  /** Among more blocks than this, a register that differs is simply unknown. */
  private static final int MOST_LISTED = 256;

  /** The lanes of a warp. Those at a barrier are to arrive again, and those that ended to exit. */
  private static final class Lanes {
    final FlatCode code;
    final int firstThread;
    final int[] pcs;
    final long[] registers;
    final @Nullable Symbol[] symbols;
    final @Nullable Taint[] taints;

    Lanes(Warp warp, int[] pcs) {
      code = warp.code;
      firstThread = warp.firstThread;
      this.pcs = pcs;
      registers =
          warp.ended == warp.all ? code.newRegisters(firstThread, 0, 0) : warp.registers.clone();
      symbols = new Symbol[registers.length];
      taints = new Taint[registers.length];
    }
  }

  private final ProofRun run;
  private final MemorySymbols memory;
  private final int drawer;
  private final List<Lanes> warps = new ArrayList<>();
  private final SortedMap<Integer, SharedState> shared = new TreeMap<>();
  private @Nullable Symbol blockIndex;

  /** What is before all their threads. */
  private Clock past = Clock.ZERO;

  private BlockState(ProofRun run, MemorySymbols memory, int drawer) {
    this.run = run;
    this.memory = memory;
    this.drawer = drawer;
  }

  /** Null unless each block stands still, and all at the same instructions. */
  static @Nullable BlockState of(ProofRun run, Accessor by, OpenOrders open, List<Draw> draws) {
    Draw first = draws.get(0);
    BlockState state = new BlockState(run, open.memory, first.write().thread);
    for (Draw draw : draws) {
      Block block = draw.warp().block;
      if (draw.write().thread != state.drawer
          || block.warps.size() != first.warp().block.warps.size()
          || !block.warps.contains(draw.warp())
          || !isAtRest(run, block)) {
        return null;
      }
      for (int i = 0; i < block.warps.size(); i++) {
        Warp warp = block.warps.get(i);
        int[] pcs = placesOf(warp, draw);
        if (pcs != null && draw == first) {
          state.warps.add(new Lanes(warp, pcs));
        } else if (pcs == null || !state.isLike(i, warp.code, pcs)) {
          return null;
        }
      }
    }
    state.past =
        draws.stream()
            .flatMap(draw -> draw.warp().block.warps.stream().map(warp -> warp.common).distinct())
            .reduce(Clock::meet)
            .orElseThrow();
    Object family = new Object();
    for (int i = 0; i < state.warps.size(); i++) {
      state.compareRegisters(i, draws, family);
    }
    state.blockIndex =
        state.symbolOf(
            draws.stream().map(Draw::warp).toList(), first.warp().code.uniform, 0, family);
    for (Draw draw : draws) {
      SortedMap<Integer, SharedState> own = SharedState.of(draw, by, open.memory);
      if (draw == first) {
        state.shared.putAll(own);
      } else {
        state.widenShared(own);
      }
    }
    return state;
  }

  @Nullable Symbol blockIndex() {
    return blockIndex;
  }

  boolean hasShapeOf(BlockState other) {
    return drawer == other.drawer
        && warps.size() == other.warps.size()
        && IntStream.range(0, warps.size())
            .allMatch(i -> isLike(i, other.warps.get(i).code, other.warps.get(i).pcs));
  }

  /** Makes it stand for a stand-in's later state too; returns whether it did not already. */
  boolean widenBy(BlockState later) {
    boolean widened = widenShared(later.shared);
    for (int i = 0; i < warps.size(); i++) {
      Lanes own = warps.get(i);
      Lanes other = later.warps.get(i);
      for (int place : livePlaces(own)) {
        Symbol symbol = own.symbols[place];
        if (symbol != Symbol.UNKNOWN
            && (symbol != other.symbols[place] || own.registers[place] != other.registers[place])) {
          own.symbols[place] = Symbol.UNKNOWN;
          widened = true;
        }
        Taint both = Taint.union(own.taints[place], other.taints[place]);
        widened |= !Objects.equals(both, own.taints[place]);
        own.taints[place] = both;
      }
    }
    return widened;
  }

  /** Takes over what an earlier run came to doubt. */
  void forgetAs(BlockState earlier) {
    widenShared(earlier.shared);
    for (int i = 0; hasPcsOf(earlier) && i < warps.size(); i++) {
      Lanes own = warps.get(i);
      Lanes other = earlier.warps.get(i);
      for (int place : livePlaces(own)) {
        own.symbols[place] =
            other.symbols[place] == Symbol.UNKNOWN ? Symbol.UNKNOWN : own.symbols[place];
        own.taints[place] = Taint.union(own.taints[place], other.taints[place]);
      }
    }
  }

  /** Gives a stand-in its warps and its shared memory; returns the warp that has drawn. */
  Warp fill(Block block, Accessor by) {
    int before = block.launch.firstTime;
    int key = block.place.key();
    Clock start = past.withRange(key, key + BlockPlace.KEYS, before);
    LazyClock causal = LazyClock.of(start);
    Warp drawn = null;
    for (Lanes lanes : warps) {
      FlatCode code = lanes.code;
      Warp warp =
          new Warp(
              block,
              code,
              lanes.firstThread,
              lanes.pcs.length,
              key + lanes.firstThread,
              before + 1);
      warp.common = start;
      Arrays.fill(warp.causal, causal);
      System.arraycopy(lanes.pcs, 0, warp.pcs, 0, lanes.pcs.length);
      warp.registers = lanes.registers.clone();
      warp.symbols = lanes.symbols.clone();
      Symbols.set(warp, code.uniform, 0, blockIndex);
      for (int place = 0; place < lanes.taints.length; place++) {
        if (lanes.taints[place] != null) {
          Taints.set(warp, place - place % code.width, place % code.width, lanes.taints[place]);
        }
      }
      block.warps.add(warp);
      run.exchanges.depart(warp, departedOf(lanes));
      drawn = drawer >= lanes.firstThread ? warp : drawn;
    }
    for (Map.Entry<Integer, SharedState> region : shared.entrySet()) {
      Storage storage =
          run.addresses.find(block.warps.get(0), 0, Region.address(region.getKey(), 0), 0, 1);
      region.getValue().fill(requireNonNull(storage), block, by, memory);
    }
    return requireNonNull(drawn);
  }

  private static int departedOf(Lanes lanes) {
    int departed = 0;
    for (int lane = 0; lane < lanes.pcs.length; lane++) {
      Instruction next = lanes.code.steps[lanes.pcs[lane]].instruction;
      if (next instanceof Instruction.Exit
          || (next instanceof Exchange sum && sum.kind() == Exchange.Kind.LEAVE)) {
        departed |= 1 << lane;
      }
    }
    return departed;
  }

  private boolean hasPcsOf(BlockState other) {
    return warps.size() == other.warps.size()
        && IntStream.range(0, warps.size())
            .allMatch(
                i ->
                    Arrays.equals(warps.get(i).pcs, other.warps.get(i).pcs)
                        && warps.get(i).symbols.length == other.warps.get(i).symbols.length);
  }

  private boolean isLike(int warp, FlatCode code, int[] pcs) {
    Lanes own = warps.get(warp);
    return own.code.code == code.code
        && own.code.width == code.width
        && Arrays.equals(own.pcs, pcs);
  }

  private boolean widenShared(SortedMap<Integer, SharedState> others) {
    boolean widened = false;
    others.forEach((region, other) -> shared.computeIfAbsent(region, unused -> other.untouched()));
    for (Map.Entry<Integer, SharedState> own : shared.entrySet()) {
      SharedState other = others.get(own.getKey());
      widened |=
          own.getValue()
              .widenBy(
                  other == null ? own.getValue().untouched() : other,
                  run.keeps(Rule.STAND_IN_KNOWS_NO_MORE));
    }
    return widened;
  }

  private void compareRegisters(int index, List<Draw> draws, Object family) {
    Lanes lanes = warps.get(index);
    List<Warp> all = draws.stream().map(draw -> draw.warp().block.warps.get(index)).toList();
    int width = lanes.code.width;
    Symbol previous = null;
    for (int at : livePlaces(lanes)) {
      int lane = at % width;
      Symbol symbol = symbolOf(all, at - lane, lane, family);
      // Neighbours that have the same values share a symbol, and so what is computed from it.
      lanes.symbols[at] =
          all.size() > 1
                  && symbol instanceof Symbol.OneOf one
                  && previous instanceof Symbol.OneOf before
                  && Arrays.equals(one.values, before.values)
              ? previous
              : symbol;
      previous = lanes.symbols[at];
      for (Warp warp : all) {
        lanes.taints[at] = Taint.union(lanes.taints[at], Taints.of(warp, at - lane, lane));
      }
    }
  }

  private @Nullable Symbol symbolOf(List<Warp> all, int place, int lane, Object family) {
    if (all.size() == 1) {
      return Symbols.of(all.get(0), place, lane);
    }
    long[] values = new long[all.size()];
    for (int i = 0; i < values.length; i++) {
      Symbol symbol = Symbols.of(all.get(i), place, lane);
      if (symbol != null && !symbol.pin()) {
        return Symbol.UNKNOWN;
      }
      values[i] = all.get(i).read(place, lane);
    }
    Symbol.OneOf any = new Symbol.OneOf(family, values);
    if (any.varying == 0 || !run.keeps(Rule.STAND_IN_KNOWS_NO_MORE)) {
      return null;
    }
    return values.length > MOST_LISTED ? Symbol.UNKNOWN : any;
  }

  /** Each live register in each lane, but for the ticket. */
  private IntList livePlaces(Lanes lanes) {
    IntList places = new IntArrayList();
    FlatCode code = lanes.code;
    for (int register = 0; register < code.code.registers(); register++) {
      for (int lane = 0; lane < lanes.pcs.length; lane++) {
        int pc = lanes.pcs[lane];
        boolean ticket =
            lanes.firstThread + lane == drawer
                && code.steps[pc - 1].outputs[0] == register * code.width;
        if (!ticket && code.isLive(register, pc)) {
          places.add(register * code.width + lane);
        }
      }
    }
    return places;
  }

  /** Whether nothing is under way that a fresh block would not have. */
  private static boolean isAtRest(ProofRun run, Block block) {
    for (Long2ObjectMap.Entry<BarrierPhase> barrier : block.barriers.long2ObjectEntrySet()) {
      BarrierPhase phase = barrier.getValue();
      BarrierPhase over = phase.isComplete() ? phase : phase.previous;
      boolean ofWarp = Exchange.warpOf(barrier.getLongKey()) >= 0;
      if ((!phase.isComplete() && phase.arrived != phase.waiters)
          || (over != null
              && !ofWarp
              && !block.warps.stream()
                  .allMatch(warp -> over.isBefore(warp, warp.all & ~warp.ended)))) {
        return false;
      }
    }
    // Other blocks may yet access the shared memory that such an exit frees.
    return !block.warps.get(0).code.code.instructions().contains(new Instruction.Exit(true))
        && block.copies.isEmpty()
        && block.clusterArrivals.isEmpty()
        && block.waits().sections.isEmpty()
        && run.agents.running().stream().noneMatch(agent -> agent.block == block);
  }

  /** Where each lane is to begin; null if one waits for anything but the others of its block. */
  private static int @Nullable [] placesOf(Warp warp, Draw draw) {
    int atBarrier = 0;
    for (BarrierPhase phase : warp.block.barriers.values()) {
      for (Warp.Lanes lanes : phase.waiting) {
        atBarrier |= lanes.warp() == warp ? lanes.mask() : 0;
      }
    }
    int[] pcs = warp.pcs.clone();
    for (int lane = 0; lane < pcs.length; lane++) {
      if (Winners.isOnDetour(warp, lane)) {
        return null;
      } else if ((warp.ended >>> lane & 1) != 0) {
        pcs[lane] = warp.code.steps.length - 1;
      } else if ((atBarrier >>> lane & 1) != 0) {
        pcs[lane]--;
      } else if ((warp != draw.warp() || lane != draw.lane())
          && (!(warp.code.steps[pcs[lane]].instruction instanceof Exchange)
              || (pcs[lane] > 0 && warp.code.steps[pcs[lane] - 1].kind == Step.Kind.ATOMIC))) {
        return null;
      }
    }
    return pcs;
  }
}
