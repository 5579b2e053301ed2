package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.ClusterWait;
import dev.fenceline.internal.program.Instruction.Drain;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Instruction.Join;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.ProxyFence;
import dev.fenceline.internal.program.Instruction.Submit;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;

/**
 * Runs a warp until none of its lanes can go on. The lanes at the lowest instruction run first, so
 * that those that have diverged meet again.
 */
final class WarpInterpreter {
  /** What an instruction returns if its lanes are not all at the next one. */
  private static final int SCATTERED = -1;

  private final ProofRun run;
  private long assertions;

  WarpInterpreter(ProofRun run) {
    this.run = run;
  }

  long assertions() {
    return assertions;
  }

  /** Hears of assertions that a try has gone past. */
  void ran(int checks) {
    assertions += checks;
  }

  void begin(Warp warp) {
    warp.code.users++;
    fenceLaunch(warp, 0, warp.all);
    run.wake(warp, warp.all);
  }

  void run(Warp warp) {
    Agents.giveRegisters(warp);
    while (warp.runnable != 0) {
      int pc = Integer.MAX_VALUE;
      int next = Integer.MAX_VALUE;
      int active = 0;
      for (int left = warp.runnable; left != 0; left &= left - 1) {
        int at = warp.pcs[Integer.numberOfTrailingZeros(left)];
        if (at < pc) {
          next = pc;
          pc = at;
          active = 0;
        } else if (at > pc) {
          next = Math.min(next, at);
        }
        active |= at == pc ? left & -left : 0;
      }
      run.budget.poll();
      while (pc != SCATTERED && pc < next) {
        pc = execute(warp, warp.code.steps[pc], active);
      }
      if (pc != SCATTERED) {
        warp.moveTo(pc, active);
      }
    }
  }

  private int execute(Warp warp, Step step, int active) {
    if (run.open != null && !run.open.before(warp, step, active)) {
      return SCATTERED;
    }
    if (warp.taints != null || step.taints) {
      if (step.kind == Step.Kind.BRANCH
          && run.accepted != null
          && run.accepted.branches.run(warp, step, active)) {
        return SCATTERED;
      }
      run.taints.before(warp, step, active);
    }
    switch (step.kind) {
      case COMPUTE -> LaneArithmetic.compute(warp.code, step, warp.registers, active);
      case CONVERT -> LaneArithmetic.convert(warp.code, step, warp.registers, active);
      case BRANCH -> {
        return branch(warp, step, active);
      }
      case NOTHING -> step.reached = true;
      default -> {
        step.reached = true;
        return run.holdsBack(warp, step, active) ? SCATTERED : access(warp, step, active);
      }
    }
    return step.pc + 1;
  }

  private int access(Warp warp, Step step, int active) {
    if (step.kind == Step.Kind.OTHER) {
      return other(warp, step, active);
    }
    int strong = active;
    if (step.kind == Step.Kind.LOAD || step.kind == Step.Kind.STORE) {
      int made = step.isGuarded() ? run.weak.dropUnused(warp, step, active) : active;
      strong = strongLanes(warp, step, made);
      if (strong != made && run.open != null) {
        run.open.memory.run(warp, step, run.qualifiers.mode(warp, step, false), made & ~strong);
      } else if (strong != made) {
        run.weak.run(warp, step, run.qualifiers.mode(warp, step, false), made & ~strong);
      }
      if (step.kind == Step.Kind.STORE) {
        warp.loops.effect();
      }
      if (strong == 0) {
        return step.pc + 1;
      }
    }
    warp.moveTo(step.pc + 1, active);
    boolean reads = step.kind != Step.Kind.STORE && step.kind != Step.Kind.FENCE;
    long address = reads ? warp.read(step.inputs[0], Integer.numberOfTrailingZeros(strong)) : 0;
    for (int left = strong; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      if (run.taints.concern(warp) && step.kind != Step.Kind.FENCE) {
        run.taints.beforeStrong(warp, step, lane);
      }
      if (run.open != null && run.open.strong(warp, lane, step)) {
        continue;
      }
      if (step.instruction instanceof Fence fence) {
        run.strong.fence(warp, lane, fence.order(), fence.scope());
      } else if (step.kind == Step.Kind.STORE) {
        run.strong.store(warp, lane, step);
      } else if (step.kind == Step.Kind.ATOMIC
          && !Probe.isPoll(warp.code, step, warp.read(step.inputs[1], lane))) {
        run.strong.atomic(warp, lane, step);
      } else {
        run.waits.read(warp, lane, step);
      }
    }
    // A read can take its lane round a loop, so this is where such passes are counted.
    if (reads && (active & warp.runnable) != 0) {
      requireProgress(warp, step, active);
      if (warp.loops.polled(address)) {
        run.deferPoll(warp, active & warp.runnable, step);
      }
    }
    return SCATTERED;
  }

