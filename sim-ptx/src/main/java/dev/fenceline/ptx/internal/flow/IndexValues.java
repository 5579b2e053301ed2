package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * The registers that lead to a branch and follow from the thread's index, in every thread of a
 * block.
 */
final class IndexValues {
  /** Past so many, values count as unknown. */
  private static final int MOST = 2048;

  /**
   * What a register holds in each thread.
   *
   * @param moved whether the block's first thread in the grid, or a like multiple of 32, is to be
   *     added
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  private record Value(long[] byThread, boolean moved) {}

  private final int threads;
  private final Map<Integer, Value> values = new LinkedHashMap<>();

  /** The registers that hold a quotient of a moved value which no warp's lanes differ in. */
  private final BitSet ofWarp = new BitSet();

  /** Those that follow from the index of the block alone. */
  private final BitSet ofBlock = new BitSet();

  IndexValues(List<Node> nodes, int threads) {
    this.threads = threads;
    Map<Integer, Integer> writers = new HashMap<>();
    nodes.forEach(
        node -> node.writes().forEach(register -> writers.merge(register, 1, Integer::sum)));
    BitSet wanted = new BitSet();
    for (int at = nodes.size() - 1; at >= 0; at--) {
      Node node = nodes.get(at);
      if (!node.isPure()
          ? node.isBranch() || node.instruction instanceof Exchange
          : node.writes().stream().anyMatch(wanted::get)) {
        node.reads().forEach(wanted::set);
      }
    }
    for (Node node : nodes) {
      if (node.instruction instanceof Compute compute
          && wanted.get(compute.target())
          && writers.getOrDefault(compute.target(), 0) == 1
          && !compute.type().isFloat()
          && values.size() < MOST) {
        add(compute);
      }
    }
  }

  /** The registers that are the same within each aligned run of so many threads. */
  BitSet uniformWithin(int width) {
    BitSet uniform = width <= Machine.WARP ? (BitSet) ofWarp.clone() : new BitSet();
    values.forEach(
        (register, value) -> uniform.set(register, isUniform(value.byThread(), width, 0)));
    return uniform;
  }

  private void add(Compute compute) {
    Operator operator = compute.operator();
    long by = compute.b() instanceof Operand.Constant constant ? constant.bits() : -1;
    long factor =
        operator == Operator.SHL || operator == Operator.SHR
            ? (by >= 0 && by < Integer.SIZE ? 1L << by : -1)
            : by;
    Value a = valueOf(compute.a());
    Value b = valueOf(compute.b());
    Value c = valueOf(compute.c());
    if ((operator == Operator.MUL || operator == Operator.SHL)
        && a == null
        && isOfBlock(compute.a())
        && factor % Machine.WARP == 0) {
      values.put(compute.target(), new Value(new long[threads], true));
    } else if (a == null || b == null || c == null) {
      ofBlock.set(
          compute.target(),
          List.of(compute.a(), compute.b(), compute.c()).stream().allMatch(this::isOfBlock));
    } else if (!(a.moved() || b.moved() || c.moved())
        || operator == Operator.ADD
        || operator == Operator.MOVE) {
      long[] result = new long[threads];
      Arrays.setAll(
          result,
          t ->
              Arithmetic.apply(
                  operator, compute.type(), a.byThread()[t], b.byThread()[t], c.byThread()[t]));
      values.put(compute.target(), new Value(result, a.moved() || b.moved()));
    } else if ((operator == Operator.SHR || operator == Operator.DIV)
        && factor % Machine.WARP == 0) {
      ofWarp.set(
          compute.target(),
          isUniform(a.byThread(), Machine.WARP, Integer.numberOfTrailingZeros(Machine.WARP)));
    }
  }

  private boolean isOfBlock(Operand operand) {
    return operand instanceof Operand.Register register
        ? ofBlock.get(register.index())
        : operand != Operand.Special.THREAD_INDEX;
  }

  private @Nullable Value valueOf(Operand operand) {
    if (operand instanceof Operand.Register register) {
      return values.get(register.index());
    } else if (operand instanceof Operand.Constant constant) {
      long[] same = new long[threads];
      Arrays.fill(same, constant.bits());
      return new Value(same, false);
    }
    return operand == Operand.Special.THREAD_INDEX
        ? new Value(LongStream.range(0, threads).toArray(), false)
        : null;
  }

  private static boolean isUniform(long[] byThread, int width, int shift) {
    return IntStream.range(0, byThread.length)
        .allMatch(t -> byThread[t] >> shift == byThread[t - t % width] >> shift);
  }
}
