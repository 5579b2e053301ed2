package dev.fenceline.internal.explain.index;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.Optional;
import java.util.function.Function;

/** What a register holds, in terms of the memory that a loop polls. */
public sealed interface PolledFormula {
  /** A number that the loop does not change. */
  record Known(long bits) implements PolledFormula {}

  /** What a read of the loop gives. */
  record Polled(int read, long offset, String name) implements PolledFormula {}

  /** A value that could not be worked out. */
  record Unknown() implements PolledFormula {}

  /** An operator of two operands. */
  record Apply(Operator operator, Type type, PolledFormula left, PolledFormula right)
      implements PolledFormula {}

  default boolean isPolled() {
    return this instanceof Polled
        || (this instanceof Apply apply && (apply.left().isPolled() || apply.right().isPolled()));
  }

  /** The formula's value, if each part of it is known given what the polls would read. */
  default Optional<Long> evaluate(Function<Polled, Optional<Long>> memory) {
    if (this instanceof Apply apply) {
      return apply
          .left()
          .evaluate(memory)
          .flatMap(
              left ->
                  apply
                      .right()
                      .evaluate(memory)
                      .map(
                          right ->
                              Arithmetic.apply(apply.operator(), apply.type(), left, right, 0)));
    } else if (this instanceof Polled polled) {
      return memory.apply(polled);
    }
    return this instanceof Known known ? Optional.of(known.bits()) : Optional.empty();
  }

  /** This formula as a test that passes when it is non-zero, or else when it is zero. */
  default PolledFormula asTest(boolean nonZero) {
    if (this instanceof Apply apply && apply.left().isTest()) {
      Operator operator = apply.operator();
      if (apply.right() instanceof Known known && (known.bits() == 0 || known.bits() == 1)) {
        if (operator == Operator.EQ || operator == Operator.NE || operator == Operator.XOR) {
          boolean keeps = (operator == Operator.EQ) == (known.bits() == 1);
          return apply.left().asTest(nonZero == keeps);
        }
        if ((operator == Operator.AND && known.bits() == 1)
            || (operator == Operator.OR && known.bits() == 0)) {
          return apply.left().asTest(nonZero);
        }
      }
      if ((operator == Operator.AND || operator == Operator.OR) && apply.right().isTest()) {
        Operator joined = (operator == Operator.AND) == nonZero ? Operator.AND : Operator.OR;
        return new Apply(
            joined, apply.type(), apply.left().asTest(nonZero), apply.right().asTest(nonZero));
      }
    }
    if (this instanceof Apply apply && apply.operator().isComparison()) {
      return nonZero
          ? this
          : new Apply(opposite(apply.operator()), apply.type(), apply.left(), apply.right());
    }
    return new Apply(nonZero ? Operator.NE : Operator.EQ, Type.U64, this, new Known(0));
  }

  /** Whether this gives only 0 or 1. */
  private boolean isTest() {
    if (!(this instanceof Apply apply)) {
      return this instanceof Known known && (known.bits() == 0 || known.bits() == 1);
    }
    Operator operator = apply.operator();
    boolean logical =
        operator == Operator.AND || operator == Operator.OR || operator == Operator.XOR;
    return operator.isComparison() || (logical && apply.left().isTest() && apply.right().isTest());
  }

  /** Such as "flags[1] on GPU 0 >= 2". */
  default String text() {
    return text(Type.S64);
  }

  private String text(Type type) {
    if (this instanceof Known known) {
      return Arithmetic.format(type, known.bits());
    } else if (this instanceof Polled polled) {
      return polled.name();
    } else if (this instanceof Apply apply) {
      boolean joinsTests = isJunction();
      String symbol = joinsTests ? Words.of(apply.operator()) : symbol(apply.operator());
      return apply.left().operandText(apply)
          + " "
          + symbol
          + " "
          + apply.right().operandText(apply);
    }
    return "a value computed earlier";
  }

  private boolean isJunction() {
    return this instanceof Apply apply && !apply.operator().isComparison() && isTest();
  }

  private String operandText(Apply parent) {
    boolean bare =
        !(this instanceof Apply own)
            || (((PolledFormula) parent).isJunction()
                && (own.operator().isComparison() || own.operator() == parent.operator()));
    return bare ? text(parent.type()) : "(" + text(parent.type()) + ")";
  }

  private static Operator opposite(Operator comparison) {
    return switch (comparison) {
      case EQ -> Operator.NE;
      case NE -> Operator.EQ;
      case LT -> Operator.GE;
      case LE -> Operator.GT;
      case GT -> Operator.LE;
      default -> Operator.LT;
    };
  }

  private static String symbol(Operator operator) {
    return switch (operator) {
      case EQ -> "==";
      case NE -> "!=";
      case LT -> "<";
      case LE -> "<=";
      case GT -> ">";
      case GE -> ">=";
      case ADD -> "+";
      case SUB -> "-";
      case MUL -> "*";
      case DIV -> "/";
      case REM -> "%";
      case AND -> "&";
      case OR -> "|";
      case XOR -> "^";
      case SHL -> "<<";
      case SHR -> ">>";
      default -> Words.of(operator);
    };
  }
}
