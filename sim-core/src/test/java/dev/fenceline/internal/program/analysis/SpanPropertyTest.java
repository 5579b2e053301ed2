package dev.fenceline.internal.program.analysis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

/** Holds what {@link Span} says of random formulas against their value in every round. */
class SpanPropertyTest {
  private static final int FORMULAS = Integer.getInteger("fenceline.formulas", 60_000);
  private static final Formula ZERO = new Formula.Literal(0);
  private static final Type[] TYPES = {
    Type.U8, Type.U16, Type.S16, Type.U32, Type.S32, Type.U64, Type.S64, Type.F32, Type.F64
  };
  private static final String[] ON_FLOATS = "MOVE ADD SUB MUL DIV".split(" ", -1);
  private static final String[] ON_INTEGERS =
      "MOVE ADD SUB MUL DIV REM AND SHL SHR MUL_HIGH OR".split(" ", -1);
  private static final String[] COMPARISONS = "EQ NE LT LE GT GE".split(" ", -1);

  private final SplittableRandom random = new SplittableRandom(1);

  private record Counter(long first, long step, int bits, boolean signed) {}

  @Test
  void whatItSaysHoldsInEveryRound() {
    int decided = 0;
    for (int i = 0; i < FORMULAS; i++) {
      Counter[] counters = {counter(), counter()};
      int passes = 1 + random.nextInt(40);
      Type type = pick(TYPES);
      Formula term = formula(type, random.nextInt(4));
      if (random.nextBoolean()) {
        // A limit that the value comes near is the one that tells.
        long near = valueOf(term, counters, random.nextInt(passes + 1)) + random.nextInt(-1, 2);
        Formula other = random.nextBoolean() ? new Formula.Literal(near) : formula(type, 1);
        term = new Formula.Computed(Operator.valueOf(pick(COMPARISONS)), type, term, other, ZERO);
      }
      Span span =
          Span.of(
              term,
              passes,
              leaf -> {
                Counter c = counters[((Formula.Input) leaf).register()];
                return Span.counter(c.first, c.step, passes, c.bits, c.signed);
              });
      decided += term.counts() && span.isConstant() ? 1 : 0;
      long before = span.first();
      for (int round = 0; round <= passes; round++) {
        long value = valueOf(term, counters, round);
        if (!allows(span, round, before, value)) {
          throw new AssertionError(
              "%s of %s and %s is %d in round %d, against %s"
                  .formatted(term, counters[0], counters[1], value, round, span));
        }
        before = value;
      }
    }
    assertThat(decided).isGreaterThan(FORMULAS / 20);
  }

  private static boolean allows(Span span, int round, long before, long value) {
    boolean rises = span.first() <= span.last();
    return (round > 0 || value == span.first())
        && (round < span.passes() || value == span.last())
        && (!span.monotone() || (rises ? before <= value : before >= value))
        && Long.numberOfTrailingZeros(value - span.first() - round * span.step()) >= span.bits()
        && (span.bound() < 0 || (value >= 0 && value <= span.bound()));
  }

  private static long valueOf(Formula term, Counter[] counters, int round) {
    if (term instanceof Formula.Input input) {
      Counter c = counters[input.register()];
      return Span.extend(c.first + c.step * round, c.bits, c.signed);
    } else if (term instanceof Formula.Converted c) {
      return Arithmetic.convert(c.to(), c.from(), valueOf(c.value(), counters, round));
    } else if (term instanceof Formula.Computed c) {
      long a = valueOf(c.a(), counters, round);
      return Arithmetic.apply(c.operator(), c.type(), a, valueOf(c.b(), counters, round), 0);
    }
    return ((Formula.Literal) term).bits();
  }

  private Formula formula(Type type, int depth) {
    if (depth == 0) {
      Formula counter = new Formula.Input(random.nextInt(2), true);
      return type.isFloat() ? new Formula.Converted(type, pick(TYPES), counter) : counter;
    } else if (random.nextInt(5) == 0) {
      Type from = pick(TYPES);
      return new Formula.Converted(type, from, formula(from, depth - 1));
    }
    Formula a = formula(type, depth - 1);
    Formula b =
        random.nextInt(4) == 0
            ? formula(type, depth - 1)
            : new Formula.Literal(Arithmetic.convert(type, Type.S64, number()));
    Operator operator = Operator.valueOf(pick(type.isFloat() ? ON_FLOATS : ON_INTEGERS));
    return random.nextInt(4) == 0
        ? new Formula.Computed(operator, type, b, a, ZERO)
        : new Formula.Computed(operator, type, a, b, ZERO);
  }

  private Counter counter() {
    return new Counter(number(), number(), 8 << random.nextInt(4), random.nextBoolean());
  }

  /** Mostly small, or near a place where some width wraps. */
  private long number() {
    return switch (random.nextInt(5)) {
      case 0 -> random.nextLong();
      case 1 -> (1L << random.nextInt(64)) - random.nextInt(2);
      case 2 -> (1L << ((8 << random.nextInt(4)) - random.nextInt(2))) + random.nextInt(-30, 30);
      default -> random.nextInt(-4, 12);
    };
  }

  private <T> T pick(T[] choices) {
    return choices[random.nextInt(choices.length)];
  }
}
