package dev.fenceline.internal.verify;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.engine.prove.Prover;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Sizes;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/**
 * Checks a program, and chooses the engine. A kernel goes to the prover first. If that fails, a
 * small one is searched. A large one is shown to fail at a smaller shape, or is searched if it is
 * within reach, or is inconclusive with what is known.
 */
public final class Verifier {
  /** Up to here the explorer soon finds a failure at the size asked for. */
  static final long SMALL = 256;

  /** Up to here a search has a fair chance, so the prover leaves it time. */
  static final long SOON_SEARCHED = 4096;

  /** A search of more threads than this does not end in any likely time. */
  static final long MOST_SEARCHED = 1 << 16;

  private static final int SEEDS = 64;

  private final Program program;
  private final Options options;
  private final Deadline deadline;
  private final ProofReports reports;

  private Verifier(Program program, Options options, Deadline deadline) {
    this.program = program;
    this.options = options;
    this.deadline = deadline;
    reports = new ProofReports(program, options);
  }

  /** Checks within the options' budget. A failure is a result, not an exception. */
  public static Report check(Program given, Options options) {
    return check(given, options, Verifier::decide);
  }

  /** The same, with another way to decide each reading of the program. */
  static Report check(Program given, Options options, Alternatives.Check each) {
    Program program = Assumptions.applied(given, options);
    Deadline deadline = new Deadline(options.timeout(), options.cancelled());
    Report report = Alternatives.check(program, options, deadline, each);
    return report.verdict() == Verdict.PASS
        ? Reliance.listed(report, program, options, deadline)
        : withClearingTried(report, program, options, deadline);
  }

  /**
   * What clears one outcome of {@code elect.sync} or {@code activemask} may not clear the others.
   */
  private static Report withClearingTried(
      Report report, Program program, Options options, Deadline deadline) {
    List<String> clearing =
        report.findings().stream().flatMap(found -> found.clearedBy().stream()).toList();
    if (clearing.isEmpty() || !program.grounds().choices().matter()) {
      return report;
    }
    Options granted =
        options.withAssumptions(
            Stream.concat(options.assumptions().stream(), clearing.stream()).toList());
    Deadline share = new Deadline(options.timeout().dividedBy(4), deadline);
    return Alternatives.check(
                    Assumptions.applied(program, granted), granted, share, Verifier::decide)
                .verdict()
            == Verdict.PASS
        ? report
        : report.withFindings(
            report.findings().stream()
                .map(found -> found.withFollowUp(found.needsWeakMemory(), List.of()))
                .toList());
  }

  static Report decide(Program program, Options options, Deadline deadline) {
    return triesProof(program, options)
        ? new Verifier(program, options, deadline).checkKernel()
        : new Exploration(program, options).run(deadline);
  }

  /** A litmus test asks for every outcome, and not only whether all is well. */
  static boolean triesProof(Program program, Options options) {
    return options.reductions() && !Goal.of(program).needsEveryOutcome();
  }

  static Prover prover(Options options, BooleanSupplier expired, String phase) {
    return new Prover(
        options.model(),
        Assumptions.parse(options.assumptions()),
        options.acceptance(),
        new Budget(expired, Long.MAX_VALUE),
        done -> options.pace().progress().phase(phase, done));
  }

