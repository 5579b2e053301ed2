package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.order.LazyClock;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Block, warp and cluster barriers. Arrivals are matched as they come. Every timing gives that same
 * matching if each arrival is causally after the phase before: Weft's condition (PLDI 2015).
 */
final class Barriers {
  private final ProofRun run;

  Barriers(ProofRun run) {
    this.run = run;
  }

  void arrive(Warp warp, Step step, int active) {
    Barrier barrier = (Barrier) step.instruction;
    if (barrier.quorum() != 0 || !barrier.key().equals(Operand.ZERO)) {
      throw run.refuse(
          Attempt.Reason.UNSUPPORTED, warp.at(Integer.numberOfTrailingZeros(active), step.pc));
    }
    warp.moveTo(step.pc + 1, active);
    for (int left = active; left != 0; ) {
      int lanes = warp.alike(step.inputs[1], warp.alike(step.inputs[0], left));
      arrive(warp, step, barrier, lanes);
      left &= ~lanes;
    }
  }

  /** The cluster barrier no longer waits for some lanes. */
  void depart(Warp warp, int lanes) {
    LaunchRun launch = warp.block.launch;
    int cluster = warp.block.place.cluster();
    launch.departed.put(cluster, launch.departed.get(cluster) + Integer.bitCount(lanes));
    Long2ObjectMap<BarrierPhase> barriers = launch.clusterBarriers.get(cluster);
    BarrierPhase phase = barriers == null ? null : barriers.get(0);
    if (phase != null && !phase.isComplete()) {
      int absent = lanes;
      for (BarrierPhase.Stamp stamp : phase.arrivals) {
        absent &= stamp.warp() == warp ? ~stamp.lanes() : -1;
      }
      phase.arrived += Integer.bitCount(absent);
      if (phase.isComplete()) {
        complete(phase, null);
      }
    }
  }

  void awaitCluster(Warp warp, Step step, int active) {
    warp.moveTo(step.pc + 1, active);
    Int2ObjectMap<BarrierPhase> arrivals = warp.block.clusterArrivals;
    for (int left = active; left != 0; ) {
      int first = Integer.numberOfTrailingZeros(left);
      BarrierPhase phase = arrivals.get(warp.key + first);
      if (phase == null) {
        throw run.fail(FindingKind.MISUSE, warp.at(first, step.pc));
      }
      int lanes = 0;
      for (int rest = left; rest != 0; rest &= rest - 1) {
        lanes |=
            arrivals.remove(warp.key + Integer.numberOfTrailingZeros(rest), phase)
                ? rest & -rest
                : 0;
      }
      if (phase.isComplete()) {
        pass(phase, warp, lanes, false);
      } else {
        warp.runnable &= ~lanes;
        phase.waiting.add(new Warp.Lanes(warp, lanes));
      }
      left &= ~lanes;
    }
  }

