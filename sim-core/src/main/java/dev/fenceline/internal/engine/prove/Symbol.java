package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What is known of a value that can differ from one execution to the next. The register or word
 * holds the run's own value beside it.
 */
interface Symbol {
  /** A symbol of more nodes is taken for unknown. */
  int LARGEST = 48;

  /** Any value. */
  Symbol UNKNOWN = new Symbol() {};

  /** Whether every execution has the run's value. To say so may bind the rest of the run. */
  default boolean pin() {
    return false;
  }

  /** The run's value, unless it is unknown or only supposed. */
  default long bits() {
    throw new IllegalStateException("no value");
  }

  default int size() {
    return 1;
  }

  /** The same value in all executions. */
  record Constant(long bits) implements Symbol {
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
  record Variable(int id, @Nullable Symbol differsFrom, int order) implements Symbol {
    /** Stands for every value but one, and perhaps for another each time. */
    static Variable anyBut(Symbol value) {
      return new Variable(-1, value, 0);
    }

    boolean isOneValue() {
      return id >= 0;
    }
  }

  /** A computation or, if it has a type to convert from, a conversion. */
  record Applied(Operator operator, Type type, @Nullable Type from, Symbol a, Symbol b, Symbol c)
      implements Symbol {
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

    Applied on(Symbol first, Symbol second, Symbol third) {
      return new Applied(operator, type, from, first, second, third);
    }

    private long apply(long first, long second, long third) {
      return from == null
          ? Arithmetic.apply(operator, type, first, second, third)
          : Arithmetic.convert(type, from, first);
    }
  }

  /**
   * One of some values, of which the run has the first. All symbols of a family turn on one choice,
   * and so have their values in the same order.
   */
  final class OneOf implements Symbol {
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
  static Symbol of(Instruction instruction, Symbol a, Symbol b, Symbol c) {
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
  static Symbol loaded(Type type, Symbol value) {
    Symbol zero = new Constant(0);
    return simplified(new Applied(Operator.MOVE, type, null, value, zero, zero));
  }

  static Symbol either(Symbol condition, Symbol ifSet, Symbol otherwise) {
    return simplified(new Applied(Operator.SELECT, Type.U64, null, ifSet, otherwise, condition));
  }

  /** The test that a branch makes. */
  static Symbol isSet(Symbol condition) {
    Symbol zero = new Constant(0);
    return simplified(new Applied(Operator.NE, Type.U64, null, condition, zero, zero));
  }

  /** The symbol less the moves and conversions that keep some low bytes as they are. */
  static Symbol stripped(Symbol symbol, int bytes) {
    Symbol inner = symbol;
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

  /** The same with something else for each variable. */
  static Symbol replaced(Symbol symbol, UnaryOperator<Symbol> value) {
    return mapped(symbol, leaf -> leaf instanceof Variable ? value.apply(leaf) : leaf);
  }

  static Symbol replaced(Symbol symbol, Symbol part, Symbol value) {
    return mapped(symbol, leaf -> leaf.equals(part) ? value : leaf);
  }

  private static Symbol mapped(Symbol symbol, UnaryOperator<Symbol> leaves) {
    return symbol instanceof Applied applied
        ? simplified(
            applied.on(
                mapped(applied.a(), leaves),
                mapped(applied.b(), leaves),
                mapped(applied.c(), leaves)))
        : leaves.apply(symbol);
  }

  static boolean mentions(Symbol symbol, Symbol part) {
    return symbol.equals(part)
        || (symbol instanceof Applied applied
            && Stream.of(applied.a(), applied.b(), applied.c())
                .anyMatch(operand -> mentions(operand, part)));
  }

  static long mask(int bytes) {
    return -1L >>> (Long.SIZE - Byte.SIZE * bytes);
  }

  private static Symbol simplified(Applied symbol) {
    if (symbol.operator() == Operator.SELECT && symbol.c() instanceof Constant choice) {
      return loaded(symbol.type(), choice.bits() != 0 ? symbol.a() : symbol.b());
    }
    OneOf choice = null;
    boolean symbolic = false;
    for (Symbol operand : List.of(symbol.a(), symbol.b(), symbol.c())) {
      if (operand instanceof OneOf one && (choice == null || choice.family.equals(one.family))) {
        choice = one;
      } else if (operand instanceof OneOf || operand.equals(UNKNOWN)) {
        return UNKNOWN;
      } else {
        symbolic |= !(operand instanceof Constant);
      }
    }
    if (symbolic) {
      return choice != null || symbol.size() > LARGEST ? UNKNOWN : symbol;
    }
    if (choice == null) {
      return new Constant(symbol.bits());
    }
    long[] values = new long[choice.values.length];
    for (int i = 0; i < values.length; i++) {
      values[i] = symbol.apply(at(symbol.a(), i), at(symbol.b(), i), at(symbol.c(), i));
    }
    OneOf result = new OneOf(choice.family, values);
    return result.varying == 0 ? new Constant(values[0]) : result;
  }

  private static long at(Symbol symbol, int choice) {
    return symbol instanceof OneOf one ? one.values[choice] : symbol.bits();
  }
}
