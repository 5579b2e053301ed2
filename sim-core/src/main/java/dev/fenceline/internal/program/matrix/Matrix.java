package dev.fenceline.internal.program.matrix;

import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.tile.TileData;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** One factor of a product, with its rows along K: those of A, or the columns of B. */
public final class Matrix {
  private static final long FRACTION = (1L << 52) - 1;

  final Element element;
  final int depth;
  final double[] values;

  // By row: the sum and the largest of the elements' sizes, and the lowest bit that any has.
  final double[] total;
  final double[] largest;
  final double[] unit;

  private @Nullable Taint @Nullable [] marks;

  public Matrix(Element element, int rows, int depth) {
    this.element = element;
    this.depth = depth;
    values = new double[rows * depth];
    total = new double[rows];
    largest = new double[rows];
    unit = new double[rows];
    Arrays.fill(unit, Double.POSITIVE_INFINITY);
  }

  /**
   * The matrix in the chunks that a {@link MatrixDescriptor} gives, from a position in some data.
   */
  public static Matrix of(
      Element element, int rows, int depth, boolean transposed, TileData data, int from) {
    Matrix matrix = new Matrix(element, rows, depth);
    int bits = element.bits();
    int perWord = Long.SIZE / bits;
    int perChunk = 2 * perWord;
    int inner = transposed ? depth : depth / perChunk;
    for (int at = 0; at < rows * depth / perWord; at++) {
      long word = data.get(from + at * Long.BYTES, Long.BYTES);
      Taint mark = data.taint(from + at * Long.BYTES, Long.BYTES);
      int outer = at / 2 / inner;
      int within = at / 2 % inner;
      int first = (transposed ? outer : within) * perChunk + at % 2 * perWord;
      for (int i = 0; i < perWord; i++) {
        int row = transposed ? first + i : outer;
        matrix.set(row, transposed ? within : first + i, word >>> (i * bits));
        if (mark != null && mark.bits() >>> (i * bits) << -bits != 0) {
          matrix.mark(row, mark);
        }
      }
    }
    return matrix;
  }

  /** Sets one element, once, from the lowest bits of a word. */
  public void set(int row, int k, long word) {
    double value = element.decode(word);
    double size = Math.abs(value);
    values[row * depth + k] = value;
    total[row] += size;
    largest[row] = size > largest[row] ? size : largest[row];
    double own = unitOf(size, element);
    unit[row] = own < unit[row] ? own : unit[row];
  }

  /** Notes that some element of a row has a mark, if it is not null. */
  public void mark(int row, @Nullable Taint taint) {
    if (taint != null) {
      marks = marks == null ? new Taint[total.length] : marks;
      marks[row] = Taint.union(marks[row], Taint.spread(taint, -1));
    }
  }

  @Nullable Taint markOf(int row) {
    return marks == null ? null : marks[row];
  }

  /** The worth of a size's lowest bit; 0 for a subnormal, which may be flushed, and for NaN. */
  static double unitOf(double size, Element element) {
    if (size == 0) {
      return Double.POSITIVE_INFINITY;
    }
    long bits = Double.doubleToRawLongBits(size);
    if (!(size >= element.leastNormal && size <= Double.MAX_VALUE)) {
      return 0;
    }
    return (bits & FRACTION) == 0 ? size : size - Double.longBitsToDouble(bits & (bits - 1));
  }
}
