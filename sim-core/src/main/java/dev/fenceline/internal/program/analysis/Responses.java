package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Operand;
import org.jspecify.annotations.Nullable;

/** What a thread gets from outside itself, in passes of a loop that change nothing there. */
public interface Responses {
  /**
   * The values of an instruction's targets, given those of its operands. Null if that is not known,
   * or if it would have an effect.
   */
  long @Nullable [] to(int pc, long[] operands);

  long valueOf(Operand.Special index);

  /**
   * Whether the registers say all that an instruction computes with. A pass ends where they don't.
   */
  default boolean knowsOperandsAt(int pc) {
    return true;
  }
}
