package dev.fenceline.internal.staging;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Floats;
import dev.fenceline.kernel.Type;
import java.math.BigDecimal;

/** Turns Java's numbers into a register's bits, and refuses those that the type cannot hold. */
final class Constants {
  private Constants() {}

  static long bits(Type type, long value) {
    long bits = Arithmetic.convert(type, Type.S64, value);
    if (type.isFloat() ? isExactly(Floats.toDouble(type, bits), value) : bits == value) {
      return bits;
    }
    String hint =
        !type.isFloat() && !type.isSigned() && value < 0
            ? "; Java reads an int such as 0xFFFFFFFF as negative, so end it in L"
            : "; use a wider type";
    throw new Refusal("the constant " + value + " does not fit " + Refusal.word(type) + hint);
  }

  static long roundedBits(Type type, double value) {
    if (!type.isFloat()) {
      throw new Refusal(
          "the constant " + value + " is a float, but " + Refusal.word(type) + " needs an integer");
    }
    long bits = Floats.fromDouble(type, value);
    if (Double.isFinite(value) && Double.isInfinite(Floats.toDouble(type, bits))) {
      throw new Refusal(
          "the constant " + value + " does not fit " + Refusal.word(type) + "; use a wider type");
    }
    return bits;
  }

  static long bitsOfNumber(Type type, Number number) {
    if (number instanceof Double || number instanceof Float) {
      return roundedBits(type, number.doubleValue());
    }
    if (number instanceof Long
        || number instanceof Integer
        || number instanceof Short
        || number instanceof Byte) {
      return bits(type, number.longValue());
    }
    throw new Refusal(number + " is not one of Java's primitive numbers");
  }

  private static boolean isExactly(double rounded, long value) {
    if (-(1L << 53) <= value && value <= 1L << 53) {
      return rounded == (double) value;
    }
    return Double.isFinite(rounded)
        && new BigDecimal(rounded).compareTo(BigDecimal.valueOf(value)) == 0;
  }
}
