package dev.fenceline.internal.program.tensor;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.TensorCoreAccess;
import dev.fenceline.internal.program.matrix.MatrixDescriptor;
import dev.fenceline.internal.program.tile.Swizzle;
import dev.fenceline.internal.program.tile.Tile;
import dev.fenceline.internal.program.tile.TileData;
import dev.fenceline.internal.program.tile.TileMisuse;
import dev.fenceline.internal.program.tile.TilePlan;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Gathers the tiles of one operation, in one block or in both of a pair. Its result is a word that
 * is not 0 if some column is not allocated.
 */
public final class TensorPlan {
  /**
   * Each operation's inputs start with so many: the address of the tensor memory, and for each
   * block of the pair what to add to an address of the issuer's.
   */
  public static final int COMMON_INPUTS = 3;

  private static final int SWIZZLE_SHIFT = 61;
  private static final int VERSION_SHIFT = 46;
  private static final int ABSOLUTE_SHIFT = 52;

  private final long[] inputs;
  private final TensorCoreAccess access;
  private final Mode mode;
  private final List<Tile> units = new ArrayList<>();
  private final IntArrayList ends = new IntArrayList();
  private final List<Tile> reads = new ArrayList<>();
  private final List<Tile> writes = new ArrayList<>();

  TensorPlan(long[] inputs, TensorCoreAccess access) {
    this.inputs = inputs;
    this.access = access;
    mode = Mode.of(access);
  }

  /** The descriptor of a matrix in shared memory: PTX ISA 9.7.16.4.1. */
  static MatrixDescriptor descriptor(long bits, boolean transposed) {
    if ((bits >>> VERSION_SHIFT & 7) != 1) {
      throw new TileMisuse("bits 46 to 48 of a tcgen05 matrix descriptor must hold 1");
    }
    if ((bits >>> ABSOLUTE_SHIFT & 1) != 0) {
      throw TileMisuse.unsupported("a matrix descriptor with an absolute stride is not supported");
    }
    Swizzle swizzle =
        switch ((int) (bits >>> SWIZZLE_SHIFT)) {
          case 0 -> Swizzle.NONE;
          case 1 -> throw TileMisuse.unsupported("a swizzle with 32-byte atoms is not supported");
          case 2 -> Swizzle.BYTES_128;
          case 4 -> Swizzle.BYTES_64;
          case 6 -> Swizzle.BYTES_32;
          default ->
              throw new TileMisuse("a tcgen05 matrix descriptor has no swizzle mode 3, 5 or 7");
        };
    return MatrixDescriptor.of(bits, swizzle, transposed);
  }

  /**
   * Some cells of a block, column by column.
   *
   * @param lanes each is counted from the address; a negative one is left out
   */
  Tile cells(int block, long address, int[] lanes, int columns) {
    int column = TensorMemory.columnOf(address);
    int lane = TensorMemory.laneOf(address);
    if (column + columns > TensorMemory.COLUMNS) {
      throw new TileMisuse(TensorMemory.UNALLOCATED);
    } else if (Arrays.stream(lanes).anyMatch(own -> own >= 0 && lane + own >= TensorMemory.LANES)) {
      throw new TileMisuse("out of bounds: this reaches past the 128 lanes of tensor memory");
    }
    long memory = inputs[0] + inputs[1 + block];
    Mode ofUnit =
        Mode.of(new TensorCoreAccess(access.operation(), access.accumulator(), units.isEmpty()));
    long word = memory + TensorMemory.TABLE + (long) column / TensorMemory.UNIT * Integer.BYTES;
    units.add(new Tile(ofUnit, Integer.BYTES).add(word, 0, Integer.BYTES));
    ends.add(column + columns);
    Tile tile = new Tile(mode, columns * lanes.length * Integer.BYTES);
    for (int from = 0, to; from < lanes.length; from = to) {
      to = from + 1;
      while (lanes[from] >= 0 && to < lanes.length && lanes[to] == lanes[to - 1] + 1) {
        to++;
      }
      for (int i = 0; lanes[from] >= 0 && i < columns; i++) {
        tile.add(
            memory
                + (long) (column + i) * TensorMemory.COLUMN_BYTES
                + (long) (lane + lanes[from]) * Integer.BYTES,
            (i * lanes.length + from) * Integer.BYTES,
            (to - from) * Integer.BYTES);
      }
    }
    return tile;
  }

  /** A matrix in the shared memory of some blocks, with the rows of each after those before. */
  Tile shared(int firstBlock, int blocks, long start, MatrixDescriptor descriptor, int[] chunks) {
    Tile tile = new Tile(mode, blocks * chunks.length * Swizzle.CHUNK);
    for (int block = 0; block < blocks; block++) {
      long window = start - descriptor.start() + inputs[1 + firstBlock + block];
      for (int i = 0; i < chunks.length; i++) {
        tile.add(window + chunks[i], (block * chunks.length + i) * Swizzle.CHUNK, Swizzle.CHUNK);
      }
    }
    return tile;
  }

  /** Returns the position of its data among those that the effect is given. */
  int read(Tile tile) {
    reads.add(tile);
    return reads.size() - 1;
  }

  void write(Tile tile) {
    writes.add(tile);
  }

  /** The plan of work whose values are not computed. */
  TilePlan unknown() {
    return build(read -> writes.stream().map(TensorPlan::unknownData).toList());
  }

  TilePlan build(UnaryOperator<List<TileData>> effect) {
    return new TilePlan(
        Stream.concat(units.stream(), reads.stream()).toList(),
        writes,
        0,
        read -> {
          TileData outside = new TileData(Long.BYTES);
          for (int i = 0; i < units.size(); i++) {
            if (read.get(i).get(0, Short.BYTES) < ends.getInt(i)) {
              outside.set(0, Long.BYTES, 1);
            }
          }
          List<TileData> made =
              new ArrayList<>(effect.apply(read.subList(units.size(), read.size())));
          made.add(outside);
          return made;
        });
  }

  static int[] lanes(int count, IntUnaryOperator laneOfRow) {
    return IntStream.range(0, count).map(laneOfRow).toArray();
  }

  private static TileData unknownData(Tile tile) {
    TileData data = new TileData(tile.size());
    for (int at = 0; at < tile.size(); at += Long.BYTES) {
      data.mark(at, Long.BYTES, Taint.UNKNOWN);
    }
    return data;
  }
}
