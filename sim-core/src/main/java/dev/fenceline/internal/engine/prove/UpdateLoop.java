package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A compare-and-swap loop that comes to one update of its word, such as a sum or a maximum. Each
 * value that it reads is a variable, taken in turn to be below, at and above the one bound with
 * which the loop compares it.
 */
final class UpdateLoop {
  private static final int MOST_ACCESSES = 128;
  private static final Symbol LATEST = new Symbol.Variable(0, null, 0);

  /** What it leaves in the word, given what it found there. */
  private record Outcome(Symbol found, Symbol left) {}

  private final ProofRun run;
  private final SyncWord word;
  private final long address;
  private final List<Outcome> outcomes = new ArrayList<>();
  private final Set<List<Object>> seen = new HashSet<>();
  private final List<Step> steps = new ArrayList<>();
  private @Nullable Lookahead end;
  private @Nullable Operation bound;
  private Scope scope = Scope.SYS;
  private boolean releases = true;
  private boolean alwaysWrites = true;
  private boolean swaps;
  private boolean fits = true;
  private int variables;

  private UpdateLoop(ProofRun run, SyncWord word, long address) {
    this.run = run;
    this.word = word;
    this.address = address;
  }

  /** Makes the update if the accessor's lane is at such a loop, and takes it past that. */
  static boolean run(ProofRun run, Accessor by, Step step, SyncWord word) {
    Lookahead start = new Lookahead(by.warp, by.lane, step.pc);
    UpdateLoop loop = new UpdateLoop(run, word, by.warp.read(step.inputs[0], by.lane));
    loop.access(start, null, false);
    Operation update = loop.fits && loop.swaps ? loop.update() : null;
    if (update == null
        || loop.end == null
        || loop.end.hidesTaint()
        || !UpdateSet.isOrdinary(update.type(), update.operand())
        || !UpdateSet.isOrdinary(update.type(), word.last.start)
        || !UpdateSet.isOrdinary(update.type(), word.last.value)
        || !UpdateSet.isOrdinary(update.type(), update.applyTo(word.last.value))) {
      return false;
    }
    run.words.judge(word, loop.scope, true);
    run.chains.rememberTries(word, loop.scope);
    StrongWrite write =
        run.strong.newWrite(
            word, Mode.of(loop.releases ? Order.RELEASE : Order.RELAXED, loop.scope));
    if (!loop.alwaysWrites) {
      write.mayBeLeftOut();
    }
    run.chains.update(word, write, update);
    loop.steps.forEach(reached -> reached.reached = true);
    loop.end.commit(symbol -> Symbol.UNKNOWN);
    return true;
  }

  /** Decides a test for equality of two symbols that are one, or that are known to differ. */
  static Symbol decideEquality(Symbol symbol, int bytes) {
    if (symbol instanceof Symbol.Applied test
        && (test.operator() == Operator.EQ || test.operator() == Operator.NE)
        && !test.type().isFloat()
        && test.type().bytes() == bytes) {
      Symbol a = Symbol.stripped(test.a(), bytes);
      Symbol b = Symbol.stripped(test.b(), bytes);
      boolean same = a.equals(b) && a instanceof Symbol.Variable variable && variable.isOneValue();
      if (same || differs(a, b) || differs(b, a)) {
        return truth(same == (test.operator() == Operator.EQ));
      }
    }
    return symbol;
  }

  private static boolean differs(Symbol a, Symbol b) {
    return a instanceof Symbol.Variable variable && b.equals(variable.differsFrom());
  }

  private static Symbol truth(boolean holds) {
    return new Symbol.Constant(holds ? 1 : 0);
  }

  /** Goes on from where a look-ahead stands, after a load or a failed swap has found a value. */
  private void access(Lookahead at, Symbol.@Nullable Variable latest, boolean afterLoad) {
    Step step = at.step();
    Mode mode = WordLoop.modeOfAccess(run, at, word, address);
    fits &= steps.size() < MOST_ACCESSES && (mode != null || latest != null);
    if (!fits) {
      return;
    } else if (mode == null) {
      alwaysWrites = false;
      outcomes.add(new Outcome(requireNonNull(latest), latest));
      endAt(at);
      return;
    }
    scope = Lock.narrower(scope, mode.scope());
    steps.add(step);
    Symbol compare = null;
    if (step.instruction instanceof Atomic atomic && atomic.operator() == Operator.CAS) {
      compare = Symbol.stripped(at.input(2), word.bytes);
      fits &= latest == null ? compare instanceof Symbol.Constant : compare.equals(latest);
      swaps = true;
      releases &= mode.order().releases();
      outcomes.add(new Outcome(compare, Symbol.stripped(at.input(1), word.bytes)));
      Lookahead done = at.copy().give(Symbol.loaded(step.type(), compare));
      done.advance(this::decide, false);
      endAt(done);
    } else {
      // Two loads in a row would be a wait.
      fits &= step.kind == Step.Kind.LOAD && !afterLoad;
    }
    at.replaceLive(symbol -> renamed(symbol, latest, latest));
    List<Object> state =
        List.of(
            at.pc,
            latest == null
                ? LATEST
                : new Symbol.Variable(
                    1,
                    latest.differsFrom() instanceof Symbol.Constant guess ? guess : null,
                    latest.order()),
            at.copy().replaceLive(symbol -> renamed(symbol, latest, LATEST)));
    for (int order = seen.add(state) ? -1 : 2; order <= 1; order++) {
      Symbol.Variable found = new Symbol.Variable(++variables, compare, order);
      Lookahead next = at.copy().give(Symbol.loaded(step.type(), found));
      next.advance(this::decide, false);
      access(next, found, compare == null);
    }
  }

