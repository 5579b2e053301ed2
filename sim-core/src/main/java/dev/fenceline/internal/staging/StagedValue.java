package dev.fenceline.internal.staging;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A constant, which belongs to no thread, or a register of the thread being staged. */
final class StagedValue implements Value {
  private static final StagedValue UNUSED = ofBits(Type.U32, 0);
  private static final List<Operand> REGISTERS =
      IntStream.range(0, 1024).<Operand>mapToObj(Operand.Register::new).toList();

  private final Type type;

  /** A constant's bits, or a register's number. Most values never become an operand. */
  private final long bits;

  private final Recorder.@Nullable Section home;

  StagedValue(Type type, long bits, Recorder.@Nullable Section home) {
    this.type = type;
    this.bits = bits;
    this.home = home;
  }

  static StagedValue of(Value value) {
    return value instanceof StagedValue ours
        ? ours
        : Refusal.unlessOurs(StagedValue.class, value, "value");
  }

  static StagedValue constant(Type type, long value) {
    return ofBits(type, Constants.bits(type, value));
  }

  static StagedValue ofBits(Type type, long bits) {
    return new StagedValue(type, bits, null);
  }

  /** Records a computation, or folds it if all its operands are constants. */
  static StagedValue compute(
      Operator operator, Type type, Type result, StagedValue a, StagedValue b, StagedValue c) {
    Recorder.Section home = a.home != null ? a.home : b.home != null ? b.home : c.home;
    if (home == null) {
      return ofBits(result, Arithmetic.apply(operator, type, a.bits(), b.bits(), c.bits()));
    }
    Recorder recorder = home.recorder();
    StagedValue defined = recorder.fresh(result);
    // Arithmetic is most of a kernel, and mostly what the neighbour does.
    if (recorder.likely() instanceof Instruction.Compute likely
        && likely.target() == defined.register()
        && likely.operator() == operator
        && likely.type() == type
        && a.isIn(recorder, likely.a())
        && b.isIn(recorder, likely.b())
        && c.isIn(recorder, likely.c())) {
      recorder.emit(likely);
    } else {
      recorder.emit(
          new Instruction.Compute(
              defined.register(), operator, type, a.in(recorder), b.in(recorder), c.in(recorder)));
    }
    return defined;
  }

  /** This value as an operand of the given thread's next instruction. */
  Operand in(Recorder user) {
    if (home == null) {
      return bits == 0 ? Operand.ZERO : new Operand.Constant(bits);
    }
    home.requireVisible(user, "a value");
    return bits < REGISTERS.size() ? REGISTERS.get(register()) : new Operand.Register(register());
  }

  private boolean isIn(Recorder user, Operand operand) {
    if (home == null) {
      return operand instanceof Operand.Constant constant && constant.bits() == bits;
    }
    home.requireVisible(user, "a value");
    return operand instanceof Operand.Register register && register.index() == bits;
  }

  int register() {
    return (int) bits;
  }

  boolean isConstant() {
    return home == null;
  }

  boolean isConstant(long wanted) {
    return home == null && bits == wanted;
  }

  StagedValue ofType(Type wanted) {
    if (type != wanted) {
      throw new Refusal(
          "this value is "
              + Refusal.word(type)
              + " where "
              + Refusal.word(wanted)
              + " is needed; convert it with `.to(Type."
              + wanted
              + ")`");
    }
    return this;
  }

  StagedValue alike(Value other) {
    return of(other).ofType(type);
  }

  StagedValue integer(String role) {
    if (type.isFloat()) {
      throw new Refusal(
          role + " must be an integer, not " + Refusal.word(type) + "; use `to` or `bitsAs`");
    }
    return this;
  }

  /** Those of a constant. */
  long bits() {
    return bits;
  }

  private Value arithmetic(Operator operator, Value other) {
    return compute(operator, type, type, this, alike(other), UNUSED);
  }

  private Value bitwise(Operator operator, Value other) {
    return integer("the operand of a bitwise operation").arithmetic(operator, other);
  }

  private Value shift(Operator operator, Value distance) {
    return compute(
        operator,
        type,
        type,
        integer("a shifted value"),
        of(distance).integer("a distance"),
        UNUSED);
  }

  private Condition compare(Operator operator, Value other) {
    return new StagedCondition(compute(operator, type, Type.U32, this, alike(other), UNUSED));
  }

  @Override
  public Type type() {
    return type;
  }

  @Override
  public Value plus(Value other) {
    return arithmetic(Operator.ADD, other);
  }

