package dev.fenceline.internal.interpreter;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.interpreter.loop.LoopWatch;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.matrix.UnknownProducts;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What follows when a thread acts on an undefined or unspecified value. */
public final class TaintedUses {
  /**
   * The first instruction at which a thread acted on an unspecified value.
   *
   * @param origin null for a doubt of another kind
   */
  public record Unspecified(int pc, String reason, Taint.@Nullable Origin origin) {}

  private TaintedUses() {}

  /** Returns whether the thread has stopped at a misuse, in place of running an instruction. */
  static boolean stop(ThreadState state, Code code, Instruction instruction) {
    List<Operand> operands =
        instruction instanceof Instruction.Compute ? List.of() : Operands.of(instruction);
    for (int position = 0; position < operands.size(); position++) {
      if (operands.get(position) instanceof Operand.Register register) {
        Word word = state.registers.get(register.index());
        Taint taint = word.taint();
        if (taint != null
            && stop(
                state,
                code,
                instruction,
                position,
                word,
                Taint.actedOn(instruction, position, taint))) {
          return true;
        }
      }
    }
    return false;
  }

  /** The same, for one value on which the instruction acts. */
  static boolean stop(
      ThreadState state,
      Code code,
      Instruction instruction,
      int position,
      Word word,
      @Nullable Taint used) {
    if (used != null && used.isUndefined()) {
      Interpreter.trap(
          state, FindingKind.MISUSE, used.describeUse(instruction, position), word.sources());
      return true;
    } else if (used != null && used.isUnknown()) {
      LoopWatch.giveUp(
          state,
          Taint.nameUse(instruction, position)
              + " turns on "
              + UnknownProducts.describe(
                  UnknownProducts.in(code).mapToObj(code.sites()::at).toList()));
      return true;
    } else if (used != null && state.unspecified == null) {
      state.unspecified =
          new Unspecified(state.pc, used.describeUse(instruction, position), used.origin());
    }
    return false;
  }
}
