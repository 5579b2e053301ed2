package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.DIV;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GT;
import static dev.fenceline.internal.program.Operator.LE;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.internal.program.Operator.MAX;
import static dev.fenceline.internal.program.Operator.MIN;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.XOR;
import static dev.fenceline.kernel.Type.F64;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Floats;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.kernel.Type;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/** Floating-point arithmetic. */
final class Reals {
  private final Emitter out;

  Reals(Emitter out) {
    this.out = out;
  }

  static long signBit(Type type) {
    return 1L << (Format.bits(type) - 1);
  }

  static Operand number(Type type, double value) {
    return Emitter.number(Floats.fromDouble(type, value));
  }

  /** Returns false if the instruction is not one of these. */
  boolean decode(Step s) {
    switch (s.name()) {
      case "add", "sub", "mul" -> arithmetic(s, 2);
      case "fma", "mad" -> arithmetic(s, 3);
      case "div" -> nearest(s, 2, (type, in) -> out.op(DIV, type, in.get(0), in.get(1)));
      case "rcp" -> nearest(s, 1, (type, in) -> out.op(DIV, type, number(type, 1), in.get(0)));
      case "rsqrt" ->
          nearest(
              s,
              1,
              (type, in) ->
                  out.op(DIV, type, number(type, 1), out.op(Operator.SQRT, type, in.get(0))));
      case "sqrt", "ex2", "lg2", "sin", "cos", "tanh" ->
          nearest(
              s,
              1,
              (type, in) ->
                  out.op(Operator.valueOf(s.name().toUpperCase(Locale.ROOT)), type, in.get(0)));
      case "min", "max" -> extreme(s);
      case "neg" -> each(s, 1, (type, in) -> out.op(XOR, type, in.get(0), signBit(type)));
      case "abs" -> each(s, 1, (type, in) -> magnitude(type, in.get(0)));
      case "copysign" -> {
        Type type = s.type();
        s.expect(3);
        s.result(
            out.op(
                OR,
                type,
                out.op(AND, type, s.value(1, type), signBit(type)),
                magnitude(type, s.value(2, type))));
      }
      case "testp" -> test(s);
      default -> {
        return false;
      }
    }
    return true;
  }

  Operand isNaN(Type type, Operand value) {
    return out.op(NE, type, value, value);
  }

  /** Turns a subnormal into a zero of its sign. */
  Operand flush(Type type, Operand value) {
    Operand exponent = out.op(AND, U64, value, number(type, Double.POSITIVE_INFINITY));
    return out.select(exponent, value, out.op(AND, type, value, signBit(type)));
  }

  /** Applies the qualifiers that clamp a result, and gives a NaN the bits that a GPU does. */
  UnaryOperator<Operand> finisher(Step s, Type type, boolean flushes) {
    boolean saturates = s.take("sat");
    boolean relu = s.take("relu");
    return exact -> {
      Operand value = flushes ? flush(type, exact) : exact;
      if (saturates) {
        return out.op(MIN, type, out.op(MAX, type, value, 0), number(type, 1));
      }
      Operand clamped = relu ? out.op(MAX, type, value, 0) : value;
      return type == F64
          ? clamped
          : out.select(isNaN(type, value), Emitter.number(signBit(type) - 1), clamped);
    };
  }

  private void each(Step s, int inputs, BiFunction<Type, List<Operand>, Operand> compute) {
    Format format = s.format();
    Type type = format.element();
    if (!type.isFloat()) {
      throw s.unsupported();
    }
    boolean flushes = s.take("ftz");
    UnaryOperator<Operand> finish = finisher(s, type, flushes);
    s.eachLane(
        format,
        inputs,
        in ->
            finish.apply(
                compute.apply(
                    type, flushes ? in.stream().map(value -> flush(type, value)).toList() : in)));
  }

  private void nearest(Step s, int inputs, BiFunction<Type, List<Operand>, Operand> compute) {
    boolean exact = Set.of("", "rn").contains(s.takeAny("rn", "approx", "full"));
    each(s, inputs, exact ? compute : compute.andThen(value -> roundedAnyWay(out, value)));
  }

  /** A result whose last bits the PTX ISA leaves open. */
  static Operand roundedAnyWay(Emitter out, Operand value) {
    return out.grounds().holds(Assumption.USUAL_ROUNDING)
        ? value
        : out.define(target -> Taint.marking(target, value, Taint.Origin.ROUNDING, Operand.ONE));
  }

  private void arithmetic(Step s, int inputs) {
    String rounding = s.takeAny("rn", "rz", "rm", "rp");
    boolean usual = rounding.isEmpty() || rounding.equals("rn");
    Operator fused =
        usual ? Operator.FMA : Operator.valueOf("FMA_" + rounding.toUpperCase(Locale.ROOT));
    each(
        s,
        inputs,
        (type, in) -> {
          if (inputs == 3) {
            return out.op(fused, type, in.get(0), in.get(1), in.get(2));
          } else if (usual) {
            return out.op(
                Operator.valueOf(s.name().toUpperCase(Locale.ROOT)), type, in.get(0), in.get(1));
          }
          // The zero to add is the one that leaves a zero product its sign.
          return s.name().equals("mul")
              ? out.op(
                  fused,
                  type,
                  in.get(0),
                  in.get(1),
                  number(type, fused == Operator.FMA_RM ? 0.0 : -0.0))
              : out.op(
                  fused, type, in.get(1), number(type, s.name().equals("add") ? 1 : -1), in.get(0));
        });
  }

  private void extreme(Step s) {
    boolean keepsNaN = s.take("NaN");
    Operator operator = s.name().equals("min") ? MIN : MAX;
    each(
        s,
        s.count() == 4 ? 3 : 2,
        (type, in) -> {
          Operand result = in.stream().reduce((a, b) -> out.op(operator, type, a, b)).orElseThrow();
          for (Operand value : keepsNaN ? in : List.<Operand>of()) {
            result = out.select(isNaN(type, value), value, result);
          }
          return result;
        });
  }

  private void test(Step s) {
    String property =
        s.takeOne("finite", "infinite", "number", "notanumber", "normal", "subnormal");
    Type type = s.type();
    s.expect(2);
    Operand size = magnitude(type, s.value(1, type));
    Operand infinity = number(type, Double.POSITIVE_INFINITY);
    Operand subnormal = out.op(NE, U64, size, flush(type, size));
    s.result(
        switch (property) {
          case "finite" -> out.op(LT, U64, size, infinity);
          case "infinite" -> out.op(EQ, U64, size, infinity);
          case "number" -> out.op(LE, U64, size, infinity);
          case "notanumber" -> out.op(GT, U64, size, infinity);
          case "normal" -> out.op(AND, U8, out.op(LT, U64, size, infinity), out.not(subnormal));
          default -> subnormal;
        });
  }

  private Operand magnitude(Type type, Operand value) {
    return out.op(AND, type, value, signBit(type) - 1);
  }
}
