package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.LazyClock;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction.Multiply;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.matrix.Fragments;
import dev.fenceline.internal.program.matrix.ProductForm;
import dev.fenceline.internal.program.matrix.SharedFactors;
import dev.fenceline.internal.program.tile.WorkQueue;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Matrix products, each one step for a whole warp. They order no memory. The meeting of a warpgroup
 * is in the forced order: no lane is still at a wait that came before it.
 */
final class Products {
  private static final int ALL = -1;

  private final ProofRun run;

  /** By the key of a warpgroup's first thread, the warps that wait for the rest. */
  private final Int2ObjectMap<List<Warp>> gathered = new Int2ObjectOpenHashMap<>(0);

  Products(ProofRun run) {
    this.run = run;
  }

  /** The lanes stay at the instruction until all have come. */
  void arrive(Warp warp, Step step, int active) {
    int first = Integer.numberOfTrailingZeros(active);
    if (warp.all != ALL) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(first, step.pc));
    }
    if (warp.issuing != 0 && warp.pcs[Integer.numberOfTrailingZeros(warp.issuing)] != step.pc) {
      throw run.fail(FindingKind.MISUSE, warp.at(first, step.pc));
    }
    warp.moveTo(step.pc, active);
    warp.runnable &= ~active;
    warp.issuing |= active;
    if (warp.issuing == ALL && ((Multiply) step.instruction).form().shared() == null) {
      multiply(warp, step);
    } else if (warp.issuing == ALL) {
      gather(warp, step);
    }
  }

  private void gather(Warp warp, Step step) {
    int key = warp.key - warp.firstThread % (SharedFactors.WARPS * Warp.LANES);
    List<Warp> group = gathered.computeIfAbsent(key, unused -> new ArrayList<>());
    group.add(warp);
    Warp first = group.get(0);
    if (first.pcs[0] != step.pc
        || !agree(first, warp, step.inputs[ProductForm.DESCRIPTOR_OF_A])
        || !agree(first, warp, step.inputs[ProductForm.DESCRIPTOR_OF_B])) {
      throw run.fail(FindingKind.MISUSE, warp.at(0, step.pc));
    }
    if (group.size() < SharedFactors.WARPS) {
      return;
    }
    gathered.remove(key);
    Clock met = Clock.ZERO;
    for (Warp each : group) {
      met = met.withRange(each.key, each.key + Warp.LANES, each.tick());
    }
    if (warp.block.launch.blockOfRank(warp.block.place.cluster(), 1) >= 0
        && run.grounds.holds(Assumption.CLUSTER_MBARRIERS)) {
      run.copies.share(group, WorkQueue.WGMMA);
    }
    for (Warp each : group) {
      force(each, met);
      multiply(each, step);
    }
  }

  private static boolean agree(Warp first, Warp warp, int place) {
    return warp.alike(place, ALL) == ALL && warp.read(place, 0) == first.read(place, 0);
  }

  @SuppressWarnings("ReferenceEquality") // Neighbours mostly share their clocks.
  private void force(Warp warp, Clock met) {
    LazyClock before = null;
    for (int lane = 0; lane < Warp.LANES; lane++) {
      LazyClock own = warp.forced[lane];
      warp.forced[lane] = own == before ? warp.forced[lane - 1] : own.after(met, 0, 0, run.joins);
      before = own;
    }
  }

  private void multiply(Warp warp, Step step) {
    ProductForm form = ((Multiply) step.instruction).form();
    Fragments.multiply(
        form,
        form.shared() == null
            ? null
            : form.shared()
                .factors(run.tiles.result(warp, warp.read(step.inputs[ProductForm.TILE], 0))),
        step.outputs.length,
        new WholeWarp(warp, step),
        ALL,
        run.grounds);
    warp.issuing = 0;
    warp.moveTo(step.pc + 1, ALL);
    run.wake(warp, ALL);
  }

  private record WholeWarp(Warp warp, Step step) implements Fragments.Lanes {
    @Override
    public long input(int lane, int position) {
      return warp.read(step.inputs[position], lane);
    }

    @Override
    public @Nullable Taint markOf(int lane, int position) {
      return Taints.of(warp, step.inputs[position], lane);
    }

    @Override
    public void result(int lane, int target, long bits, @Nullable Taint mark) {
      warp.registers[step.outputs[target] + lane] = bits;
      Taints.set(warp, step.outputs[target], lane, mark);
    }
  }
}
