package dev.fenceline.internal.program.tensor;

import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.TensorCoreAccess;
import dev.fenceline.internal.program.TensorCoreAccess.Operation;
import dev.fenceline.internal.program.matrix.Element;
import dev.fenceline.internal.program.matrix.Matrix;
import dev.fenceline.internal.program.matrix.MatrixDescriptor;
import dev.fenceline.internal.program.matrix.Multiplication;
import dev.fenceline.internal.program.tile.Swizzle;
import dev.fenceline.internal.program.tile.Tile;
import dev.fenceline.internal.program.tile.TileData;
import dev.fenceline.internal.program.tile.TileMisuse;
import dev.fenceline.internal.program.tile.TilePlan;
import dev.fenceline.internal.program.tile.TileWork;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/**
 * {@code tcgen05.mma}: PTX ISA 9.7.16.10. Each block of a pair has half of the rows of A and of D,
 * and half of the columns of B.
 *
 * @param sharedA whether A is in shared memory, and not in tensor memory
 * @param scale the power of two by which D is divided first
 */
public record TensorProduct(
    InstructionDescriptor.Kind kind,
    int blocks,
    boolean sharedA,
    boolean sparse,
    int scale,
    Grounds grounds)
    implements TileWork {
  // Its own inputs, in their order. A and B are each followed by the address of their start. The
  // last is four words for each block.
  private static final int D = TensorPlan.COMMON_INPUTS;
  private static final int A = D + 1;
  private static final int B = D + 3;
  private static final int DESCRIPTOR = D + 5;
  private static final int ACCUMULATES = D + 6;
  private static final int METADATA = D + 7;
  private static final int SCALES_OF_A = D + 8;
  private static final int SCALES_OF_B = D + 9;
  private static final int DISABLED_LANES = D + 10;

  private static final int COLUMNS_OF_A = 8;
  private static final int HALF_WARP = Machine.WARP / 2;

  @Override
  public String name() {
    return Operation.PRODUCT.ptx();
  }

  @Override
  public TilePlan plan(long[] inputs) {
    InstructionDescriptor form = new InstructionDescriptor(kind, (int) inputs[DESCRIPTOR]);
    form.requireShape(blocks);
    if (form.isSparse() != sparse) {
      throw new TileMisuse(
          "the instruction descriptor must be sparse exactly for `tcgen05.mma.sp`");
    }
    int rows = form.m() / blocks;
    // Where a pair has 64 rows each, the upper lanes hold the second half of the columns.
    boolean folded = blocks > 1 && rows < TensorMemory.LANES && !sparse;
    int[] lanes =
        rows == TensorMemory.LANES || folded
            ? everyLane()
            : TensorPlan.lanes(rows, row -> row / HALF_WARP * Machine.WARP + row % HALF_WARP);
    int firstLane = TensorMemory.laneOf(inputs[D]);
    if (firstLane != 0 && (lanes.length == TensorMemory.LANES || firstLane != HALF_WARP)) {
      throw new TileMisuse(
          "an accumulator starts at lane 0, or at lane 16 if it fills only half the lanes");
    } else if (folded && (!sharedA || kind.isScaled())) {
      throw TileMisuse.unsupported(
          "a pair's product of 128 rows is not supported with A or scale factors in tensor memory");
    }
    long accumulator =
        inputs[D] << Integer.SIZE | (long) form.m() << 20 | (long) form.n() << 10 | form.k();
    TensorPlan plan =
        new TensorPlan(inputs, new TensorCoreAccess(Operation.PRODUCT, accumulator, false));
    int depthOfB = sparse ? 2 * form.k() : form.k();
    plan.read(
        factor(
            plan, inputs, B, 0, blocks, form.b(), form.n() / blocks, depthOfB, form.transposesB()));
    List<BiFunction<List<TileData>, Matrix, TileData>> parts = new ArrayList<>();
    for (int block = 0; block < blocks; block++) {
      int a =
          plan.read(
              sharedA
                  ? factor(plan, inputs, A, block, 1, form.a(), rows, form.k(), form.transposesA())
                  : plan.cells(block, inputs[A], lanes, COLUMNS_OF_A));
      Tile d =
          plan.cells(
              block, inputs[D], enabled(inputs, block, lanes), folded ? form.n() / 2 : form.n());
      int c = inputs[ACCUMULATES] != 0 ? plan.read(d) : -1;
      plan.write(d);
      if (sparse) {
        plan.read(plan.cells(block, inputs[METADATA], lanes, 1));
      }
      if (kind.isScaled()) {
        plan.read(plan.cells(block, inputs[SCALES_OF_A], everyLane(), rows / Machine.WARP));
        plan.read(
            plan.cells(
                block,
                inputs[SCALES_OF_B],
                everyLane(),
                (form.n() + Machine.WARP - 1) / Machine.WARP));
      }
      parts.add(
          (read, b) ->
              multiply(
                  form,
                  matrixA(form, rows, read.get(a)),
                  b,
                  c < 0 ? null : read.get(c),
                  lanes.length));
    }
    form.d();
    return !form.isComputed()
        ? plan.unknown()
        : plan.build(
            read -> {
              Matrix b =
                  Matrix.of(form.b(), form.n(), form.k(), form.transposesB(), read.get(0), 0);
              return parts.stream().map(part -> part.apply(read, b)).toList();
            });
  }

  /** A factor whose descriptor is an input, with the address of its start as the next. */
  private static Tile factor(
      TensorPlan plan,
      long[] inputs,
      int input,
      int firstBlock,
      int blocks,
      Element element,
      int rows,
      int depth,
      boolean transposed) {
    if (transposed && rows * element.bits() % (Swizzle.CHUNK * Byte.SIZE) != 0) {
      throw new TileMisuse("a transposed matrix needs a multiple of 16 bytes along M or N");
    }
    MatrixDescriptor descriptor = TensorPlan.descriptor(inputs[input], transposed);
    return plan.shared(
        firstBlock,
        blocks,
        inputs[input + 1],
        descriptor,
        descriptor.chunks(element, 0, rows, depth));
  }

  private static int[] enabled(long[] inputs, int block, int[] lanes) {
    return Arrays.stream(lanes)
        .map(
            lane -> {
              int bit = block * TensorMemory.LANES + TensorMemory.laneOf(inputs[D]) + lane;
              return (inputs[DISABLED_LANES + bit / Integer.SIZE] >>> bit % Integer.SIZE & 1) == 0
                  ? lane
                  : -1;
            })
        .toArray();
  }

  private Matrix matrixA(InstructionDescriptor form, int rows, TileData read) {
    if (sharedA) {
      return Matrix.of(form.a(), rows, form.k(), form.transposesA(), read, 0);
    }
    Matrix matrix = new Matrix(form.a(), rows, form.k());
    int bytes = form.a().bits() / Byte.SIZE;
    for (int row = 0; row < rows; row++) {
      for (int k = 0; k < form.k(); k++) {
        int at =
            (k * bytes / Integer.BYTES * rows + row) * Integer.BYTES + k * bytes % Integer.BYTES;
        matrix.set(row, k, read.get(at, bytes));
        matrix.mark(row, read.taint(at, bytes));
      }
    }
    return matrix;
  }

  private TileData multiply(
      InstructionDescriptor form, Matrix a, Matrix b, @Nullable TileData c, int lanes) {
    Element type = form.d();
    Multiplication product =
        new Multiplication(a, b, type, form.negates(), form.saturates(), grounds);
    int rows = form.m() / blocks;
    int columns = rows * form.n() / lanes;
    int width = type.bits() / Byte.SIZE;
    double factor = Math.scalb(1.0, -scale);
    TileData d = new TileData(lanes * columns * Integer.BYTES);
    for (int column = 0, at = 0; column < columns; column++) {
      for (int lane = 0; lane < lanes; lane++, at += Integer.BYTES) {
        double addend = c == null ? 0 : type.decode(c.get(at, width)) * factor;
        d.set(at, Integer.BYTES, product.at(lane % rows, column + lane / rows * columns, addend));
        d.mark(
            at,
            width,
            Taint.union(product.mark(), c == null ? null : Taint.spread(c.taint(at, width), -1)));
      }
    }
    return d;
  }

  private static int[] everyLane() {
    return TensorPlan.lanes(TensorMemory.LANES, lane -> lane);
  }
}