  @Override
  public Value plus(long other) {
    return plus(constant(type, other));
  }

  @Override
  public Value minus(Value other) {
    return arithmetic(Operator.SUB, other);
  }

  @Override
  public Value minus(long other) {
    return minus(constant(type, other));
  }

  @Override
  public Value times(Value other) {
    return arithmetic(Operator.MUL, other);
  }

  @Override
  public Value times(long other) {
    return times(constant(type, other));
  }

  @Override
  public Value dividedBy(Value other) {
    return arithmetic(Operator.DIV, other);
  }

  @Override
  public Value dividedBy(long other) {
    return dividedBy(constant(type, other));
  }

  @Override
  public Value remainder(Value other) {
    return arithmetic(Operator.REM, other);
  }

  @Override
  public Value remainder(long other) {
    return remainder(constant(type, other));
  }

  @Override
  public Value min(Value other) {
    return arithmetic(Operator.MIN, other);
  }

  @Override
  public Value min(long other) {
    return min(constant(type, other));
  }

  @Override
  public Value max(Value other) {
    return arithmetic(Operator.MAX, other);
  }

  @Override
  public Value max(long other) {
    return max(constant(type, other));
  }

  @Override
  public Value and(Value other) {
    return bitwise(Operator.AND, other);
  }

  @Override
  public Value and(long other) {
    return and(constant(type, other));
  }

  @Override
  public Value or(Value other) {
    return bitwise(Operator.OR, other);
  }

  @Override
  public Value or(long other) {
    return or(constant(type, other));
  }

  @Override
  public Value xor(Value other) {
    return bitwise(Operator.XOR, other);
  }

  @Override
  public Value xor(long other) {
    return xor(constant(type, other));
  }

  @Override
  public Value shiftLeft(Value distance) {
    return shift(Operator.SHL, distance);
  }

  @Override
  public Value shiftLeft(long distance) {
    return shiftLeft(constant(Type.U32, distance));
  }

  @Override
  public Value shiftRight(Value distance) {
    return shift(Operator.SHR, distance);
  }

  @Override
  public Value shiftRight(long distance) {
    return shiftRight(constant(Type.U32, distance));
  }

  @Override
  public Condition is(Value other) {
    return compare(Operator.EQ, other);
  }

  @Override
  public Condition is(long other) {
    return is(constant(type, other));
  }

  @Override
  public Condition isNot(Value other) {
    return compare(Operator.NE, other);
  }

  @Override
  public Condition isNot(long other) {
    return isNot(constant(type, other));
  }

  @Override
  public Condition lessThan(Value other) {
    return compare(Operator.LT, other);
  }

  @Override
  public Condition lessThan(long other) {
    return lessThan(constant(type, other));
  }

  @Override
  public Condition atMost(Value other) {
    return compare(Operator.LE, other);
  }

  @Override
  public Condition atMost(long other) {
    return atMost(constant(type, other));
  }

  @Override
  public Condition greaterThan(Value other) {
    return compare(Operator.GT, other);
  }

  @Override
  public Condition greaterThan(long other) {
    return greaterThan(constant(type, other));
  }

  @Override
  public Condition atLeast(Value other) {
    return compare(Operator.GE, other);
  }

  @Override
  public Condition atLeast(long other) {
    return atLeast(constant(type, other));
  }

  @Override
  public Value to(Type other) {
    if (other == type) {
      return this;
    }
    if (home == null) {
      return ofBits(other, Arithmetic.convert(other, type, bits()));
    }
    Recorder recorder = home.recorder();
    return recorder.define(
        other, target -> new Instruction.Convert(target, other, type, in(recorder)));
  }

  @Override
  public Value bitsAs(Type other) {
    if (other.bytes() != type.bytes()) {
      throw new Refusal(
          "the bits of "
              + Refusal.word(type)
              + " cannot be read as "
              + Refusal.word(other)
              + ", which has another size; use `to`");
    }
    return compute(Operator.MOVE, other, other, this, UNUSED, UNUSED);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    throw notKnownYet("equals");
  }

  @Override
  public int hashCode() {
    throw notKnownYet("hashCode");
  }

  @Override
  public String toString() {
    return home == null
        ? Arithmetic.format(type, bits())
        : "<" + Refusal.word(type) + " known at run time>";
  }

  private static Refusal notKnownYet(String method) {
    return new Refusal(
        "`"
            + method
            + "` cannot see a value, which is known only when the kernel runs; compare"
            + " with `a.is(b)`, and branch with `t.when`");
  }
}
