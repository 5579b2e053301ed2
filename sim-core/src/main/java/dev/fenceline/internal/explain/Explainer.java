package dev.fenceline.internal.explain;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.explain.hang.Hang;
import dev.fenceline.internal.explain.index.Defects;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.MbarrierHistory;
import dev.fenceline.internal.explain.picture.Marks;
import dev.fenceline.internal.explain.picture.Traces;
import dev.fenceline.internal.explain.race.Causes;
import dev.fenceline.internal.explain.race.MissingLinks;
import dev.fenceline.internal.explain.value.TornVector;
import dev.fenceline.internal.explain.value.WrongValue;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.model.Orders;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Picture;
import dev.fenceline.internal.report.Trace;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Puts executions into words. */
public final class Explainer {
  private static final int STEPS_BEFORE_MISUSE = 3;

  /** The misuse whose culprit is the start of a transfer. */
  public static final Action.Fault NEVER_AWAITED =
      new Action.Fault(
          FindingKind.MISUSE,
          "exit with work outstanding: nothing waits for this operation to complete; flush it before the block exits",
          null);

  private Explainer() {}

  /** Explains a failure. Whether it needs weak memory, and what clears it, are left open. */
  public static Diagnosis explain(Counterexample failure) {
    return explain(failure, Budget.unlimited());
  }

  /** The same, but only naming the lines if the budget's time ends first. */
  public static Diagnosis explain(Counterexample failure, Budget budget) {
    try {
      return explain(failure, new ExecutionIndex(failure.execution(), failure.orders(), budget));
    } catch (Budget.Spent late) {
      return briefly(
          failure, new ExecutionIndex(failure.execution(), failure.orders(), Budget.unlimited()));
    }
  }

  private static Diagnosis briefly(Counterexample failure, ExecutionIndex run) {
    List<Diagnosis.Party> parties = new ArrayList<>();
    failure
        .culprits()
        .forEach(id -> parties.add(new Diagnosis.Party(run.who(id), "is here", run.site(id))));
    failure
        .stalls()
        .forEach(
            stall ->
                parties.add(
                    new Diagnosis.Party(
                        run.names().thread(stall.thread()),
                        "waits here",
                        run.site(stall.thread(), stall.pc()))));
    String what =
        switch (failure.kind()) {
          case RACE -> "A data race";
          case ASSERTION -> "A failed assertion";
          case HANG -> "A hang";
          case MISUSE -> "A misuse";
        };
    return Diagnosis.of(
            failure.kind(),
            what + " was found, but time ran out before it was explained; try a longer --timeout.",
            parties,
            List.of(),
            new Trace(List.of()))
        .withDefects(
            failure.kind() == FindingKind.RACE
                ? List.of(
                    Defects.unordered(run, failure.culprits().get(0), failure.culprits().get(1)))
                : List.of());
  }

  private static Diagnosis explain(Counterexample failure, ExecutionIndex run) {
    List<Integer> culprits = failure.culprits();
    if (failure.kind() == FindingKind.HANG) {
      return Hang.explain(run, failure.stalls());
    }
    if (failure.kind() == FindingKind.RACE) {
      return culprits.stream().anyMatch(run::isMbarrier)
              && culprits.stream().noneMatch(run::freesShared)
          ? mbarrierRace(run, culprits)
          : race(run, culprits.get(0), culprits.get(1));
    }
    if (culprits.isEmpty()) {
      return ruledOut(requireNonNull(run.threads().program().question()), Traces.whole(run));
    }
    int id = culprits.get(0);
    if (culprits.size() == 2) {
      return misuse(
          run, culprits, Misuses.ruleOf(run.threads(), run.event(id), run.event(culprits.get(1))));
    }
    if (run.event(id).isRead()) {
      return misuse(run, culprits, Misuses.unwritten(run.threads(), run.event(id)));
    }
    Action.Fault fault =
        run.event(id).action() instanceof Action.Fault raised ? raised : NEVER_AWAITED;
    return failure.kind() == FindingKind.ASSERTION
        ? WrongValue.explain(run, id, fault)
        : misuse(run, culprits, fault.message());
  }

  /** Writes down an execution that is no failure, such as one that gives a litmus outcome. */
  public static Trace trace(Execution execution, Orders orders) {
    return Traces.whole(new ExecutionIndex(execution, orders, Budget.unlimited()));
  }

