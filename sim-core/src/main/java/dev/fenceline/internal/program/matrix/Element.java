package dev.fenceline.internal.program.matrix;

import dev.fenceline.internal.program.Floats;
import dev.fenceline.kernel.Type;

/** The type of a matrix's elements. A double holds a value of any of them exactly. */
public enum Element {
  B1(1, 0, 0),
  U4(4, 0, 0),
  S4(4, 0, 0),
  U8(8, 0, 0),
  S8(8, 0, 0),
  S32(32, 0, 0),
  E4M3(8, 4, 0x1p-6),
  E5M2(8, 3, 0x1p-14),
  F16(16, 11, 0x1p-14),
  BF16(16, 8, Float.MIN_NORMAL),
  /** An f32 whose lowest 13 bits are ignored. */
  TF32(32, 11, Float.MIN_NORMAL),
  F32(32, 24, Float.MIN_NORMAL),
  F64(64, 53, Double.MIN_NORMAL);

  private static final int TF32_DROPS = 13;

  private final int bits;

  /** For a float, how many bits its significand has. */
  final int precision;

  final double leastNormal;

  Element(int bits, int precision, double leastNormal) {
    this.bits = bits;
    this.precision = precision;
    this.leastNormal = leastNormal;
  }

  public int bits() {
    return bits;
  }

  public boolean isFloat() {
    return precision > 0;
  }

  /** How many a register holds. */
  public int perRegister() {
    return Math.max(1, Integer.SIZE / bits);
  }

  /** The value in the lowest bits; any others are ignored. */
  public double decode(long word) {
    return switch (this) {
      case B1, U4, U8 -> (double) (word & ((1 << bits) - 1));
      case S4, S8, S32 -> (double) (word << -bits >> -bits);
      case E4M3 -> fromE4m3((int) word);
      case E5M2 -> fromHalf((int) word << Byte.SIZE);
      case F16 -> fromHalf((int) word);
      case BF16 -> Float.intBitsToFloat((int) word << Short.SIZE);
      case TF32 -> Float.intBitsToFloat((int) word & (-1 << TF32_DROPS));
      case F32 -> Float.intBitsToFloat((int) word);
      case F64 -> Double.longBitsToDouble(word);
    };
  }

  /** An accumulator's bits, extended with zeros. A float is rounded, and an integer wraps. */
  long encode(double value) {
    return switch (this) {
      case S32 -> (long) value & 0xFFFF_FFFFL;
      case F16 -> Floats.fromDouble(Type.F16, value);
      case F32 -> Integer.toUnsignedLong(Float.floatToIntBits((float) value));
      case F64 -> Double.doubleToLongBits(value);
      default -> throw new IllegalArgumentException(this + " is no accumulator's type");
    };
  }

  /** Shifted into an f32, a narrower float is off only by the difference of the biases. */
  private static double fromHalf(int half) {
    if ((half & 0x7C00) == 0x7C00) {
      return Floats.toDouble(Type.F16, half & 0xFFFF);
    }
    return Float.intBitsToFloat((half & 0x8000) << 16 | (half & 0x7FFF) << 13) * 0x1p112;
  }

  /** It has no infinity, and one NaN of each sign. */
  private static double fromE4m3(int octet) {
    return (octet & 0x7F) == 0x7F
        ? Double.NaN
        : Float.intBitsToFloat((octet & 0x80) << 24 | (octet & 0x7F) << 20) * 0x1p120;
  }
}
