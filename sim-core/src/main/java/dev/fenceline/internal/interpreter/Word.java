package dev.fenceline.internal.interpreter;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.kernel.Type;
import org.jspecify.annotations.Nullable;

/**
 * A register's contents.
 *
 * @param sources the events that it depends on
 * @param settledAt an event index such that later events' values could not have changed it
 * @param truth whether it can only be 0 or 1
 * @param taint marks its undefined or unspecified bits
 */
public record Word(
    long bits, Sources sources, int settledAt, boolean truth, @Nullable Taint taint) {
  public static final Word ZERO = constant(0);

  public static Word constant(long bits) {
    return new Word(bits, Sources.NONE, -1, bits == 0 || bits == 1, null);
  }

  static Word takenBy(Event event) {
    return new Word(event.value(), Sources.of(event.index()), event.index(), false, event.taint());
  }

  public Word withBits(long replaced) {
    return new Word(replaced, sources, settledAt, false, null);
  }

  /** The same value, as a thread has it that depends on none of this one's events. */
  Word handedOver() {
    return new Word(bits, Sources.NONE, -1, bits == 0 || bits == 1, taint);
  }

  Word convert(Type to, Type from) {
    return new Word(
        Arithmetic.convert(to, from, bits),
        sources,
        settledAt,
        false,
        Taint.ofConversion(to, from, taint));
  }

  static Word compute(Compute instruction, Word a, Word b, Word c) {
    Word word = compute(instruction.operator(), instruction.type(), a, b, c);
    return word.taint == null
        ? word
        : new Word(
            word.bits,
            word.sources,
            word.settledAt,
            word.truth,
            Taint.ofInstruction(instruction, word.taint));
  }

  public static Word compute(Operator operator, Type type, Word a, Word b, Word c) {
    long bits = Arithmetic.apply(operator, type, a.bits, b.bits, c.bits);
    boolean logic =
        operator == Operator.AND
            || operator == Operator.OR
            || operator == Operator.XOR
            || operator == Operator.MOVE;
    boolean truth = operator.isComparison() || (logic && a.truth && b.truth);
    int settledAt = Math.max(c.settledAt, Math.max(a.settledAt, b.settledAt));
    // One false conjunct, or one true disjunct, decides alone.
    if (operator == Operator.AND || (operator == Operator.OR && truth)) {
      long deciding = operator == Operator.AND ? 0 : 1;
      settledAt = a.bits == deciding ? Math.min(settledAt, a.settledAt) : settledAt;
      settledAt = b.bits == deciding ? Math.min(settledAt, b.settledAt) : settledAt;
    }
    Taint taint = Taint.ofResult(operator, type, a.bits, a.taint, b.bits, b.taint, c.bits, c.taint);
    return new Word(bits, a.sources.union(b.sources).union(c.sources), settledAt, truth, taint);
  }
}