  private void arrive(Warp warp, Step step, Barrier barrier, int lanes) {
    int first = Integer.numberOfTrailingZeros(lanes);
    Block block = warp.block;
    boolean ofBlock = barrier.level() == Scope.CTA;
    Long2ObjectMap<BarrierPhase> barriers =
        ofBlock
            ? block.barriers
            : block.launch.clusterBarriers.computeIfAbsent(
                block.place.cluster(), unused -> new Long2ObjectOpenHashMap<>(1));
    long id = warp.read(step.inputs[0], first);
    long members = warp.read(step.inputs[1], first);
    BarrierPhase phase = barriers.get(id);
    if (phase == null || phase.isComplete()) {
      phase = new BarrierPhase(members, phase, run.joins);
      phase.arrived = ofBlock || id != 0 ? 0 : block.launch.departed.get(block.place.cluster());
      barriers.put(id, phase);
    }
    if (phase.previous != null
        && phase.previous.passed.isEmpty()
        && phase.previous.waiters == 0
        && ofBlock) {
      // Nobody waited at the phase before, so no wait can show that it was over.
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(first, step.pc));
    }
    phase.arrived += Integer.bitCount(lanes);
    if (phase.members != members
        || members > Barrier.MOST_MEMBERS
        || phase.arrived > members
        || (run.keeps(Rule.BARRIER_PHASES)
            && phase.previous != null
            && !phase.previous.isBefore(warp, lanes))
        || (phase.arrived > phase.waiters + Integer.bitCount(lanes)
            && hasArrived(phase, warp, lanes))) {
      throw run.fail(FindingKind.MISUSE, warp.at(first, step.pc));
    }
    if (barrier.relaxed() && run.model == MemoryModel.PTX) {
      addFences(phase, warp, lanes);
      phase.arrivals.add(new BarrierPhase.Stamp(warp, lanes, 0));
    } else {
      warp.addPast(lanes, phase.causal, phase.forced);
      phase.arrivals.add(new BarrierPhase.Stamp(warp, lanes, warp.tick()));
    }
    if (barrier.waits()) {
      warp.runnable &= ~lanes;
      phase.waiting.add(new Warp.Lanes(warp, lanes));
      phase.waiters += Integer.bitCount(lanes);
    } else if (!ofBlock) {
      for (int left = lanes; left != 0; left &= left - 1) {
        block.clusterArrivals.put(warp.key + Integer.numberOfTrailingZeros(left), phase);
      }
    }
    if (phase.isComplete()) {
      complete(phase, ofBlock ? block : null);
    }
  }

  private static void addFences(BarrierPhase phase, Warp warp, int lanes) {
    for (int left = lanes; left != 0; left &= left - 1) {
      warp.patterns[Integer.numberOfTrailingZeros(left)].forEachClusterFence(
          fence -> {
            phase.causal.add(fence.causal());
            phase.causal.add(fence.key(), fence.time());
            phase.forced.add(fence.forced());
          });
    }
  }

  private static boolean hasArrived(BarrierPhase phase, Warp warp, int lanes) {
    return phase.arrivals.stream()
        .anyMatch(stamp -> stamp.warp() == warp && (stamp.lanes() & lanes) != 0);
  }

  private void complete(BarrierPhase phase, @Nullable Block block) {
    phase.previous = null;
    if (block != null
        && phase.waiters == block.threads
        && phase.arrivals.stream().noneMatch(stamp -> stamp.warp().isAgent())) {
      phase.wholeBlock = true;
      block.fabric.carry();
      int time = 0;
      for (Warp warp : block.warps) {
        time = Math.max(time, warp.time);
      }
      for (Warp warp : block.warps) {
        warp.time = time;
        warp.tick();
      }
      int key = block.place.key();
      phase.end = phase.causal.build().withRange(key, key + BlockPlace.KEYS, time);
    }
    for (BarrierPhase.Stamp stamp : phase.arrivals) {
      boolean taken = phase.wholeBlock && !stamp.warp().isAgent();
      for (int left = taken ? 0 : stamp.lanes(); left != 0; left &= left - 1) {
        phase.causal.add(stamp.warp().key + Integer.numberOfTrailingZeros(left), stamp.time());
      }
    }
    phase.end = phase.end.join(phase.causal.build());
    phase.causalEnd = LazyClock.of(phase.end);
    phase.forcedEnd = LazyClock.of(phase.forced.build());
    boolean allStayed = phase.waiters == phase.members;
    for (Warp.Lanes lanes : phase.waiting) {
      pass(phase, lanes.warp(), lanes.mask(), allStayed);
      if (phase.wholeBlock) {
        lanes.warp().common = phase.end;
      }
      run.wake(lanes.warp(), lanes.mask());
    }
    phase.waiting.clear();
    phase.arrivals.clear();
  }

  /** Lanes that stayed since they arrived know nothing that the phase does not. */
  @SuppressWarnings("ReferenceEquality")
  private void pass(BarrierPhase phase, Warp warp, int lanes, boolean stayed) {
    LazyClock before = null;
    LazyClock after = phase.causalEnd;
    for (int left = lanes; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      if (!stayed && warp.causal[lane] != before) {
        before = warp.causal[lane];
        after = before.after(phase.end, 0, 0, run.joins).joined(run.joins);
      }
      warp.causal[lane] = after;
      warp.forced[lane] =
          stayed
              ? phase.forcedEnd
              : warp.forced[lane].after(phase.forcedEnd.toClock(null), 0, 0, run.joins);
    }
    if (lanes == warp.all) {
      warp.common = stayed ? phase.end : warp.common.join(phase.end, run.joins);
    }
    phase.passed.add(new BarrierPhase.Stamp(warp, lanes, warp.time));
  }
}
