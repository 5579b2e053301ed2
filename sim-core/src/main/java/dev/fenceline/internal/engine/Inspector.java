package dev.fenceline.internal.engine;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.interpreter.admission.Admissions;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.model.Fabric;
import dev.fenceline.internal.model.Orders;
import dev.fenceline.internal.model.Races;
import dev.fenceline.internal.model.StartConditions;
import dev.fenceline.internal.program.Question;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads every finding and outcome off a whole execution that the axioms allow. */
public final class Inspector {
  private final SearchResults tally;
  private final Semantics semantics;
  private final @Nullable Outcomes outcomes;

  public Inspector(Interpreter interpreter, SearchResults tally) {
    this.tally = tally;
    semantics = interpreter.semantics();
    outcomes = Outcomes.of(interpreter);
  }

  /** Returns whether the execution is a real ending: not cut, and not waiting on a stale value. */
  public boolean inspect(Causality causality, Orders orders, Ending ending) {
    Execution execution = causality.execution();
    StartConditions starts = new StartConditions(execution, true);
    for (Orders.Edge race : Races.in(causality)) {
      Event first = execution.event(race.from());
      Event second = execution.event(race.to());
      if (tally.isNew(FindingKind.RACE, List.of(Point.of(first), Point.of(second)))
          && !starts.rulesOut(race.from())
          && !starts.rulesOut(race.to())
          && !semantics.excuses(first, second)) {
        tally.found(
            new Counterexample(
                FindingKind.RACE, execution, orders, List.of(race.from(), race.to()), List.of()));
      }
    }
    for (int id = 0; id < execution.size(); id++) {
      tally.reached(execution.event(id));
      if (starts.rulesOut(id)) {
        continue;
      }
      if (execution.event(id).action() instanceof Action.Fault fault) {
        tally.found(new Counterexample(fault.kind(), execution, orders, List.of(id), List.of()));
      } else if (execution.source(id) == Execution.INITIAL
          && Misuses.failsUnwritten(execution.threads(), execution.event(id))) {
        tally.found(
            new Counterexample(FindingKind.MISUSE, execution, orders, List.of(id), List.of()));
      }
    }
    boolean inStep =
        ending.reportGaps(
            tally,
            thread -> execution.ofThread(thread).intStream().mapToObj(execution::event).toList());
    if (ending.kind() == Ending.Kind.BLOCKED) {
      if (!inStep
          || Admissions.leavesRoom(execution.threads(), ending.stalls())
          || Admissions.startsTooEarly(execution)
          || !ending.fairness(execution).areMetBy(causality, orders)) {
        return false;
      }
      tally.found(
          new Counterexample(FindingKind.HANG, execution, orders, List.of(), ending.stalls()));
    }
    if (ending.kind() == Ending.Kind.FINISHED && execution.threads().usesTransfers()) {
      Fabric.unawaited(execution)
          .forEach(
              start ->
                  tally.found(
                      new Counterexample(
                          FindingKind.MISUSE, execution, orders, List.of(start), List.of())));
    }
    if (ending.kind() == Ending.Kind.FINISHED && outcomes != null) {
      Question question = outcomes.question();
      Counterexample witness =
          new Counterexample(FindingKind.ASSERTION, execution, orders, List.of(), List.of());
      outcomes.forEach(
          ending,
          cell -> lastWrites(execution, orders, cell),
          (values, picked) -> tally.outcome(question, values, () -> witness));
    }
    return ending.kind() != Ending.Kind.CUT;
  }

  private static List<Event> lastWrites(Execution execution, Orders orders, long cell) {
    int[] writes =
        execution.accesses(cell).intStream().filter(id -> execution.event(id).isWrite()).toArray();
    return Arrays.stream(writes)
        .filter(write -> Arrays.stream(writes).noneMatch(later -> orders.co(write, later)))
        .mapToObj(execution::event)
        .toList();
  }
}
