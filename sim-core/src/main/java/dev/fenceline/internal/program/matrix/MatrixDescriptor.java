package dev.fenceline.internal.program.matrix;

import static dev.fenceline.internal.program.tile.Swizzle.CHUNK;

import dev.fenceline.internal.program.tile.Swizzle;
import dev.fenceline.internal.program.tile.TileMisuse;

/**
 * Where a factor lies in a block's shared memory: PTX ISA 9.7.15.5.1.2. It is read in chunks of 16
 * bytes, each a part of one row; or, if it is transposed, the elements of several rows at one k.
 *
 * @param start an offset in the shared window
 */
public record MatrixDescriptor(
    int start, int leading, int stride, Swizzle swizzle, boolean transposed) {
  private static final int FIELD = (1 << 14) - 1;
  private static final int GROUP = 8;

  /**
   * Takes the fields that all generations put in the same bits.
   *
   * @throws TileMisuse if it has a base offset
   */
  public static MatrixDescriptor of(long bits, Swizzle swizzle, boolean transposed) {
    if ((bits >>> 49 & 7) != 0 && swizzle != Swizzle.NONE) {
      throw TileMisuse.unsupported("a matrix descriptor with a base offset is not supported");
    }
    return new MatrixDescriptor(
        field(bits, 0), field(bits, 16), field(bits, 32), swizzle, transposed);
  }

  /**
   * The offset in the window of each chunk of some rows, in the order that {@link Matrix#of} takes.
   *
   * @param firstRow if it is transposed, the first of a chunk
   */
  public int[] chunks(Element element, int firstRow, int rows, int depth) {
    int perChunk = CHUNK * Byte.SIZE / element.bits();
    int inner = transposed ? depth : depth / perChunk;
    if (!transposed && swizzle != Swizzle.NONE && inner * CHUNK > swizzle.width()) {
      throw TileMisuse.unsupported(
          "a row of a matrix that is longer than its swizzle is not supported");
    }
    int[] offsets = new int[rows * depth / perChunk];
    for (int i = 0, outer = transposed ? firstRow / perChunk : firstRow;
        i < offsets.length;
        outer++) {
      for (int within = 0; within < inner; within++) {
        offsets[i++] =
            (int)
                swizzle.apply(start + (transposed ? across(outer, within) : along(outer, within)));
      }
    }
    return offsets;
  }

  private long along(int row, int chunk) {
    return row % GROUP * swizzle.width()
        + row / GROUP * stride
        + chunk * (long) (swizzle == Swizzle.NONE ? leading : CHUNK);
  }

  private long across(int chunk, int k) {
    int width = swizzle.width() / CHUNK;
    boolean plain = swizzle == Swizzle.NONE;
    return chunk % width * CHUNK
        + chunk / width * (plain ? stride : leading)
        + k % GROUP * swizzle.width()
        + k / GROUP * (long) (plain ? leading : stride);
  }

  private static int field(long bits, int from) {
    return ((int) (bits >>> from) & FIELD) * CHUNK;
  }
}
