package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.analysis.Answers;
import dev.fenceline.internal.program.analysis.Outlook;
import dev.fenceline.internal.program.analysis.Repetition;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The states from which a lane can begin a try of one wait. In a wait that counts, {@link
 * Repetition} picks one of each kind to stand for the rest.
 */
final class TryStates {
  private static final int MOST = 40;

  /**
   * @param before the one whose failed try leads here, unless tries were left out in between
   * @param answers what that try was given
   * @param elapsed the nanoseconds that the wait has taken by then
   * @param skipped whether tries were left out on the way
   * @param onlyCounters see {@link Outlook#onlyCounters()}
   * @param failsAgain see {@link Outlook#failsAgain()}
   */
  record Start(
      Try.State state,
      @Nullable Start before,
      Answers answers,
      Outlook.History history,
      long elapsed,
      boolean skipped,
      @Nullable BitSet onlyCounters,
      boolean failsAgain) {}

  /** Whether the states stand for all that failed tries can lead to. */
  boolean areAll;

  private final ProofRun run;
  private final Probe probe;
  private final Outlook.Request request;
  private final List<Start> starts = new ArrayList<>();

  TryStates(ProofRun run, Probe probe) {
    this.run = run;
    this.probe = probe;
    request =
        new Outlook.Request(() -> run.grounds.holds(Assumption.LONG_WATCHDOG), Long.MAX_VALUE, 0);
  }

  void beginWith(Try.State first) {
    starts.clear();
    starts.add(new Start(first, null, Answers.NONE, Outlook.History.NONE, 0, false, null, false));
    areAll = true;
  }

  int size() {
    return starts.size();
  }

  Start get(int index) {
    return starts.get(index);
  }

  /** Whether a try stops on its way to a trap that fires only in a hang. */
  boolean endsInWatchdog(Start from, Try tried) {
    return tried.end() == Try.End.STOPS
        && !tried.writes()
        && !from.failsAgain()
        && from.elapsed() > 0
        && from.elapsed() + tried.duration() > Outlook.MILLISECOND
        && probe
            .loops()
            .repetition()
            .leadsToTrap(
                tried.state().pc(),
                probe.registers.all(tried.state()),
                probe.responses(Answers.NONE))
        && request.watchdogs().getAsBoolean();
  }

  /** Adds what a failed try leads to. Returns it, or null if that is nothing new. */
  @Nullable Start add(Start from, Try failed) {
    Try.State state = failed.state();
    if (isKnown(state)) {
      return null;
    }
    Start next =
        new Start(
            state,
            from,
            failed.answers(),
            from.history(),
            from.elapsed() + failed.duration(),
            from.skipped(),
            from.onlyCounters(),
            from.failsAgain());
    Start lap = from;
    Answers answers = failed.answers();
    while (lap != null && lap.state().pc() != state.pc()) {
      for (Answers.Answer answer : lap.answers().since(0)) {
        answers = answers.with(answer.pc(), answer.operands(), answer.results(), 1);
      }
      lap = lap.before();
    }
    return lap == null || !probe.loops().hasCountingWait() ? keep(next) : skip(lap, next, answers);
  }

  private @Nullable Start skip(Start lap, Start next, Answers answers) {
    int pc = lap.state().pc();
    long[] before = probe.registers.all(lap.state());
    long[] after = probe.registers.all(next.state());
    Repetition repetition = probe.loops().repetition();
    BitSet compared = repetition.liveButForTime(pc);
    BitSet counters = lap.onlyCounters();
    areAll &=
        counters == null
            || compared.stream().allMatch(r -> before[r] == after[r] || counters.get(r));
    Outlook.History history =
        new Outlook.History(lap.elapsed(), lap.history().passes(), lap.history().kinds());
    Outlook outlook = repetition.ahead(pc, before, probe.responses(answers), history, request);
    if (outlook == null || compared.stream().anyMatch(r -> outlook.first()[r] != after[r])) {
      return keep(next);
    }
    areAll &= !outlook.isInexact() && outlook.stores().isEmpty();
    long[] registers = outlook.spins() ? outlook.overdue() : outlook.next();
    Try.State state = registers == null ? null : probe.registers.stateOf(pc, registers);
    return state == null || !run.keeps(Rule.TRIES_OF_EVERY_KIND) || isKnown(state)
        ? null
        : keep(
            new Start(
                state,
                null,
                Answers.NONE,
                outlook.history(),
                outlook.history().elapsed(),
                true,
                outlook.onlyCounters(),
                outlook.failsAgain()));
  }

  private @Nullable Start keep(Start start) {
    areAll &= starts.size() < MOST;
    return starts.size() < MOST && starts.add(start) ? start : null;
  }

  boolean isFull() {
    return starts.size() >= MOST;
  }

  private boolean isKnown(Try.State state) {
    for (int i = 0; i < starts.size(); i++) {
      if (probe.registers.areAlike(state, starts.get(i).state())) {
        return true;
      }
    }
    return false;
  }
}
