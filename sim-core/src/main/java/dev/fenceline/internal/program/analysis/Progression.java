package dev.fenceline.internal.program.analysis;

import static java.util.Objects.requireNonNull;

import dev.fenceline.kernel.Type;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/**
 * The counters of a loop as they step evenly from given values, and the truths of their tests in
 * each round. It finds the round at which something changes without running those before it.
 */
final class Progression {
  /** No such round. */
  static final long NEVER = Long.MAX_VALUE;

  /** The search for it was given up. */
  static final long UNKNOWN = -1;

  /** At a microsecond each, so many rounds take 35 years. */
  private static final long HORIZON = 1L << 50;

  private static final int MOST_RANGES = 20_000;
  private static final int MOST_UNDECIDED = 6;

  /** Whether each counter steps evenly for as long as no test changes. */
  boolean isEven = true;

  /** Whether they also do so on every path, whatever the tests give. */
  boolean isStraight = true;

  /** Whether some other path takes a counter to a value that it would step over. */
  boolean strays;

  private final CounterUses uses;
  private final List<Formula> tests;
  private final Map<Formula, Long> starts = new HashMap<>();
  private final Map<Integer, Counter> counters = new TreeMap<>();
  private final Map<List<Object>, Long> answers = new HashMap<>();
  private long horizon = 1;
  private int ranges;

  private record Counter(long step, int bits, boolean signed) {}

  /**
   * @param numbers the value of each leaf, and then what a round adds to each counter
   * @param free the counters whose course is given, and not read off the code
   */
  Progression(CounterUses uses, LongList numbers, BitSet free) {
    this.uses = uses;
    tests = List.copyOf(uses.tests.keySet());
    for (int i = 0; i < uses.leaves.size(); i++) {
      starts.put(uses.leaves.get(i), numbers.getLong(i));
    }
    for (int i = 0; i < uses.counters.length; i++) {
      counters.put(
          uses.counters[i], new Counter(numbers.getLong(starts.size() + i), Long.SIZE, true));
    }
    Arrays.stream(uses.counters).filter(r -> !free.get(r)).forEach(this::findWidth);
    Arrays.stream(uses.counters).filter(r -> !free.get(r)).forEach(this::checkSteps);
    for (Counter counter : counters.values()) {
      int period = counter.bits - Long.numberOfTrailingZeros(counter.step);
      horizon = Math.max(horizon, Math.min(HORIZON, 1L << Math.max(0, Math.min(period, 62))));
    }
    isStraight &= isEven;
  }

  /** A counter so many rounds on. */
  long valueOf(int register, long rounds) {
    return span(new Formula.Input(register, true), rounds, rounds).first();
  }

  /** The tests that reach at least so far. */
  BitSet testsThatReach(CounterUses.Reach least) {
    BitSet chosen = new BitSet();
    for (int i = 0; i < tests.size(); i++) {
      chosen.set(i, requireNonNull(uses.tests.get(tests.get(i))).compareTo(least) >= 0);
    }
    return chosen;
  }

  BitSet truthsAt(long round) {
    BitSet truths = new BitSet();
    for (int i = 0; i < tests.size(); i++) {
      truths.set(i, span(tests.get(i), round, round).first() != 0);
    }
    return truths;
  }

  boolean sleepsVary() {
    return uses.sleeps.stream()
        .anyMatch(sleep -> sleep instanceof Formula.Unknown || !span(sleep, 0, 1).isConstant());
  }

  /** Whether a count that meets an unknown limit may wrap within so many rounds. */
  boolean wrapsWithin(long rounds) {
    return rounds > 0
        && uses.limited.stream().anyMatch(count -> !span(count, 0, rounds).monotone());
  }

  /** Past the last round that can differ from an earlier one. */
  long horizon() {
    return horizon;
  }

  /** The first round in a range in which the chosen tests have truths other than some. */
  long firstOtherThan(Collection<BitSet> known, BitSet chosen, long from, long to) {
    Set<BitSet> masked = mask(known, chosen);
    return answers.computeIfAbsent(
        List.of(masked, chosen, from, to),
        key -> {
          ranges = 0;
          return from > to ? NEVER : search(truths -> !masked.contains(truths), chosen, from, to);
        });
  }

