package dev.fenceline.internal.verify;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.engine.Outcomes;
import dev.fenceline.internal.engine.enumerate.Candidates;
import dev.fenceline.internal.engine.enumerate.Guesses;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.explain.Explainer;
import dev.fenceline.internal.explain.picture.Cycles;
import dev.fenceline.internal.interpreter.AccessPartition;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Restart;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.model.Axioms;
import dev.fenceline.internal.model.Orders;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.report.LazyPicture;
import dev.fenceline.internal.report.OutcomeTable;
import dev.fenceline.internal.report.OutcomeTable.Status;
import dev.fenceline.internal.report.Report;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks a litmus test under both models, and finds a reason for each outcome. What is allowed is
 * the oracle's word; the candidates only illustrate it.
 */
public final class Tabulator {
  private static final long WORK = 200_000;
  private static final int MOST_CANDIDATES = 6;
  private static final int MOST_FORBIDDEN = 12;
  private static final int MOST_EXPLAINED = 100;

  /** What the candidates show of one outcome. */
  private static final class Evidence {
    final List<Candidate> candidates = new ArrayList<>();
    @Nullable LazyPicture witness;
  }

  private final Program program;
  private final Question question;
  private final Options options;
  private final Deadline deadline;
  private final Map<List<Long>, Evidence> evidence =
      new TreeMap<>((a, b) -> Arrays.compare(a.toArray(Long[]::new), b.toArray(Long[]::new)));
  private boolean triedAll = true;

  private Tabulator(Program program, Question question, Options options, Deadline deadline) {
    this.program = program;
    this.question = question;
    this.options = options;
    this.deadline = deadline;
  }

  /**
   * As {@link Verifier#check}, with a table in a small litmus test's answer. That gets a quarter of
   * the time.
   */
  public static Report check(Program program, Options options) {
    Deadline overall = new Deadline(options.timeout(), options.cancelled());
    Report report = Verifier.check(program, options);
    Question question = program.question();
    if (question == null || overall.getAsBoolean() || !Search.isLitmusSized(new Threads(program))) {
      return report;
    }
    return report.withTable(
        new Tabulator(
                program, question, options, new Deadline(options.timeout().dividedBy(4), overall))
            .table(report));
  }

  private OutcomeTable table(Report own) {
    boolean isPtx = options.model() == MemoryModel.PTX;
    Report other =
        Verifier.check(
            program,
            options
                .withModel(isPtx ? MemoryModel.SC : MemoryModel.PTX)
                .withCancelled(deadline)
                .at(Parallelism.ALONE));
    Report ptx = isPtx ? own : other;
    Report sc = isPtx ? other : own;
    Set<List<Long>> inPtx = outcomes(ptx);
    Set<List<Long>> inSc = outcomes(sc);
    Stream.concat(inPtx.stream(), inSc.stream())
        .forEach(values -> evidence.put(values, new Evidence()));
    gather(Guesses.PLAUSIBLE, values -> true);
    if (evidence.keySet().stream().noneMatch(this::isAsked)) {
      gather(
          Guesses.wild(Stream.concat(Stream.of(1L), literals(question.condition())).toList()),
          this::isAsked);
    }
    List<List<Long>> forbidden =
        evidence.keySet().stream()
            .filter(values -> !inPtx.contains(values) && !inSc.contains(values))
            .sorted(Comparator.comparing(values -> !isAsked(values)))
            .toList();
    List<List<Long>> dropped =
        forbidden.subList(Math.min(MOST_FORBIDDEN, forbidden.size()), forbidden.size());
    dropped.forEach(evidence::remove);
    List<OutcomeTable.Row> rows = new ArrayList<>();
    evidence.forEach(
        (values, found) -> {
          Status underSc = inSc.contains(values) ? Status.ALLOWED : absence(sc);
          // A test too large for the exact model may have an outcome that its search leaves out.
          Status underPtx =
              inPtx.contains(values)
                  ? Status.ALLOWED
                  : found.witness == null ? absence(ptx) : Status.UNKNOWN;
          boolean explained =
              (rows.size() < MOST_EXPLAINED || isAsked(values))
                  && (underPtx == Status.FORBIDDEN || underSc == Status.FORBIDDEN)
                  && !deadline.getAsBoolean();
          LazyPicture witness =
              found.witness == null || underPtx != Status.ALLOWED || rows.size() >= MOST_EXPLAINED
                  ? LazyPicture.NONE
                  : found.witness;
          rows.add(
              new OutcomeTable.Row(
                  values,
                  isAsked(values),
                  underSc,
                  underPtx,
                  witness,
                  explained
                      ? refute(
                          found, underPtx == Status.FORBIDDEN ? MemoryModel.PTX : MemoryModel.SC)
                      : null));
        });
    return new OutcomeTable(rows, absence(ptx) == Status.FORBIDDEN ? dropped.size() : 0);
  }

