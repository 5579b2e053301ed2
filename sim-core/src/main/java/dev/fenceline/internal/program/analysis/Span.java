package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.function.Function;

/**
 * What is known of a value over a range of passes, with the widths and the wrapping of the machine.
 *
 * @param first its bits in the first pass
 * @param last its bits {@code passes} later
 * @param step what each pass adds to its lowest {@code bits} bits
 * @param monotone whether, as a signed 64-bit number, it only rises or only falls
 * @param bound it lies between 0 and this, unless this is negative
 */
record Span(long first, long last, long passes, long step, int bits, boolean monotone, long bound) {
  static Span constant(long value, long passes) {
    return new Span(value, value, passes, 0, Long.SIZE, true, value);
  }

  /** A counter of so many bits. */
  static Span counter(long first, long step, long passes, int bits, boolean signed) {
    return new Span(first, first + step * passes, passes, step, bits, false, -1).cut(bits, signed);
  }

  static Span of(Formula term, long passes, Function<Formula, Span> leaves) {
    if (term instanceof Formula.Literal literal) {
      return constant(literal.bits(), passes);
    } else if (term instanceof Formula.Converted converted) {
      return of(converted.value(), passes, leaves).convert(converted.to(), converted.from());
    } else if (term instanceof Formula.Computed computed) {
      return compute(
          computed.operator(),
          computed.type(),
          of(computed.a(), passes, leaves),
          of(computed.b(), passes, leaves),
          of(computed.c(), passes, leaves));
    }
    return leaves.apply(term);
  }

  boolean isConstant() {
    return monotone && first == last;
  }

  private static Span compute(Operator operator, Type type, Span x, Span y, Span z) {
    long first = Arithmetic.apply(operator, type, x.first, y.first, z.first);
    long last = Arithmetic.apply(operator, type, x.last, y.last, z.last);
    Span a = x.as(type);
    Span b = operator == Operator.SHL || operator == Operator.SHR ? y : y.as(type);
    Span wild = new Span(first, last, a.passes, 0, 0, false, -1);
    if (a.isConstant() && b.isConstant() && z.isConstant()) {
      return constant(first, a.passes);
    } else if (operator.isComparison()) {
      return first == last && isDecided(operator, type, a, b) ? constant(first, a.passes) : wild;
    }
    Span fixed = b.isConstant() ? b : a;
    Span varying = b.isConstant() ? a : b;
    if (type.isFloat()) {
      boolean keepsOrder =
          switch (operator) {
            case ADD, SUB, MUL -> fixed.isConstant();
            case DIV -> b.isConstant();
            default -> false;
          };
      return operator == Operator.MOVE
          ? a
          : keepsOrder && varying.isOrdered(type) ? wild.ordered(type) : wild;
    }
    return switch (operator) {
      case MOVE -> a;
      case ADD -> wild.stepping(a.step + b.step, Math.min(a.bits, b.bits), type);
      case SUB -> wild.stepping(a.step - b.step, Math.min(a.bits, b.bits), type);
      case MUL ->
          fixed.isConstant() ? wild.stepping(varying.step * fixed.first, varying.bits, type) : wild;
      case SHL ->
          b.isConstant() && b.first >= 0 && b.first < Long.SIZE
              ? wild.stepping(a.step << b.first, a.bits, type)
              : wild;
      case AND -> fixed.isConstant() ? varying.masked(fixed.first, wild) : wild;
      case SHR, DIV, MUL_HIGH ->
          b.isConstant() && a.isOrdered(type) && (b.first > 0 || operator != Operator.DIV)
              ? wild.ordered(type)
              : wild;
      case REM -> b.isConstant() && b.first > 0 ? a.remainder(b.first, type, wild) : wild;
      default -> wild;
    };
  }

  private Span convert(Type to, Type from) {
    Span value = as(from);
    if (!to.isFloat() && !from.isFloat()) {
      return value.as(to);
    }
    long start = Arithmetic.convert(to, from, first);
    Span wild = new Span(start, Arithmetic.convert(to, from, last), passes, 0, 0, false, -1);
    return value.isConstant()
        ? constant(start, passes)
        : value.isOrdered(from) ? wild.ordered(to) : wild;
  }

  private Span as(Type type) {
    return cut(Byte.SIZE * type.bytes(), type.isSigned());
  }

