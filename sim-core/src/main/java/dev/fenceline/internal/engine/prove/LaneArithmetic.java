package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;

/**
 * Computes for the active lanes of a warp. The common integer operations have loops of their own,
 * and {@link Arithmetic} does the rest.
 */
final class LaneArithmetic {
  private LaneArithmetic() {}

  static void compute(FlatCode code, Step step, long[] r, int active) {
    Compute compute = (Compute) step.instruction;
    Type type = compute.type();
    int d = step.outputs[0];
    int a = step.inputs[0];
    int b = step.inputs[1];
    int c = step.inputs[2];
    int ma = code.laneMask(a);
    int mb = code.laneMask(b);
    int mc = code.laneMask(c);
    // A value is cut to its type by shifting up and down, and keeping these bits.
    int spare = Long.SIZE - Byte.SIZE * type.bytes();
    long keep = type.isSigned() ? -1 : -1L >>> spare;
    switch (type.isFloat() || code.width == 1 ? Operator.FMA : compute.operator()) {
      case MOVE -> {
        for (int left = active; left != 0; left &= left - 1) {
          int i = Integer.numberOfTrailingZeros(left);
          r[d + i] = (r[a + (i & ma)] << spare >> spare) & keep;
        }
      }
      case ADD -> {
        for (int left = active; left != 0; left &= left - 1) {
          int i = Integer.numberOfTrailingZeros(left);
          r[d + i] = ((r[a + (i & ma)] + r[b + (i & mb)]) << spare >> spare) & keep;
        }
      }
      case MUL -> {
        for (int left = active; left != 0; left &= left - 1) {
          int i = Integer.numberOfTrailingZeros(left);
          r[d + i] = ((r[a + (i & ma)] * r[b + (i & mb)]) << spare >> spare) & keep;
        }
      }
      case AND -> {
        for (int left = active; left != 0; left &= left - 1) {
          int i = Integer.numberOfTrailingZeros(left);
          r[d + i] = ((r[a + (i & ma)] & r[b + (i & mb)]) << spare >> spare) & keep;
        }
      }
      default -> {
        for (int left = active; left != 0; left &= left - 1) {
          int i = Integer.numberOfTrailingZeros(left);
          r[d + i] =
              Arithmetic.apply(
                  compute.operator(), type, r[a + (i & ma)], r[b + (i & mb)], r[c + (i & mc)]);
        }
      }
    }
  }

  static void convert(FlatCode code, Step step, long[] r, int active) {
    Convert convert = (Convert) step.instruction;
    int from = step.inputs[0];
    int mask = code.laneMask(from);
    for (int left = active; left != 0; left &= left - 1) {
      int i = Integer.numberOfTrailingZeros(left);
      r[step.outputs[0] + i] = Arithmetic.convert(convert.to(), convert.from(), r[from + (i & mask)]);
    }
  }

  /** The active lanes in which an operand is not zero. */
  static int nonZero(FlatCode code, int place, long[] r, int active) {
    if (place >= code.uniform) {
      return r[place] == 0 ? 0 : active;
    }
    int lanes = 0;
    for (int left = active; left != 0; left &= left - 1) {
      lanes |= r[place + Integer.numberOfTrailingZeros(left)] == 0 ? 0 : left & -left;
    }
    return lanes;
  }
}
