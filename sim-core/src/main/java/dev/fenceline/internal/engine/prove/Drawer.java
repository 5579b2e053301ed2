package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Instruction.Exchange;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The threads that go on with what one of them has drawn: its block, its warp, or that one alone.
 */
@SuppressWarnings("ReferenceEquality")
record Drawer(Drawer.Unit unit, Draw draw, List<Warp.Lanes> parts) {
  /** Only a block has shared memory and block barriers, and a lone thread meets nobody. */
  enum Unit {
    THREAD,
    WARP,
    BLOCK
  }

  /** The largest of which no two draws are in one. */
  static Unit unitOf(List<Draw> draws) {
    if (draws.stream().map(draw -> draw.warp().block).distinct().count() == draws.size()) {
      return Unit.BLOCK;
    }
    return draws.stream().map(Draw::warp).distinct().count() == draws.size()
            && draws.get(0).warp().code.width > 1
        ? Unit.WARP
        : Unit.THREAD;
  }

  static Drawer of(Unit unit, Draw draw) {
    Warp own = draw.warp();
    return new Drawer(
        unit,
        draw,
        switch (unit) {
          case THREAD -> List.of(new Warp.Lanes(own, 1 << draw.lane()));
          case WARP -> List.of(new Warp.Lanes(own, own.all));
          case BLOCK ->
              own.block.warps.stream().map(warp -> new Warp.Lanes(warp, warp.all)).toList();
        });
  }

  /** The position among its threads of the one that has drawn. */
  int position() {
    return switch (unit) {
      case THREAD -> 0;
      case WARP -> draw.lane();
      case BLOCK -> draw.write().thread;
    };
  }

  /** Whether nothing is under way that a stand-in would lack. */
  boolean isAtRest(ProofRun run) {
    Block block = draw.warp().block;
    for (Long2ObjectMap.Entry<BarrierPhase> barrier : block.barriers.long2ObjectEntrySet()) {
      if (unit == Unit.BLOCK
          && !isAtRest(barrier.getValue(), Exchange.warpOf(barrier.getLongKey()) >= 0)) {
        return false;
      }
    }
    return block.warps.contains(draw.warp())
        && block.copies.isEmpty()
        && block.clusterArrivals.isEmpty()
        && block.waits().sections.isEmpty()
        && run.agents.running().stream().noneMatch(agent -> agent.block == block);
  }

  /**
   * Where the lanes of a part are to begin: those at a barrier arrive again, and those that have
   * ended exit. Null if one waits for anything but the others.
   */
  int @Nullable [] placesOf(Warp.Lanes part) {
    Warp warp = part.warp();
    int atBarrier = 0;
    for (BarrierPhase phase : warp.block.barriers.values()) {
      for (Warp.Lanes lanes : phase.waiting) {
        atBarrier |= lanes.warp() == warp ? lanes.mask() : 0;
      }
    }
    int first = Integer.numberOfTrailingZeros(part.mask());
    int[] pcs = new int[Integer.bitCount(part.mask())];
    for (int i = 0, lane = first; i < pcs.length; i++, lane++) {
      int pc = warp.pcs[lane];
      if (Winners.isOnDetour(warp, lane)) {
        return null;
      } else if ((warp.ended >>> lane & 1) != 0) {
        pc = warp.code.steps.length - 1;
      } else if ((atBarrier >>> lane & 1) != 0) {
        pc--;
      } else if ((warp != draw.warp() || lane != draw.lane())
          && (!(warp.code.steps[pc].instruction instanceof Exchange)
              || (pc > 0 && warp.code.steps[pc - 1].kind == Step.Kind.ATOMIC))) {
        return null;
      }
      pcs[i] = pc;
    }
    return pcs;
  }

  /** Ends its threads. Their launch is kept running for a stand-in. */
  void retire(ProofRun run) {
    draw.warp().block.launch.running++;
    for (Warp.Lanes part : parts) {
      Warp warp = part.warp();
      int live = part.mask() & ~warp.ended;
      StandIns.end(warp, warp.block.standIn == null ? 0 : live);
      warp.ended |= live;
      if (live != 0 && warp.ended == warp.all) {
        warp.registers = new long[0];
        warp.symbols = null;
        run.coverage.leave(warp.code);
        run.streams.ended(warp);
      }
    }
  }

  private boolean isAtRest(BarrierPhase phase, boolean ofWarp) {
    BarrierPhase over = phase.isComplete() ? phase : phase.previous;
    return (phase.isComplete() || phase.arrived == phase.waiters)
        && (over == null
            || ofWarp
            || parts.stream()
                .allMatch(part -> over.isBefore(part.warp(), part.mask() & ~part.warp().ended)));
  }
}
