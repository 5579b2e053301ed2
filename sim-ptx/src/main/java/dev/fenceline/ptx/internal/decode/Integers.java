package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.DIV;
import static dev.fenceline.internal.program.Operator.GT;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.internal.program.Operator.MAX;
import static dev.fenceline.internal.program.Operator.MIN;
import static dev.fenceline.internal.program.Operator.MOVE;
import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.REM;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.S32;
import static dev.fenceline.kernel.Type.S64;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.kernel.Type;
import java.util.function.UnaryOperator;

/** Integer arithmetic. */
final class Integers {
  private final Emitter out;
  private final int carry;

  Integers(Emitter out) {
    this.out = out;
    carry = out.newRegister();
  }

  /** Returns false if the instruction is not one of these. */
  boolean decode(Step s) {
    switch (s.name()) {
      case "add", "addc" -> sum(s, ADD);
      case "sub", "subc" -> sum(s, SUB);
      case "mul", "mul24", "mad", "mad24", "madc" -> product(s);
      case "div" -> plain(s, DIV);
      case "rem" -> plain(s, REM);
      case "min" -> plain(s, MIN);
      case "max" -> plain(s, MAX);
      case "neg", "abs" -> {
        Type type = s.type();
        s.expect(2);
        Operand negated = out.op(SUB, type, Operand.ZERO, s.value(1));
        s.result(s.name().equals("neg") ? negated : out.op(MAX, type, negated, s.value(1)));
      }
      case "sad" -> {
        Type type = s.type();
        s.expect(4);
        Operand distance =
            out.op(
                SUB,
                type,
                out.op(MAX, type, s.value(1), s.value(2)),
                out.op(MIN, type, s.value(1), s.value(2)));
        s.result(out.op(ADD, type, distance, s.value(3)));
      }
      case "dp4a" -> dotProduct(s);
      default -> {
        return false;
      }
    }
    return true;
  }

  private void plain(Step s, Operator operator) {
    Format format = s.format();
    boolean relu = (operator == MIN || operator == MAX) && s.take("relu");
    s.eachLane(
        format,
        2,
        in -> {
          Operand result = out.op(operator, format.element(), in.get(0), in.get(1));
          if (operator == DIV || operator == REM) {
            Operand byZero = out.op(Operator.EQ, format.element(), in.get(1), 0);
            return out.define(
                target -> Taint.marking(target, result, Taint.Origin.ZERO_DIVISOR, byZero));
          }
          return relu ? out.op(MAX, format.element(), result, 0) : result;
        });
  }

  private void sum(Step s, Operator operator) {
    Format format = s.format();
    s.eachLane(format, 2, in -> sum(s, operator, format.element(), in.get(0), in.get(1)));
  }

  private Operand sum(Step s, Operator operator, Type type, Operand a, Operand b) {
    if (type == S32 && s.take("sat")) {
      Operand exact = out.op(operator, S64, out.op(MOVE, S32, a), out.op(MOVE, S32, b));
      return out.op(MAX, S64, out.op(MIN, S64, exact, Integer.MAX_VALUE), Integer.MIN_VALUE);
    }
    Operand partial = out.op(operator, type, a, b);
    boolean carriesIn = s.name().endsWith("c");
    Operand total = carriesIn ? out.op(operator, type, partial, Emitter.register(carry)) : partial;
    if (s.take("cc")) {
      Type unsigned = Format.integer(type.bytes(), false);
      Operator wraps = operator == ADD ? LT : GT;
      out.set(
          carry,
          out.op(
              OR,
              U8,
              out.op(wraps, unsigned, partial, a),
              out.op(wraps, unsigned, total, partial)));
    }
    return total;
  }

  private void product(Step s) {
    Type type = s.type();
    String part = s.takeOne("lo", "hi", "wide");
    boolean adds = s.name().startsWith("mad");
    boolean short24 = s.name().endsWith("24");
    s.expect(adds ? 4 : 3);
    Type wide = type.isSigned() ? S64 : U64;
    Operand product;
    if (part.equals("lo") && !short24) {
      product = out.op(MUL, type, s.value(1), s.value(2));
    } else if (type.bytes() == Long.BYTES) {
      if (!part.equals("hi")) {
        throw s.unsupported();
      }
      product = out.op(Operator.MUL_HIGH, type, s.value(1), s.value(2));
    } else {
      UnaryOperator<Operand> widen =
          value ->
              short24
                  ? out.op(SHR, type, out.op(SHL, type, value, Byte.SIZE), Byte.SIZE)
                  : out.op(MOVE, type, value);
      product = out.op(MUL, wide, widen.apply(s.value(1)), widen.apply(s.value(2)));
      product =
          part.equals("hi")
              ? out.op(SHR, wide, product, short24 ? Short.SIZE : Format.bits(type))
              : product;
    }
    Type result = part.equals("wide") ? Format.integer(2 * type.bytes(), type.isSigned()) : type;
    s.result(adds ? sum(s, ADD, result, product, s.value(3)) : product);
  }

  private void dotProduct(Step s) {
    Type first = Format.integer(1, s.type().isSigned());
    Type second = Format.integer(1, s.type().isSigned());
    s.expect(4);
    Operand sum = s.value(3);
    for (int at = 0; at < Integer.SIZE; at += Byte.SIZE) {
      Operand a = out.op(MOVE, first, out.field(s.value(1), at, Byte.SIZE));
      sum =
          out.op(
              ADD,
              U32,
              sum,
              out.op(MUL, S32, a, out.op(MOVE, second, out.field(s.value(2), at, Byte.SIZE))));
    }
    s.result(sum);
  }
}
