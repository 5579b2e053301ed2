package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Mode;

/** An update by a lane that stands just after it, waiting to learn the result. */
record Draw(Warp warp, int lane, Step step, Mode mode, Operation operation, StrongWrite write) {
  int place() {
    return step.outputs[0];
  }

  Position position() {
    return write.position();
  }

  /** A value of the word, as the lane's register holds it. */
  long result(long value) {
    return Arithmetic.normalise(step.type(), value);
  }

  /** Whether another lane would go on with the same instructions. */
  @SuppressWarnings("ReferenceEquality")
  boolean isLike(Draw other) {
    return warp.code.code == other.warp.code.code
        && warp.code.width == other.warp.code.width
        && warp.block.launch == other.warp.block.launch
        && step.pc == other.step.pc
        && !other.warp.isAgent();
  }
}
