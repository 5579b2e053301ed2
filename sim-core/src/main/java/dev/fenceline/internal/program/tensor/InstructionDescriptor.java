package dev.fenceline.internal.program.tensor;

import dev.fenceline.internal.program.matrix.Element;
import dev.fenceline.internal.program.tile.TileMisuse;

/** The shape and the types of a {@code tcgen05.mma}: PTX ISA 9.7.16.2.1 and 9.7.16.4.2. */
public record InstructionDescriptor(Kind kind, int bits) {
  private static final int ROW_BITS = 256;
  private static final int MOST_COLUMNS = 256;

  /** The instruction's {@code .kind}. */
  public enum Kind {
    F16,
    TF32,
    F8F6F4,
    I8,
    MXF8F6F4,
    MXF4,
    MXF4NVF4;

    public boolean isScaled() {
      return compareTo(MXF8F6F4) >= 0;
    }
  }

  /** Refuses a shape that so many blocks cannot multiply. */
  void requireShape(int blocks) {
    int step = Byte.SIZE * blocks * (kind == Kind.I8 && (blocks > 1 || n() > 32) ? 2 : 1);
    boolean mayBeHalf = !kind.isScaled() || blocks > 1;
    if ((m() != TensorMemory.LANES * blocks
            && !(mayBeHalf && 2 * m() == TensorMemory.LANES * blocks))
        || n() == 0
        || n() > MOST_COLUMNS
        || n() % step != 0) {
      throw new TileMisuse(
          "this `tcgen05.mma` has no shape with M = %d and N = %d".formatted(m(), n()));
    }
    if (kind.compareTo(Kind.MXF4) >= 0 && field(31, 1) != 0) {
      throw TileMisuse.unsupported("a `tcgen05.mma` with K = 96 is not supported");
    }
  }

  int m() {
    return field(24, 5) << 4;
  }

  int n() {
    return field(17, 6) << 3;
  }

  /** How many elements a dense row has; for a type that is not computed, how many bytes. */
  int k() {
    return ROW_BITS / a().bits();
  }

  boolean isSparse() {
    return field(2, 1) != 0;
  }

  boolean saturates() {
    return kind == Kind.I8 && field(3, 1) != 0;
  }

  boolean negates() {
    return field(13, 1) != field(14, 1);
  }

  boolean transposesA() {
    return field(15, 1) != 0;
  }

  boolean transposesB() {
    return field(16, 1) != 0;
  }

  boolean isComputed() {
    return !kind.isScaled()
        && !isSparse()
        && (kind != Kind.F8F6F4 || (field(7, 3) < 2 && field(10, 3) < 2));
  }

  Element a() {
    return factor(field(7, 3));
  }

  Element b() {
    return factor(field(10, 3));
  }

  Element d() {
    int code = field(4, 2);
    if (kind.isScaled() || (kind != Kind.I8 && code == 1)) {
      return Element.F32;
    } else if (kind == Kind.I8 && code == 2) {
      return Element.S32;
    } else if (code == 0 && (kind == Kind.F8F6F4 || a() == Element.F16)) {
      return Element.F16;
    }
    throw wrongType();
  }

  private Element factor(int code) {
    if (kind.isScaled() || (kind == Kind.F8F6F4 && code >= 3 && code <= 5)) {
      return Element.U8;
    } else if (kind == Kind.TF32 ? code != 2 : code > 1) {
      throw wrongType();
    }
    return switch (kind) {
      case F16 -> code == 0 ? Element.F16 : Element.BF16;
      case F8F6F4 -> code == 0 ? Element.E4M3 : Element.E5M2;
      case I8 -> code == 0 ? Element.U8 : Element.S8;
      default -> Element.TF32;
    };
  }

  private static TileMisuse wrongType() {
    return new TileMisuse(
        "the instruction descriptor names a type that this kind of `tcgen05.mma` does not have");
  }

  private int field(int from, int width) {
    return bits >>> from & ((1 << width) - 1);
  }
}
