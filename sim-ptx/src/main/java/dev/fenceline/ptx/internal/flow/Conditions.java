package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.kernel.Type.U8;
import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The conditions that code will test after a load, as far as they can be worked out before it. A
 * condition is a truth table over up to six values, one bit for each way that they can turn out.
 */
final class Conditions {
  static final long ALWAYS = -1;

  private static final long[] COLUMNS = {
    0xAAAA_AAAA_AAAA_AAAAL,
    0xCCCC_CCCC_CCCC_CCCCL,
    0xF0F0_F0F0_F0F0_F0F0L,
    0xFF00_FF00_FF00_FF00L,
    0xFFFF_0000_FFFF_0000L,
    0xFFFF_FFFF_0000_0000L
  };

  private static final int LARGEST = 48;

  /** A value in terms of the registers at the load. */
  static final class Value {
    static final Value UNKNOWN = new Value(Operand.ZERO, null, List.of(), 0, LARGEST + 1);

    private final Operand operand;
    private final @Nullable Instruction step;
    private final List<Value> inputs;

    /** A bit for each element of the load itself that it needs. */
    private final int elements;

    private final int size;

    private Value(
        Operand operand, @Nullable Instruction step, List<Value> inputs, int elements, int size) {
      this.operand = operand;
      this.step = step;
      this.inputs = inputs;
      this.elements = elements;
      this.size = size;
    }

    static Value of(Operand operand, int elements) {
      return new Value(operand, null, List.of(), elements, 1);
    }

    /** The result of an instruction that has one target and no effect. */
    static Value of(Instruction step, List<Value> inputs) {
      // Time passes only where sleeps are kept, so a reading cannot be made beforehand.
      if (step instanceof Compute compute && compute.operator() == Operator.CLOCK) {
        return UNKNOWN;
      }
      int elements = 0;
      int size = 1;
      for (Value input : inputs) {
        elements |= input.elements;
        size = Math.min(LARGEST + 1, size + input.size);
      }
      if (inputs.stream().allMatch(input -> input.constant() != null)) {
        List<Operand> operands = Operands.of(step);
        Instruction known =
            Operands.replace(
                step, operand -> inputs.get(operands.indexOf(operand)).operand, target -> target);
        if (Operands.resultOf(known) instanceof Operand.Constant result) {
          return of(result, 0);
        }
      }
      return new Value(Operand.ZERO, step, inputs, elements, size);
    }

    @Nullable Long constant() {
      return step == null && size == 1 && operand instanceof Operand.Constant known
          ? known.bits()
          : null;
    }
  }

  private final List<Value> columns = new ArrayList<>();

  /** Holds wherever a value may be other than 0, or wherever it may be 0. */
  long mayBe(Value value, boolean truth) {
    return mayBe(value, truth, 0);
  }

  /** The least that a condition implies when only some elements of the load can be asked. */
  long given(long table, int elements) {
    long weaker = table;
    for (int column = 0; column < columns.size(); column++) {
      if ((columns.get(column).elements & ~elements) != 0) {
        weaker = where(weaker, column, true) | where(weaker, column, false);
      }
    }
    return weaker;
  }

  /** Computes conditions as 0 or 1, sharing the steps that they have in common. */
  final class Writer {
    private final Graph graph;
    private final Consumer<Instruction> out;
    private final Map<Value, Operand> values = new HashMap<>();
    private final Map<Long, Operand> tables = new HashMap<>();

    Writer(Graph graph, Consumer<Instruction> out) {
      this.graph = graph;
      this.out = out;
      tables.put(0L, Operand.ZERO);
      tables.put(ALWAYS, Operand.ONE);
    }

    Operand of(long table) {
      Operand known = tables.get(table);
      if (known == null) {
        int column = 0;
        while (where(table, column, true) == table) {
          column++;
        }
        Operand test = of(columns.get(column));
        Operand yes = of(where(table, column, true));
        Operand no = of(where(table, column, false));
        int target = graph.newRegister();
        out.accept(new Compute(target, Operator.SELECT, Type.U64, yes, no, test));
        known = new Operand.Register(target);
        tables.put(table, known);
      }
      return known;
    }

    private Operand of(Value value) {
      Instruction step = value.step;
      Operand known = step == null ? value.operand : values.get(value);
      if (step != null && known == null) {
        List<Operand> written = Operands.of(step);
        List<Operand> inputs = value.inputs.stream().map(this::of).toList();
        int target = graph.newRegister();
        out.accept(
            Operands.replace(
                step, operand -> inputs.get(written.indexOf(operand)), unused -> target));
        known = new Operand.Register(target);
        values.put(value, known);
      }
      return requireNonNull(known);
    }
  }

  private long mayBe(Value value, boolean truth, int depth) {
    Long constant = value.constant();
    if (constant != null) {
      return (constant != 0) == truth ? ALWAYS : 0;
    }
    // Only predicates are computed in eight bits.
    if (value.step instanceof Compute logic && depth < COLUMNS.length) {
      Value a = value.inputs.get(0);
      Value b = value.inputs.get(1);
      Operator operator = logic.operator();
      if (operator == Operator.MOVE && logic.type() == Type.U64) {
        return mayBe(a, truth, depth);
      } else if (logic.type() == U8 && operator == Operator.EQ && logic.b().equals(Operand.ZERO)) {
        return mayBe(a, !truth, depth + 1);
      } else if (logic.type() == U8 && (operator == Operator.AND || operator == Operator.OR)) {
        long first = mayBe(a, truth, depth + 1);
        long second = mayBe(b, truth, depth + 1);
        return (operator == Operator.AND) == truth ? first & second : first | second;
      }
    }
    if (value.size <= LARGEST && !columns.contains(value) && columns.size() < COLUMNS.length) {
      columns.add(value);
    }
    int column = columns.indexOf(value);
    return column < 0 ? ALWAYS : truth ? COLUMNS[column] : ~COLUMNS[column];
  }

  /** What is left of a condition once one value is known. */
  private static long where(long table, int column, boolean truth) {
    long half = table & (truth ? COLUMNS[column] : ~COLUMNS[column]);
    return half | (truth ? half >>> (1 << column) : half << (1 << column));
  }
}