  private Report checkKernel() {
    long threads = Sizes.threads(program);
    Attempt attempt;
    try {
      Prover prover = prover(options, threads > SOON_SEARCHED ? deadline : half(), "proving");
      attempt = threads <= SMALL ? prover.prove(program) : prover.proveOrRefute(program);
    } catch (Budget.Spent spent) {
      return deadline.getAsBoolean()
          ? reports.outOfTime()
          : new Exploration(program, options).run(deadline);
    } catch (OutOfMemoryError full) {
      return reports.outOfMemory();
    }
    if (attempt instanceof Attempt.Proved proved) {
      return reports.of(proved);
    }
    // The run stood for all that a search would visit.
    if (attempt instanceof Attempt.Refused refused
        && (refused.reason() == Attempt.Reason.UNSPECIFIED
            || refused.reason() == Attempt.Reason.UNKNOWN)
        && threads > SMALL) {
      return reports.unspecified(refused);
    }
    Optional<Report> shown = Optional.empty();
    // A stale value may be impossible, which a search of the program itself tells best.
    if (attempt instanceof Attempt.Failed failed
        && (threads > (failed.suspects().get(0).afterStaleValues() ? SOON_SEARCHED : SMALL)
            || SampledShapes.suit(failed.suspects().get(0)))) {
      Deadline share = threads > MOST_SEARCHED ? deadline : half();
      shown = new SmallerShapes(program, options, share).show(failed.suspects().get(0));
      // Only a search of the program itself can say that it has no other kind of failure.
      if (shown.isPresent()
          && (threads > MOST_SEARCHED || options.enough().test(shown.get().findings()))) {
        return shown.get();
      }
    }
    if (threads > MOST_SEARCHED) {
      return simulated().orElseGet(() -> undecided(reports.unsearched(threads), attempt));
    }
    options.pace().progress().phase("searching", Double.NaN);
    Exploration exploration = new Exploration(program, options);
    // A search that cannot give a pass only looks for a failure, and is not worth the whole time.
    boolean onlyHunts =
        threads > SMALL && attempt instanceof Attempt.Refused refused && !refused.mayPass();
    Deadline allowed =
        onlyHunts ? new Deadline(options.timeout().dividedBy(8), deadline) : deadline;
    EarlyHunt hunt = new EarlyHunt(program, options, allowed);
    Report report =
        exploration.run(allowed.orWhen(() -> !exploration.finished() && hunt.succeeds()));
    if (hunt.failure().isPresent()) {
      return hunt.failure().get();
    }
    if (shown.isPresent()
        && report.findings().size() < shown.get().findings().size()
        && !exploration.finished()) {
      return shown.get();
    }
    return report.verdict() != Verdict.INCONCLUSIVE || exploration.finished() || onlyHunts
        ? report
        : hunted(attempt).orElseGet(() -> undecided(report, attempt));
  }

  /** Where no search can end, one timed run may still fail, and the axioms confirm that. */
  private Optional<Report> simulated() {
    if (deadline.getAsBoolean()) {
      return Optional.empty();
    }
    options.pace().progress().phase("simulating", Double.NaN);
    Report run =
        Sampler.sample(program, options.withCancelled(half()).withEnough(Options.FIRST_FAILURE), 1);
    return Optional.of(run).filter(report -> report.verdict() == Verdict.FAIL);
  }

  /**
   * Many waiters on a contested word swamp a search, where one that is merely late shows the bug.
   */
  private Optional<Report> hunted(Attempt attempt) {
    if (!(attempt instanceof Attempt.Refused refused && refused.reason().turnsOnTiming())
        || options.cancelled().getAsBoolean()) {
      return Optional.empty();
    }
    options.pace().progress().phase("simulating", Double.NaN);
    Options brief =
        options.withTimeout(options.timeout().dividedBy(8)).withEnough(Options.FIRST_FAILURE);
    return Optional.of(Sampler.sample(program, brief, SEEDS))
        .filter(report -> report.verdict() == Verdict.FAIL);
  }

  private Deadline half() {
    return new Deadline(options.timeout().dividedBy(2), deadline);
  }

  /** Adds why there was no proof, and how far a search does get. */
  private Report undecided(Report report, Attempt attempt) {
    List<String> caveats = new ArrayList<>(report.caveats());
    caveats.add(reports.whyNoProof(attempt));
    Deadline extra = new Deadline(options.timeout().dividedBy(8), options.cancelled());
    new SmallerShapes(program, options, extra).largestDecided().ifPresent(caveats::add);
    return report.withCaveats(caveats);
  }
}
