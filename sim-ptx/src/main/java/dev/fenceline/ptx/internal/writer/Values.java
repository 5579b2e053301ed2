package dev.fenceline.ptx.internal.writer;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.Map;

/** Prints arithmetic. Registers have 64 bits, and hold values as {@link Arithmetic} does. */
final class Values {
  private static final Map<Operator, String> ROUNDINGS =
      Map.of(
          Operator.FMA, "rn", Operator.FMA_RZ, "rz", Operator.FMA_RM, "rm", Operator.FMA_RP, "rp");

  private final Listing out;

  Values(Listing out) {
    this.out = out;
  }

  static String register(int index) {
    return "%r" + index;
  }

  static String literal(long bits) {
    return bits >= 0 && bits < 4096 ? Long.toString(bits) : "0x" + Long.toHexString(bits);
  }

  /** The integer type of the same width and signedness, such as "s32". */
  static String integer(Type type) {
    return (type.isSigned() ? "s" : "u") + 8 * type.bytes();
  }

  /** A register with an operand's bits; {@code scratch} is used for a constant. */
  String bits(Operand operand, String scratch) {
    if (operand instanceof Operand.Register register) {
      return register(register.index());
    }
    if (operand instanceof Operand.Constant constant) {
      out.add("mov.b64 #1, #2;", scratch, literal(constant.bits()));
      return scratch;
    }
    if (operand == Operand.Special.THREAD_INDEX) {
      return "%thread";
    }
    if (operand == Operand.Special.BLOCK_INDEX) {
      return "%block";
    }
    if (operand == Operand.Special.GPU_INDEX) {
      return "%gpu";
    }
    throw new UnprintableException("the operand " + operand);
  }

  /** A register with an operand's value in a type. */
  String read(Operand operand, Type type, String scratch) {
    if (operand instanceof Operand.Constant constant) {
      return bits(new Operand.Constant(Arithmetic.normalise(type, constant.bits())), scratch);
    }
    String bits = bits(operand, scratch);
    if (type.bytes() == 8) {
      return bits;
    }
    normalise(scratch, type, bits);
    return scratch;
  }

  void normalise(String target, Type type, String source) {
    if (type.bytes() == 8) {
      out.add("mov.b64 #1, #2;", target, source);
    } else if (type.isSigned()) {
      out.add("cvt.s64.#1 #2, #3;", integer(type), target, source);
    } else {
      out.add("and.b64 #1, #2, #3;", target, source, literal(Arithmetic.normalise(type, -1)));
    }
  }

  void compute(Instruction.Compute step) {
    Operator operator = step.operator();
    String target = register(step.target());
    String a = read(step.a(), step.type(), "%t0");
    if (operator == Operator.MOVE || operator == Operator.TAINT || operator == Operator.CLOCK) {
      out.add("mov.b64 #1, #2;", target, a);
      return;
    }
    boolean shifts = operator == Operator.SHL || operator == Operator.SHR;
    String b = read(step.b(), shifts ? Type.U64 : step.type(), "%t1");
    if (operator == Operator.SELECT) {
      out.add(
          "setp.ne.u64 %p0, #1, 0;\nselp.b64 #2, #3, #4, %p0;",
          bits(step.c(), "%t2"), target, a, b);
    } else if (ROUNDINGS.containsKey(operator)) {
      fuse(
          target,
          requireNonNull(ROUNDINGS.get(operator)),
          step.type(),
          a,
          b,
          bits(step.c(), "%t2"));
    } else {
      apply(target, operator, step.type(), a, b);
    }
  }

  private void fuse(String target, String rounding, Type type, String a, String b, String c) {
    if (type == Type.F64) {
      out.add("fma.#1.f64 #2, #3, #4, #5;", rounding, target, a, b, c);
      return;
    }
    if (type != Type.F32 && !rounding.equals("rn")) {
      throw new UnprintableException("`fma." + rounding + "." + Words.of(type) + "`");
    }
    if (type == Type.BF16) {
      out.require(80, 78, "bf16 arithmetic");
    }
    out.add(
        """
        cvt.#1.u64 #20, #6;
        cvt.#1.u64 #21, #7;
        cvt.#1.u64 #22, #8;
        fma.#3.#4 #20, #20, #21, #22;
        cvt.u64.#1 #5, #20;
        """,
        integer(type),
        type == Type.F32 ? "%w" : "%h",
        rounding,
        Words.of(type),
        target,
        a,
        b,
        c);
  }

  /** Applies an operator to two registers that hold values of the type. It uses %t2. */
  void apply(String target, Operator operator, Type type, String a, String b) {
    String wide = type.isSigned() ? "s64" : "u64";
    int spare = Long.SIZE - Byte.SIZE * type.bytes();
    switch (operator) {
      case EXCH, CAS -> out.add("mov.b64 %t2, #1;", b);
      case AND, OR, XOR -> out.add("#1.b64 %t2, #2, #3;", Words.of(operator), a, b);
      case POPC ->
          out.add("shl.b64 %t2, #1, #2;\npopc.b64 %w0, %t2;\ncvt.u64.u32 %t2, %w0;", a, spare);
      case CLZ ->
          out.add(
              "shl.b64 %t2, #1, #2;\nclz.b64 %w0, %t2;\nmin.u32 %w0, %w0, #3;\ncvt.u64.u32 %t2, %w0;",
              a, spare, Long.SIZE - spare);
      case BREV -> out.add("shl.b64 %t2, #1, #2;\nbrev.b64 %t2, %t2;", a, spare);
      case SHL, SHR ->
          out.add(
              "min.u64 %t2, #1, 64;\ncvt.u32.u64 %w0, %t2;\n#2 %t2, #3, %w0;",
              b, operator == Operator.SHL ? "shl.b64" : "shr." + wide, a);
      default -> {
        if (type.isFloat()) {
          onFloats(operator, type, a, b);
        } else {
          onIntegers(operator, wide, a, b);
        }
      }
    }
    normalise(target, type, "%t2");
  }

