package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Code that takes a lock: whichever of "free" and "held" each of its reads of one word finds, it
 * has no effect until an atomic turns the one into the other; and if the word stays free, one does.
 */
final class AcquireLoop {
  private static final int MOST_PATHS = 512;

  /** What it leaves in the word. */
  long held;

  /** Whether it is right only if every holder leaves that same value. */
  boolean needsHeldAlike;

  boolean acquires = true;

  /** The narrowest of its accesses. */
  Scope scope = Scope.SYS;

  private final ProofRun run;
  private final SyncWord word;
  private final long address;
  private final Term free;
  private final Term taken;

  // By instruction: the state at each access, that after its success, and those that a free word
  // leads to.
  private final Map<Integer, Lookahead> accesses = new TreeMap<>();
  private final Map<Integer, Lookahead> ends = new TreeMap<>();
  private final Map<Integer, Set<Integer>> whileFree = new TreeMap<>();
  private final Deque<Integer> left = new ArrayDeque<>();
  private final List<Step> steps = new ArrayList<>();
  private boolean fits = true;
  private int paths;

  private AcquireLoop(ProofRun run, SyncWord word, Lookahead start, @Nullable Long held) {
    this.run = run;
    this.word = word;
    address = start.input(0).bits();
    free = new Term.Constant(word.last.value);
    taken = held == null ? new Term.Variable(0, free, 0) : new Term.Constant(held);
    needsHeldAlike = held != null;
    reach(start, null);
    while (!left.isEmpty() && paths < MOST_PATHS) {
      access(requireNonNull(accesses.get(left.remove())));
    }
    fits &= paths < MOST_PATHS && !ends.isEmpty() && endsWhileFree();
    fits &= ends.values().stream().map(end -> end.pc).distinct().count() == 1;
  }

  /** Null if the lane is at no such code. The word is free. */
  static @Nullable AcquireLoop at(ProofRun run, Warp warp, int lane, Step step, SyncWord word) {
    Lookahead start = new Lookahead(warp, lane, step.pc);
    if (start.meetsMark()) {
      return null;
    }
    AcquireLoop loop = new AcquireLoop(run, word, start.copy(), null);
    if (!loop.fits && !loop.ends.isEmpty()) {
      loop = new AcquireLoop(run, word, start, loop.held);
    }
    if (!loop.fits || loop.end().hidesTaint()) {
      return null;
    }
    loop.steps.forEach(reached -> reached.reached = true);
    return loop;
  }

  /** The lane once it has the lock. */
  Lookahead end() {
    Lookahead end = ends.values().iterator().next();
    ends.values().forEach(end::widenBy);
    return end;
  }

  /** The qualifiers of a strong access of just that word, at which a look-ahead stands. */
  static @Nullable Mode modeOfAccess(ProofRun run, Lookahead at, SyncWord word, long address) {
    Step step = at.step();
    if ((step.kind != Step.Kind.LOAD && step.kind != Step.Kind.ATOMIC)
        || step.isGuarded()
        || step.type().bytes() != word.bytes
        || step.bytes() != word.bytes
        || at.meetsMark()
        || !at.input(0).equals(new Term.Constant(address))) {
      return null;
    }
    Mode mode = run.qualifiers.modeAt(at.warp, step, word.page.storage, word.offset);
    return mode.order().isStrong() && mode.proxy() == Proxy.GENERIC ? mode : null;
  }

  private void access(Lookahead at) {
    Step step = at.step();
    Mode mode =
        requireNonNull(run.qualifiers.modeAt(at.warp, step, word.page.storage, word.offset));
    scope = Lock.narrower(scope, mode.scope());
    steps.add(step);
    if (!(step.instruction instanceof Atomic atomic)) {
      follow(at.copy().give(Term.loaded(step.type(), free)), step.pc);
    } else if (at.input(1) instanceof Term.Constant operand) {
      Operation operation = new Operation(atomic.operator(), atomic.type(), operand.bits());
      long value = operation.applyTo(free.bits());
      fits &= value != free.bits() && (ends.isEmpty() || value == held);
      fits &=
          atomic.operator() == Operator.CAS
              ? Term.stripped(at.input(2), word.bytes).equals(free)
              : taken instanceof Term.Constant && operation.applyTo(taken.bits()) == taken.bits();
      held = value;
      acquires &= mode.order().acquires();
      Lookahead end = at.copy().give(Term.loaded(step.type(), free));
      end.advance(this::decide);
      ends.put(step.pc, end);
    } else {
      fits = false;
    }
    follow(at.copy().give(Term.loaded(step.type(), taken)), null);
  }

  /** Follows every path to the next access. Fences on the way count for nothing. */
  private void follow(Lookahead from, @Nullable Integer foundFreeAt) {
    Deque<Lookahead> forks = new ArrayDeque<>(List.of(from));
    while (!forks.isEmpty() && paths++ < MOST_PATHS) {
      Lookahead at = forks.remove();
      Step step = at.advance(this::decide);
      if (step.kind == Step.Kind.FENCE) {
        steps.add(step);
        forks.add(at.give(Term.UNKNOWN));
      } else if (step.kind == Step.Kind.BRANCH && !at.meetsMark()) {
        forks.add(at.copy().give(Term.UNKNOWN));
        at.pc = at.warp.code.destination(step);
        forks.add(at);
      } else {
        reach(at, foundFreeAt);
      }
    }
  }

  private void reach(Lookahead at, @Nullable Integer foundFreeAt) {
    if (modeOfAccess(run, at, word, address) == null) {
      fits = false;
      return;
    }
    if (foundFreeAt != null) {
      whileFree.computeIfAbsent(foundFreeAt, unused -> new TreeSet<>()).add(at.pc);
    }
    Lookahead known = accesses.putIfAbsent(at.pc, at);
    if (known == null || known.widenBy(at)) {
      left.add(at.pc);
      fits &= modeOfAccess(run, known == null ? at : known, word, address) != null;
    }
  }

  private boolean endsWhileFree() {
    Set<Integer> ending = new TreeSet<>(ends.keySet());
    for (int round = 0; round < accesses.size(); round++) {
      whileFree.forEach(
          (pc, next) -> {
            if (ending.containsAll(next)) {
              ending.add(pc);
            }
          });
    }
    return ending.containsAll(accesses.keySet());
  }

  private Term decide(Term term) {
    return UpdateLoop.decideEquality(term, word.bytes);
  }
}
