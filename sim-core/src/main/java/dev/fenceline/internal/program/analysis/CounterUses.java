package dev.fenceline.internal.program.analysis;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Stream;

/**
 * All that can depend on a loop's counters, the registers that its failed passes change. It follows
 * both sides of each branch, whatever is read, until the next pass begins or the counters are dead.
 */
final class CounterUses {
  private static final int MOST_STEPS = 50_000;
  private static final int MOST_TERMS = 32;
  private static final int MOST_TERMS_ROUND_A_LOOP = 3;
  private static final int LARGEST_TERM = 96;

  /** Stands for a register that an effect sets. */
  private static final int EFFECT = -1;

  private static final Formula ZERO = new Formula.Literal(0);
  private static final Set<Formula> INDEPENDENT = Set.of(Formula.Unknown.INDEPENDENT);

  /** What the truth of a test can change. */
  enum Reach {
    /** Only how long a pass takes. */
    TIME,
    /** Also whether the thread traps. */
    TRAP,
    ANYTHING
  }

  final int[] counters;

  /** Truths that depend on the counters. While none changes, no pass can be told from another. */
  final Map<Formula, Reach> tests = new LinkedHashMap<>();

  /** Lengths of sleeps that depend on them. */
  final Set<Formula> sleeps = new LinkedHashSet<>();

  /** For each counter, what it can be when the next pass begins. */
  final Map<Integer, Set<Formula>> next = new TreeMap<>();

  /** What all of these are made of. */
  final List<Formula> leaves;

  /** Whether these are all that the course of a pass depends on. */
  boolean isUsable = true;

  /** The instructions that only put such a value in memory. */
  final BitSet stores = new BitSet();

  /** Whether they are used in any other way. */
  boolean escapes;

  /** Whether a trap depends on how a counter compares with a number that is not known here. */
  boolean hasUnknownLimit;

  /** What is compared with such a number, where that is known. */
  final Set<Formula> limited = new LinkedHashSet<>();

  /** Whether that trap is in the loop itself. */
  boolean hasUnknownTest;

  /** Whether a pass that counts could also have an effect, or change another register. */
  boolean mayProgress;

  final LateAssertions lateAssertions;

  private final Repetition loops;
  private final List<Instruction> code;
  private final int start;
  private final int clock;
  private final Loop wait;
  private final BitSet progressing = new BitSet();
  private final Map<Integer, Map<Integer, Set<Formula>>> atLabel = new HashMap<>();
  private final TreeSet<Integer> pending = new TreeSet<>();
  private Map<Integer, Set<Formula>> values = Map.of();
  private int steps;

  /** 1 once the path has gone round the loop, by another way than through the start; else 0. */
  private int lap;

  CounterUses(Repetition loops, Loop wait, int start, BitSet changed) {
    this.loops = loops;
    this.start = start;
    code = loops.code;
    counters = changed.stream().toArray();
    clock = loops.clockOf(wait);
    this.wait = wait;
    lateAssertions = LateAssertions.of(loops, wait, counters);
    for (int known = -1; known < progressing.cardinality() && isUsable; ) {
      known = progressing.cardinality();
      atLabel.clear();
      values = new HashMap<>();
      progressing.stream()
          .forEach(r -> values.put(r, union(Set.of(new Formula.Input(r, false)), INDEPENDENT)));
      changed.stream().forEach(r -> values.put(r, Set.of(new Formula.Input(r, true))));
      lap = 0;
      follow(start);
      while (!pending.isEmpty() && isUsable) {
        int label = requireNonNull(pending.pollFirst());
        values = new HashMap<>(requireNonNull(atLabel.get(label)));
        lap = label / (code.size() + 1);
        follow(label % (code.size() + 1));
      }
    }
    atLabel.clear();
    Set<Formula> all = new LinkedHashSet<>();
    tests.keySet().forEach(test -> test.addLeaves(all));
    sleeps.forEach(sleep -> sleep.addLeaves(all));
    limited.forEach(count -> count.addLeaves(all));
    next.values().forEach(terms -> terms.forEach(term -> term.addLeaves(all)));
    changed.stream().forEach(r -> all.add(new Formula.Input(r, true)));
    leaves = List.copyOf(all);
  }

