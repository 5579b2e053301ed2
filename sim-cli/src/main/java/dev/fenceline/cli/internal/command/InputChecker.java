package dev.fenceline.cli.internal.command;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.cli.internal.baseline.Baseline;
import dev.fenceline.cli.internal.host.build.HostPrograms;
import dev.fenceline.cli.internal.host.check.WholeProgram;
import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.input.Programs;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.StoppedException;
import dev.fenceline.cli.internal.repair.Fix;
import dev.fenceline.cli.internal.repair.FixSearch;
import dev.fenceline.cli.internal.result.Job;
import dev.fenceline.cli.internal.result.Outcome;
import dev.fenceline.cli.internal.result.Simulation;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.Setting;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.cli.internal.scenario.Target;
import dev.fenceline.internal.program.Acceptance;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.FindingRecorder;
import dev.fenceline.internal.verify.Options;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletionException;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Checks one input with the options of a call. Whatever goes wrong becomes that input's outcome.
 *
 * @param granted the assumptions of {@code --assume}
 * @param worded whether anyone will read the report's text
 * @param effort what a scenario's failure may spend on its fix; with none, its source is not read
 */
record InputChecker(
    Engine engine,
    Optional<Target> machine,
    List<Setting> overrides,
    List<String> granted,
    MemoryModel model,
    boolean all,
    boolean strict,
    boolean reductions,
    Duration timeout,
    int bound,
    boolean worded,
    Optional<Baseline> baseline,
    BiFunction<Scenario, Report, Optional<PatchTrials.Effort>> effort,
    BooleanSupplier interrupted,
    ProgressLine progress) {
  private static final String OUT_OF_MEMORY =
      "memory ran out before any execution was covered; try a smaller size with --set, fewer --workers,"
          + " or more memory with FENCELINE_JAVA_OPTS=-Xmx16g";

  /** As for a command line with no options. */
  static InputChecker withDefaults(Engine engine, BooleanSupplier interrupted) {
    Options usual = Options.DEFAULT;
    return new InputChecker(
        engine,
        Optional.empty(),
        List.of(),
        List.of(),
        usual.model(),
        false,
        usual.strict(),
        usual.reductions(),
        usual.timeout(),
        usual.bound(),
        true,
        Optional.empty(),
        (scenario, report) -> Optional.empty(),
        interrupted,
        ProgressLine.NONE);
  }

  Outcome check(Input input) {
    return check(Job.of(input));
  }

  Outcome check(Job job) {
    return check(job, UnaryOperator.identity(), fix -> {});
  }

  /** Checks only as far as a fix needs, and hands on one with which a failing input passes. */
  Outcome repair(Job job, Consumer<Fix> repairs) {
    return check(
        job, options -> options.withEnough(Options.FIRST_FAILURE).withoutFollowUps(), repairs);
  }

  private Outcome check(Job job, UnaryOperator<Options> narrowed, Consumer<Fix> repairs) {
    Input input = job.input();
    if (input instanceof Input.Unreadable unreadable) {
      return failed(input.file(), null, unreadable.cause());
    }
    Input.Ready ready = (Input.Ready) input;
    if (!engine.simulates() && ready.fromFolder() && ready.scenario().forSimulation()) {
      return new Outcome.Skipped(input.file(), "it is marked `command: simulate`");
    }
    Scenario sized =
        ready.scenario().with(overrides, granted).with(job.swept(), List.of()).on(machine);
    // A litmus test asks for its outcomes, so there is nothing to accept.
    Optional<Baseline.Use> use =
        baseline.filter(unused -> !(sized.source() instanceof Source.Litmus)).map(Baseline::use);
    Scenario scenario = use.isPresent() ? sized.withoutExpectation() : sized;
    Options options =
        narrowed
            .apply(options(scenario))
            .withAcceptance(use.map(Baseline.Use::acceptance).orElse(Acceptance.NONE));
    try {
      Engine.Answer answer =
          new Watchdog(timeout, interrupted, progress)
              .call(job.label(), clock -> run(job, scenario, options, clock, true));
      if (use.isPresent()) {
        answer = answer.with(answer.report().toBuilder().accepted(use.get().accepted()).build());
      }
      return judged(input.file(), scenario, withFixes(answer, job, scenario, options, repairs));
    } catch (StoppedException e) {
      return unsearched(input.file(), scenario, requireNonNull(e.getMessage()));
    } catch (CompletionException e) {
      return failed(input.file(), scenario, requireNonNull(e.getCause()));
    } catch (RuntimeException | Error e) {
      return failed(input.file(), scenario, e);
    }
  }

  /** Seeks edits of the source for a finding that some other search has given. */
  Optional<Fix> repair(Input input, Scenario scenario, Diagnosis finding) {
    Report report = Report.builder(input.file(), model).findings(List.of(finding)).build();
    return fixes(report, Job.of(input), scenario, options(scenario), PatchTrials.Effort.QUICK)
        .passing();
  }

  private Engine.Answer withFixes(
      Engine.Answer answer, Job job, Scenario scenario, Options options, Consumer<Fix> repairs) {
    Report report = answer.report();
    Optional<PatchTrials.Effort> allowed = effort.apply(scenario, report);
    if (report.findings().isEmpty()
        || report.answer() != null
        || scenario.source().file().isEmpty()
        || allowed.isEmpty()) {
      return answer;
    }
    FixSearch.Result result = fixes(report, job, scenario, options, allowed.get());
    result.passing().ifPresent(repairs);
    return answer.with(result.report());
  }

  private FixSearch.Result fixes(
      Report report, Job job, Scenario scenario, Options options, PatchTrials.Effort allowed) {
    Options brief = options.withEnough(Options.FIRST_FAILURE).withoutFollowUps();
    return PatchTrials.search(
        report,
        scenario,
        allowed,
        new Watchdog(timeout, interrupted, progress),
        job.label(),
        (patched, clock) -> run(job, patched, brief, clock, false).report());
  }

  private Engine.Answer run(
      Job job, Scenario scenario, Options options, InputClock clock, boolean speaks) {
    if (scenario.source() instanceof Source.Host host) {
      String file = job.input().file();
      return HostPrograms.run(
          scenario,
          host,
          clock,
          (program, machine) ->
              FindingRecorder.run(
                  clock.handOver(options),
                  each ->
                      engine
                          .forJob(job)
                          .run(
                              file,
                              own ->
                                  new WholeProgram(
                                          scenario.name().orElse(file), program, machine, own)
                                      .speaking(speaks),
                              each),
                  Engine.Answer::report));
    }
    return Programs.run(
        scenario,
        clock,
        (program, resizer) -> {
          Engine.Answer answer =
              FindingRecorder.run(
                  clock.handOver(options.withResizer(resizer)),
                  each ->
                      engine.forJob(job).run(job.input().file(), program, each, scenario.costs()),
                  Engine.Answer::report);
          return job.swept().isEmpty() && !engine.samples()
              ? answer.with(SweepHints.added(answer.report(), program, resizer))
              : answer;
        });
  }

  private Options options(Scenario scenario) {
    Predicate<List<Diagnosis>> enough = Options.FIRST_FAILURE;
    if (all) {
      enough = Options.ALL_FAILURES;
    } else if (scenario.expectation().isPresent()) {
      enough = scenario.expectation().get()::settledBy;
    }
    return Options.DEFAULT
        .withModel(model)
        .withAssumptions(scenario.assumptions())
        .withBound(bound)
        .withEnough(enough)
        .withReductions(reductions)
        .withStrict(strict || scenario.strict());
  }

  private Outcome failed(String file, @Nullable Scenario scenario, Throwable cause) {
    return cause instanceof OutOfMemoryError
        ? unsearched(file, scenario, OUT_OF_MEMORY)
        : Outcome.Refused.of(file, cause);
  }

  private Outcome unsearched(String file, @Nullable Scenario scenario, String caveat) {
    Report report =
        Report.builder(scenario == null ? file : scenario.name().orElse(file), model)
            .coverage(engine.samples() ? Report.Coverage.SAMPLED : Report.Coverage.BOUNDED)
            .caveats(List.of(caveat))
            .assumptions(scenario == null ? granted : scenario.assumptions())
            .build();
    return judged(file, scenario, new Engine.Answer(report, Optional.empty()));
  }

  private Outcome judged(String file, @Nullable Scenario scenario, Engine.Answer answer) {
    Report report = answer.report();
    return new Outcome.Judged(
        file,
        report,
        answer
            .simulation()
            .map(Simulation::text)
            .or(() -> answer.device().map(run -> run.trial().text()))
            .orElseGet(() -> worded ? report.text() : ""),
        Optional.ofNullable(scenario)
            .flatMap(Scenario::expectation)
            .map(
                expectation ->
                    answer
                        .device()
                        .map(run -> run.compare(expectation))
                        .orElseGet(() -> expectation.compare(report))),
        answer.simulation(),
        answer.device());
  }
}
