package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Code that reads one word until it finds one value there. Each read is taken to find that value,
 * or any other, and registers that differ from one visit to the next become unknown. It fits if it
 * has no effect until it has found the value, and if it ends once the word keeps that.
 */
final class WordLoop {
  private static final int MOST_PATHS = 512;

  /** How it ends. */
  enum Kind {
    /** On a load. */
    WAITS,
    /** On a load, or an atomic that changes nothing. */
    POLLS,
    /** On an atomic that replaces the value, and so takes a lock. */
    TAKES
  }

  /** What it leaves in the word, if it takes it. */
  long held;

  /** Whether it is right only if every holder leaves that same value. */
  boolean needsHeldAlike;

  // The qualifiers of all its accesses, and of those on which it can end.
  private final Set<Mode> modes = new HashSet<>();
  private final Set<Mode> endingModes = new HashSet<>();

  private final ProofRun run;
  private final SyncWord word;
  private final Kind kind;
  private final long address;
  private final Symbol wanted;
  private final @Nullable Symbol other;
  private final UnaryOperator<Symbol> tests;

  // By instruction: the state at each access, that in which it ends the loop, and the accesses that
  // can follow it if it finds the value.
  private final Map<Integer, Lookahead> accesses = new TreeMap<>();
  private final Map<Integer, Lookahead> ends = new TreeMap<>();
  private final NavigableMap<Integer, Set<Integer>> afterFinding = new TreeMap<>();
  private final Deque<Integer> left = new ArrayDeque<>();
  private final List<Step> steps = new ArrayList<>();
  private boolean fits = true;
  private int paths;

  private WordLoop(
      ProofRun run,
      SyncWord word,
      Kind kind,
      Lookahead start,
      Symbol wanted,
      @Nullable Symbol other,
      UnaryOperator<Symbol> tests) {
    this.tests = tests;
    this.run = run;
    this.word = word;
    this.kind = kind;
    this.wanted = wanted;
    this.other = other;
    address = start.input(0) instanceof Symbol.Constant constant ? constant.bits() : 0;
    needsHeldAlike = other instanceof Symbol.Constant;
    reach(start.copy(), null);
    while (!left.isEmpty() && fits) {
      access(requireNonNull(accesses.get(left.remove())));
    }
    fits &=
        !ends.isEmpty()
            && endsOnceFound()
            && ends.values().stream().map(end -> end.pc).distinct().count() == 1;
    fits = fits && !end().hidesTaint();
    steps.forEach(step -> step.reached |= fits && other != null);
  }

  /** Null unless a look-ahead is at a loop that waits for a value. */
  static @Nullable WordLoop awaiting(
      ProofRun run, SyncWord word, Kind kind, Lookahead start, Symbol wanted) {
    WordLoop loop =
        new WordLoop(
            run, word, kind, start, wanted, Symbol.Variable.anyBut(wanted), symbol -> symbol);
    return loop.fits ? loop : null;
  }

  /**
   * The same for a loop of loads that waits for any value of a class.
   *
   * @param failing null to follow only the reads that find one
   * @param tests gives the result of a test, if all of a class have the same
   */
  static @Nullable WordLoop onClasses(
      ProofRun run,
      SyncWord word,
      Lookahead start,
      Symbol ending,
      @Nullable Symbol failing,
      UnaryOperator<Symbol> tests) {
    WordLoop loop = new WordLoop(run, word, Kind.WAITS, start, ending, failing, tests);
    return loop.fits ? loop : null;
  }

  /** Null unless it is at one that takes the word, which is free, as a lock. */
  static @Nullable WordLoop taking(ProofRun run, SyncWord word, Lookahead start) {
    Symbol free = new Symbol.Constant(word.last.value);
    WordLoop alone = new WordLoop(run, word, Kind.TAKES, start, free, null, symbol -> symbol);
    WordLoop loop = alone.fits ? awaiting(run, word, Kind.TAKES, start, free) : null;
    if (loop == null && alone.fits) {
      loop =
          new WordLoop(
              run,
              word,
              Kind.TAKES,
              start,
              free,
              new Symbol.Constant(alone.held),
              symbol -> symbol);
    }
    return loop != null && loop.fits ? loop : null;
  }

  /** The qualifiers of a strong access of just that word, at which a look-ahead stands. */
  static @Nullable Mode modeOfAccess(ProofRun run, Lookahead at, SyncWord word, long address) {
    Step step = at.step();
    if ((step.kind != Step.Kind.LOAD && step.kind != Step.Kind.ATOMIC)
        || step.isGuarded()
        || step.type().bytes() != word.bytes
        || step.bytes() != word.bytes
        || at.meetsTaint()
        || !at.input(0).equals(new Symbol.Constant(address))) {
      return null;
    }
    Mode mode = run.qualifiers.modeAt(at.warp, step, word.page.storage, word.offset);
    return mode.order().isStrong() && mode.proxy() == Proxy.GENERIC ? mode : null;
  }

