package dev.fenceline.ptx.internal.decode;

import static dev.fenceline.internal.program.Operator.ADD;
import static dev.fenceline.internal.program.Operator.AND;
import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.GT;
import static dev.fenceline.internal.program.Operator.LT;
import static dev.fenceline.internal.program.Operator.MIN;
import static dev.fenceline.internal.program.Operator.MUL;
import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.RINT;
import static dev.fenceline.internal.program.Operator.SHL;
import static dev.fenceline.internal.program.Operator.SHR;
import static dev.fenceline.internal.program.Operator.SUB;
import static dev.fenceline.kernel.Type.F16;
import static dev.fenceline.kernel.Type.F32;
import static dev.fenceline.kernel.Type.U32;

import dev.fenceline.internal.program.Operand;
import java.util.List;
import java.util.stream.Stream;

/** The {@code cvt} to and from the floats that only tensor cores compute with. */
final class TensorFloats {
  private static final int F32_FRACTION = 23;
  private static final int F32_BIAS = 127;
  private static final long F32_SIZE = 0x7FFF_FFFFL;
  private static final long F32_INFINITY = 0x7F80_0000L;
  private static final int TF32_DROPS = 13;
  private static final long FP8_NAN = 0x7F;
  private static final long F16_NAN = 0x7FFF;

  /** An 8-bit float. */
  private record Octet(int fraction, int bias, float largest) {
    static final Octet E4M3 = new Octet(3, 7, 448);
    static final Octet E5M2 = new Octet(2, 15, 57344);
  }

  private final Emitter out;

  TensorFloats(Emitter out) {
    this.out = out;
  }

  /** Returns false if the conversion is not one of these. */
  boolean decode(Step s) {
    if (s.take("tf32")) {
      toTf32(s);
      return true;
    } else if (!s.has("e4m3x2") && !s.has("e5m2x2")) {
      return false;
    }
    Octet octet = s.has("e4m3x2") ? Octet.E4M3 : Octet.E5M2;
    boolean widens = s.takeOne("e4m3x2", "e5m2x2", "f16x2").equals("f16x2");
    String from = widens ? s.takeOne("e4m3x2", "e5m2x2") : s.takeOne("f32", "f16x2");
    s.takeOne("rn");
    boolean relu = s.take("relu");
    s.expect(from.equals("f32") ? 3 : 2);
    if (widens) {
      s.result(
          out.pack(
              halves(s.value(1), Byte.SIZE).map(one -> widened(octet, one, relu)).toList(),
              Short.SIZE));
      return true;
    }
    s.takeOne("satfinite");
    Stream<Operand> values =
        from.equals("f32")
            ? Stream.of(s.value(2, F32), s.value(1, F32))
            : halves(s.value(1), Short.SIZE).map(half -> out.convert(F32, F16, half));
    s.result(out.pack(values.map(value -> narrowed(octet, value, relu)).toList(), Byte.SIZE));
    return true;
  }

  private void toTf32(Step s) {
    s.takeOne("f32");
    s.expect(2);
    Operand value = s.value(1, F32);
    Operand size = out.op(AND, U32, value, F32_SIZE);
    String rounding = s.takeOne("rna", "rn", "rz");
    Operand raised =
        switch (rounding) {
          case "rna" -> out.op(ADD, U32, size, 1 << (TF32_DROPS - 1));
          case "rn" -> towardsEven(size, TF32_DROPS);
          default -> size;
        };
    boolean finite = s.take("satfinite");
    Operand kept = finite ? out.op(MIN, U32, raised, F32_INFINITY - 1) : raised;
    Operand signed = withSign(kept, out.op(SUB, U32, value, size), s.take("relu"));
    // With `rna`, a GPU steps down from a NaN as it does from infinity.
    Operand nan =
        rounding.equals("rna")
            ? out.op(SUB, U32, value, finite ? 1 << TF32_DROPS : 0)
            : Emitter.number(F32_SIZE);
    s.result(
        out.op(
            AND,
            U32,
            out.select(out.op(GT, U32, size, F32_INFINITY), nan, signed),
            -1 << TF32_DROPS));
  }

  private Operand narrowed(Octet to, Operand value, boolean relu) {
    Operand given = out.op(AND, U32, value, F32_SIZE);
    Operand size = out.op(MIN, U32, given, Float.floatToIntBits(to.largest()));
    int drops = F32_FRACTION - to.fraction();
    Operand normal =
        out.op(
            SUB,
            U32,
            out.op(SHR, U32, towardsEven(size, drops), drops),
            (long) (F32_BIAS - to.bias()) << to.fraction());
    Operand units =
        out.op(MUL, F32, size, Reals.number(F32, Math.scalb(1.0, to.bias() - 1 + to.fraction())));
    Operand rounded =
        out.select(
            out.op(LT, F32, size, Reals.number(F32, Math.scalb(1.0, 1 - to.bias()))),
            out.convert(U32, F32, out.op(RINT, F32, units)),
            normal);
    return out.select(
        out.op(GT, U32, given, F32_INFINITY),
        Emitter.number(FP8_NAN),
        withSign(rounded, out.op(AND, U32, out.op(SHR, U32, value, 24), 0x80), relu));
  }

  /** Shifted into an f16, it is off only by the difference of the biases. */
  private Operand widened(Octet from, Operand value, boolean relu) {
    Operand size = out.op(AND, U32, value, FP8_NAN);
    Operand scaled =
        out.op(
            MUL,
            F16,
            out.op(SHL, U32, size, 10 - from.fraction()),
            Reals.number(F16, Math.scalb(1.0, 15 - from.bias())));
    return out.select(
        from.equals(Octet.E4M3) ? out.op(EQ, U32, size, FP8_NAN) : out.op(GT, U32, size, 0x7C),
        Emitter.number(F16_NAN),
        withSign(scaled, out.op(SHL, U32, out.op(AND, U32, value, 0x80), Byte.SIZE), relu));
  }

  /** Adds what makes the dropping of some bits round to nearest. */
  private Operand towardsEven(Operand size, int drops) {
    return out.op(
        ADD, U32, out.op(ADD, U32, size, (1L << (drops - 1)) - 1), out.field(size, drops, 1));
  }

  private Operand withSign(Operand size, Operand sign, boolean relu) {
    return relu ? out.select(sign, Operand.ZERO, size) : out.op(OR, U32, size, sign);
  }

  private Stream<Operand> halves(Operand pair, int bits) {
    return List.of(out.field(pair, 0, bits), out.field(pair, bits, bits)).stream();
  }
}