  private int strongLanes(Warp warp, Step step, int active) {
    if (!run.qualifiers.turnsOnAddress(warp, step)) {
      return run.qualifiers.mode(warp, step, false).order().isStrong() ? active : 0;
    }
    int strong = 0;
    for (int left = active; left != 0; left &= left - 1) {
      long address = warp.read(step.inputs[0], Integer.numberOfTrailingZeros(left));
      Storage storage = run.addresses.find(warp, step.pc, address, step.bytes(), step.bytes());
      if (storage != null
          && run.qualifiers.modeAt(warp, step, storage, run.addresses.offset).order().isStrong()) {
        strong |= left & -left;
      }
    }
    return strong;
  }

  private int branch(Warp warp, Step step, int active) {
    int taken = LaneArithmetic.nonZero(warp.code, step.inputs[0], warp.registers, active);
    if (taken == 0) {
      return step.pc + 1;
    }
    int destination = warp.code.destination(step);
    LoopCounts.Advice advice = LoopCounts.Advice.GO_ON;
    if (destination <= step.pc) {
      requireProgress(warp, step, taken);
      advice = warp.loops.repeat(warp, destination, taken);
    }
    if (taken == active && advice == LoopCounts.Advice.GO_ON) {
      return destination;
    }
    warp.moveTo(step.pc + 1, active & ~taken);
    warp.moveTo(destination, taken);
    if (advice == LoopCounts.Advice.SPINNING) {
      warp.runnable &= ~taken;
      warp.polling |= taken;
      run.spun = true;
    } else if (advice == LoopCounts.Advice.LET_OTHERS_RUN) {
      run.defer(warp, taken);
    }
    return SCATTERED;
  }

  private void requireProgress(Warp warp, Step step, int lanes) {
    run.budget.poll();
    if (++warp.loops.passes > run.mostPasses) {
      throw run.refuse(
          Attempt.Reason.ENDLESS, warp.at(Integer.numberOfTrailingZeros(lanes), step.pc));
    }
  }

  private int other(Warp warp, Step step, int active) {
    Instruction instruction = step.instruction;
    if (instruction instanceof Check check) {
      check(warp, step, check.type(), active);
      return step.pc + 1;
    } else if (instruction instanceof Instruction.AwaitPrimary) {
      PrimaryWaits.run(warp, active, run.joins);
      return step.pc + 1;
    }
    if (instruction instanceof Barrier || instruction instanceof Exchange) {
      warp.loops.meets();
    } else {
      warp.loops.effect();
    }
    if (instruction instanceof Barrier) {
      run.barriers.arrive(warp, step, active);
    } else if (instruction instanceof Exit) {
      exit(warp, step, active);
    } else if (instruction instanceof Exchange) {
      run.exchanges.arrive(warp, step, active);
    } else if (instruction instanceof Instruction.Multiply) {
      run.products.arrive(warp, step, active);
    } else if (instruction instanceof Instruction.Depart) {
      warp.moveTo(step.pc + 1, active);
      run.exchanges.depart(warp, active);
      run.barriers.depart(warp, active);
    } else if (instruction instanceof ClusterWait) {
      run.barriers.awaitCluster(warp, step, active);
    } else if (instruction instanceof Instruction.TileOperation work && work.isOfWarp()) {
      run.tiles.issueTogether(warp, step, active);
    } else if (instruction instanceof Trap trap) {
      run.failLater(trap.kind(), warp.at(Integer.numberOfTrailingZeros(active), step.pc));
      run.trapped = true;
      warp.runnable &= ~active;
    } else {
      warp.moveTo(step.pc + 1, active);
      for (int left = active; left != 0; left &= left - 1) {
        asynchronous(warp, Integer.numberOfTrailingZeros(left), step);
      }
    }
    return SCATTERED;
  }

