package dev.fenceline.internal.program;

import dev.fenceline.kernel.Type;

/**
 * Computes on bit patterns. A register holds a signed integer sign-extended, and anything else
 * zero-extended.
 */
public final class Arithmetic {
  private Arithmetic() {}

  /** Cuts bits to a type's width, and extends them as a register holds them. */
  public static long normalise(Type type, long bits) {
    int spare = spare(type);
    return type.isSigned() ? bits << spare >> spare : bits << spare >>> spare;
  }

  public static long apply(Operator operator, Type type, long first, long second, long third) {
    long a = normalise(type, first);
    long b = normalise(type, second);
    return switch (operator) {
      case MOVE, TAINT, CLOCK -> a;
      case SLEEP -> a + b;
      case EXCH, CAS -> b;
      case SELECT -> third != 0 ? a : b;
      case AND -> a & b;
      case OR -> a | b;
      case XOR -> a ^ b;
      case MUL_HIGH ->
          Math.multiplyHigh(a, b) + (type.isSigned() ? 0 : (a >> 63 & b) + (b >> 63 & a));
      case POPC -> Long.bitCount(a << spare(type));
      case CLZ -> Math.min(Long.numberOfLeadingZeros(a << spare(type)), 8 * type.bytes());
      case BREV -> normalise(type, Long.reverse(a << spare(type)));
      case FMA, FMA_RZ, FMA_RM, FMA_RP ->
          Floats.fusedMultiplyAdd(operator, type, a, b, normalise(type, third));
      case SHL, SHR -> normalise(type, shift(operator, type, a, second));
      default ->
          type.isFloat()
              ? onFloats(operator, type, a, b)
              : normalise(type, onIntegers(operator, type.isSigned(), a, b));
    };
  }

  /** Converts a number: floats round to nearest even, and truncate and saturate to integers. */
  public static long convert(Type to, Type from, long bits) {
    long value = normalise(from, bits);
    if (!from.isFloat()) {
      return to.isFloat() ? Floats.fromInteger(to, value, from.isSigned()) : normalise(to, value);
    }
    double number = Floats.toDouble(from, value);
    return to.isFloat() ? Floats.fromDouble(to, number) : saturate(to, number);
  }

  /** Writes a value as its type reads it. */
  public static String format(Type type, long bits) {
    long value = normalise(type, bits);
    if (!type.isFloat()) {
      return type.isSigned() ? Long.toString(value) : Long.toUnsignedString(value);
    }
    return Floats.format(type, value);
  }

  private static int spare(Type type) {
    return 64 - 8 * type.bytes();
  }

  private static long saturate(Type to, double number) {
    if (to == Type.U64) {
      return number >= 0x1p63
          ? (long) (number - 0x1p63) | Long.MIN_VALUE
          : Math.max(0, (long) number);
    }
    long highest = -1L >>> (64 - 8 * to.bytes() + (to.isSigned() ? 1 : 0));
    return Math.max(to.isSigned() ? ~highest : 0, Math.min(highest, (long) number));
  }

  /** PTX clamps the distance where Java would wrap it. */
  private static long shift(Operator operator, Type type, long a, long distance) {
    boolean tooFar = Long.compareUnsigned(distance, 63) > 0;
    if (operator == Operator.SHR && type.isSigned()) {
      return a >> (tooFar ? 63 : distance);
    }
    if (tooFar) {
      return 0;
    }
    return operator == Operator.SHL ? a << distance : a >>> distance;
  }

  private static long onIntegers(Operator operator, boolean signed, long a, long b) {
    int order = signed ? Long.compare(a, b) : Long.compareUnsigned(a, b);
    return switch (operator) {
      case ADD -> a + b;
      case SUB -> a - b;
      case MUL -> a * b;
      case DIV -> b == 0 ? -1 : signed ? a / b : Long.divideUnsigned(a, b);
      case REM -> b == 0 ? -1 : signed ? a % b : Long.remainderUnsigned(a, b);
      case MIN -> order <= 0 ? a : b;
      case MAX -> order >= 0 ? a : b;
      case INC -> order >= 0 ? 0 : a + 1;
      case DEC -> a == 0 || order > 0 ? b : a - 1;
      default -> compare(operator, order < 0, order == 0, order > 0);
    };
  }

  // A double has over twice the precision of the narrower types, so rounding twice is harmless.
  private static long onFloats(Operator operator, Type type, long first, long second) {
    double a = Floats.toDouble(type, first);
    double b = Floats.toDouble(type, second);
    return switch (operator) {
      case ADD -> Floats.fromDouble(type, a + b);
      case ADD_FTZ -> Floats.fromDouble(type, flushed(flushed(a) + flushed(b)));
      case SUB -> Floats.fromDouble(type, a - b);
      case MUL -> Floats.fromDouble(type, a * b);
      case DIV -> Floats.fromDouble(type, a / b);
      case REM -> Floats.fromDouble(type, a % b);
      case SQRT -> Floats.fromDouble(type, Math.sqrt(a));
      case RINT -> Floats.fromDouble(type, Math.rint(a));
      case EX2 -> Floats.fromDouble(type, StrictMath.pow(2, a));
      case LG2 -> Floats.fromDouble(type, StrictMath.log(a) / StrictMath.log(2));
      case SIN -> Floats.fromDouble(type, StrictMath.sin(a));
      case COS -> Floats.fromDouble(type, StrictMath.cos(a));
      case TANH -> Floats.fromDouble(type, StrictMath.tanh(a));
      case MIN, MAX -> {
        if (Double.isNaN(a) || Double.isNaN(b)) {
          yield Double.isNaN(a) ? second : first;
        }
        yield Floats.fromDouble(type, operator == Operator.MIN ? Math.min(a, b) : Math.max(a, b));
      }
      default -> compare(operator, a < b, a == b, a > b);
    };
  }

  private static double flushed(double f32) {
    return Math.abs(f32) < Float.MIN_NORMAL ? Math.copySign(0, f32) : f32;
  }

  private static long compare(Operator operator, boolean less, boolean equal, boolean greater) {
    boolean holds =
        switch (operator) {
          case EQ -> equal;
          case NE -> !equal;
          case LT -> less;
          case LE -> less || equal;
          case GT -> greater;
          case GE -> greater || equal;
          default -> throw new IllegalArgumentException(operator + " does not apply to this type");
        };
    return holds ? 1 : 0;
  }
}
