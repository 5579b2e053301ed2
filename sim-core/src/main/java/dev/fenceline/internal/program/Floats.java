package dev.fenceline.internal.program;

import dev.fenceline.kernel.Type;
import java.math.BigDecimal;
import java.math.MathContext;

/** Moves numbers in and out of the four floating-point formats. */
public final class Floats {
  private Floats() {}

  public static double toDouble(Type type, long bits) {
    return switch (type) {
      case F64 -> Double.longBitsToDouble(bits);
      case F32 -> Float.intBitsToFloat((int) bits);
      case BF16 -> Float.intBitsToFloat((int) bits << 16);
      case F16 -> fromHalf((int) bits);
      default -> throw new IllegalArgumentException(type + " is not a float");
    };
  }

  /** Rounds to nearest, ties to even. */
  public static long fromDouble(Type type, double value) {
    return switch (type) {
      case F64 -> Double.doubleToLongBits(value);
      case F32 -> Integer.toUnsignedLong(Float.floatToIntBits((float) value));
      case BF16 -> toSixteenBits(value, 7, 127);
      case F16 -> toSixteenBits(value, 10, 15);
      default -> throw new IllegalArgumentException(type + " is not a float");
    };
  }

  static long fromInteger(Type type, long value, boolean signed) {
    boolean negative = signed && value < 0;
    long size = negative ? -value : value;
    // Folding the dropped bits into a sticky one keeps a second rounding exact.
    int dropped = Math.max(0, 64 - Long.numberOfLeadingZeros(size) - (type == Type.F64 ? 63 : 53));
    long sticky = (size & ((1L << dropped) - 1)) == 0 ? 0 : 1;
    double number = Math.scalb((double) ((size >>> dropped) | sticky), dropped);
    return fromDouble(type, negative ? -number : number);
  }

  /** The shortest decimal that reads back; the JDK's own choice differs between releases. */
  static String format(Type type, long bits) {
    double value = toDouble(type, bits);
    if (value == 0 || !Double.isFinite(value)) {
      return Double.toString(value);
    }
    for (int digits = 1; ; digits++) {
      BigDecimal rounded = new BigDecimal(value).round(new MathContext(digits));
      if (fromDouble(type, rounded.doubleValue()) == bits) {
        return Math.abs(rounded.scale()) < 12
            ? rounded.setScale(Math.max(1, rounded.scale())).toPlainString()
            : rounded.toString();
      }
    }
  }

  private static double fromHalf(int bits) {
    int exponent = (bits >> 10) & 0x1F;
    int fraction = bits & 0x3FF;
    double size;
    if (exponent == 0x1F) {
      size = fraction == 0 ? Double.POSITIVE_INFINITY : Double.NaN;
    } else {
      size =
          Math.scalb(
              (double) (exponent == 0 ? fraction : fraction | 0x400), Math.max(exponent, 1) - 25);
    }
    return (bits & 0x8000) == 0 ? size : -size;
  }

  private static long toSixteenBits(double value, int fractionBits, int bias) {
    if (Double.isNaN(value)) {
      return 0x7FFF;
    }
    long sign = Double.doubleToRawLongBits(value) < 0 ? 0x8000 : 0;
    long infinity = (2L * bias + 1) << fractionBits;
    int exponent = Math.max(Math.getExponent(value), 1 - bias);
    if (exponent > bias) {
      return sign | infinity;
    }
    // The leading one carries into the exponent field, as does rounding up past it.
    long significand = (long) Math.rint(Math.scalb(Math.abs(value), fractionBits - exponent));
    return sign | (((long) (exponent + bias - 1) << fractionBits) + significand);
  }

  static long fusedMultiplyAdd(Operator operator, Type type, long first, long second, long third) {
    double a = toDouble(type, first);
    double b = toDouble(type, second);
    double c = toDouble(type, third);
    if (!Double.isFinite(a) || !Double.isFinite(b) || !Double.isFinite(c)) {
      return fromDouble(type, Math.fma(a, b, c));
    }
    BigDecimal exact = new BigDecimal(a).multiply(new BigDecimal(b)).add(new BigDecimal(c));
    if (exact.signum() == 0) {
      // Opposite terms cancel to -0 only when rounding down.
      return fromDouble(
          type, operator == Operator.FMA_RM ? -Math.fma(-a, b, -c) : Math.fma(a, b, c));
    }
    BigDecimal size = exact.abs();
    double nearest = Math.abs(Math.fma(a, b, c));
    if (type != Type.F64 && (Double.doubleToRawLongBits(nearest) & 1) == 0) {
      // Rounding to odd keeps a second rounding exact.
      int error = size.compareTo(new BigDecimal(nearest));
      nearest = error > 0 ? Math.nextUp(nearest) : error < 0 ? Math.nextDown(nearest) : nearest;
    }
    long bits = fromDouble(type, nearest);
    if (operator != Operator.FMA) {
      double rounded = toDouble(type, bits);
      int error = Double.isInfinite(rounded) ? -1 : size.compareTo(new BigDecimal(rounded));
      boolean away = operator == (exact.signum() > 0 ? Operator.FMA_RP : Operator.FMA_RM);
      bits += away ? Math.max(error, 0) : Math.min(error, 0);
    }
    return exact.signum() < 0 ? bits | 1L << (8 * type.bytes() - 1) : bits;
  }
}
