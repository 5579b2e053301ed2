package dev.fenceline.internal.verify;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.explain.Explainer;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.analysis.Spins;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A check for callers that make hundreds: it stops at the first failure, follows nothing up, and
 * explains only on request. A litmus test fails if its outcome is allowed, whatever its quantifier.
 */
public final class QuickCheck {
  /**
   * One side of a race.
   *
   * @param mode its qualifiers in that execution
   * @param polls whether it is a wait's test of a flag
   */
  public record Access(Instruction instruction, Site site, Mode mode, boolean polls) {}

  /** The search; null if the prover made one needless, and {@code proof} is its report. */
  private final Search.@Nullable Outcome outcome;

  private final @Nullable Report proof;
  private final Options options;
  private final List<Counterexample> failures;

  private QuickCheck(Search.Outcome outcome, Options options, Predicate<FindingKey> counts) {
    this.outcome = outcome;
    this.options = options;
    proof = null;
    failures =
        outcome.tally().findings().entrySet().stream()
            .filter(found -> counts.test(found.getKey()))
            .map(Map.Entry::getValue)
            .toList();
  }

  private QuickCheck(Report proof, Options options) {
    this.proof = proof;
    this.options = options;
    outcome = null;
    failures = List.of();
  }

  public static QuickCheck of(Program program, Options options) {
    return asGiven(Assumptions.applied(program, options), options);
  }

  /** Under the program's own grounds, whatever the options say of them. */
  public static QuickCheck asGiven(Program program, Options options) {
    return of(program, options, key -> Goal.of(program).isFailedBy(key.kind()));
  }

  private static QuickCheck of(Program program, Options options, Predicate<FindingKey> counts) {
    Deadline deadline = new Deadline(options.timeout(), options.cancelled());
    ProofReports reports = new ProofReports(program, options);
    try {
      if (Verifier.triesProof(program, options)
          && Verifier.prover(options, deadline, "proving").prove(program)
              instanceof Attempt.Proved proved) {
        return new QuickCheck(reports.of(proved), options);
      }
    } catch (Budget.Spent spent) {
      return new QuickCheck(reports.outOfTime(), options);
    }
    // Only a complete search of a litmus test settles its outcomes.
    Watch watch = new Watch(found -> !Goal.of(program).needsEveryOutcome(), false);
    return new QuickCheck(search(program, options, watch, deadline), options, counts);
  }

  /** Probes a weakened form of this passing program. A litmus test must gain no race either. */
  public QuickCheck ofWeakened(Program program, Options options) {
    return of(
        Assumptions.applied(program, options),
        options,
        key -> outcome == null || !outcome.tally().findings().containsKey(key));
  }

  /**
   * Whether the first execution runs to its end: with races or wrong values perhaps, but no hang or
   * misuse.
   */
  public static boolean finishes(Program program, Options options) {
    Watch watch =
        new Watch(
            found -> found.kind() == FindingKind.HANG || found.kind() == FindingKind.MISUSE, true);
    return search(
                    Assumptions.applied(program, options),
                    options,
                    watch,
                    new Deadline(options.timeout(), options.cancelled()))
                .tally()
                .executions()
            > 0
        && !watch.failed;
  }

  private static Search.Outcome search(
      Program program, Options options, Watch watch, Deadline deadline) {
    List<Grant> grants = Assumptions.parse(options.assumptions());
    Threads threads = new Threads(program);
    return new Search(threads, options.model(), grants, options, deadline, watch).run();
  }

  public Verdict verdict() {
    if (outcome == null) {
      return requireNonNull(proof).verdict();
    }
    if (!failures.isEmpty() || outcome.tally().example() != null) {
      return Verdict.FAIL;
    }
    return outcome.ifNothingFails();
  }

  /** The first failure in words; empty if there is none, or if it is a litmus test's outcome. */
  public Optional<Diagnosis> explain(Budget budget) {
    return failures.stream()
        .filter(
            found ->
                requireNonNull(outcome).tally().example() == null
                    || found.kind() != FindingKind.RACE)
        .findFirst()
        .map(found -> Explainer.explain(found, budget));
  }

  /** The two accesses of each race that was seen. */
  public List<List<Access>> races() {
    return failures.stream()
        .filter(found -> found.kind() == FindingKind.RACE)
        .map(
            found ->
                found.culprits().stream().map(id -> access(found.execution().event(id))).toList())
        .toList();
  }

  private Access access(Event event) {
    Threads threads = requireNonNull(outcome).tally().threads();
    return new Access(
        threads.instruction(event.thread(), event.pc()),
        threads.site(event.thread(), event.pc()),
        event.access().mode(),
        Spins.polls(threads.place(event.thread()).code().instructions()).get(event.pc()));
  }

  public String size() {
    return outcome == null ? requireNonNull(proof).size() : new Summary(outcome, options).size();
  }

  /** Why the search was not exhaustive, and the program's own warnings. */
  public List<String> caveats() {
    return outcome == null
        ? requireNonNull(proof).caveats()
        : new Summary(outcome, options).caveats();
  }

  public List<Site> unreached() {
    return outcome == null
        ? requireNonNull(proof).unreached()
        : new Summary(outcome, options).unreached();
  }

  private static final class Watch implements SearchResults.Listener {
    private final Predicate<Counterexample> stops;
    private final boolean once;
    private boolean failed;
    private boolean ended;

    Watch(Predicate<Counterexample> stops, boolean once) {
      this.stops = stops;
      this.once = once;
    }

    @Override
    public void found(Counterexample counterexample) {
      failed |= stops.test(counterexample);
    }

    @Override
    public void ended(Supplier<Execution> execution) {
      ended = true;
    }

    @Override
    public void restarted() {
      failed = false;
      ended = false;
    }

    @Override
    public boolean hasEnough() {
      return failed || (once && ended);
    }
  }
}