  /** Whether a term counts only as it reads the clock. */
  boolean isTime(Formula term) {
    Set<Formula> parts = new HashSet<>();
    term.addLeaves(parts);
    parts.removeIf(part -> !part.counts());
    return parts.equals(Set.of(new Formula.Input(clock, true)));
  }

  private void follow(int from) {
    for (int pc = from; isUsable; pc++) {
      isUsable = ++steps < MOST_STEPS;
      Instruction instruction = pc < code.size() ? code.get(pc) : new Exit();
      if (instruction instanceof Branch branch) {
        if (branch.destination() != pc + 1) {
          test(Operator.NE, Type.U64, get(branch.condition()), Set.of(ZERO), reachOfUse(pc), pc);
        }
        arrive(pc, branch.destination());
        if (!Liveness.isUnconditional(branch)) {
          arrive(pc, pc + 1);
        }
        return;
      } else if (instruction instanceof Exit || instruction instanceof Trap) {
        escapes |= loops.live(pc).stream().anyMatch(r -> counts(get(r)));
        return;
      }
      run(pc, instruction);
      if (pc + 1 == start) {
        arrive(pc, start);
        return;
      }
    }
  }

  private void run(int pc, Instruction instruction) {
    if (instruction instanceof Compute compute) {
      compute(pc, compute);
    } else if (instruction instanceof Convert c) {
      Set<Formula> result = new LinkedHashSet<>();
      for (Formula value : get(c.value())) {
        result.add(
            value instanceof Formula.Unknown
                ? value
                : new Formula.Converted(c.to(), c.from(), value));
      }
      values.put(c.target(), result);
    } else if (instruction instanceof Check check) {
      test(
          Operator.NE,
          check.type(),
          get(check.actual()),
          get(check.expected()),
          reachOfUse(pc),
          pc);
    } else {
      access(pc, instruction);
    }
  }

  private void access(int pc, Instruction instruction) {
    boolean counts = Operands.of(instruction).stream().anyMatch(operand -> counts(get(operand)));
    if (instruction instanceof Fork fork) {
      counts = loops.live(fork.entry()).stream().anyMatch(r -> counts(get(r)));
    }
    boolean saves =
        (instruction instanceof Store
                || (instruction instanceof Atomic atomic && atomic.operator() != Operator.CAS))
            && !counts(get(Operands.of(instruction).get(0)));
    if (counts && !loops.traps.isSureFrom(pc)) {
      stores.set(pc, saves);
      escapes |= !saves;
    }
    isUsable &= !(counts && !(instruction instanceof Store) && wait.contains(pc));
    Formula address = Formula.Unknown.INDEPENDENT;
    if (instruction instanceof Load load
        && !load.mode().order().isStrong()
        && wait.contains(pc)
        && !values.containsKey(EFFECT)
        && get(load.address()).size() == 1) {
      address = get(load.address()).iterator().next();
    }
    List<Integer> targets = Operands.written(instruction);
    for (int i = 0; i < targets.size(); i++) {
      values.put(
          targets.get(i),
          address instanceof Formula.Unknown || counts
              ? INDEPENDENT
              : Set.of(new Formula.Loaded(pc, i, address)));
    }
    if (instruction instanceof Atomic
        || (Operands.alwaysHasEffect(instruction) && !(instruction instanceof Barrier))) {
      values.put(EFFECT, INDEPENDENT);
    }
  }

