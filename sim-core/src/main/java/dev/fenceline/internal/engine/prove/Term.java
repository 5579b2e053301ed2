package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a value that can differ from one execution to the next. The register or word
 * holds the run's own value beside it.
 */
interface Term {
  /** A term of more nodes is taken for unknown. */
  int LARGEST = 48;

  /** Any value. */
  Term UNKNOWN = new Term() {};

  /** Whether every execution has the run's value. To say so may bind the rest of the run. */
  default boolean pin() {
    return false;
  }

  /** The run's value, for a term that has been pinned. */
  default long bits() {
    throw new IllegalStateException("not pinned");
  }

  default int size() {
    return 1;
  }

  /** The same value in all executions. */
  record Constant(long bits) implements Term {
    @Override
    public boolean pin() {
      return true;
    }
  }

  /**
   * What a look-ahead supposes a read to give.
   *
   * @param differsFrom a value that it is known not to be
   * @param order its sign when compared with the look-ahead's one bound
   */
  record Variable(int id, @Nullable Term differsFrom, int order) implements Term {}

  /** A computation or, if it has a type to convert from, a conversion. */
  record Applied(Operator operator, Type type, @Nullable Type from, Term a, Term b, Term c)
      implements Term {
    @Override
    public boolean pin() {
      return a.pin() && b.pin() && c.pin();
    }

    @Override
    public long bits() {
      return apply(a.bits(), b.bits(), c.bits());
    }

    @Override
    public int size() {
      return 1 + a.size() + b.size() + c.size();
    }

    Applied on(Term first, Term second, Term third) {
      return new Applied(operator, type, from, first, second, third);
    }

    private long apply(long first, long second, long third) {
      return from == null
          ? Arithmetic.apply(operator, type, first, second, third)
          : Arithmetic.convert(type, from, first);
    }
  }

  /**
   * One of some values, of which the run has the first. All terms of a family turn on one choice,
   * and so have their values in the same order.
   */
  final class OneOf implements Term {
    final Object family;
    final long[] values;

    /** The bits in which any two differ. */
    final long varying;

    OneOf(Object family, long[] values) {
      this.family = family;
      this.values = values;
      varying = Arrays.stream(values).reduce(0, (bits, value) -> bits | (value ^ values[0]));
    }
  }

  /** The result of a computation or a conversion. */
  static Term of(Instruction instruction, Term a, Term b, Term c) {
    return simplified(
        instruction instanceof Compute compute
            ? new Applied(compute.operator(), compute.type(), null, a, b, c)
            : new Applied(
                Operator.MOVE,
                ((Convert) instruction).to(),
                ((Convert) instruction).from(),
                a,
                b,
                c));
  }

  /** A value as a load of some type leaves it in a register. */
  static Term loaded(Type type, Term value) {
    Term zero = new Constant(0);
    return simplified(new Applied(Operator.MOVE, type, null, value, zero, zero));
  }

  /** The term less the moves and conversions that keep some low bytes as they are. */
  static Term stripped(Term term, int bytes) {
    Term inner = term;
    while (inner instanceof Applied move
        && move.operator() == Operator.MOVE
        && move.type().bytes() >= bytes
        && (move.from() == null
            || (!move.type().isFloat()
                && !move.from().isFloat()
                && move.from().bytes() >= bytes))) {
      inner = move.a();
    }
    return inner instanceof Constant constant ? new Constant(constant.bits() & mask(bytes)) : inner;
  }

  /** The updates that turn a word's old value into a term; null if it is no chain of those. */
  static @Nullable List<Operation> updatesOf(Term term, Term old, int bytes) {
    Term value = stripped(term, bytes);
    if (value.equals(old)) {
      return new ArrayList<>();
    }
    if (!(value instanceof Applied applied) || applied.from() != null) {
      return null;
    }
    if (applied.operator() == Operator.SELECT) {
      // What replaces a NaN. A result that could be one is never taken for exact.
      return applied.type().bytes() >= bytes
              && applied.c() instanceof Applied test
              && test.operator() == Operator.NE
              && test.type().isFloat()
              && test.type().bytes() == bytes
              && test.a().equals(applied.b())
              && test.b().equals(applied.b())
              && test.a() instanceof Applied result
              && result.type() == test.type()
              && result.operator() != Operator.MOVE
          ? updatesOf(result, old, bytes)
          : null;
    }
    boolean fits =
        switch (applied.operator()) {
          case ADD, SUB, AND, OR, XOR ->
              applied.type().isFloat()
                  ? applied.type().bytes() == bytes
                  : applied.type().bytes() >= bytes;
          case MIN, MAX -> applied.type().bytes() == bytes;
          default -> false;
        };
    for (int side = 0; fits && side < (applied.operator() == Operator.SUB ? 1 : 2); side++) {
      List<Operation> updates = updatesOf(side == 0 ? applied.a() : applied.b(), old, bytes);
      Term operand = side == 0 ? applied.b() : applied.a();
      if (updates != null && operand.pin()) {
        updates.add(new Operation(applied.operator(), applied.type(), operand.bits()));
        return updates;
      }
    }
    return null;
  }

  static long mask(int bytes) {
    return -1L >>> (Long.SIZE - Byte.SIZE * bytes);
  }

  static Term simplified(Applied term) {
    if (term.operator() == Operator.SELECT && term.c() instanceof Constant choice) {
      return loaded(term.type(), choice.bits() != 0 ? term.a() : term.b());
    }
    OneOf choice = null;
    boolean symbolic = false;
    for (Term operand : List.of(term.a(), term.b(), term.c())) {
      if (operand instanceof OneOf one && (choice == null || choice.family.equals(one.family))) {
        choice = one;
      } else if (operand instanceof OneOf || operand.equals(UNKNOWN)) {
        return UNKNOWN;
      } else {
        symbolic |= !(operand instanceof Constant);
      }
    }
    if (symbolic) {
      return choice != null || term.size() > LARGEST ? UNKNOWN : term;
    }
    if (choice == null) {
      return new Constant(term.bits());
    }
    long[] values = new long[choice.values.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = term.apply(at(term.a(), i), at(term.b(), i), at(term.c(), i));
    }
    OneOf result = new OneOf(choice.family, values);
    return result.varying == 0 ? new Constant(values[0]) : result;
  }

  private static long at(Term term, int choice) {
    return term instanceof OneOf one ? one.values[choice] : term.bits();
  }
}
