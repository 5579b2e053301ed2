package dev.fenceline.cli.internal.command;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.input.Programs;
import dev.fenceline.cli.internal.io.StoppedException;
import dev.fenceline.cli.internal.repair.Fix;
import dev.fenceline.cli.internal.repair.OrderingEdits;
import dev.fenceline.cli.internal.result.Job;
import dev.fenceline.cli.internal.result.Outcome;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.advice.Advisor;
import dev.fenceline.internal.report.Advice;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.concurrent.atomic.AtomicReference;

/**
 * Advises on one input. Edits of the source are sought for CUDA and PTX, and for any patch. The
 * search among orderings serves whatever they do not repair, and reviews a program that passes.
 *
 * @param checker has the call's options, and looks for fixes in the source
 * @param patches whether a patch is wanted
 * @param orderings whether the edits of orderings are wanted even beside a repair of the source
 */
record InputAdvisor(InputChecker checker, boolean patches, boolean orderings) {
  sealed interface Answer {}

  /**
   * @param explained the findings of the check, with whatever fixes it has in words
   */
  record Advised(String file, Advice advice, Optional<Fix> fix, List<Diagnosis> explained)
      implements Answer {
    Advised(String file, Advice advice, Optional<Fix> fix) {
      this(file, advice, fix, List.of());
    }
  }

  /** The input was refused or skipped. */
  record Unadvised(Outcome outcome) implements Answer {}

  Answer answer(Input input) {
    String file = input.file();
    if (!(input instanceof Input.Ready ready)
        || (ready.fromFolder() && ready.scenario().forSimulation())) {
      return new Unadvised(checker.check(input));
    }
    Scenario scenario = ready.scenario().with(checker.overrides(), checker.granted());
    Source source = scenario.source();
    if (source instanceof Source.Litmus
        || source instanceof Source.BuiltIn
        || (source instanceof Source.Java && !patches)) {
      return amongOrderings(file, scenario, checker.timeout());
    }
    AtomicReference<Fix> fix = new AtomicReference<>();

    long start = System.nanoTime();
    Outcome outcome = checker.repair(Job.of(input), fix::set);
    if (!(outcome instanceof Outcome.Judged judged)) {
      return new Unadvised(outcome);
    }
    Report report = judged.report();
    Duration least = checker.timeout().dividedBy(4);
    Optional<Fix> found = Optional.ofNullable(fix.get());
    if (found.isPresent()) {
      Advice.Repair own = new Advice.Repair(failure(report).orElseThrow(), List.of(), false);
      Advice.Conclusion repair =
          orderings
                  && !(source instanceof Source.Host)
                  && amongOrderings(file, scenario, least) instanceof Advised other
                  && other.advice.conclusion() instanceof Advice.Repair edits
              ? edits
              : own;
      return new Advised(file, advice(report, repair, List.of()), found);
    } else if (source instanceof Source.Host || report.verdict() == Verdict.INCONCLUSIVE) {
      return report.verdict() == Verdict.PASS
          ? new Advised(
              file,
              advice(
                  report,
                  new Advice.Review(List.of(), List.of(), List.of(), true),
                  List.of(
                      "the orderings of a whole program are not reviewed; give its kernels a scenario")),
              found)
          : new Advised(
              file,
              advice(report, new Advice.Unknown(failure(report)), report.caveats()),
              found,
              report.findings());
    }
    Duration left = checker.timeout().minusNanos(System.nanoTime() - start);
    Answer answer = amongOrderings(file, scenario, left.compareTo(least) > 0 ? left : least);
    if (report.verdict() != Verdict.FAIL || !(answer instanceof Advised advised)) {
      return answer;
    } else if (advised.advice.conclusion() instanceof Advice.Repair repair) {
      return new Advised(
          file, advised.advice, checker.repair(input, scenario, OrderingEdits.asFinding(repair)));
    }
    // That search may be too slow for a failure that the check has found.
    Advice advice =
        advised.advice.verdict() == Verdict.FAIL
            ? advised.advice
            : advice(report, new Advice.Unknown(failure(report)), advised.advice.caveats());
    return new Advised(file, advice, found, report.findings());
  }

  private static Optional<Advice.Failure> failure(Report report) {
    return report.findings().stream()
        .min(Comparator.comparing(finding -> finding.kind() != FindingKind.RACE))
        .map(finding -> new Advice.Failure(finding.kind(), finding.message(), finding.sites()));
  }

  private static Advice advice(Report report, Advice.Conclusion conclusion, List<String> caveats) {
    return new Advice(
        report.name(),
        report.model(),
        false,
        report.verdict(),
        report.size(),
        report.assumptions(),
        conclusion,
        caveats);
  }

  private Answer amongOrderings(String file, Scenario scenario, Duration timeout) {
    Options options =
        Options.DEFAULT
            .withModel(checker.model())
            .withAssumptions(scenario.assumptions())
            .withBound(checker.bound())
            .withStrict(checker.strict() || scenario.strict());
    try {
      Advice advice =
          new Watchdog(timeout, checker.interrupted(), checker.progress())
              .call(
                  file,
                  clock ->
                      Programs.run(
                          scenario,
                          clock,
                          (program, resizer) -> {
                            Options timed = clock.handOver(options).at(Parallelism.ALONE);
                            clock.phase("looking for advice");
                            return Advisor.advise(program, timed);
                          }));
      return new Advised(file, advice, Optional.empty());
    } catch (StoppedException e) {
      Advice none =
          new Advice(
              scenario.name().orElse(file),
              checker.model(),
              false,
              Verdict.INCONCLUSIVE,
              "",
              scenario.assumptions(),
              new Advice.Unknown(Optional.empty()),
              List.of(Objects.requireNonNull(e.getMessage())));
      return new Advised(file, none, Optional.empty());
    } catch (CompletionException e) {
      return new Unadvised(Outcome.Refused.of(file, Objects.requireNonNull(e.getCause())));
    }
  }
}
