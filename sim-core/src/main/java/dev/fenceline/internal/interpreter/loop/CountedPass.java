package dev.fenceline.internal.interpreter.loop;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.analysis.Answers;
import dev.fenceline.internal.program.analysis.Loop;
import dev.fenceline.internal.program.analysis.Outlook;
import dev.fenceline.internal.program.analysis.Repetition;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A pass that had no effect, but changed registers. What {@link Repetition} foresees decides
 * whether the thread spins, or how many such passes it leaves out.
 */
final class CountedPass {
  /** So many passes are run one by one, if there is no other way to be exact. */
  static final int MOST_EXACT = 1024;

  private static final int MOST_UNFORESEEN = 16;
  private static final String INEXACT =
      "what follows this wait depends on how many tries it took, or how long, and not every number was tried";

  private enum Course {
    SPIN,
    SKIP,
    REACH_WATCHDOG,
    STAY_PATIENT,
    /** Goes on once more, so as to store a count that stands for any. */
    TRY_AGAIN,
    GIVE_UP
  }

  private final Interpreter interpreter;
  private final PassEnd end;
  private final Loop loop;
  private final Retries retries;
  private final int thread;
  private final Answers answers;
  private final List<Instruction> code;

  /** An earlier pass that began with the registers that the thread has now. */
  private final @Nullable Iteration recurring;

  /** The latest that began by polling the word that the next one will. */
  private final @Nullable Iteration alike;

  private final @Nullable Outlook outlook;

  /** After how many passes only a new value can lead to a trap, or -1. */
  private final long assertsAfter;

  CountedPass(Interpreter interpreter, ThreadState state, PassEnd end) {
    this.interpreter = interpreter;
    this.end = end;
    thread = state.thread;
    answers = state.answers;
    code = interpreter.code(thread).instructions();
    loop = end.last().loop();
    retries = end.last().retries().with(end.last(), answers.changes());
    recurring = find(pass -> Arrays.equals(pass.carried(), end.carried()));
    alike = find(pass -> pass.address() == end.address());
    Outlook foreseen = recurring == null && !isTainted(state) ? foresee(Long.MAX_VALUE) : null;
    assertsAfter = foreseen != null && foreseen.failsAgain() ? foreseen.passes() : -1;
    boolean goesOn = foreseen != null && (!foreseen.spins() || foreseen.overdue() != null);
    if (goesOn && !answers.canRepeat(requireNonNull(alike).firstEvent(), code)) {
      foreseen = foresee(1);
    } else if (goesOn && end.meets() && !interpreter.isSimulation()) {
      // Those whom it meets could not be made to choose alike, so it spins at the watchdog itself.
      foreseen = foresee(requireNonNull(foreseen).passes());
    }
    outlook = foreseen;
  }

  /** How many passes the thread could leave out, with this one. */
  long passes() {
    boolean spins = recurring != null || (outlook != null && outlook.spins());
    if (spins) {
      return end.isKept(isOneOfSeveral()) && !(end.meets() && hasPassingKinds())
          ? LoopWatch.ALL_PASSES
          : 1;
    }
    return outlook == null ? 1 : outlook.passes();
  }

  /** Goes on, leaving out as many passes as all whom the thread meets in them can. */
  void finish(ThreadState state, long passes) {
    boolean spins = recurring != null || (outlook != null && outlook.spins());
    if (passes == LoopWatch.ALL_PASSES) {
      spin(state);
    } else if (passes == 1 && end.meets() && spins && LoopWatch.isLedOn(interpreter, retries)) {
      end.repeat(state, retries.ended(), true);
    } else if (outlook == null) {
      boolean counts = !spins && retries.count() > MOST_UNFORESEEN;
      end.repeat(state, retries.oneTryLater(), counts);
    } else if (passes < outlook.passes() || outlook.spins()) {
      skip(state, foresee(passes), retries);
      if (end.meets() && hasPassingKinds()) {
        end.restart(state, requireNonNull(state.iterations).retries().ended());
      }
    } else if (interpreter.isSimulation() && passes > 1 && retries.count() < MOST_EXACT) {
      if (end.meets() || retries.count() < retries.skipsAfter()) {
        take(state, Course.STAY_PATIENT);
      } else {
        choose(state, List.of(Course.STAY_PATIENT, Course.SKIP));
      }
    } else if (end.meets() && passes > 1 && !interpreter.isLockstep()) {
      LoopWatch.needLockstep(interpreter, state, () -> take(state, Course.STAY_PATIENT));
    } else {
      choose(state, List.of(Course.SKIP));
    }
  }

  private void spin(ThreadState state) {
    if (outlook == null) {
      end.spin(state, requireNonNull(recurring), false);
      return;
    }
    if (hasPassingKinds()) {
      long[] again = requireNonNull(outlook.again());
      set(state, again);
      end.restart(state, retries.skippedTo(outlook).ended());
    } else if (outlook.overdue() != null && !interpreter.isSimulation()) {
      choose(state, List.of(Course.SPIN, Course.REACH_WATCHDOG));
    } else {
      choose(state, List.of(Course.SPIN));
    }
  }

