package dev.fenceline.internal.program.matrix;

import dev.fenceline.internal.program.Machine;
import org.jspecify.annotations.Nullable;

/**
 * The shape and types of the product that one warp makes, and so where its inputs are: first those
 * that steer it, then the lane's registers of A, of B and of C.
 *
 * @param m 0 if the product is not computed
 * @param shared for the part of a warpgroup's product, what it reads from shared memory
 * @param negates whether it takes the product away from C
 * @param saturates whether an integer result is clamped, where it would wrap
 */
public record ProductForm(
    int m,
    int n,
    int k,
    Element a,
    Element b,
    Element c,
    Element d,
    @Nullable SharedFactors shared,
    boolean negates,
    boolean saturates) {
  // The inputs that steer a warpgroup's product.
  /** The handle of what was read from shared memory. */
  public static final int TILE = 0;

  public static final int DESCRIPTOR_OF_A = 1;
  public static final int DESCRIPTOR_OF_B = 2;

  /** 0 if C is to be left out. */
  public static final int ADDS = 3;

  public static ProductForm inRegisters(
      int m, int n, int k, Element a, Element b, Element c, Element d, boolean saturates) {
    return new ProductForm(m, n, k, a, b, c, d, null, false, saturates);
  }

  public static ProductForm unknown() {
    return inRegisters(0, 0, 0, Element.F32, Element.F32, Element.F32, Element.F32, false);
  }

  /** How many registers each lane needs for its share of a matrix. */
  public static int registers(int rows, int columns, Element element) {
    return rows * columns / (Machine.WARP * element.perRegister());
  }

  public boolean isUnknown() {
    return m == 0 || (shared != null && shared.sparse());
  }

  /** How many warps meet for it. */
  public int warps() {
    return shared == null ? 1 : SharedFactors.WARPS;
  }

  public int firstOfA() {
    return shared == null ? 0 : ADDS + 1;
  }

  public int firstOfB() {
    return firstOfA() + (shared == null ? registers(m, k, a) : shared.registersOfA());
  }

  public int firstOfC() {
    return firstOfB() + (shared == null ? registers(n, k, b) : 0);
  }
}