  private void onIntegers(Operator operator, String type, String a, String b) {
    String name = Words.of(operator);
    switch (operator) {
      case ADD, SUB, MIN, MAX -> out.add("#1.#2 %t2, #3, #4;", name, type, a, b);
      case SLEEP -> out.add("add.u64 %t2, #1, #2;", a, b);
      case MUL -> out.add("mul.lo.#1 %t2, #2, #3;", type, a, b);
      case MUL_HIGH -> out.add("mul.hi.#1 %t2, #2, #3;", type, a, b);
      case DIV, REM ->
          out.add(
              "setp.eq.u64 %p0, #4, 0;\nselp.b64 %t2, 1, #4, %p0;\n#1.#2 %t2, #3, %t2;\nselp.b64 %t2, -1, %t2, %p0;",
              name, type, a, b);
      case INC ->
          out.add(
              "setp.ge.#1 %p0, #2, #3;\nadd.u64 %t2, #2, 1;\nselp.b64 %t2, 0, %t2, %p0;",
              type, a, b);
      case DEC ->
          out.add(
              """
          setp.gt.#1 %p0, #2, #3;
          setp.eq.u64 %p1, #2, 0;
          or.pred %p0, %p0, %p1;
          sub.u64 %t2, #2, 1;
          selp.b64 %t2, #3, %t2, %p0;
          """,
              type, a, b);
      case EQ, NE, LT, LE, GT, GE -> compare(name, type, a, b);
      default -> throw new UnprintableException("the integer operation `" + name + "`");
    }
  }

  /** The 16-bit types go through f32, which is wide enough for rounding twice to be harmless. */
  private void onFloats(Operator operator, Type type, String first, String second) {
    boolean doubles = type == Type.F64;
    String wide = doubles ? "f64" : "f32";
    String a = doubles ? first : single("%w0", type, first);
    String b = doubles ? second : single("%w1", type, second);
    String name = Words.of(operator);
    if (operator.isComparison()) {
      compare(operator == Operator.NE ? "neu" : name, wide, a, b);
      return;
    }
    String form =
        switch (operator) {
          case ADD, SUB, MUL, DIV -> "#1.rn.#2 #3, #4, #5;";
          case MIN, MAX -> "#1.#2 #3, #4, #5;";
          case SQRT -> "sqrt.rn.#2 #3, #4;";
          case RINT -> "cvt.rni.#2.#2 #3, #4;";
          // A GPU only approximates the rest, so its values would not be the model's.
          default -> throw new UnprintableException("the floating-point operation `" + name + "`");
        };
    out.add(form, name, wide, doubles ? "%t2" : "%w0", a, b);
    if (type == Type.F32) {
      out.add("cvt.u64.u32 %t2, %w0;");
    } else if (!doubles) {
      round("%t2", type, "f32", "%w0");
    }
  }

  private void compare(String relation, String type, String a, String b) {
    out.add("setp.#1.#2 %p0, #3, #4;\nselp.b64 %t2, 1, 0, %p0;", relation, type, a, b);
  }

  void convert(Instruction.Convert step) {
    String target = register(step.target());
    Type to = step.to();
    Type from = step.from();
    String value = read(step.value(), from, "%t0");
    if (!from.isFloat()) {
      if (to.isFloat()) {
        round(target, to, from.isSigned() ? "s64" : "u64", value);
      } else {
        normalise(target, to, value);
      }
      return;
    }
    if (from != Type.F64) {
      out.add("cvt.f64.f32 %t0, #1;", single("%w0", from, value));
      value = "%t0";
    }
    if (to == Type.F64) {
      out.add("mov.b64 #1, #2;", target, value);
    } else if (to.isFloat()) {
      round(target, to, "f64", value);
    } else {
      out.add(
          "cvt.rzi.#1.f64 %t1, #2;\nsetp.nan.f64 %p0, #2, #2;\nselp.b64 %t1, 0, %t1, %p0;",
          integer(to), value);
      normalise(target, to, "%t1");
    }
  }

  /** Puts a float of 32 bits or fewer into a 32-bit register as f32, and returns that. */
  private String single(String scratch, Type type, String value) {
    switch (type) {
      case F16 -> out.add("cvt.u16.u64 %h0, #2;\ncvt.f32.f16 #1, %h0;", scratch, value);
      case BF16 -> out.add("cvt.u32.u64 #1, #2;\nshl.b32 #1, #1, 16;", scratch, value);
      default -> out.add("cvt.u32.u64 #1, #2;", scratch, value);
    }
    return scratch;
  }

  private void round(String target, Type to, String from, String value) {
    if (to == Type.BF16) {
      out.require(from.equals("f32") ? 80 : 90, 78, "bf16 arithmetic");
    }
    if (to == Type.F64) {
      out.add("cvt.rn.f64.#1 #2, #3;", from, target, value);
    } else {
      out.add(
          "cvt.rn.#1.#2 #3, #4;\ncvt.u64.#5 #6, #3;",
          Words.of(to),
          from,
          to == Type.F32 ? "%w0" : "%h0",
          value,
          integer(to),
          target);
    }
  }
}