  /** Whether the chosen tests have the given truths again and again for ever. */
  boolean recurs(BitSet truths, BitSet chosen) {
    Set<BitSet> masked = mask(List.of(truths), chosen);
    long found =
        answers.computeIfAbsent(
            List.of(masked, chosen),
            key -> {
              ranges = 0;
              return search(masked::contains, chosen, horizon, 2 * horizon);
            });
    return found != NEVER;
  }

  static Set<BitSet> mask(Collection<BitSet> truths, BitSet chosen) {
    Set<BitSet> masked = new HashSet<>();
    for (BitSet each : truths) {
      BitSet part = (BitSet) each.clone();
      part.and(chosen);
      masked.add(part);
    }
    return masked;
  }

  private long search(Predicate<BitSet> wanted, BitSet chosen, long from, long to) {
    if (++ranges > MOST_RANGES) {
      return UNKNOWN;
    }
    BitSet truths = new BitSet();
    IntArrayList undecided = new IntArrayList();
    for (int i = chosen.nextSetBit(0); i >= 0; i = chosen.nextSetBit(i + 1)) {
      Span test = span(tests.get(i), from, to);
      truths.set(i, test.first() != 0);
      if (!test.isConstant()) {
        undecided.add(i);
      }
    }
    if (wanted.test(truths)) {
      return from;
    }
    boolean possible = undecided.size() > MOST_UNDECIDED;
    for (int flips = 1; !possible && flips < 1 << undecided.size(); flips++) {
      truths.flip(undecided.getInt(Integer.numberOfTrailingZeros(flips)));
      possible = wanted.test(truths);
    }
    if (!possible || from == to) {
      return NEVER;
    }
    long middle = from + (to - from) / 2;
    long found = search(wanted, chosen, from, middle);
    return found == NEVER ? search(wanted, chosen, middle + 1, to) : found;
  }

  /** A counter has the width of the instruction that makes its next value. */
  private void findWidth(int register) {
    long step = requireNonNull(counters.get(register)).step;
    for (Formula term : uses.next.getOrDefault(register, Set.of())) {
      if (term.counts() && !(term instanceof Formula.Input) && !(term instanceof Formula.Unknown)) {
        Span whole = span(term, 0, Long.MAX_VALUE / 2);
        int bits = whole.bits();
        boolean signed = whole.bound() < 0;
        boolean extended = !signed ? whole.bound() == (1L << bits) - 1 : bits == widthOf(term);
        if (bits > 0 && extended) {
          counters.put(register, new Counter(Span.extend(step, bits, true), bits, signed));
          return;
        }
      }
    }
  }

  private static int widthOf(Formula term) {
    Type type = term instanceof Formula.Converted c ? c.to() : Type.U64;
    return Byte.SIZE * (term instanceof Formula.Computed c ? c.type() : type).bytes();
  }

  private void checkSteps(int register) {
    Formula.Input self = new Formula.Input(register, true);
    Counter counter = requireNonNull(counters.get(register));
    long following = valueOf(register, 1);
    boolean found = false;
    isEven &= valueOf(register, 0) == requireNonNull(starts.get(self));
    for (Formula term : uses.next.getOrDefault(register, Set.of())) {
      if (term instanceof Formula.Unknown) {
        isEven = false;
        continue;
      }
      Span course = span(term, 0, Long.MAX_VALUE / 2);
      boolean steps =
          course.bits() >= counter.bits
              && Span.extend(course.step(), counter.bits, true) == counter.step;
      if (course.first() == following || (steps && !term.equals(self) && uses.isTime(term))) {
        found = true;
        isEven &=
            steps
                && (counter.bits == Long.SIZE
                    || (counter.signed
                        ? course.bound() < 0 && widthOf(term) == counter.bits
                        : course.bound() >= 0 && course.bound() >>> counter.bits == 0));
      } else {
        isStraight = false;
        strays |= term.counts() && !(steps && course.first() == valueOf(register, 0));
      }
    }
    isEven &= found;
  }

  private Span span(Formula term, long from, long to) {
    return Span.of(
        term,
        to - from,
        leaf -> {
          long start = requireNonNull(starts.get(leaf));
          if (!(leaf instanceof Formula.Input input && input.counts())) {
            return Span.constant(start, to - from);
          }
          Counter c = requireNonNull(counters.get(input.register()));
          return Span.counter(start + c.step * from, c.step, to - from, c.bits, c.signed);
        });
  }
}
