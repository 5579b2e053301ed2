package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.program.Floats;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Reads a word's new value as updates of its old one, such as an atomic would make. */
final class Updates {
  private final Symbol old;
  private final int bytes;
  private final Predicate<Symbol> serves;

  private Updates(Symbol old, int bytes, Predicate<Symbol> serves) {
    this.old = old;
    this.bytes = bytes;
    this.serves = serves;
  }

  /**
   * Null if the value is no chain of them.
   *
   * @param serves whether a symbol may be an operand, with the run's value
   */
  static @Nullable List<Operation> of(
      Symbol value, Symbol old, int bytes, Predicate<Symbol> serves) {
    return new Updates(old, bytes, serves).of(value);
  }

  private @Nullable List<Operation> of(Symbol symbol) {
    Symbol value = Symbol.stripped(symbol, bytes);
    if (value.equals(old)) {
      return new ArrayList<>();
    }
    if (!(value instanceof Symbol.Applied applied)
        || applied.from() != null
        || applied.type().bytes() < bytes) {
      return null;
    }
    // A narrower value may be summed in a wider integer, but not compared in one.
    boolean exact = applied.type().bytes() == bytes;
    return switch (applied.operator()) {
      case ADD, AND, OR, XOR -> exact || !applied.type().isFloat() ? eitherWay(applied) : null;
      case SUB ->
          exact || !applied.type().isFloat() ? then(applied, applied.a(), applied.b()) : null;
      case MIN, MAX -> exact ? eitherWay(applied) : null;
      case FMA -> exact && applied.type() == Type.F32 ? sumOfProduct(applied) : null;
      case SELECT -> replacesNaN(applied) ? of(applied.b()) : extreme(applied);
      default -> null;
    };
  }

  private @Nullable List<Operation> eitherWay(Symbol.Applied update) {
    List<Operation> updates = then(update, update.a(), update.b());
    return updates == null ? then(update, update.b(), update.a()) : updates;
  }

  private @Nullable List<Operation> then(Symbol.Applied update, Symbol before, Symbol operand) {
    List<Operation> updates = of(before);
    if (updates == null || !serves.test(operand)) {
      return null;
    }
    updates.add(new Operation(update.operator(), update.type(), operand.bits()));
    return updates;
  }

  private @Nullable List<Operation> sumOfProduct(Symbol.Applied sum) {
    List<Operation> updates = of(sum.c());
    if (updates == null || !serves.test(sum.a()) || !serves.test(sum.b())) {
      return null;
    }
    double product =
        Floats.toDouble(Type.F32, sum.a().bits()) * Floats.toDouble(Type.F32, sum.b().bits());
    updates.add(new Operation(Operator.ADD, Type.F32, Floats.fromDouble(Type.F32, product)));
    return product == (float) product ? updates : null;
  }

  /** A result that could be a NaN is never taken for exact, so what replaces one does not count. */
  private boolean replacesNaN(Symbol.Applied choice) {
    return choice.c() instanceof Symbol.Applied test
        && test.operator() == Operator.NE
        && test.type().isFloat()
        && test.type().bytes() == bytes
        && test.a().equals(choice.b())
        && test.b().equals(choice.b())
        && test.a() instanceof Symbol.Applied result
        && result.type() == test.type()
        && result.operator() != Operator.MOVE;
  }

  /** A choice of the old value or a constant, by a comparison, may be their minimum or maximum. */
  private @Nullable List<Operation> extreme(Symbol.Applied choice) {
    Symbol a = Symbol.stripped(choice.a(), bytes);
    Symbol b = Symbol.stripped(choice.b(), bytes);
    Symbol.Applied test = comparisonIn(choice.c());
    if (test == null
        || !(a.equals(old) || b.equals(old))
        || !((a.equals(old) ? b : a) instanceof Symbol.Constant bound)) {
      return null;
    }
    // The comparison changes at one value at most, so the bound's neighbours tell all.
    Type type = test.type();
    long[] around = {bound.bits() - 1, bound.bits() + 1};
    for (Operator operator : List.of(Operator.MAX, Operator.MIN)) {
      Operation update = new Operation(operator, type, bound.bits());
      boolean fits =
          update.applyTo(around[0]) == bound.bits() ^ update.applyTo(around[1]) == bound.bits();
      for (long value : around) {
        Symbol result =
            Symbol.replaced(choice, old, new Symbol.Constant(value & Symbol.mask(bytes)));
        fits &=
            UpdateSet.isOrdinary(type, value)
                && Symbol.stripped(result, bytes)
                    .equals(new Symbol.Constant(update.applyTo(value)));
      }
      if (fits) {
        return new ArrayList<>(List.of(update));
      }
    }
    return null;
  }

  /** The test of whether the old value is above or below a constant, that alone decides a truth. */
  private Symbol.@Nullable Applied comparisonIn(Symbol truth) {
    if (!(truth instanceof Symbol.Applied test) || !(test.c() instanceof Symbol.Constant)) {
      return null;
    }
    Symbol varying =
        test.b() instanceof Symbol.Constant
            ? test.a()
            : test.a() instanceof Symbol.Constant ? test.b() : Symbol.UNKNOWN;
    boolean orders =
        test.operator().isComparison()
            && test.operator() != Operator.EQ
            && test.operator() != Operator.NE;
    return orders && test.type().bytes() == bytes && Symbol.stripped(varying, bytes).equals(old)
        ? test
        : comparisonIn(varying);
  }
}
