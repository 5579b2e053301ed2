package dev.fenceline.internal.program.matrix;

import static dev.fenceline.internal.program.tile.Swizzle.CHUNK;

import dev.fenceline.internal.program.tile.Swizzle;
import dev.fenceline.internal.program.tile.Tile;
import dev.fenceline.internal.program.tile.TileData;
import dev.fenceline.internal.program.tile.TilePlan;
import dev.fenceline.internal.program.tile.TileWork;
import dev.fenceline.kernel.Proxy;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What one warp reads for a {@code wgmma}: all of B and then, unless they are in registers, its own
 * rows of A. The inputs are the warp's place in its warpgroup, and for B and for A the descriptor
 * and the address of its start.
 *
 * @param sparse whether A has half of the elements, so that B's rows are twice as long
 */
public record SharedFactors(
    int n,
    Element a,
    Element b,
    boolean hasA,
    boolean transposesA,
    boolean transposesB,
    boolean sparse)
    implements TileWork {
  public static final int WARPS = 4;
  public static final int ROWS_OF_WARP = 16;

  private static final int ROW_BYTES = 32;
  private static final List<Swizzle> SWIZZLES =
      List.of(Swizzle.NONE, Swizzle.BYTES_128, Swizzle.BYTES_64, Swizzle.BYTES_32);

  /** The factors, of which A is null if it is in registers. */
  public record Read(@Nullable Matrix a, Matrix b) {}

  @Override
  public String name() {
    return "wgmma";
  }

  /** The K of the instruction. */
  public int depth() {
    return sparse ? 2 * depthOfA() : depthOfA();
  }

  public int registersOfA() {
    return hasA ? 0 : ProductForm.registers(ROWS_OF_WARP, depthOfA(), a);
  }

  @Override
  public TilePlan plan(long[] inputs) {
    Tile tile = new Tile(Proxy.ASYNC, bytesOfB() + (hasA ? ROWS_OF_WARP * ROW_BYTES : 0));
    MatrixDescriptor ofB = descriptor(inputs[1], transposesB);
    add(tile, 0, inputs[2] - ofB.start(), ofB.chunks(b, 0, n, depth()));
    if (hasA) {
      MatrixDescriptor ofA = descriptor(inputs[3], transposesA);
      int firstRow = (int) inputs[0] * ROWS_OF_WARP;
      add(
          tile,
          bytesOfB(),
          inputs[4] - ofA.start(),
          ofA.chunks(a, firstRow, ROWS_OF_WARP, depthOfA()));
    }
    return new TilePlan(List.of(tile), List.of(), 0, read -> read);
  }

  /** The matrices in what was read. */
  public Read factors(TileData read) {
    return new Read(
        hasA ? Matrix.of(a, ROWS_OF_WARP, depthOfA(), transposesA, read, bytesOfB()) : null,
        Matrix.of(b, n, depth(), transposesB, read, 0));
  }

  private int depthOfA() {
    return ROW_BYTES * Byte.SIZE / a.bits();
  }

  private int bytesOfB() {
    return n * depth() * b.bits() / Byte.SIZE;
  }

  private static MatrixDescriptor descriptor(long bits, boolean transposed) {
    return MatrixDescriptor.of(bits, SWIZZLES.get((int) (bits >>> 62)), transposed);
  }

  private static void add(Tile tile, int position, long window, int[] chunks) {
    for (int i = 0; i < chunks.length; i++) {
      tile.add(window + chunks[i], position + i * CHUNK, CHUNK);
    }
  }
}