  private void compute(int pc, Compute c) {
    Set<Formula> a = get(c.a());
    Set<Formula> b = get(c.b());
    Set<Formula> result;
    if (c.operator() == Operator.SLEEP || c.operator() == Operator.CLOCK) {
      // Time is taken to pass between passes. What a thread does after the wait begins anew.
      b.stream().filter(term -> term.counts() && wait.contains(pc)).forEach(sleeps::add);
      result = wait.contains(pc) ? a : INDEPENDENT;
    } else if (!loops.live(pc + 1).get(c.target())) {
      result = INDEPENDENT;
    } else if (c.operator().isComparison() && (counts(a) || counts(b))) {
      test(c.operator(), c.type(), a, b, loops.reach(c.target(), pc + 1), pc);
      result = union(Set.of(ZERO), Set.of(new Formula.Literal(1)));
    } else if (c.operator().isComparison()) {
      result = union(Set.of(ZERO), Set.of(new Formula.Literal(1)));
    } else if (c.operator() == Operator.SELECT) {
      test(Operator.NE, Type.U64, get(c.c()), Set.of(ZERO), loops.reach(c.target(), pc + 1), pc);
      result = apply(Operator.MOVE, c.type(), union(a, b), Set.of(ZERO), Set.of(ZERO));
    } else if ((c.operator() == Operator.MIN || c.operator() == Operator.MAX)
        && !c.type().isFloat()
        && (counts(a) || counts(b))) {
      test(Operator.LT, c.type(), a, b, loops.reach(c.target(), pc + 1), pc);
      result = apply(Operator.MOVE, c.type(), union(a, b), Set.of(ZERO), Set.of(ZERO));
    } else {
      result = apply(c.operator(), c.type(), a, b, get(c.c()));
    }
    values.put(c.target(), result);
  }

  private Reach reachOfUse(int pc) {
    return loops.traps.guards(pc) ? Reach.TRAP : Reach.ANYTHING;
  }

  private void test(
      Operator comparison, Type type, Set<Formula> left, Set<Formula> right, Reach reach, int pc) {
    for (Formula a : left) {
      for (Formula b : right) {
        if (!a.counts() && !b.counts()) {
          continue;
        }
        if (!(a instanceof Formula.Unknown) && !(b instanceof Formula.Unknown)) {
          tests.merge(
              new Formula.Computed(comparison, type, a, b, ZERO),
              reach,
              (x, y) -> x.compareTo(y) > 0 ? x : y);
        } else if (reach == Reach.TRAP
            && comparison != Operator.EQ
            && comparison != Operator.NE
            && apply(Operator.SUB, type, a, b, ZERO) == Formula.Unknown.OFFSET) {
          hasUnknownLimit = true;
          Formula count = a.counts() ? a : b;
          if (!(count instanceof Formula.Unknown)) {
            limited.add(new Formula.Computed(Operator.MOVE, type, count, ZERO, ZERO));
          }
          hasUnknownTest |= wait.contains(pc);
        } else if (reach != Reach.TIME) {
          escapes = true;
          isUsable &= !wait.contains(pc);
        }
      }
    }
  }

  private static Set<Formula> apply(
      Operator operator, Type type, Set<Formula> left, Set<Formula> right, Set<Formula> third) {
    Set<Formula> result = new LinkedHashSet<>();
    for (Formula a : left) {
      for (Formula b : right) {
        third.forEach(c -> result.add(apply(operator, type, a, b, c)));
      }
    }
    return result.size() > MOST_TERMS ? widen(result) : result;
  }

  private static Formula apply(Operator operator, Type type, Formula a, Formula b, Formula c) {
    if (operator == Operator.MOVE && type.bytes() == Long.BYTES) {
      return a;
    } else if (operator == Operator.OR && a instanceof Formula.Computed low && areHalves(low, b)) {
      return low.a();
    } else if (a instanceof Formula.Literal x
        && b instanceof Formula.Literal y
        && c instanceof Formula.Literal z) {
      return new Formula.Literal(Arithmetic.apply(operator, type, x.bits(), y.bits(), z.bits()));
    }
    Formula term = new Formula.Computed(operator, type, a, b, c);
    boolean known = Stream.of(a, b, c).noneMatch(Formula.Unknown.class::isInstance);
    return known && term.size() <= LARGEST_TERM ? term : forget(term);
  }

  /** A call passes a 64-bit value in two halves, and joins them again. */
  private static boolean areHalves(Formula.Computed low, Formula high) {
    Formula width = new Formula.Literal(Integer.SIZE);
    Formula upper = new Formula.Computed(Operator.SHR, Type.U64, low.a(), width, ZERO);
    return low.operator() == Operator.MOVE
        && low.type() == Type.U32
        && high.equals(new Formula.Computed(Operator.SHL, Type.U64, upper, width, ZERO));
  }

