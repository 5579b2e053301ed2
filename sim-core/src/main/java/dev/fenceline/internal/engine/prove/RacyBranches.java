package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.kernel.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A branch on a racy value that skips a few plain instructions, as in {@code if (v > *best) *best =
 * v}. Their accesses are made either way, and what they write is then unknown. The values stay
 * those of the way that the lane took, so that the run is still an execution.
 */
final class RacyBranches {
  private static final int MOST_SKIPPED = 32;

  private record Saved(int place, long value, @Nullable Taint taint) {}

  private final ProofRun run;
  private final AcceptedRaces races;

  RacyBranches(ProofRun run, AcceptedRaces races) {
    this.run = run;
    this.races = races;
  }

  /** Takes the lanes for which it is such a branch to its destination; returns whether any were. */
  boolean run(Warp warp, Step branch, int active) {
    int lanes = 0;
    for (int left = active; left != 0; left &= left - 1) {
      Taint taint = Taints.of(warp, branch.inputs[0], Integer.numberOfTrailingZeros(left));
      lanes |= taint != null && taint.origin() == Taint.Origin.RACE ? left & -left : 0;
    }
    int end = warp.code.destination(branch);
    if (lanes == 0 || run.open != null || !isPlain(warp, branch.pc + 1, end)) {
      return false;
    }
    for (int left = lanes; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      runEitherWay(warp, lane, branch.pc + 1, end, warp.read(branch.inputs[0], lane) != 0);
    }
    warp.moveTo(branch.pc, active & ~lanes);
    warp.moveTo(end, lanes);
    return true;
  }

  private boolean isPlain(Warp warp, int start, int end) {
    boolean plain = end >= start && end - start <= MOST_SKIPPED;
    for (int pc = start; pc < end && plain; pc++) {
      Step step = warp.code.steps[pc];
      plain =
          switch (step.kind) {
            case COMPUTE, CONVERT -> true;
            case LOAD, STORE -> {
              Mode mode = run.qualifiers.mode(warp, step, false);
              yield !run.qualifiers.turnsOnAddress(warp, step)
                  && !mode.order().isStrong()
                  && mode.tensorCore() == null
                  && (mode.proxy() == Proxy.GENERIC || step.kind == Step.Kind.LOAD);
            }
            default -> false;
          };
    }
    return plain;
  }

  private void runEitherWay(Warp warp, int lane, int start, int end, boolean skips) {
    List<Saved> saved = new ArrayList<>();
    for (int pc = start; pc < end; pc++) {
      for (int place : warp.code.steps[pc].outputs) {
        saved.add(new Saved(place, warp.read(place, lane), Taints.of(warp, place, lane)));
      }
    }
    for (int pc = start; pc < end; pc++) {
      execute(warp, lane, warp.code.steps[pc], skips);
    }
    for (Saved old : saved) {
      if (skips) {
        warp.registers[old.place + lane] = old.value;
      }
      Taint either =
          Taint.union(Taint.RACY, Taint.union(old.taint, Taints.of(warp, old.place, lane)));
      Taints.set(
          warp,
          old.place,
          lane,
          warp.code.isLive(warp.code.registerAt(old.place), end) ? either : null);
    }
  }

  private void execute(Warp warp, int lane, Step step, boolean skips) {
    run.taints.before(warp, step, 1 << lane);
    if (step.kind == Step.Kind.COMPUTE) {
      LaneArithmetic.compute(warp.code, step, warp.registers, 1 << lane);
    } else if (step.kind == Step.Kind.CONVERT) {
      LaneArithmetic.convert(warp.code, step, warp.registers, 1 << lane);
    } else if (step.kind == Step.Kind.STORE) {
      store(warp, lane, step, skips);
    } else if (!step.isGuarded() || run.weak.dropUnused(warp, step, 1 << lane) != 0) {
      run.weak.run(warp, step, run.qualifiers.mode(warp, step, false), 1 << lane);
    }
  }

  private void store(Warp warp, int lane, Step step, boolean skips) {
    int bytes = step.bytes();
    int width = step.type().bytes();
    Storage storage =
        run.addresses.require(
            warp, lane, step.pc, warp.read(step.inputs[0], lane), bytes, bytes, true);
    long offset = run.addresses.offset;
    Page page = storage.page(offset, bytes);
    long[] old = new long[skips ? bytes / width : 0];
    for (int i = 0; i < old.length; i++) {
      old[i] = page.get(offset + (long) i * width, width);
    }
    races.mayBeSkipped = true;
    run.weak.run(warp, step, run.qualifiers.mode(warp, step, false), 1 << lane);
    races.mayBeSkipped = false;
    warp.loops.effect();
    for (int i = 0; i < old.length; i++) {
      page.set(offset + (long) i * width, width, old[i]);
    }
  }
}
