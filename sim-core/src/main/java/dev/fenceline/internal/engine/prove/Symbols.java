package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Operator;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Follows the values that depend on an open order through registers. They may be computed with and
 * stored; whatever else an instruction does with one needs it to be the same in every execution.
 */
final class Symbols {
  private static final int MOST_REMEMBERED = 1024;

  private final ProofRun run;
  private final Map<List<Object>, Symbol> results = new HashMap<>();
  private final IdentityHashMap<Code, UsedBits> usedBits = new IdentityHashMap<>();

  Symbols(ProofRun run) {
    this.run = run;
  }

  /** Null for a value that is the same in every execution. */
  static @Nullable Symbol of(Warp warp, int place, int lane) {
    return warp.symbols == null ? null : warp.symbols[place + (lane & warp.code.laneMask(place))];
  }

  static void set(Warp warp, int place, int lane, @Nullable Symbol symbol) {
    Symbol kept = symbol instanceof Symbol.Constant ? null : symbol;
    if (warp.symbols == null && kept != null) {
      warp.symbols = new Symbol[warp.registers.length];
    }
    if (warp.symbols != null) {
      warp.symbols[place + (lane & warp.code.laneMask(place))] = kept;
    }
  }

  /** Whether an instruction reads or replaces a symbol. */
  static boolean concern(Warp warp, int lane, Step step) {
    return warp.symbols != null
        && (concern(warp, lane, step.inputs) || concern(warp, lane, step.outputs));
  }

  private static boolean concern(Warp warp, int lane, int[] places) {
    for (int place : places) {
      if (of(warp, place, lane) != null) {
        return true;
      }
    }
    return false;
  }

  /** The bits of a register that can matter at an instruction. */
  long usedBits(FlatCode code, int place, int pc) {
    return usedBits
        .computeIfAbsent(code.code, unused -> new UsedBits(code))
        .before(code.registerAt(place), pc);
  }

  /** A register's symbol, or the run's value if the bits in which that can differ do not matter. */
  Symbol settled(Symbol symbol, FlatCode code, int place, int pc) {
    return symbol instanceof Symbol.OneOf one && (one.varying & usedBits(code, place, pc)) == 0
        ? new Symbol.Constant(one.values[0])
        : symbol;
  }

  /** Hears that a lane is about to run an instruction. */
  void before(Warp warp, int lane, Step step) {
    if (step.kind == Step.Kind.COMPUTE || step.kind == Step.Kind.CONVERT) {
      if (step.taints) {
        require(warp, lane, step, step.inputs[2]);
      }
      // Whether the result is undefined is judged by the run's own values.
      for (int i = 0; isTainted(warp, lane, step) && i < step.inputs.length; i++) {
        if (Taints.of(warp, step.inputs[i], lane) == null) {
          require(warp, lane, step, step.inputs[i]);
        }
      }
      set(
          warp,
          step.outputs[0],
          lane,
          concern(warp, lane, step.inputs) ? compute(warp, lane, step) : null);
      return;
    }
    if (step.instruction instanceof Exchange) {
      require(warp, lane, step, step.inputs[0]);
      require(warp, lane, step, step.inputs[2]);
      return;
    }
    boolean updates = isUpdate(warp.code, step);
    int needed = step.kind == Step.Kind.STORE || updates ? 1 : step.inputs.length;
    if (step.kind == Step.Kind.BRANCH && warp.code.destination(step) == step.pc + 1) {
      return;
    }
    for (int i = 0; i < needed; i++) {
      require(warp, lane, step, step.inputs[i]);
    }
    if (step.instruction instanceof Fork fork) {
      int entry = Math.min(fork.entry(), warp.code.steps.length - 1);
      for (int register = 0; register < warp.code.code.registers(); register++) {
        if (warp.code.isLive(register, entry)) {
          require(warp, lane, step, register * warp.code.width);
        }
      }
    }
    for (int i = 0; !updates && i < step.outputs.length; i++) {
      set(warp, step.outputs[i], lane, null);
    }
  }

  /** Whether it is an atomic that neither replaces its word nor gives a result that is used. */
  static boolean isUpdate(FlatCode code, Step step) {
    return step.instruction instanceof Atomic atomic
        && atomic.operator() != Operator.CAS
        && atomic.operator() != Operator.EXCH
        && !Probe.isUsed(code, step);
  }

  /** Refuses unless an operand is the same in every execution. */
  void require(Warp warp, int lane, Step step, int place) {
    Symbol symbol = of(warp, place, lane);
    if (symbol != null && !symbol.pin() && run.keeps(Rule.RESULTS_AGREE)) {
      throw run.refuse(Attempt.Reason.CONTESTED, warp.at(lane, step.pc));
    }
    if (place < warp.code.uniform) {
      set(warp, place, lane, null);
    }
  }

  /** Drops the symbols of a lane that no longer matter, so that a wait need not stop at them. */
  void settle(Warp warp, int lane, int pc) {
    FlatCode code = warp.code;
    for (int register = 0; warp.symbols != null && register < code.code.registers(); register++) {
      int place = register * code.width;
      Symbol symbol = of(warp, place, lane);
      if (symbol != null) {
        set(warp, place, lane, code.isLive(register, pc) ? settled(symbol, code, place, pc) : null);
      }
    }
  }

  private static boolean isTainted(Warp warp, int lane, Step step) {
    return warp.taints != null && (warp.taints.lanesOf(step.inputs) >>> lane & 1) != 0;
  }

  /** An operand, whether or not it has a symbol. */
  Symbol valueOf(Warp warp, int place, int lane) {
    Symbol symbol = of(warp, place, lane);
    return symbol == null ? new Symbol.Constant(warp.read(place, lane)) : symbol;
  }

  /** As {@link Symbol#of}. Those who arrive together mostly do the same with their results. */
  Symbol apply(Instruction instruction, Symbol a, Symbol b, Symbol c) {
    if (!(a instanceof Symbol.OneOf || b instanceof Symbol.OneOf || c instanceof Symbol.OneOf)) {
      return Symbol.of(instruction, a, b, c);
    }
    if (results.size() == MOST_REMEMBERED) {
      results.clear();
    }
    return results.computeIfAbsent(
        List.of(instruction, a, b, c), unused -> Symbol.of(instruction, a, b, c));
  }

  private Symbol compute(Warp warp, int lane, Step step) {
    Symbol[] operands = new Symbol[3];
    Arrays.setAll(
        operands,
        i -> i < step.inputs.length ? valueOf(warp, step.inputs[i], lane) : new Symbol.Constant(0));
    return settled(
        apply(step.instruction, operands[0], operands[1], operands[2]),
        warp.code,
        step.outputs[0],
        step.pc + 1);
  }
}
