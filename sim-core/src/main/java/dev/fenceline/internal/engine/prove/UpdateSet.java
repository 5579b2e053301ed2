package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Floats;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What some updates with no order among them can make of a value. */
final class UpdateSet {

  final Operation first;

  private final List<Operation> all = new ArrayList<>(1);

  private long @Nullable [] sorted;

  UpdateSet(Operation first) {
    this.first = first;
    all.add(first);
  }

  void add(Operation operation) {
    all.add(all.get(all.size() - 1).equals(operation) ? all.get(all.size() - 1) : operation);
    sorted = null;
  }

  void addAll(UpdateSet others) {
    others.all.forEach(this::add);
  }

  /** Whether they give one value in every order. They are known to be alike. */
  boolean isExact(long start) {
    return !first.type().isFloat()
        || areEqual()
        || isExtreme(first)
        || Operation.commute(start, all);
  }

  boolean commutesWith(Operation other) {
    return first.isLike(other)
        || (isExtreme(first)
            && isExtreme(other)
            && first.operator() == other.operator()
            && first.type() == other.type());
  }

  /** Whether a value compares as its bits do: any but a NaN and a negative zero. */
  static boolean isOrdinary(Type type, long bits) {
    double value = type.isFloat() ? Floats.toDouble(type, Arithmetic.normalise(type, bits)) : 0;
    return !Double.isNaN(value) && Double.compare(value, -0.0) != 0;
  }

  /** All of them, less one that is equal to some update. */
  List<Operation> without(Operation own) {
    List<Operation> others = new ArrayList<>(all);
    others.remove(own);
    return others;
  }

  private static boolean isExtreme(Operation update) {
    return (update.operator() == Operator.MIN || update.operator() == Operator.MAX)
        && isOrdinary(update.type(), update.operand());
  }

  boolean areEqual() {
    return all.stream().allMatch(first::equals);
  }

  /** The values after one that some of them give, up to that of all; null if they are unequal. */
  long @Nullable [] beyond(long some, long whole) {
    LongArrayList values = new LongArrayList();
    for (long value = some; value != whole && values.size() < all.size(); ) {
      value = first.applyTo(value);
      values.add(value);
    }
    return areEqual() && values.size() < all.size() ? values.toLongArray() : null;
  }

  /** The new values that some but not all of them give, or null if those are too many. */
  long @Nullable [] partial(long start) {
    if (sorted == null) {
      LongSet values = Operation.partial(start, all);
      sorted =
          values == null
              ? null
              : values.longStream().filter(value -> value != start).sorted().toArray();
    }
    return sorted;
  }
}