  private static Diagnosis race(ExecutionIndex run, int one, int other) {
    Causes causes = new Causes(run);
    List<Integer> pair = new MissingLinks(run, causes).race(one, other);
    String message =
        "Data race on "
            + run.memory(pair.get(0))
            + ": "
            + run.the(pair.get(0))
            + " and "
            + run.the(pair.get(1))
            + " are not ordered.";
    if (run.names().isLitmus()) {
      // A litmus test's threads share their lines.
      message =
          "Data race on "
              + run.memory(pair.get(0))
              + ": "
              + Words.list(
                  pair.stream()
                      .map(
                          id ->
                              run.names().issuer(run.event(id).thread())
                                  + "'s "
                                  + run.noun(id)
                                  + " at "
                                  + run.line(id))
                      .toList(),
                  2)
              + ".";
    }
    List<Diagnosis.Party> parties =
        pair.stream()
            .map(
                id ->
                    new Diagnosis.Party(
                        run.who(id),
                        (run.event(id).isWrite() ? "writes " : "reads ") + run.memory(id),
                        run.site(id)))
            .toList();
    Marks marks = causes.marks(pair.get(0), pair.get(1));
    marks.arrow(pair.get(0), pair.get(1), Picture.Relation.CONFLICT, "data race");
    return Diagnosis.of(
            FindingKind.RACE,
            message,
            Stream.concat(parties.stream(), launchers(run, pair)).toList(),
            causes.links(),
            Traces.of(run, pair, causes.shown(), marks))
        .withDefects(causes.defects(pair.get(0), pair.get(1)));
  }

  /** The host's lines that launched the kernels of two accesses, if those are two launches. */
  private static Stream<Diagnosis.Party> launchers(ExecutionIndex run, List<Integer> pair) {
    int[] positions =
        pair.stream()
            .mapToInt(id -> run.threads().place(run.event(id).thread()).launch())
            .toArray();
    return IntStream.of(positions)
        .mapToObj(run.threads().program().launches()::get)
        .filter(launch -> positions[0] != positions[1] && !launch.host())
        .flatMap(
            launch ->
                Stream.ofNullable(launch.call())
                    .map(
                        call ->
                            new Diagnosis.Party(
                                "the host", "launches " + launch.name() + " here", call)));
  }

  /** An mbarrier's word is no data, so a race on it is a broken rule. */
  private static Diagnosis mbarrierRace(ExecutionIndex run, List<Integer> pair) {
    Diagnosis.Link rule = MbarrierHistory.brokenRule(run, pair.get(0), pair.get(1));
    return Diagnosis.of(
            FindingKind.MISUSE,
            "Misuse of " + run.memory(pair.get(0)) + ": " + rule.problem(),
            pair.stream()
                .map(
                    id ->
                        new Diagnosis.Party(
                            run.who(id), "does its " + run.noun(id) + " here", run.site(id)))
                .toList(),
            List.of(new Diagnosis.Link("Nothing orders the two.", rule.change(), rule.site())),
            Traces.of(run, pair, List.of()))
        .withDefects(List.of(Defects.unordered(run, pair.get(0), pair.get(1))));
  }

  /** An outcome that a litmus test says cannot happen. */
  public static Diagnosis ruledOut(Question question, Trace trace) {
    return Diagnosis.of(
        FindingKind.ASSERTION,
        "An execution ends in an outcome that the condition rules out: " + question.text(),
        List.of(new Diagnosis.Party("The condition", "does not hold", question.site())),
        List.of(),
        trace);
  }

  /** The last culprit breaks the rule; one before it is an arrival that it clashes with. */
  private static Diagnosis misuse(ExecutionIndex run, List<Integer> culprits, String broken) {
    int id = culprits.get(culprits.size() - 1);
    Event event = run.event(id);
    IntList before =
        run.execution()
            .ofThread(event.thread())
            .subList(Math.max(0, event.index() - STEPS_BEFORE_MISUSE), event.index());
    Set<Integer> shown = new LinkedHashSet<>(before);
    for (int input : run.resolve(event.thread(), event.address().union(event.data()))) {
      shown.add(input);
      if (run.execution().source(input) >= 0) {
        shown.add(run.execution().source(input));
      }
    }
    Causes causes = new Causes(run);
    if (event.action() instanceof Action.Fault) {
      TornVector.explainAny(run, causes, id);
    }
    shown.addAll(causes.shown());
    String rule = broken.endsWith(".") ? broken : broken + ".";
    List<Diagnosis.Party> parties = new ArrayList<>();
    for (int culprit : culprits) {
      parties.add(
          0,
          new Diagnosis.Party(
              run.who(culprit),
              culprit == id ? "breaks the rule here" : "arrives here",
              run.site(culprit)));
    }
    return Diagnosis.of(
        FindingKind.MISUSE,
        "Misuse at " + run.line(id) + ": " + rule,
        parties,
        causes.links(),
        Traces.of(run, culprits, shown));
  }
}