  /**
   * What was polled only at first need not be read fairly, so the passes that recur are told apart.
   */
  private boolean hasPassingKinds() {
    return outlook != null
        && outlook.again() != null
        && answers.since(retries.first().firstEvent()).size() > 1
        && retries.count() < MOST_EXACT;
  }

  private void choose(ThreadState state, List<Course> exact) {
    List<Course> courses = new ArrayList<>(exact);
    if (requireNonNull(outlook).isInexact() && !interpreter.isSimulation()) {
      courses.add(Course.GIVE_UP);
    }
    if (outlook.spins()
        && !interpreter.isSimulation()
        && !StoredCounts.areMarked(state, outlook.stores())) {
      courses.add(Course.TRY_AGAIN);
    }
    if (courses.size() == 1) {
      take(state, courses.get(0));
    } else if (end.meets()) {
      // Those whom it meets could not be made to choose alike.
      state.doubt(INEXACT);
      take(state, courses.get(0));
    } else {
      state.emit(
          new Action.Choice(courses.size(), true),
          (chosen, events) -> take(chosen, courses.get((int) events[0].value())));
    }
  }

  private void take(ThreadState state, Course course) {
    Outlook known = requireNonNull(outlook);
    switch (course) {
      case SPIN -> end.spin(state, recurringSince(), false);
      case SKIP -> skip(state, known, retries);
      case STAY_PATIENT -> skip(state, foresee(1), retries.patientUntil(MOST_EXACT));
      case REACH_WATCHDOG -> {
        set(state, requireNonNull(known.overdue()));
        end.restart(state, retries.skippedTo(known));
        state.waitTime = WaitTime.afterSkip(state, known.history().elapsed(), end.last(), -1);
      }
      case TRY_AGAIN -> skip(state, foresee(1), retries);
      case GIVE_UP -> LoopWatch.giveUp(state, INEXACT);
    }
  }

  private void skip(ThreadState state, @Nullable Outlook to, Retries from) {
    if (to == null || to.spins() || retries.count() > 4 * MOST_EXACT) {
      end.repeat(state, retries, true);
      return;
    }
    if (!interpreter.isSimulation()) {
      StoredCounts.mark(state, requireNonNull(outlook).stores());
    }
    set(state, to.registers());
    end.restart(state, from.skippedTo(to));
    state.waitTime =
        WaitTime.afterSkip(
            state,
            to.passes() == assertsAfter ? 0 : to.history().elapsed(),
            recurringSince(),
            retries.first().firstEvent());
  }

  /** The pass from which a thread that goes on for ever as it has must read fairly. */
  private Iteration recurringSince() {
    return isOneOfSeveral() ? retries.first() : end.last();
  }

  private boolean isOneOfSeveral() {
    return retries.first().firstEvent() != end.last().firstEvent()
        && (recurring != null
            || answers.since(retries.first().firstEvent()).size()
                != answers.since(end.last().firstEvent()).size());
  }

  private @Nullable Outlook foresee(long mostPasses) {
    if (alike == null) {
      return null;
    }
    long[] registers = new long[interpreter.code(thread).registers()];
    for (int i = 0; i < loop.carried().length; i++) {
      registers[loop.carried()[i]] = alike.carried()[i];
    }
    Repetition repetition = interpreter.loops(thread).repetition();
    Outlook found =
        repetition.ahead(
            loop.start(),
            registers,
            interpreter.responses(thread, answers, retries.first().firstEvent()),
            retries.history(),
            new Outlook.Request(
                interpreter::excusesWatchdogs,
                mostPasses,
                interpreter.isSimulation() ? 0 : MOST_EXACT));
    // A word that changed in the middle of the pass makes it one that cannot be run again.
    BitSet compared = repetition.liveButForTime(loop.start());
    for (int i = 0; found != null && i < loop.carried().length; i++) {
      int register = loop.carried()[i];
      if (compared.get(register) && found.first()[register] != end.carried()[i]) {
        return null;
      }
    }
    return found;
  }

  private boolean isTainted(ThreadState state) {
    return state.registers.tainted
        && IntStream.range(0, loop.carried().length)
            .anyMatch(
                i ->
                    end.carried()[i] != end.last().carried()[i]
                        && state.registers.get(loop.carried()[i]).taint() != null);
  }

  private void set(ThreadState state, long[] registers) {
    LoopWatch.set(state, loop, i -> registers[loop.carried()[i]]);
  }

  private @Nullable Iteration find(Predicate<Iteration> wanted) {
    return retries.passes().stream().filter(wanted).findFirst().orElse(null);
  }
}
