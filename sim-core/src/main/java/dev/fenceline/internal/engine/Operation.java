package dev.fenceline.internal.engine;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Floats;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What an atomic does to a cell, and what several do in any order. Values are a cell's bits. */
public record Operation(Operator operator, Type type, long operand) {
  private static final int MOST_VALUES = 4096;

  public long applyTo(long value) {
    long result = Arithmetic.apply(operator, type, Arithmetic.normalise(type, value), operand, 0);
    return result & (-1L >>> (Long.SIZE - Byte.SIZE * type.bytes()));
  }

  /** A value that it changes, if there is one: a loop whose atomics change nothing would spin. */
  public long changedValue() {
    long all = -1L >>> (Long.SIZE - Byte.SIZE * type.bytes());
    for (long value : new long[] {0, all >>> 1, (all >>> 1) + 1}) {
      if (applyTo(value) != value) {
        return value;
      }
    }
    return all;
  }

  public static long applyAll(long start, List<Operation> operations) {
    long value = start;
    for (Operation operation : operations) {
      value = operation.applyTo(value);
    }
    return value;
  }

  /** Whether any of these operations, applied to a value, give the same in every order. */
  public static boolean commute(long start, List<Operation> operations) {
    if (operations.size() <= 1) {
      return true;
    }
    Operation first = operations.get(0);
    for (Operation other : operations) {
      if (!first.isLike(other)) {
        return false;
      }
    }
    return !first.type.isFloat() || sumsAreExact(first.type, start, operations);
  }

  /** The values that some but not all of these commuting operations give; null if too many. */
  public static @Nullable LongSet partial(long start, List<Operation> operations) {
    Map<Operation, Integer> counts = new LinkedHashMap<>();
    operations.forEach(operation -> counts.merge(operation, 1, Integer::sum));
    LongSet partial = new LongOpenHashSet();
    long whole = start;
    for (Map.Entry<Operation, Integer> group : counts.entrySet()) {
      for (long value : partial.toLongArray()) {
        for (int times = 0; times < group.getValue(); times++) {
          value = group.getKey().applyTo(value);
          partial.add(value);
        }
      }
      for (int times = 0; times < group.getValue(); times++) {
        partial.add(whole);
        whole = group.getKey().applyTo(whole);
      }
      if (partial.size() > MOST_VALUES + 2 * operations.size()) {
        return null;
      }
    }
    return partial;
  }

  /** Whether the two commute, but for the rounding of floats. */
  public boolean isLike(Operation other) {
    if (type.isFloat() || other.type.isFloat()) {
      return type == other.type
          && operator == other.operator
          && (operator == Operator.ADD || operator == Operator.ADD_FTZ);
    }
    return switch (operator) {
      case ADD, SUB -> other.operator == Operator.ADD || other.operator == Operator.SUB;
      case AND, OR, XOR -> other.operator == operator;
      case MIN, MAX -> other.operator == operator && other.type == type;
      default -> other.equals(this);
    };
  }

  /** Every partial sum is a small multiple of one power of two, and so is never rounded. */
  private static boolean sumsAreExact(Type type, long start, List<Operation> operations) {
    double total = 0;
    double grain = Double.POSITIVE_INFINITY;
    for (int i = -1; i < operations.size(); i++) {
      double size = Math.abs(Floats.toDouble(type, i < 0 ? start : operations.get(i).operand));
      if (!Double.isFinite(size)) {
        return false;
      }
      if (size != 0) {
        long fraction = Double.doubleToLongBits(size) | 1L << 52;
        grain = Math.min(grain, Math.ulp(size) * Long.lowestOneBit(fraction));
        total += size;
      }
    }
    if (total == 0) {
      return true;
    }
    // The type's numbers near the total are no coarser than the grain, nor is the grain subnormal.
    long rounded = Floats.fromDouble(type, total);
    double spacing = Floats.toDouble(type, rounded + 1) - Floats.toDouble(type, rounded);
    double leastNormal =
        Floats.toDouble(type, Long.lowestOneBit(Floats.fromDouble(type, Double.POSITIVE_INFINITY)));
    return spacing <= grain && grain >= leastNormal;
  }
}