  private void endAt(Lookahead at) {
    end = end == null ? at : end;
    fits &= end.pc == at.pc;
    end.widenBy(at);
  }

  /** The update that has all the outcomes, if there is one. */
  private @Nullable Operation update() {
    List<Operation> candidates = new ArrayList<>();
    if (bound != null) {
      candidates.add(new Operation(Operator.MAX, bound.type(), bound.operand()));
      candidates.add(new Operation(Operator.MIN, bound.type(), bound.operand()));
    } else {
      outcomes.forEach(outcome -> candidates.addAll(updatesIn(outcome)));
    }
    return candidates.stream()
        .filter(update -> update.type().bytes() == word.bytes)
        .filter(update -> outcomes.stream().allMatch(outcome -> gives(update, outcome)))
        .findFirst()
        .orElse(null);
  }

  private boolean gives(Operation update, Outcome outcome) {
    if (!(outcome.found() instanceof Symbol.Variable found)) {
      return outcome.left().equals(new Symbol.Constant(update.applyTo(outcome.found().bits())));
    }
    if (outcome.left().equals(found) && !run.keeps(Rule.SWAPS_ARE_RETRIED)) {
      return true;
    }
    if (bound != null) {
      int gain = update.operator() == Operator.MAX ? -found.order() : found.order();
      return (gain <= 0 && outcome.left().equals(found))
          || (gain >= 0 && outcome.left().equals(new Symbol.Constant(bound.operand())));
    }
    return updatesIn(outcome).equals(List.of(update));
  }

  private List<Operation> updatesIn(Outcome outcome) {
    List<Operation> updates =
        Updates.of(outcome.left(), outcome.found(), word.bytes, Symbol.Constant.class::isInstance);
    return updates == null ? List.of() : updates;
  }

  private Symbol decide(Symbol symbol) {
    Symbol decided = decideEquality(symbol, word.bytes);
    if (!(decided instanceof Symbol.Applied applied)
        || applied.from() != null
        || applied.type().bytes() != word.bytes) {
      return decided;
    }
    Operator operator = applied.operator();
    Symbol a = Symbol.stripped(applied.a(), word.bytes);
    Symbol b = Symbol.stripped(applied.b(), word.bytes);
    boolean equality = operator == Operator.EQ || operator == Operator.NE;
    if (equality
        && a instanceof Symbol.Variable
        && a.equals(b)
        && bound != null
        && bound.type() == applied.type()) {
      // A word that is only raised or lowered holds no NaN; no other update is made with a bound.
      return truth(operator == Operator.EQ);
    }
    Symbol other = a instanceof Symbol.Variable ? b : a;
    if (!((a instanceof Symbol.Variable ? a : b) instanceof Symbol.Variable variable)
        || !(other instanceof Symbol.Constant)
        || !(operator.isComparison() || operator == Operator.MIN || operator == Operator.MAX)) {
      return decided;
    }
    if (bound == null && !equality) {
      bound = new Operation(Operator.MOVE, applied.type(), other.bits());
    }
    if (bound == null
        || bound.operand() != other.bits()
        || (bound.type() != applied.type() && (!equality || applied.type().isFloat()))) {
      return decided;
    }
    int order = variable.equals(a) ? variable.order() : -variable.order();
    return operator.isComparison()
        ? new Symbol.Constant(Arithmetic.apply(operator, Type.S32, order, 0, 0))
        : Symbol.loaded(applied.type(), (operator == Operator.MAX) == (order > 0) ? a : b);
  }

  /** Older variables than the latest become unknown. */
  private static Symbol renamed(Symbol symbol, @Nullable Symbol latest, @Nullable Symbol name) {
    return Symbol.replaced(
        symbol, variable -> variable.equals(latest) ? requireNonNull(name) : Symbol.UNKNOWN);
  }
}
