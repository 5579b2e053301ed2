package dev.fenceline.internal.verify;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.explain.Explainer;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Question;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Searches a program at its own size, follows up on what that finds, and writes the report. */
final class Exploration {
  /** Stands for an outcome that a litmus test's condition rules out. */
  static final FindingKey CONDITION = new FindingKey(FindingKind.ASSERTION, Set.of());

  private static final Duration GRACE = Duration.ofSeconds(1);

  private final Options options;
  private final List<Grant> grants;
  private final Threads threads;
  private final Map<FindingKey, Diagnosis> findings = new LinkedHashMap<>();
  private boolean enough;

  private final Predicate<List<FindingKey>> wanted;
  private boolean finished;

  /**
   * @param wanted must also hold of the findings before the search may stop
   */
  Exploration(Program program, Options options, Predicate<List<FindingKey>> wanted) {
    this.options = options;
    this.wanted = wanted;
    grants = Assumptions.parse(options.assumptions());
    threads = new Threads(program);
  }

  Exploration(Program program, Options options) {
    this(program, options, keys -> true);
  }

  /** In the order of the report's findings. */
  List<FindingKey> keys() {
    return List.copyOf(findings.keySet());
  }

  /** Whether the search came to its own end, and not to that of the time or the memory. */
  boolean finished() {
    return finished;
  }

  /** Whether a search found an outcome that the litmus test says cannot happen. */
  static boolean breaksCondition(SearchResults tally) {
    Question question = tally.threads().program().question();
    return question != null
        && question.quantifier() != Question.Quantifier.EXISTS
        && tally.example() != null;
  }

  Report run(Deadline deadline) {
    Program program = threads.program();
    Search.Outcome outcome =
        new Search(threads, options.model(), grants, options, deadline, new Collector(deadline))
            .run();
    SearchResults tally = outcome.tally();
    finished = outcome.end() == Search.End.COMPLETE || outcome.end() == Search.End.ENOUGH;
    if (breaksCondition(tally)) {
      findings.put(CONDITION, Explainer.explain(requireNonNull(tally.example())));
    }
    Summary summary = new Summary(outcome, options);
    List<String> notes = new ArrayList<>(summary.notes());
    Question question = program.question();
    Report.Answer answer = question == null ? null : answer(question, tally);
    Verdict verdict = verdict(outcome, answer);
    FollowUps followUps =
        new FollowUps(
            threads, options, grants, new Deadline(options.timeout().dividedBy(4), deadline));
    List<String> caveats = new ArrayList<>(summary.caveats());
    if (verdict == Verdict.PASS) {
      new ResidentBlocks(threads, options, grants, deadline).note().ifPresent(notes::add);
    }
    List<String> assumed = grants.stream().map(Grant::toString).toList();
    List<Assumption> fabric = Reliance.noteFabric(threads.usesFabric(), program, options);
    Report report =
        Report.builder(program.name(), options.model())
            .size(summary.size())
            .verdict(verdict)
            .coverage(
                outcome.isExhaustive() && verdict != Verdict.INCONCLUSIVE
                    ? Report.Coverage.EXHAUSTIVE
                    : Report.Coverage.BOUNDED)
            .caveats(caveats)
            .notes(notes)
            .assumptions(assumed)
            .executions(tally.executions())
            .assertions(tally.assertions())
            .unreached(
                verdict == Verdict.PASS && outcome.isExhaustive() ? summary.unreached() : List.of())
            .findings(followedUp(followUps, notes))
            .answer(answer)
            .build();
    return verdict == Verdict.PASS && answer != null
        ? report.relyingOn(followUps.reliedOn(tally)).relyingOn(fabric)
        : report;
  }

  private Verdict verdict(Search.Outcome outcome, Report.@Nullable Answer answer) {
    // A litmus test's races are listed, but do not fail it.
    if (findings.values().stream()
        .anyMatch(found -> answer == null || found.kind() != FindingKind.RACE)) {
      return Verdict.FAIL;
    }
    if (outcome.ifNothingFails() != Verdict.PASS) {
      return Verdict.INCONCLUSIVE;
    }
    return answer == null || answer.holds() ? Verdict.PASS : Verdict.FAIL;
  }

  private List<Diagnosis> followedUp(FollowUps followUps, List<String> notes) {
    if (findings.isEmpty() || !options.followsUp()) {
      return List.copyOf(findings.values());
    }
    Map<FindingKey, Optional<Boolean>> weak = followUps.needWeakMemory(findings.keySet());
    Optional<FollowUps.Clearing> clearing =
        Goal.of(threads.program()).isFailedBy(FindingKind.RACE)
            ? followUps.clearingAssumptions()
            : Optional.of(FollowUps.Clearing.NONE);
    if (clearing.isEmpty()) {
      notes.add(
          "whether an assumption would clear this is unknown: the time for follow-up searches ran out");
    } else if (!clearing.get().isSmallest()) {
      notes.add(
          "the assumptions that clear this may not all be needed: the searches without some of them did not finish");
    }
    List<String> names =
        clearing.orElse(FollowUps.Clearing.NONE).grants().stream().map(Grant::toString).toList();
    return findings.entrySet().stream()
        .map(
            found -> found.getValue().withFollowUp(requireNonNull(weak.get(found.getKey())), names))
        .toList();
  }

  private static Report.Answer answer(Question question, SearchResults tally) {
    List<Report.Outcome> outcomes =
        tally.outcomes().stream()
            .sorted((a, b) -> Arrays.compare(a.toArray(Long[]::new), b.toArray(Long[]::new)))
            .map(values -> new Report.Outcome(values, question.condition().holdsIn(values)))
            .toList();
    Counterexample example = tally.example();
    return new Report.Answer(
        question.text(),
        (example != null) == (question.quantifier() == Question.Quantifier.EXISTS),
        example != null,
        question.columns().stream().map(Question.Column::name).toList(),
        outcomes,
        example == null ? null : Explainer.trace(example.execution(), example.orders()));
  }

  /** Puts findings into words as they come, and asks the caller whether they are enough. */
  private final class Collector implements SearchResults.Listener {
    private final Deadline deadline;
    private @Nullable Deadline grace;

    Collector(Deadline deadline) {
      this.deadline = deadline;
    }

    private Diagnosis explain(Counterexample counterexample) {
      return Explainer.explain(counterexample, new Budget(this::isTooLate, Long.MAX_VALUE));
    }

    /** A finding that comes at the last moment still deserves its words. */
    private boolean isTooLate() {
      if (grace == null && deadline.getAsBoolean()) {
        grace = new Deadline(GRACE, () -> false);
      }
      return grace != null && grace.getAsBoolean();
    }

    @Override
    public void found(Counterexample counterexample) {
      findings.computeIfAbsent(FindingKey.of(counterexample), unused -> explain(counterexample));
      // A litmus test's outcomes are always complete.
      enough =
          !Goal.of(threads.program()).needsEveryOutcome()
              && wanted.test(keys())
              && options.enough().test(List.copyOf(findings.values()));
    }

    @Override
    public void restarted() {
      findings.clear();
      enough = false;
    }

    @Override
    public boolean hasEnough() {
      return enough;
    }
  }
}
