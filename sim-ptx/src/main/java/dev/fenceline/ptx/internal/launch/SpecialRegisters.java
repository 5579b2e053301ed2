package dev.fenceline.ptx.internal.launch;

import static dev.fenceline.internal.program.Machine.WARP;
import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.DIV;
import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.internal.program.Operator.REM;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.internal.program.Operator.XOR;

import dev.fenceline.internal.program.Operand;
import dev.fenceline.ptx.internal.flow.Prologue;
import java.util.Optional;
import java.util.function.Function;

/** The values of PTX's special registers in one launch. */
final class SpecialRegisters {
  private static final int MOST_WARPS = 64;

  private final Call call;

  SpecialRegisters(Call call) {
    this.call = call;
  }

  /** The value of one that the launch's shape decides. */
  Optional<Long> ofLaunch(String name) {
    char axis = name.charAt(name.length() - 1);
    long value =
        switch (stem(name)) {
          case "%ntid" -> call.threads().along(axis);
          case "%nctaid" -> call.blocks().along(axis);
          case "%nclusterid" -> call.blocks().over(call.clusterShape()).along(axis);
          case "%cluster_nctaid" -> call.clusterShape().along(axis);
          case "%cluster_nctarank" -> call.clusterShape().size();
          case "%is_explicit_cluster" -> call.explicitCluster().isPresent() ? 1 : 0;
          case "%nwarpid" -> MOST_WARPS;
          case "%dynamic_smem_size" -> call.sharedBytes();
          case "%tid" -> call.threads().along(axis) == 1 ? 0 : -1;
          default -> -1;
        };
    return value < 0 ? Optional.empty() : Optional.of(value);
  }

  /** Computes one that depends on the index of the thread or its block. */
  Operand ofThread(String name, Prologue out) {
    char axis = name.charAt(name.length() - 1);
    Index thread = new Index(out, Operand.Special.THREAD_INDEX, call.threads().size());
    Index block = new Index(out, Operand.Special.BLOCK_INDEX, call.blocks().size());
    Extent cluster = call.clusterShape();
    Function<Character, Index> inGrid = along -> block.coordinate(call.blocks(), along);
    Function<Long, Operand> fromLane =
        bits -> out.op(SHL, new Operand.Constant(bits), thread.modulo(WARP).value());
    return switch (stem(name)) {
      case "%tid" -> thread.coordinate(call.threads(), axis).value();
      case "%ctaid" -> inGrid.apply(axis).value();
      case "%clusterid" -> inGrid.apply(axis).over(cluster.along(axis)).value();
      case "%cluster_ctaid" -> inGrid.apply(axis).modulo(cluster.along(axis)).value();
      case "%cluster_ctarank" -> {
        Operand rank = Operand.ZERO;
        for (char along : "zyx".toCharArray()) {
          Operand before = out.op(MUL, rank, new Operand.Constant(cluster.along(along)));
          rank = out.op(ADD, before, inGrid.apply(along).modulo(cluster.along(along)).value());
        }
        yield rank;
      }
      case "%smid" -> block.value();
      case "%laneid" -> thread.modulo(WARP).value();
      case "%warpid" -> thread.over(WARP).value();
      case "%lanemask_eq" -> fromLane.apply(1L);
      case "%lanemask_ge" -> fromLane.apply(-1L);
      case "%lanemask_gt" -> fromLane.apply(-2L);
      case "%lanemask_lt" -> out.op(XOR, fromLane.apply(-1L), new Operand.Constant(-1));
      case "%lanemask_le" -> out.op(XOR, fromLane.apply(-2L), new Operand.Constant(-1));
      default -> throw new IllegalArgumentException("no value for " + name);
    };
  }

  /** The thread's position in its block. */
  Operand thread(Prologue out) {
    return new Index(out, Operand.Special.THREAD_INDEX, call.threads().size()).value();
  }

  private static String stem(String name) {
    return name.contains(".") ? name.substring(0, name.indexOf('.')) : name;
  }

  /** A number below a bound, by which most divisions of it need no instruction. */
  private record Index(Prologue out, Operand operand, long bound) {
    Operand value() {
      return bound == 1 ? Operand.ZERO : operand;
    }

    Index coordinate(Extent extent, char axis) {
      int stride = axis == 'x' ? 1 : axis == 'y' ? extent.x() : extent.x() * extent.y();
      return over(stride).modulo(extent.along(axis));
    }

    Index over(int divisor) {
      if (divisor == 1) {
        return this;
      }
      Operand quotient =
          Integer.bitCount(divisor) == 1
              ? out.op(SHR, value(), new Operand.Constant(Integer.numberOfTrailingZeros(divisor)))
              : out.op(DIV, value(), new Operand.Constant(divisor));
      return new Index(out, quotient, (bound - 1) / divisor + 1);
    }

    Index modulo(int divisor) {
      if (bound <= divisor) {
        return this;
      }
      Operand rest =
          Integer.bitCount(divisor) == 1
              ? out.op(AND, value(), new Operand.Constant(divisor - 1))
              : out.op(REM, value(), new Operand.Constant(divisor));
      return new Index(out, rest, divisor);
    }
  }
}
