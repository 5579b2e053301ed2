package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Follows a spin's last pass, in which the poll fails and time is up, to see where that leads. */
final class Expiry {
  /** Where a path ends. */
  enum Fate {
    /** At the head of the loop. */
    REPEATS,
    /** In a trap, having read nothing but what the loop polls. */
    TRAPS,
    /** In a trap, after other reads or by a test that has nothing to do with the loop. */
    TRAPS_LATER,
    LEAVES,
    /** There were too many paths to follow. */
    UNKNOWN
  }

  private static final int MOST_STEPS = 40_000;
  private static final int MOST_PATHS = 400;
  private static final int LONGEST_SEQUEL = 1_000;

  private record Result(Node node, int visit, int element) {}

  private record Update(Instruction.Atomic atomic, List<Term> operands, Term old) {}

  /** A path so far. */
  private static final class Path {
    final Trail trail = new Trail();
    final Map<Integer, Term> registers = new HashMap<>();
    final Facts facts = new Facts(trail);
    final List<Update> updates = new ArrayList<>();
    final Map<Node, Integer> visits = new HashMap<>();
    final Map<Term, Boolean> polls = new HashMap<>();
    Node node;
    @Nullable Term counted;
    @Nullable Term bound;
    int stepsOutside;
    boolean readOther;
    boolean testedOther;
    boolean testedPoll;

    Path(Node node) {
      this.node = node;
    }

    void set(int register, Term value) {
      trail.put(registers, register, value);
    }

    /** What takes the path back to where it is now. */
    Runnable wayBack() {
      int changes = trail.length();
      int updated = updates.size();
      Term wasCounted = counted;
      Term wasBound = bound;
      int steps = stepsOutside;
      boolean[] flags = {readOther, testedOther, testedPoll};
      return () -> {
        trail.goBackTo(changes);
        updates.subList(updated, updates.size()).clear();
        counted = wasCounted;
        bound = wasBound;
        stepsOutside = steps;
        readOther = flags[0];
        testedOther = flags[1];
        testedPoll = flags[2];
      };
    }
  }

  private final Terms terms;
  private final Spin spin;
  private final Spin.Limit limit;
  private final Set<Fate> fates = EnumSet.noneOf(Fate.class);
  private boolean works;
  private boolean skips;
  private boolean adds;
  private boolean testsPoll;
  private int steps;
  private int paths;

  private Expiry(Terms terms, Spin spin, Spin.Limit limit) {
    this.terms = terms;
    this.spin = spin;
    this.limit = limit;
  }

  static Expiry of(Terms terms, Spin spin, Spin.Limit limit) {
    Expiry expiry = new Expiry(terms, spin, limit);
    Path start = new Path(spin.head);
    start.registers.put(
        limit.counter(), limit.slope() == 0 ? terms.unknown(limit) : terms.constant(0));
    expiry.follow(
        start,
        false,
        (failed, fate) -> {
          if (fate == Fate.REPEATS) {
            expiry.works |=
                failed.updates.stream().anyMatch(update -> expiry.progresses(update, failed.facts));
            expiry.follow(
                expiry.atLimit(failed),
                true,
                (ended, last) -> {
                  expiry.fates.add(last);
                  expiry.skips |= last == Fate.REPEATS && skipsAccess(failed, ended);
                  expiry.adds |= last == Fate.REPEATS && skipsAccess(ended, failed);
                  expiry.testsPoll |= last != Fate.REPEATS && ended.testedPoll;
                });
          }
        });
    return expiry;
  }

  boolean can(Fate fate) {
    return fates.contains(fate);
  }

  /** Whether the limit leads to a trap and nothing else, if only in some threads. */
  boolean surelyTraps() {
    Set<Fate> ends = EnumSet.of(Fate.TRAPS, Fate.TRAPS_LATER);
    boolean othersWait =
        !adds && !skips && (limit.counter() == spin.clock || (!testsPoll && spin.isFinal(limit)));
    return !Collections.disjoint(fates, ends)
        && fates.stream()
            .allMatch(fate -> ends.contains(fate) || (fate == Fate.REPEATS && othersWait));
  }

  /**
   * Whether a pass that fails in good time may get something done, so that passes must be counted.
   */
  boolean works() {
    return works;
  }

  /**
   * Whether no pass goes round before the limit, so that the test is a lower bound and no limit.
   */
  boolean isNeverReached() {
    return fates.isEmpty();
  }

  /** Whether a pass after the limit leaves out an access of those before. */
  boolean skips() {
    return skips;
  }

  /** The same pass again, with the same values read, but with the counter at its limit. */
  private Path atLimit(Path failed) {
    Path again = new Path(spin.head);
    again.facts.addAll(failed.facts);
    Term counter = terms.unknown(limit);
    if (limit.slope() != 0
        && failed.counted != null
        && failed.bound != null
        && failed.counted.head instanceof Long counted
        && failed.bound.head instanceof Long bound) {
      counter = terms.constant(limit.slope() * (bound + limit.overshoot() - counted));
    }
    again.registers.put(limit.counter(), counter);
    return again;
  }

  /** Tells of each path that passes the test of the limit. */
  private void follow(Path path, boolean expired, BiConsumer<Path, Fate> ends) {
    for (Deque<Runnable> pending = new ArrayDeque<>(List.of(path.wayBack()));
        !pending.isEmpty(); ) {
      Cancellation.check();
      pending.pop().run();
      Fate fate = advance(path, expired, pending);
      if (++paths > MOST_PATHS || steps > MOST_STEPS) {
        fates.add(Fate.UNKNOWN);
        return;
      } else if (fate != null && path.counted != null) {
        ends.accept(path, fate);
      }
    }
  }

