package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;

/**
 * A vote or shuffle by a stand-in for single threads, which it can make if each would be alone in
 * it.
 */
final class LoneExchanges {
  private static final Symbol ZERO = new Symbol.Constant(0);
  private static final Symbol ONE = new Symbol.Constant(1);

  private final Symbols symbols;

  LoneExchanges(Symbols symbols) {
    this.symbols = symbols;
  }

  /** Returns whether it has taken the stand-in past the instruction. */
  boolean run(Warp warp, Step step, Exchange.Kind kind) {
    Symbol thread = symbols.valueOf(warp, warp.code.placeOf(Operand.Special.THREAD_INDEX), 0);
    Symbol lane = apply(Operator.REM, thread, new Symbol.Constant(Warp.LANES), ZERO);
    Symbol own = apply(Operator.SHL, ONE, lane, ZERO);
    boolean shuffles = kind == Exchange.Kind.SHUFFLE;
    if (kind == Exchange.Kind.SUM
        || kind == Exchange.Kind.LEAVE
        || (warp.taints != null && warp.taints.lanesOf(step.inputs) != 0)
        || !isSame(
            apply(
                Operator.AND,
                symbols.valueOf(warp, step.inputs[0], 0),
                new Symbol.Constant(Symbol.mask(Integer.BYTES)),
                ZERO),
            own)
        || (shuffles && !isSame(symbols.valueOf(warp, step.inputs[2], 0), lane))) {
      return false;
    }
    Symbol value = symbols.valueOf(warp, step.inputs[1], 0);
    Symbol result =
        shuffles
            ? value
            : apply(Operator.SELECT, kind == Exchange.Kind.BALLOT ? own : ONE, ZERO, value);
    warp.registers[step.outputs[0]] =
        result instanceof Symbol.OneOf one
            ? one.values[0]
            : result.equals(Symbol.UNKNOWN) ? 0 : result.bits();
    Symbols.set(warp, step.outputs[0], 0, result);
    Taints.set(warp, step.outputs[0], 0, null);
    warp.pcs[0] = step.pc + 1;
    return true;
  }

  private boolean isSame(Symbol a, Symbol b) {
    return apply(Operator.EQ, a, b, ZERO).equals(ONE);
  }

  private Symbol apply(Operator operator, Symbol a, Symbol b, Symbol c) {
    return symbols.apply(
        new Compute(0, operator, Type.U64, Operand.ZERO, Operand.ZERO, Operand.ZERO), a, b, c);
  }
}
