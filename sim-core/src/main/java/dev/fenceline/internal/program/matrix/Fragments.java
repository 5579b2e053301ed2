package dev.fenceline.internal.program.matrix;

import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Taint;
import org.jspecify.annotations.Nullable;

/**
 * Multiplies matrices that lie in the registers of a warp: PTX ISA 9.7.14.5. Every dense form has
 * one layout. A register of a factor holds, over all lanes, a block of eight rows, with four lanes
 * to a row. Two elements of C or D, over all lanes, are a block of eight by eight. The blocks of A,
 * C and D go down the rows first, and those of B along K.
 */
public final class Fragments {
  public static final int BLOCK = 8;
  public static final int LANES_OF_ROW = Machine.WARP / BLOCK;

  /** The inputs and the targets of the instruction, in the lanes of a warp. */
  public interface Lanes {
    long input(int lane, int position);

    @Nullable Taint markOf(int lane, int position);

    void result(int lane, int target, long bits, @Nullable Taint mark);
  }

  private Fragments() {}

  /**
   * Gives some lanes their results. Of the other lanes it asks only for A and B.
   *
   * @param read what a warpgroup's product has taken from shared memory
   */
  public static void multiply(
      ProductForm form,
      SharedFactors.@Nullable Read read,
      int targets,
      Lanes lanes,
      int wanted,
      Grounds grounds) {
    if (form.isUnknown()) {
      for (int left = wanted; left != 0; left &= left - 1) {
        for (int target = 0; target < targets; target++) {
          lanes.result(Integer.numberOfTrailingZeros(left), target, Taint.GARBAGE, Taint.UNKNOWN);
        }
      }
      return;
    }
    Matrix a =
        read != null && read.a() != null
            ? read.a()
            : gather(lanes, form.firstOfA(), form.a(), form.m(), form.k(), true);
    Matrix b =
        read != null
            ? read.b()
            : gather(lanes, form.firstOfB(), form.b(), form.n(), form.k(), false);
    Multiplication product =
        new Multiplication(a, b, form.d(), form.negates(), form.saturates(), grounds);
    long[] bits = new long[targets];
    @Nullable Taint[] marks = new Taint[targets];
    for (int left = wanted; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      boolean adds = read == null || lanes.input(lane, ProductForm.ADDS) != 0;
      accumulate(form, product, lanes, lane, adds, bits, marks);
      // A target may be any of the lane's inputs.
      for (int target = 0; target < targets; target++) {
        lanes.result(lane, target, bits[target], marks[target]);
      }
    }
  }

  private static Matrix gather(
      Lanes lanes, int first, Element element, int rows, int depth, boolean downFirst) {
    Matrix matrix = new Matrix(element, rows, depth);
    int each = element.perRegister();
    int down = rows / BLOCK;
    int along = depth / (LANES_OF_ROW * each);
    for (int register = 0; register < down * along; register++) {
      int top = BLOCK * (downFirst ? register % down : register / along);
      int start = LANES_OF_ROW * each * (downFirst ? register / down : register % along);
      for (int lane = 0; lane < Machine.WARP; lane++) {
        int row = top + lane / LANES_OF_ROW;
        long word = lanes.input(lane, first + register);
        for (int i = 0; i < each; i++) {
          matrix.set(row, start + lane % LANES_OF_ROW * each + i, word >>> (i * element.bits()));
        }
        matrix.mark(row, partOf(lanes.markOf(lane, first + register), 0, each * element.bits()));
      }
    }
    return matrix;
  }

  private static void accumulate(
      ProductForm form,
      Multiplication product,
      Lanes lanes,
      int lane,
      boolean adds,
      long[] bits,
      @Nullable Taint[] marks) {
    Element c = form.c();
    Element d = form.d();
    int first = form.firstOfC();
    // 1 where a register holds two elements, and otherwise 0.
    int packsC = c.perRegister() - 1;
    int packsD = d.perRegister() - 1;
    int i = 0;
    for (int left = 2 * (lane % LANES_OF_ROW); left < form.n(); left += BLOCK) {
      for (int row = lane / LANES_OF_ROW; row < form.m(); row += BLOCK) {
        for (int column = left; column < left + 2; column++, i++) {
          int from = (i & packsC) * Short.SIZE;
          int to = (i & packsD) * Short.SIZE;
          int input = first + (i >> packsC);
          long value =
              product.at(row, column, adds ? c.decode(lanes.input(lane, input) >>> from) : 0);
          Taint mark =
              Taint.union(
                  product.mark(), adds ? partOf(lanes.markOf(lane, input), from, c.bits()) : null);
          mark = Taint.spread(mark, -1L >>> -d.bits() << to);
          bits[i >> packsD] = to == 0 ? value : bits[i >> packsD] | value << to;
          marks[i >> packsD] = to == 0 ? mark : Taint.union(marks[i >> packsD], mark);
        }
      }
    }
  }

  private static @Nullable Taint partOf(@Nullable Taint mark, int from, int bits) {
    return Taint.part(mark, from / Byte.SIZE, bits / Byte.SIZE, 0);
  }
}
