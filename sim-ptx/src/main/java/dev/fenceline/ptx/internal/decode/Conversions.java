package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GE;
import static dev.fenceline.internal.program.Operator.GT;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.internal.program.Operator.MAX;
import static dev.fenceline.internal.program.Operator.MIN;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.F32;
import static dev.fenceline.kernel.Type.F64;
import static dev.fenceline.kernel.Type.S64;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Floats;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** PTX's {@code cvt}. */
final class Conversions {
  private static final int DOUBLE_FRACTION = 52;

  private final Emitter out;
  private final Reals reals;

  Conversions(Emitter out, Reals reals) {
    this.out = out;
    this.reals = reals;
  }

  void decode(Step s) {
    if (new TensorFloats(out).decode(s)) {
      return;
    }
    Format result = s.format();
    Type to = result.element();
    Type from = s.type();
    s.expect(1 + result.lanes());
    if (result.isWide() || (result.lanes() > 1 && !(to.isFloat() && from.isFloat()))) {
      throw s.unsupported();
    }
    if (!to.isFloat() && !from.isFloat()) {
      s.result(out.convert(to, from, s.take("sat") ? clamp(to, from, s.value(1)) : s.value(1)));
      return;
    }
    String rounding =
        from.isFloat()
            ? s.takeAny("rn", "rz", "rm", "rp", "rni", "rzi", "rmi", "rpi")
            : s.takeAny("rn", "rz", "rm", "rp");
    boolean flushes = s.take("ftz");
    boolean keepsNaN = !s.has("sat") && !s.has("relu");
    UnaryOperator<Operand> finish =
        to.isFloat() ? reals.finisher(s, to, flushes && to == F32) : UnaryOperator.identity();
    boolean finite = to.isFloat() ? s.take("satfinite") : s.take("sat");
    List<Operand> lanes = new ArrayList<>();
    for (int position = result.lanes(); position > 0; position--) {
      Operand value =
          flushes && from == F32
              ? reals.flush(from, s.value(position, from))
              : s.value(position, from);
      value = rounding.endsWith("i") ? whole(rounding, from, value) : value;
      Operand converted =
          to.isFloat() ? rounded(rounding, to, from, value) : toInteger(to, from, value);
      if (finite && to.isFloat()) {
        Operand size = out.op(AND, U64, converted, Reals.signBit(to) - 1);
        converted =
            out.op(
                SUB,
                U64,
                converted,
                out.op(EQ, U64, size, Reals.number(to, Double.POSITIVE_INFINITY)));
      }
      Operand finished = finish.apply(converted);
      lanes.add(
          keepsNaN && to != from && to.isFloat()
              ? withPayload(to, from, value, finished)
              : finished);
    }
    s.result(lanes.size() == 1 ? lanes.get(0) : out.pack(lanes, Format.bits(to)));
  }

  private Operand clamp(Type to, Type from, Operand value) {
    long highest = -1L >>> (Long.SIZE - Format.bits(to) + (to.isSigned() ? 1 : 0));
    Operand wide = out.op(MOVE, from, value);
    if (!from.isSigned()) {
      return out.op(MIN, U64, wide, highest);
    }
    return out.op(
        MAX, S64, to == U64 ? wide : out.op(MIN, S64, wide, highest), to.isSigned() ? ~highest : 0);
  }

  /** Narrowing a double and widening a bfloat16 keep a NaN's sign and upper bits. */
  private Operand withPayload(Type to, Type from, Operand value, Operand converted) {
    Operand kept;
    if (from == F64) {
      long infinity = Floats.fromDouble(to, Double.POSITIVE_INFINITY);
      int fraction = Long.numberOfTrailingZeros(infinity);
      Operand sign =
          out.op(Operator.SHL, U64, out.field(value, Long.SIZE - 1, 1), Format.bits(to) - 1L);
      kept =
          out.op(
              OR,
              U64,
              out.op(OR, U64, sign, infinity | infinity >> 1),
              out.field(value, DOUBLE_FRACTION - fraction, fraction));
    } else if (from == Type.BF16 && to == F32) {
      kept = out.op(Operator.SHL, Type.U32, value, Short.SIZE);
    } else {
      return converted;
    }
    return out.select(reals.isNaN(from, value), kept, converted);
  }

  private Operand toInteger(Type to, Type from, Operand value) {
    Operand converted = out.convert(to, from, value);
    boolean marksNaN = from == F64 || to.bytes() == Long.BYTES;
    return marksNaN
        ? out.select(
            reals.isNaN(from, value),
            Emitter.number(Arithmetic.normalise(to, Reals.signBit(to))),
            converted)
        : converted;
  }

  /** Rounds to a whole number of the same type. */
  private Operand whole(String rounding, Type type, Operand value) {
    Operand nearest = out.op(Operator.RINT, type, value);
    if (rounding.equals("rni")) {
      return nearest;
    }
    Operand floor =
        out.select(
            out.op(GT, type, nearest, value),
            out.op(SUB, type, nearest, Reals.number(type, 1)),
            nearest);
    Operand ceiling =
        out.select(
            out.op(LT, type, nearest, value),
            out.op(ADD, type, nearest, Reals.number(type, 1)),
            nearest);
    Operand sign = out.op(AND, type, value, Reals.signBit(type));
    return out.op(
        OR,
        type,
        sign,
        rounding.equals("rmi")
            ? floor
            : rounding.equals("rpi") ? ceiling : out.select(sign, ceiling, floor));
  }

  /** Rounds to nearest, and steps to the neighbour if that was the wrong way. */
  private Operand rounded(String rounding, Type to, Type from, Operand value) {
    Operand nearest = out.convert(to, from, value);
    if (!List.of("rz", "rm", "rp").contains(rounding)) {
      return nearest;
    }
    Type exact = from.isFloat() ? F64 : from.isSigned() ? S64 : U64;
    Operand wanted = out.convert(exact, from, value);
    Operand got = out.convert(exact, to, nearest);
    Operand above = out.op(GT, exact, got, wanted);
    Operand below = out.op(LT, exact, got, wanted);
    if (!from.isFloat()) {
      Operand wide = out.convert(F64, to, nearest);
      above =
          out.op(
              OR,
              U8,
              above,
              out.op(GE, F64, wide, Reals.number(F64, from.isSigned() ? 0x1p63 : 0x1p64)));
      below = out.op(OR, U8, below, out.op(LT, F64, wide, Reals.number(F64, -0x1p63)));
    }
    Operand negative = out.op(AND, U64, nearest, Reals.signBit(to));
    Operand upwards = out.select(negative, Emitter.number(-1), Operand.ONE);
    return switch (rounding) {
      case "rz" -> out.op(SUB, U64, nearest, out.select(negative, below, above));
      case "rm" -> out.op(SUB, U64, nearest, out.op(MUL, U64, above, upwards));
      default -> out.op(ADD, U64, nearest, out.op(MUL, U64, below, upwards));
    };
  }
}