  private void asynchronous(Warp warp, int lane, Step step) {
    Instruction instruction = step.instruction;
    if (instruction instanceof Mbarrier) {
      run.mbarriers.run(warp, lane, step);
    } else if (instruction instanceof Transfer transfer && transfer.path() == Proxy.FABRIC) {
      run.fabric.issue(warp, lane, step);
    } else if (instruction instanceof Submit submit && submit.path() == Proxy.FABRIC) {
      run.fabric.submit(warp, lane);
    } else if (instruction instanceof Drain drain && drain.path() == Proxy.FABRIC) {
      run.fabric.drain(warp, lane, step);
    } else if (instruction instanceof Instruction.FabricFence) {
      run.fences.fabricFence(warp, lane, step);
    } else if (instruction instanceof Instruction.AliasFence) {
      run.fences.aliasFence(warp, lane);
    } else if (instruction instanceof Transfer) {
      run.tiles.copy(warp, lane, step);
    } else if (instruction instanceof Instruction.TileOperation) {
      run.tiles.issue(warp, lane, step);
    } else if (instruction instanceof Instruction.TensormapFence) {
      run.tensormaps.run(warp, lane, step);

    } else if (instruction instanceof Submit submit && submit.path() == Proxy.ASYNC) {
      run.copies.closeGroup(warp, lane, submit.queue());
    } else if (instruction instanceof Drain drain && drain.path() == Proxy.ASYNC) {
      run.copies.drain(warp, lane, drain);
    } else if (instruction instanceof Instruction.Warning warning && warning.reading() != null) {
      if (!run.grounds.holds(warning.reading())) {
        throw run.fail(FindingKind.MISUSE, warp.at(lane, step.pc));
      }
    } else if (instruction instanceof ProxyFence fence) {
      // Any other proxy is ordered here only by launches, which grants less.
      if (fence.proxy() == Proxy.ASYNC) {
        warp.block.proxyFences.add(warp.release(lane, run.joins), fence.space(), fence.ownBlock());
      }
    } else if (instruction instanceof Instruction.RestrictedFence fence) {
      run.restricted.run(warp, lane, fence.restriction());
    } else if (instruction instanceof Fork) {
      run.agents.fork(warp, lane, step);
    } else if (!(instruction instanceof Join)) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(lane, step.pc));
    } else if (!run.agents.join(warp, lane, step)) {
      warp.pcs[lane] = step.pc;
      warp.runnable &= ~(1 << lane);
    }
  }

  private void check(Warp warp, Step step, Type type, int active) {
    assertions += Integer.bitCount(active);
    for (int left = active; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      if (Arithmetic.normalise(
                  type, warp.read(step.inputs[0], lane) ^ warp.read(step.inputs[1], lane))
              != 0
          && (run.accepted == null
              || !run.accepted.accepts(FindingKind.ASSERTION, warp, step.pc))) {
        run.failLater(FindingKind.ASSERTION, warp.at(lane, step.pc));
      }
    }
  }

  private void exit(Warp warp, Step step, int active) {
    if (!warp.isAgent()) {
      for (int left = run.copies.areUsed() ? active : 0; left != 0; left &= left - 1) {
        run.fabric.finish(warp, Integer.numberOfTrailingZeros(left), step.pc);
        run.copies.finish(warp, Integer.numberOfTrailingZeros(left), step.pc);
        run.strong.acquireTransfers(warp, Integer.numberOfTrailingZeros(left));
      }
      fenceLaunch(warp, step.pc, active);
    }
    warp.runnable &= ~active;
    warp.ended |= active;
    if (warp.ended == warp.all) {
      warp.code.spare = warp.registers;
      warp.registers = new long[0];
      run.coverage.leave(warp.code);
      if (warp.isAgent()) {
        run.agents.ended(warp);
      } else {
        if (((Exit) step.instruction).freesShared()) {
          run.exits.ended(warp, step.pc);
        }
        run.streams.ended(warp);
      }
    }
  }

  private void fenceLaunch(Warp warp, int pc, int lanes) {
    for (int left = run.qualifiers.fencesLaunch(warp, pc) ? lanes : 0;
        left != 0;
        left &= left - 1) {
      run.strong.fence(warp, Integer.numberOfTrailingZeros(left), Order.ACQ_REL, Scope.SYS);
    }
  }
}