  /** The lowest bits, extended. If they do not wrap in the range, all 64 then step evenly. */
  private Span cut(int width, boolean signed) {
    long start = extend(first, width, signed);
    long end = extend(last, width, signed);
    long each = extend(step, width, true);
    if (bits >= width && differBy(start, end, each)) {
      return new Span(start, end, passes, each, Long.SIZE, true, -1);
    } else if (start == first && end == last && monotone) {
      return this;
    }
    long most = signed || width == Long.SIZE ? -1 : (1L << width) - 1;
    boolean fits = bound >= 0 && extend(bound, width, signed) == bound;
    return new Span(start, end, passes, step, Math.min(bits, width), false, fits ? bound : most);
  }

  private boolean differBy(long start, long end, long each) {
    long distance = end - start;
    return ((end ^ start) & (end ^ distance)) >= 0
        && each * passes == distance
        && Math.multiplyHigh(each, passes) == distance >> (Long.SIZE - 1);
  }

  private Span stepping(long each, int valid, Type type) {
    return new Span(first, last, passes, each, valid, false, -1).as(type);
  }

  /** For the result of a function that keeps order. Floats have that of their bits if positive. */
  private Span ordered(Type type) {
    Span result = new Span(first, last, passes, 0, first == last ? Long.SIZE : 0, true, -1);
    return result.isOrdered(type) ? result : this;
  }

  /** Whether it only rises or only falls as a number of the type. */
  private boolean isOrdered(Type type) {
    if (type.isFloat()) {
      return monotone
          && Arithmetic.apply(Operator.GT, type, first, 0, 0) + (first == 0 ? 1 : 0) == 1
          && Arithmetic.apply(Operator.GT, type, last, 0, 0) + (last == 0 ? 1 : 0) == 1;
    }
    return monotone && (type.isSigned() || (first ^ last) >= 0);
  }

  private Span masked(long mask, Span wild) {
    int lowest = Long.numberOfTrailingZeros(mask);
    if (mask == 0 || (monotone && first >> lowest == last >> lowest)) {
      return constant(wild.first, passes);
    } else if ((mask & (mask + 1)) == 0) {
      return cut(Long.bitCount(mask), false);
    }
    return new Span(wild.first, wild.last, passes, 0, 0, false, mask);
  }

  private Span remainder(long divisor, Type type, Span wild) {
    if (monotone && first >= 0 && last >= 0 && first / divisor == last / divisor) {
      return new Span(wild.first, wild.last, passes, step, bits, true, -1);
    }
    return new Span(wild.first, wild.last, passes, 0, 0, false, type.isSigned() ? -1 : divisor - 1);
  }

  /** Whether a comparison that comes out alike at both ends of the range does so in between. */
  private static boolean isDecided(Operator operator, Type type, Span a, Span b) {
    boolean exact = operator == Operator.EQ || operator == Operator.NE;
    boolean even = a.bits == Long.SIZE && b.bits == Long.SIZE && !type.isFloat();
    if (a.isOrdered(type) && b.isOrdered(type) && (a.isConstant() || b.isConstant() || even)) {
      if (!exact
          || (holds(Operator.LT, type, a.first, b.first) == holds(Operator.LT, type, a.last, b.last)
              && holds(Operator.GT, type, a.first, b.first)
                  == holds(Operator.GT, type, a.last, b.last))) {
        return true;
      }
    }
    if (type.isFloat()) {
      return false;
    }
    int valid = Math.min(a.bits, b.bits);
    boolean stepsOver =
        Long.numberOfTrailingZeros(a.first - b.first)
            < Math.min(valid, Long.numberOfTrailingZeros(a.step - b.step));
    Span fixed = b.isConstant() ? b : a;
    Span varying = b.isConstant() ? a : b;
    if (!fixed.isConstant()) {
      return exact && stepsOver;
    }
    int spare = Long.SIZE - Byte.SIZE * type.bytes();
    long low = varying.bound < 0 && type.isSigned() ? Long.MIN_VALUE >> spare : 0;
    long high =
        varying.bound >= 0 ? varying.bound : (type.isSigned() ? Long.MAX_VALUE : -1L) >>> spare;
    if (exact) {
      return stepsOver
          || holds(Operator.LT, type, fixed.first, low)
          || holds(Operator.GT, type, fixed.first, high);
    }
    return b.isConstant()
        ? holds(operator, type, low, b.first) == holds(operator, type, high, b.first)
        : holds(operator, type, a.first, low) == holds(operator, type, a.first, high);
  }

  private static boolean holds(Operator comparison, Type type, long a, long b) {
    return Arithmetic.apply(comparison, type, a, b, 0) != 0;
  }

  static long extend(long value, int width, boolean signed) {
    int spare = Long.SIZE - width;
    return signed ? value << spare >> spare : value << spare >>> spare;
  }
}
