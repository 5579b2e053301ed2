package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a polled value must be like for a thread to leave a wait as it did: by the same branches,
 * and with the same live registers. It is the instructions that depended on the value, and no more.
 */
@SuppressWarnings("EnumOrdinal") // Read back only by this class.
final class PathCondition {
  /** The slot of an operand that does not depend on the value. */
  static final int CONSTANT = -1;

  private static final int COMPUTE = 0;
  private static final int CONVERT = 1;
  private static final int IS_ZERO = 2;
  private static final int IS_NOT_ZERO = 3;
  private static final int EQUALS = 4;
  private static final List<Operator> OPERATORS = List.of(Operator.values());
  private static final List<Type> TYPES = List.of(Type.values());

  /** Writes one down. Slot 0 is the polled value, and each result takes the next slot. */
  static final class Recorder {
    private final LongArrayList steps = new LongArrayList();
    private int slots;
    private @Nullable PathCondition last;

    void clear() {
      steps.clear();
      slots = 1;
    }

    /** Each operand is a slot, or else a value. */
    int compute(
        Operator operator, Type type, int slotA, long a, int slotB, long b, int slotC, long c) {
      int inSlots =
          (slotA == CONSTANT ? 0 : 1) | (slotB == CONSTANT ? 0 : 2) | (slotC == CONSTANT ? 0 : 4);
      boolean third = slotC != CONSTANT || c != 0;
      steps.add(
          COMPUTE
              | operator.ordinal() << 8
              | type.ordinal() << 16
              | (inSlots | (third ? 8 : 0)) << 24);
      steps.add(slotA == CONSTANT ? a : slotA);
      steps.add(slotB == CONSTANT ? b : slotB);
      if (third) {
        steps.add(slotC == CONSTANT ? c : slotC);
      }
      return slots++;
    }

    int compute(Operator operator, Type type, int slot, long b) {
      return compute(operator, type, slot, 0, CONSTANT, b, CONSTANT, 0);
    }

    int convert(Type to, Type from, int slot) {
      steps.add(CONVERT | to.ordinal() << 8 | from.ordinal() << 16 | (long) slot << Integer.SIZE);
      return slots++;
    }

    void requireTruth(int slot, boolean truth) {
      steps.add((truth ? IS_NOT_ZERO : IS_ZERO) | (long) slot << Integer.SIZE);
    }

    void requireValue(int slot, long value) {
      steps.add(EQUALS | (long) slot << Integer.SIZE);
      steps.add(value);
    }

    /** Neighbouring lanes often have one condition, and then share it. */
    PathCondition build() {
      if (last == null
          || !Arrays.equals(last.steps, 0, last.steps.length, steps.elements(), 0, steps.size())) {
        last = new PathCondition(steps.toLongArray(), null);
      }
      return last;
    }
  }

  private final long[] steps;

  private final @Nullable PathCondition also;

  private PathCondition(long[] steps, @Nullable PathCondition also) {
    this.also = also;
    this.steps = steps;
  }

  /** This and the condition of a try from another state. */
  PathCondition and(PathCondition other) {
    return Arrays.equals(steps, other.steps) ? this : new PathCondition(other.steps, this);
  }

  boolean holds(long value) {
    long[] slots = new long[steps.length + 1];
    slots[0] = value;
    int next = 1;
    for (int at = 0; at < steps.length; ) {
      long header = steps[at++];
      int kind = (int) header & 0xFF;
      int first = (int) header >> 8 & 0xFF;
      Type type = TYPES.get((int) header >> 16 & 0xFF);
      long tested = slots[(int) (header >>> Integer.SIZE)];
      if (kind == COMPUTE) {
        int form = (int) header >> 24;
        long a = (form & 1) == 0 ? steps[at++] : slots[(int) steps[at++]];
        long b = (form & 2) == 0 ? steps[at++] : slots[(int) steps[at++]];
        long c = (form & 8) == 0 ? 0 : (form & 4) == 0 ? steps[at++] : slots[(int) steps[at++]];
        slots[next++] = Arithmetic.apply(OPERATORS.get(first), type, a, b, c);
      } else if (kind == CONVERT) {
        slots[next++] = Arithmetic.convert(TYPES.get(first), type, tested);
      } else if (kind == EQUALS ? tested != steps[at++] : (tested != 0) != (kind == IS_NOT_ZERO)) {
        return false;
      }
    }
    return also == null || also.holds(value);
  }
}