  private static Formula.Unknown forget(Formula term) {
    if (!term.counts()) {
      return Formula.Unknown.INDEPENDENT;
    } else if (term instanceof Formula.Converted converted) {
      return forget(converted.value());
    } else if (term instanceof Formula.Computed c) {
      boolean adds =
          c.operator() == Operator.MOVE
              || c.operator() == Operator.ADD
              || c.operator() == Operator.SUB;
      return adds && c.a().counts() != c.b().counts()
          ? forget(c.a().counts() ? c.a() : c.b())
          : Formula.Unknown.ANY;
    }
    return term == Formula.Unknown.ANY ? Formula.Unknown.ANY : Formula.Unknown.OFFSET;
  }

  /** Keeps the first term, which gives the first tests, and what is known of all. */
  private static Set<Formula> widen(Set<Formula> terms) {
    Set<Formula> wide = new LinkedHashSet<>(List.of(terms.iterator().next()));
    terms.forEach(term -> wide.add(forget(term)));
    return wide;
  }

  private void arrive(int from, int label) {
    BitSet live = loops.live(label);
    Map<Integer, Set<Formula>> now = new HashMap<>(values);
    now.keySet().removeIf(r -> r != EFFECT && !live.get(r));
    if (!wait.contains(label)) {
      now.computeIfPresent(
          clock, (r, old) -> old.stream().anyMatch(this::isTime) ? INDEPENDENT : old);
    }
    boolean counting = now.values().stream().anyMatch(CounterUses::counts);
    boolean goesRound = label == wait.head() && wait.contains(from);
    if (label == start || (goesRound && lap == 1)) {
      if (counting || wait.contains(from)) {
        beginNextPass(now, label);
      }
      return;
    } else if (!counting && !wait.contains(label)) {
      return;
    }
    int key = label + (goesRound || lap == 1 ? code.size() + 1 : 0);
    Map<Integer, Set<Formula>> before = atLabel.get(key);
    if (before != null) {
      Set<Integer> all = new HashSet<>(before.keySet());
      all.addAll(now.keySet());
      for (int r : all) {
        Set<Formula> old = before.getOrDefault(r, unchanged(r));
        now.put(r, join(old, now.getOrDefault(r, unchanged(r)), label <= from));
      }
    }
    if (!now.equals(before)) {
      atLabel.put(key, now);
      pending.add(key);
    }
  }

  private static Set<Formula> join(Set<Formula> old, Set<Formula> added, boolean backwards) {
    Set<Formula> all = union(old, added);
    if (all.size() <= (backwards ? MOST_TERMS_ROUND_A_LOOP : MOST_TERMS)) {
      return all;
    }
    Set<Formula> wide = new LinkedHashSet<>(old);
    added.stream().filter(term -> !old.contains(term)).forEach(term -> wide.add(forget(term)));
    return wide;
  }

  private void beginNextPass(Map<Integer, Set<Formula>> now, int at) {
    now.forEach(
        (r, terms) -> {
          if (Arrays.binarySearch(counters, r) >= 0) {
            // A pass that misses the start has counted twice by now.
            next.merge(r, at == start ? terms : unchanged(r), CounterUses::union);
          } else if (r == EFFECT) {
            mayProgress = true;
          } else if (loops.reach(r, at) != Reach.TIME) {
            for (Formula term : terms) {
              // A time that is noted again only puts a limit off.
              boolean changes = !unchanged(r).contains(term);
              mayProgress |= changes;
              escapes |= term.counts() && !isTime(term);
              if (changes && !isTime(term)) {
                progressing.set(r);
              }
            }
          }
        });
  }

  private Set<Formula> get(Operand operand) {
    if (operand instanceof Operand.Register register) {
      return get(register.index());
    }
    return Set.of(
        operand instanceof Operand.Constant constant
            ? new Formula.Literal(constant.bits())
            : new Formula.Index((Operand.Special) operand));
  }

  private Set<Formula> get(int register) {
    return values.getOrDefault(register, unchanged(register));
  }

  private static Set<Formula> unchanged(int register) {
    return Set.of(new Formula.Input(register, false));
  }

  private static boolean counts(Set<Formula> terms) {
    return terms.stream().anyMatch(Formula::counts);
  }

  private static Set<Formula> union(Set<Formula> first, Set<Formula> second) {
    Set<Formula> all = new LinkedHashSet<>(first);
    all.addAll(second);
    return all;
  }
}
