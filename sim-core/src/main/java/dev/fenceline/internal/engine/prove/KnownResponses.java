package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.analysis.Responses;
import org.jspecify.annotations.Nullable;

/**
 * Responses for a lane that has values which turn on an open order. Its registers hold only those
 * of one execution, so no pass that is left out may compute with them.
 */
record KnownResponses(Responses all, Warp warp, int lane) implements Responses {
  @Override
  public long @Nullable [] to(int pc, long[] operands) {
    return knowsOperandsAt(pc) ? all.to(pc, operands) : null;
  }

  @Override
  public long valueOf(Operand.Special index) {
    return all.valueOf(index);
  }

  @Override
  public boolean knowsOperandsAt(int pc) {
    return !Symbols.concern(warp, lane, warp.code.steps[pc]);
  }
}