  /** The lane once it is through. */
  Lookahead end() {
    Lookahead end = ends.values().iterator().next();
    ends.values().forEach(end::widenBy);
    return end;
  }

  /** Qualifiers that give no more than those of any way through it. */
  Mode weakest() {
    return Mode.of(
        endingModes.stream().allMatch(mode -> mode.order().acquires())
            ? Order.ACQUIRE
            : Order.RELAXED,
        modes.stream().map(Mode::scope).reduce(Scope.SYS, Lock::narrower));
  }

  private void access(Lookahead at) {
    Step step = at.step();
    Mode mode = requireNonNull(modeOfAccess(run, at, word, address));
    modes.add(mode);
    steps.add(step);
    Lookahead found = at.copy().give(Symbol.loaded(step.type(), wanted));
    Lookahead missed = other == null ? null : at.copy().give(Symbol.loaded(step.type(), other));
    if (!(step.instruction instanceof Atomic atomic) || isPoll(at, atomic)) {
      follow(found, step.pc, mode);
    } else if (kind == Kind.TAKES && at.input(1) instanceof Symbol.Constant operand) {
      Operation operation = new Operation(atomic.operator(), atomic.type(), operand.bits());
      long value = operation.applyTo(wanted.bits());
      fits &= value != wanted.bits() && (ends.isEmpty() || value == held);
      fits &=
          atomic.operator() == Operator.CAS
              ? Symbol.stripped(at.input(2), word.bytes).equals(wanted)
              : other == null
                  || (other instanceof Symbol.Constant
                      && operation.applyTo(other.bits()) == other.bits());
      held = value;
      found.advance(this::decide, false);
      endingModes.add(mode);
      ends.put(step.pc, found);
    } else {
      fits = false;
    }
    if (missed != null) {
      follow(missed, null, mode);
    }
  }

  private boolean isPoll(Lookahead at, Atomic atomic) {
    return kind != Kind.WAITS
        && atomic.operator() != Operator.CAS
        && at.input(1) instanceof Symbol.Constant operand
        && Probe.isPoll(at.warp.code, at.step(), operand.bits());
  }

  /** Follows every path to the next access. Fences on the way count for nothing. */
  private void follow(Lookahead from, @Nullable Integer foundAt, Mode mode) {
    Lookahead leaving = foundAt == null || kind == Kind.TAKES ? null : from.copy();
    Deque<Lookahead> forks = new ArrayDeque<>(List.of(from));
    boolean leaves = false;
    while (!forks.isEmpty() && fits && !leaves) {
      fits = paths++ < MOST_PATHS;
      Lookahead at = forks.remove();
      Step step = at.advance(this::decide, true);
      if (step.kind == Step.Kind.FENCE && leaving == null) {
        steps.add(step);
        forks.add(at.give(Symbol.UNKNOWN));
      } else if (step.kind == Step.Kind.BRANCH && !at.meetsTaint()) {
        forks.add(at.copy().give(Symbol.UNKNOWN));
        at.pc = at.warp.code.destination(step);
        forks.add(at);
      } else if (leaving != null && modeOfAccess(run, at, word, address) == null) {
        leaves = true;
      } else {
        reach(at, foundAt);
      }
    }
    if (leaves) {
      // Whatever comes next, the interpreter runs it.
      requireNonNull(leaving).advance(this::decide, false);
      endingModes.add(mode);
      ends.put(foundAt, leaving);
    }
  }

  private void reach(Lookahead at, @Nullable Integer foundAt) {
    at.dropDead();
    Lookahead known =
        modeOfAccess(run, at, word, address) == null ? at : accesses.putIfAbsent(at.pc, at);
    if (foundAt != null) {
      afterFinding.computeIfAbsent(foundAt, unused -> new TreeSet<>()).add(at.pc);
    }
    if (known == null || known.widenBy(at)) {
      left.add(at.pc);
    }
    fits &= modeOfAccess(run, known == null ? at : known, word, address) != null;
  }

  private boolean endsOnceFound() {
    Set<Integer> ending = new HashSet<>(ends.keySet());
    for (int before = 0; before < ending.size(); ) {
      before = ending.size();
      afterFinding
          .descendingMap()
          .forEach(
              (pc, next) -> {
                if (ending.containsAll(next)) {
                  ending.add(pc);
                }
              });
    }
    return ending.containsAll(accesses.keySet());
  }

  private Symbol decide(Symbol symbol) {
    return tests.apply(UpdateLoop.decideEquality(symbol, word.bytes));
  }
}
