package dev.fenceline.internal.program.matrix;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Taint;
import org.jspecify.annotations.Nullable;

/**
 * The elements of D = A * B + C. The ISA leaves the order of a sum and its rounding open, so a
 * float is certain only if no partial sum needs rounding. Any other rests on {@link
 * Assumption#USUAL_ROUNDING}, or is marked.
 */
public final class Multiplication {
  /** GPUs may keep no more than this of a sum of 8-bit floats, whatever the accumulator's type. */
  private static final int BITS_OF_FP8_SUMS = 13;

  private static final double LARGEST_HALF = 65504;
  private static final Taint ROUNDED = new Taint(-1, Taint.Origin.ROUNDING, true);

  private final Matrix a;
  private final Matrix b;
  private final Element result;
  private final double sign;
  private final boolean saturates;
  private final Grounds grounds;

  /** How many units a sum may have, and how large it may be. */
  private final double mostUnits;

  private final double most;

  /** Whether there is no need to tell exact results from others. */
  private boolean certain;

  private @Nullable Taint mark;

  public Multiplication(
      Matrix a, Matrix b, Element result, boolean negates, boolean saturates, Grounds grounds) {
    this.a = a;
    this.b = b;
    this.result = result;
    this.saturates = saturates;
    this.grounds = grounds;
    sign = negates ? -1 : 1;
    certain = !result.isFloat();
    boolean narrow = a.element.bits() == Byte.SIZE;
    mostUnits =
        (double) (1L << (narrow ? Math.min(BITS_OF_FP8_SUMS, result.precision) : result.precision));
    most =
        switch (result) {
          case F16 -> LARGEST_HALF;
          case F32 -> Float.MAX_VALUE;
          default -> Double.MAX_VALUE;
        };
  }

  /** The bits of an element of D, given the value of C's. */
  public long at(int row, int column, double addend) {
    int depth = a.depth;
    double[] left = a.values;
    double[] right = b.values;
    double sum = 0;
    for (int k = 0, i = row * depth, j = column * depth; k < depth; k++) {
      sum += left[i + k] * right[j + k];
    }
    // A sum that comes to nothing is +0 on a GPU, even of negative zeros.
    sum = sign * sum + addend + 0.0;
    mark = Taint.union(a.markOf(row), b.markOf(column));
    if (!certain && !isExact(row, column, Math.abs(addend))) {
      certain = grounds.holds(Assumption.USUAL_ROUNDING);
      mark = certain ? mark : Taint.union(mark, ROUNDED);
    }
    return result.encode(
        saturates ? Math.max(Integer.MIN_VALUE, Math.min(Integer.MAX_VALUE, sum)) : sum);
  }

  /** The mark of the last element that was asked for, but for that of C's. It covers all bits. */
  public @Nullable Taint mark() {
    return mark;
  }

  private boolean isExact(int row, int column, double addend) {
    double unit = Math.min(a.unit[row] * b.unit[column], Matrix.unitOf(addend, result));
    double bound = a.total[row] * b.largest[column] + addend;
    return bound <= unit * mostUnits && bound <= most && unit >= result.leastNormal;
  }
}