  private @Nullable Fate advance(Path path, boolean expired, Deque<Runnable> others) {
    while (++steps <= MOST_STEPS) {
      Node node = path.node;
      boolean inside = path.stepsOutside == 0 && spin.body.contains(node);
      int visit = path.visits.getOrDefault(node, 0) + 1;
      path.trail.put(path.visits, node, visit);
      if (inside && visit > 1 && node.equals(spin.head)) {
        return Fate.REPEATS;
      } else if (!inside && (!expired || path.counted == null)) {
        return null;
      } else if (node.instruction instanceof Trap) {
        return path.readOther || path.testedOther ? Fate.TRAPS_LATER : Fate.TRAPS;
      } else if (!inside && (node.ends() || ++path.stepsOutside > LONGEST_SEQUEL)) {
        return Fate.LEAVES;
      }
      path.node = node.next;
      if (node.isBranch()) {
        Term condition = terms.of(node.condition(), path.registers);
        Boolean known = path.facts.truthOf(condition);
        if (known == null && (visit > 2 || path.readOther)) {
          return inside ? null : Fate.LEAVES;
        } else if (known == null) {
          boolean polled = condition.mentions(this::varies);
          path.testedOther |=
              expired && path.counted != null && !polled && !condition.mentions(limit::equals);
          path.testedPoll |= expired && path.counted != null && polled;
          Runnable back = path.wayBack();
          others.push(
              () -> {
                back.run();
                path.node = node.taken;
                path.facts.assume(condition, true);
              });
          path.facts.assume(condition, false);
        } else if (known) {
          path.node = node.taken;
        }
      } else if (node.equals(limit.test())) {
        test(path, expired);
      } else if (node.isPure()) {
        path.set(node.writes().get(0), terms.resultOf(node, path.registers));
      } else {
        works |= !expired && Operands.alwaysHasEffect(node.instruction);
        access(node, visit, inside, path);
      }
    }
    return Fate.UNKNOWN;
  }

  private void test(Path path, boolean expired) {
    List<Operand> sides = Operands.of(limit.comparison());
    path.counted = terms.of(sides.get(limit.counted()), path.registers);
    path.bound = terms.of(sides.get(1 - limit.counted()), path.registers);
    Term real = terms.resultOf(limit.test(), path.registers);
    long value = expired ? limit.expired() : 1 - limit.expired();
    path.set(limit.comparison().target(), terms.constant(value));
    if (expired) {
      path.facts.assume(real, value != 0);
    }
  }

  private void access(Node node, int visit, boolean inside, Path path) {
    List<Integer> targets = node.writes();
    if (!targets.isEmpty() && !Operands.of(node.instruction).isEmpty()) {
      Term address = terms.of(Operands.of(node.instruction).get(0), path.registers);
      if (inside) {
        path.trail.put(path.polls, address, true);
      }
      path.readOther |= !path.polls.containsKey(address);
    }
    path.readOther |= !inside && node.instruction instanceof Barrier;
    if (node.instruction instanceof Instruction.Atomic atomic) {
      path.updates.add(
          new Update(
              atomic,
              Operands.of(atomic).stream()
                  .map(operand -> terms.of(operand, path.registers))
                  .toList(),
              terms.unknown(new Result(node, visit, 0))));
    }
    for (int element = 0; element < targets.size(); element++) {
      path.set(targets.get(element), terms.unknown(new Result(node, visit, element)));
    }
  }

  /** Whether an atomic may have changed memory in a way that the next pass does not just repeat. */
  private boolean progresses(Update update, Facts facts) {
    boolean varies = update.operands().stream().anyMatch(operand -> operand.mentions(this::varies));
    if (!varies || update.atomic().operator() != Operator.CAS) {
      return varies || surelyChanges(update, facts);
    }
    Type type = update.atomic().type();
    Term compared = update.operands().get(2);
    return Stream.of(
            terms.equal(type, update.old(), compared), terms.equal(type, compared, update.old()))
        .map(facts::truthOf)
        .noneMatch(Boolean.FALSE::equals);
  }

  /** Whether a pass goes round only if an atomic changed memory, as one that takes a token does. */
  private boolean surelyChanges(Update update, Facts facts) {
    Type type = update.atomic().type();
    Term old = update.old();
    Term value = update.operands().get(1);
    Term ones = terms.constant(Arithmetic.normalise(type, -1));
    Predicate<Term> wasNot =
        kept ->
            Boolean.FALSE.equals(facts.truthOf(terms.equal(type, old, kept)))
                || (kept.head instanceof Long bits
                    && facts.ruleOut(old, Arithmetic.normalise(type, bits)));
    OptionalLong mask =
        value.constant().stream().map(bits -> Arithmetic.normalise(type, bits)).findFirst();
    return switch (update.atomic().operator()) {
      case EXCH -> wasNot.test(value);
      case CAS -> {
        Term compared = update.operands().get(2);
        yield !compared.equals(value)
            && Boolean.TRUE.equals(facts.truthOf(terms.equal(type, old, compared)));
      }
      case AND ->
          !mask.equals(ones.constant()) && wasNot.test(value) && wasNot.test(terms.constant(0));
      case OR -> !value.is(0) && wasNot.test(value) && wasNot.test(ones);
      default -> false;
    };
  }

  /** Whether an unknown can differ from one pass to the next. */
  private boolean varies(Object name) {
    return name instanceof Result
        || (name instanceof Operand.Register register && spin.writes(register.index()));
  }

  private static boolean skipsAccess(Path one, Path other) {
    return one.visits.keySet().stream()
        .anyMatch(node -> !node.isPure() && !node.isBranch() && !other.visits.containsKey(node));
  }
}
