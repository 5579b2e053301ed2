package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.Arrays;

/**
 * Computes for the active lanes of a warp. The common integer operations have loops of their own,
 * and {@link Arithmetic} does the rest.
 */
final class LaneArithmetic {
  private static final int ALL = -1;

  private LaneArithmetic() {}

  static void compute(FlatCode code, Step step, long[] r, int active) {
    Compute compute = (Compute) step.instruction;
    Operator operator = compute.operator();
    Type type = compute.type();
    int d = step.outputs[0];
    int a = step.inputs[0];
    int b = step.inputs[1];
    int c = step.inputs[2];
    int ma = code.laneMask(a);
    int mb = code.laneMask(b);
    int mc = code.laneMask(c);
    if (active == ALL && (ma | mb | mc) == 0) {
      Arrays.fill(r, d, d + Warp.LANES, Arithmetic.apply(operator, type, r[a], r[b], r[c]));
    } else if (active != ALL
        || type.isFloat()
        || (ma | mb) == 0
        || !computeAll(operator, type, r, d, a, ma, b, mb)) {
      for (int left = active; left != 0; left &= left - 1) {
        int i = Integer.numberOfTrailingZeros(left);
        r[d + i] =
            Arithmetic.apply(operator, type, r[a + (i & ma)], r[b + (i & mb)], r[c + (i & mc)]);
      }
    }
  }

  /** Returns whether it has a loop for the operator. */
  private static boolean computeAll(
      Operator operator, Type type, long[] r, int d, int a, int ma, int b, int mb) {
    // A value is cut to its type by shifting up and down, and keeping these bits.
    int spare = Long.SIZE - Byte.SIZE * type.bytes();
    long keep = type.isSigned() ? -1 : -1L >>> spare;
    switch (operator) {
      case MOVE -> cutAll(r, d, a, ma, spare, keep);
      case ADD -> {
        if ((ma & mb) != 0) {
          addAll(r, d, a, b, spare, keep);
        } else {
          addToAll(r, d, ma == 0 ? b : a, r[ma == 0 ? a : b], spare, keep);
        }
      }
      case MUL -> {
        for (int i = 0; i < Warp.LANES; i++) {
          r[d + i] = ((r[a + (i & ma)] * r[b + (i & mb)]) << spare >> spare) & keep;
        }
      }
      case AND -> {
        for (int i = 0; i < Warp.LANES; i++) {
          r[d + i] = ((r[a + (i & ma)] & r[b + (i & mb)]) << spare >> spare) & keep;
        }
      }
      default -> {
        return false;
      }
    }
    return true;
  }

  private static void cutAll(long[] r, int d, int a, int ma, int spare, long keep) {
    for (int i = 0; i < Warp.LANES; i++) {
      r[d + i] = (r[a + (i & ma)] << spare >> spare) & keep;
    }
  }

  private static void addAll(long[] r, int d, int a, int b, int spare, long keep) {
    for (int i = 0; i < Warp.LANES; i++) {
      r[d + i] = ((r[a + i] + r[b + i]) << spare >> spare) & keep;
    }
  }

  private static void addToAll(long[] r, int d, int a, long b, int spare, long keep) {
    for (int i = 0; i < Warp.LANES; i++) {
      r[d + i] = ((r[a + i] + b) << spare >> spare) & keep;
    }
  }

  static void convert(FlatCode code, Step step, long[] r, int active) {
    Convert convert = (Convert) step.instruction;
    int from = step.inputs[0];
    int mask = code.laneMask(from);
    for (int left = active; left != 0; left &= left - 1) {
      int i = Integer.numberOfTrailingZeros(left);
      r[step.outputs[0] + i] =
          Arithmetic.convert(convert.to(), convert.from(), r[from + (i & mask)]);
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
