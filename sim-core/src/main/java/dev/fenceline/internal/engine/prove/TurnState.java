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
 * What some {@link Drawer}s have in common as they wait for their tickets: where their threads
 * stand, their registers, and their shared memory.
 */
@SuppressWarnings("ReferenceEquality")
final class TurnState {
  /** Among more warps than this, a register that differs is simply unknown. */
  private static final int MOST_LISTED = 256;

  /** Those of one warp. */
  private static final class Lanes {
    final FlatCode code;
    final int firstThread;
    final int[] pcs;
    final long[] registers;
    final @Nullable Symbol[] symbols;
    final @Nullable Taint[] taints;

    Lanes(Warp.Lanes part, int[] pcs) {
      Warp warp = part.warp();
      int first = Integer.numberOfTrailingZeros(part.mask());
      code = warp.code;
      firstThread = warp.firstThread + first;
      this.pcs = pcs;
      registers =
          warp.ended == warp.all ? code.newRegisters(firstThread, 0, 0) : warp.registers.clone();
      for (int place = 0; first > 0 && place < code.uniform; place += code.width) {
        registers[place] = registers[place + first];
      }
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

  /** Whether all their threads have waited for the primary of their launch. */
  private boolean followsPrimary;

  private TurnState(ProofRun run, MemorySymbols memory, int drawer) {
    this.run = run;
    this.memory = memory;
    this.drawer = drawer;
  }

  /** Null unless each stands still, and all at the same instructions. */
  static @Nullable TurnState of(
      ProofRun run, Accessor by, MemorySymbols memory, List<Drawer> drawers) {
    Drawer first = drawers.get(0);
    TurnState state = new TurnState(run, memory, first.draw().write().thread);
    for (Drawer drawer : drawers) {
      if (drawer.position() != first.position()
          || drawer.parts().size() != first.parts().size()
          || !drawer.isAtRest(run)) {
        return null;
      }
      for (int i = 0; i < drawer.parts().size(); i++) {
        Warp.Lanes part = drawer.parts().get(i);
        int[] pcs = drawer.placesOf(part);
        if (pcs != null && drawer == first) {
          state.warps.add(new Lanes(part, pcs));
        } else if (pcs == null || !state.isLike(i, part.warp().code, pcs)) {
          return null;
        }
      }
    }
    state.past =
        drawers.stream()
            .flatMap(drawer -> drawer.parts().stream().map(part -> part.warp().common).distinct())
            .reduce(Clock::meet)
            .orElseThrow();
    LaunchRun launch = first.draw().warp().block.launch;
    state.followsPrimary =
        drawers.stream()
            .flatMap(drawer -> drawer.parts().stream())
            .allMatch(part -> PrimaryWaits.haveWaited(part.warp(), part.mask(), launch));
    Object family = new Object();
    for (int i = 0; i < state.warps.size(); i++) {
      state.compareRegisters(i, drawers, family);
    }
    state.blockIndex =
        state.symbolOf(
            drawers.stream().map(drawer -> new Warp.Lanes(drawer.draw().warp(), 1)).toList(),
            first.draw().warp().code.uniform,
            0,
            family);
    for (Drawer drawer : first.unit() == Drawer.Unit.BLOCK ? drawers : List.<Drawer>of()) {
      SortedMap<Integer, SharedState> own = SharedState.of(drawer.draw(), by, memory);
      if (drawer == first) {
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

  boolean hasShapeOf(TurnState other) {
    return drawer == other.drawer
        && warps.size() == other.warps.size()
        && IntStream.range(0, warps.size())
            .allMatch(i -> isLike(i, other.warps.get(i).code, other.warps.get(i).pcs));
  }

  /** Makes it stand for a stand-in's later state too; returns whether it did not already. */
  boolean widenBy(TurnState later) {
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
  void forgetAs(TurnState earlier) {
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

  /** Gives a stand-in its warps and its shared memory; returns the lane that has drawn. */
  Warp.Lanes fill(Block block, Accessor by) {
    int before = block.launch.firstTime;
    int key = block.place.key();
    Clock start = past.withRange(key, key + BlockPlace.KEYS, before);
    LazyClock causal = LazyClock.of(start);
    Warp.Lanes drawn = null;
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
      warp.followsPrimary = followsPrimary ? warp.all : 0;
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
      drawn =
          drawer >= lanes.firstThread
              ? new Warp.Lanes(warp, 1 << (drawer - lanes.firstThread))
              : drawn;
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

  private boolean hasPcsOf(TurnState other) {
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

  private void compareRegisters(int index, List<Drawer> drawers, Object family) {
    Lanes lanes = warps.get(index);
    List<Warp.Lanes> all = drawers.stream().map(drawer -> drawer.parts().get(index)).toList();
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
      for (int i = 0; i < all.size() && at < lanes.code.uniform - width; i++) {
        lanes.taints[at] =
            Taint.union(
                lanes.taints[at],
                Taints.of(all.get(i).warp(), at - lane, laneOf(all.get(i), lane)));
      }
    }
  }

  private static int laneOf(Warp.Lanes part, int position) {
    return Integer.numberOfTrailingZeros(part.mask()) + position;
  }

  private @Nullable Symbol symbolOf(List<Warp.Lanes> all, int place, int position, Object family) {
    long[] values = new long[all.size()];
    for (int i = 0; i < values.length; i++) {
      Warp warp = all.get(i).warp();
      Symbol symbol = Symbols.of(warp, place, laneOf(all.get(i), position));
      if (all.size() == 1 || (symbol != null && !symbol.pin())) {
        return all.size() == 1 ? symbol : Symbol.UNKNOWN;
      }
      values[i] = warp.read(place, laneOf(all.get(i), position));
    }
    Symbol.OneOf any = new Symbol.OneOf(family, values);
    if (any.varying == 0 || !run.keeps(Rule.STAND_IN_KNOWS_NO_MORE)) {
      return null;
    }
    return values.length > MOST_LISTED && Integer.bitCount(all.get(0).mask()) > 1
        ? Symbol.UNKNOWN
        : any;
  }

  /** Each live register and the thread's index in each lane that goes on, but for the ticket. */
  private IntList livePlaces(Lanes lanes) {
    IntList places = new IntArrayList();
    FlatCode code = lanes.code;
    for (int register = 0; register <= code.code.registers(); register++) {
      for (int lane = 0; lane < lanes.pcs.length; lane++) {
        int pc = lanes.pcs[lane];
        boolean ticket =
            lanes.firstThread + lane == drawer
                && code.steps[pc - 1].outputs[0] == register * code.width;
        boolean index = register == code.code.registers() && pc < code.steps.length - 1;
        if (index || (!ticket && code.isLive(register, pc))) {
          places.add(register * code.width + lane);
        }
      }
    }
    return places;
  }
}
