package dev.fenceline.internal.program.tensor;

import dev.fenceline.internal.program.TensorCoreAccess;
import dev.fenceline.internal.program.TensorCoreAccess.Operation;
import dev.fenceline.internal.program.matrix.Element;
import dev.fenceline.internal.program.matrix.MatrixDescriptor;
import dev.fenceline.internal.program.tile.TileData;
import dev.fenceline.internal.program.tile.TilePlan;
import dev.fenceline.internal.program.tile.TileWork;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/**
 * {@code tcgen05.cp}: PTX ISA 9.7.16.9.2. Its own inputs are the destination, the source's
 * descriptor, and the address of the source's start.
 *
 * @param blocks 2 if each block of a pair copies for itself
 * @param rowOfLane for each lane from the address on, the row that it gets, or -1
 * @param decompresses whether it widens 4-bit or 6-bit floats, whose values are not computed
 */
public record MatrixCopy(int blocks, List<Integer> rowOfLane, int rowBytes, boolean decompresses)
    implements TileWork {
  private static final int ROWS_OF_ROW_COPY = 4;

  @Override
  public String name() {
    return Operation.COPY.ptx();
  }

  @Override
  public TilePlan plan(long[] inputs) {
    int rows = Collections.max(rowOfLane) + 1;
    int[] lanes =
        IntStream.range(0, rowOfLane.size()).filter(lane -> rowOfLane.get(lane) >= 0).toArray();
    TensorPlan plan =
        new TensorPlan(
            inputs,
            new TensorCoreAccess(rows == ROWS_OF_ROW_COPY ? Operation.ROW_COPY : Operation.COPY));
    int own = TensorPlan.COMMON_INPUTS;
    MatrixDescriptor source = TensorPlan.descriptor(inputs[own + 1], false);
    int[] chunks = source.chunks(Element.U8, 0, rows, rowBytes);
    for (int block = 0; block < blocks; block++) {
      plan.read(plan.shared(block, 1, inputs[own + 2], source, chunks));
      plan.write(plan.cells(block, inputs[own], lanes, rowBytes / Integer.BYTES));
    }
    return decompresses
        ? plan.unknown()
        : plan.build(read -> read.stream().map(data -> byColumn(data, lanes)).toList());
  }

  private TileData byColumn(TileData rows, int[] lanes) {
    TileData cells = new TileData(lanes.length * rowBytes);
    for (int i = 0; i < lanes.length; i++) {
      for (int column = 0; column < rowBytes / Integer.BYTES; column++) {
        int from = rowOfLane.get(lanes[i]) * rowBytes + column * Integer.BYTES;
        int to = (column * lanes.length + i) * Integer.BYTES;
        cells.set(to, Integer.BYTES, rows.get(from, Integer.BYTES));
        cells.mark(to, Integer.BYTES, rows.taint(from, Integer.BYTES));
      }
    }
    return cells;
  }
}