  private static Set<List<Long>> outcomes(Report report) {
    return requireNonNull(report.answer()).outcomes().stream()
        .map(Report.Outcome::values)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  private static Status absence(Report report) {
    return report.coverage() == Report.Coverage.EXHAUSTIVE ? Status.FORBIDDEN : Status.UNKNOWN;
  }

  private boolean isAsked(List<Long> values) {
    return question.condition().holdsIn(values)
        != (question.quantifier() == Question.Quantifier.FORALL);
  }

  private static Stream<Long> literals(Question.Formula formula) {
    if (formula instanceof Question.Formula.Equal equal) {
      return Stream.of(equal.left(), equal.right())
          .filter(Question.Term.Literal.class::isInstance)
          .map(term -> term.in(List.of()));
    } else if (formula instanceof Question.Formula.Not not) {
      return literals(not.inner());
    } else if (formula instanceof Question.Formula.All all) {
      return all.parts().stream().flatMap(Tabulator::literals);
    }
    return formula instanceof Question.Formula.Any any
        ? any.parts().stream().flatMap(Tabulator::literals)
        : Stream.empty();
  }

  private void gather(Guesses guesses, Predicate<List<Long>> wanted) {
    List<Grant> grants = Assumptions.parse(options.assumptions());
    Threads threads = new Threads(Assumptions.applied(program, options));
    Budget budget = new Budget(deadline, WORK);
    AccessPartition cells = new AccessPartition();
    while (true) {
      try {
        cells.startAgain();
        Interpreter interpreter =
            new Interpreter(
                threads,
                new Semantics(threads, MemoryModel.PTX, grants),
                cells,
                options.bound(),
                budget);
        Outcomes outcomes = new Outcomes(question, interpreter);
        Candidates.forEachFinished(
            interpreter,
            guesses,
            (execution, ending) ->
                outcomes.forEach(
                    ending,
                    cell ->
                        execution
                            .accesses(cell)
                            .intStream()
                            .mapToObj(execution::event)
                            .filter(Event::isWrite)
                            .toList(),
                    (values, last) -> {
                      budget.tick();
                      if (question.filter().holdsIn(values) && wanted.test(values)) {
                        note(
                            values,
                            new Candidate(
                                execution,
                                last.stream()
                                    .map(write -> execution.id(write.thread(), write.index()))
                                    .toList()),
                            budget);
                      }
                    }));
        return;
      } catch (Budget.Spent spent) {
        triedAll = false;
        return;
      } catch (Restart restart) {
        if (restart.reason() == Restart.Reason.MORE_AGENTS) {
          triedAll = false;
          return;
        }
      }
    }
  }

  private void note(List<Long> values, Candidate candidate, Budget budget) {
    Evidence found = evidence.computeIfAbsent(values, unused -> new Evidence());
    if (found.witness != null) {
      return;
    }
    Optional<Orders> orders = candidate.allowed(budget);
    if (orders.isPresent()) {
      found.witness =
          unused ->
              Explainer.trace(candidate.execution(), orders.get())
                  .drawing()
                  .picture(MemoryModel.PTX);
    }
    if (orders.isPresent() || found.candidates.size() < MOST_CANDIDATES) {
      found.candidates.add(candidate);
    }
  }

  private OutcomeTable.@Nullable Refutation refute(Evidence found, MemoryModel model) {
    List<Candidate.Attempt> attempts =
        found.candidates.stream().flatMap(candidate -> candidate.attempts().stream()).toList();
    Set<Axioms.Axiom> axioms =
        model == MemoryModel.SC ? Set.of(Axioms.Axiom.SEQUENTIAL_CONSISTENCY) : Axioms.of(model);
    boolean onlyWay = attempts.size() == 1 && triedAll && found.witness == null;
    return attempts.stream()
        .sorted(Comparator.comparingInt(Candidate.Attempt::oddness))
        .flatMap(
            attempt ->
                attempt.broken().stream()
                    .filter(axioms::contains)
                    .map(
                        axiom ->
                            Cycles.refute(attempt.causality(), attempt.orders(), axiom, onlyWay)))
        .findFirst()
        .orElse(null);
  }
}
