package dev.fenceline.cli.internal.command;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.io.Printable;
import dev.fenceline.cli.internal.result.ExitCode;
import dev.fenceline.cli.internal.result.Job;
import dev.fenceline.cli.internal.result.JobResult;
import dev.fenceline.cli.internal.result.Outcome;
import dev.fenceline.cli.internal.result.Printer;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Grants;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.Setting;
import dev.fenceline.cli.internal.scenario.Target;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.report.Report;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** A command that gives each of some inputs a verdict. */
abstract class InputsCommand implements Subcommand {
  static final int MAX_WORKERS = 4096;

  @Mixin InputArguments arguments = new InputArguments();

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description =
          "Override gpus, nodes, blocks, threads, repeat, sms, blocksPerSm or a param; ignores `expect`.")
  List<String> overrides = new ArrayList<>();

  @Option(
      names = "--assume",
      paramLabel = "NAME,...",
      description = "Grant hardware assumptions (see `fenceline list`); ignores `expect`.")
  List<String> assumptions = new ArrayList<>();

  @Option(
      names = "--machine",
      paramLabel = "NAME",
      description =
          "h100-node, nvl72 or h100-rails, for default sizes and timing; ignores `expect`.")
  @Nullable String machine;

  @Option(names = "--model", paramLabel = "MODEL", description = "ptx (default) or sc.")
  String model = "ptx";

  @Option(
      names = "--strict",
      description = "Turn off the readings that NVIDIA's own libraries rely on; `list` names them.")
  boolean strict;

  @Option(names = "--all", description = "Go on after the first failure; report each finding once.")
  boolean all;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description = "The time for each input, such as 90s or 5m (default 60s).")
  String timeout = "60s";

  @Option(
      names = "--bound",
      paramLabel = "N",
      description =
          "How often a search may repeat a loop that needs a bound (default 3). A simulated run has none.")
  String bound = "3";

  @Option(
      names = "--workers",
      paramLabel = "N",
      description = "How many threads the inputs share (default: all cores).")
  String workers = Integer.toString(Runtime.getRuntime().availableProcessors());

  @Option(
      names = "--witness",
      paramLabel = "FILE",
      description = "Save the execution found, for `fenceline replay`.")
  @Nullable Path witness;

  @Mixin JobOptions jobs = new JobOptions();

  @Mixin FormatOption format = new FormatOption();

  @Mixin ReportOption report = new ReportOption();

  /** Whether anyone will see more of a litmus test than its answer and its outcomes. */
  final boolean showsDetail(List<Input> inputs) {
    return report.isGiven() || (inputs.size() == 1 && (format.isText() || witness != null));
  }

  /** Checks the command's own options. Each input may keep {@code workersEach} cores busy. */
  abstract Engine engine(List<Input> inputs, int workersEach);

  /** Whether a search may leave out executions that differ in nothing that matters. */
  boolean reduces() {
    return true;
  }

  /** The baseline's options; none is given, unless the command has them. */
  BaselineOptions baseline() {
    return new BaselineOptions();
  }

  /** How many runs of an input there are for shards to share. */
  int sharedRuns() {
    return 1;
  }

  /** What the fix of a failure may cost; empty to leave it as the engine worded it. */
  Optional<PatchTrials.Effort> effort(Scenario scenario, Report found, int inputs) {
    return Optional.of(PatchTrials.Effort.NONE);
  }

  /** How many inputs may be at work together. */
  int sideBySide(int workers) {
    return workers;
  }

  /** Sees each outcome, in the order of the inputs. */
  void consider(Outcome outcome) {}

  /** Writes the command's own files. */
  void save(PrintWriter err) {}

  /** The options that decide what one execution does, and how much of it is reported. */
  final List<String> optionsAsGiven() {
    List<String> words = new ArrayList<>();
    overrides.forEach(setting -> words.addAll(List.of("--set", setting)));
    assumptions.forEach(names -> words.addAll(List.of("--assume", names)));
    Optional.ofNullable(machine).ifPresent(name -> words.addAll(List.of("--machine", name)));
    words.addAll(model.equals("ptx") ? List.of() : List.of("--model", model));
    words.addAll(strict ? List.of("--strict") : List.of());
    words.addAll(all ? List.of("--all") : List.of());
    words.addAll(timeout.equals("60s") ? List.of() : List.of("--timeout", timeout));
    words.addAll(baseline().asGiven());
    return words;
  }

  @Override
  public final ExitCode run(Console console) {
    int workerCount = Given.in("--workers", workers).count("workers", MAX_WORKERS);
    ProgressLine progress = format.text.progress(console);
    List<Setting> settings = Setting.fromOptions(overrides);
    List<Input> named = baseline().without(arguments.inputs());
    List<Job> everyJob = jobs.all(named, settings);
    List<Job> ownJobs = jobs.own(everyJob, sharedRuns());
    // A shard prints each result as the whole call would.
    List<Input> inputs = everyJob.stream().map(Job::input).toList();
    Engine engine = engine(inputs, Math.max(1, workerCount / Math.max(1, ownJobs.size())));
    InputChecker checker =
        new InputChecker(
            engine,
            Optional.ofNullable(machine).map(name -> Target.named(Given.in("--machine", name))),
            settings,
            Grants.read(assumptions.stream().map(names -> Given.in("--assume", names)).toList()),
            Given.in("--model", model).constant("model", MemoryModel.class),
            all,
            strict,
            reduces(),
            Durations.read(Given.in("--timeout", timeout)),
            Given.in("--bound", bound).count("bound", Integer.MAX_VALUE),
            !format.isJson() || report.isGiven(),
            baseline().open(named, jobs.shard != null),
            (scenario, found) -> effort(scenario, found, inputs.size()),
            console.interrupted(),
            progress);
    Printer printer =
        format.printer(
            console,
            ownJobs.isEmpty()
                ? 0
                : Math.max(inputs.size(), ownJobs.get(0).swept().isEmpty() ? 1 : 2));
    SweepSummary sweep = new SweepSummary();
    Optional<WitnessOutput> saved =
        Optional.ofNullable(witness).map(target -> new WitnessOutput(target, inputs));

    report.requireSafe(inputs);
    report.requireApart("--witness", witness);
    baseline().requireApart(witness, report);
    ExitCode code = ExitCode.OK;
    Set<Input> unchecked = Collections.newSetFromMap(new IdentityHashMap<>());
    unchecked.addAll(named);
    try (Workers pool = new Workers(sideBySide(workerCount))) {
      Deque<CompletableFuture<JobResult>> pending = new ArrayDeque<>();
      ownJobs.forEach(job -> pending.add(pool.start(() -> JobResult.timed(job, checker::check))));
      for (Job job : ownJobs) {
        JobResult result = pending.remove().join();
        Outcome outcome = result.labelled();
        ExitCode own =
            progress.aside(
                () -> {
                  printer.print(result);
                  console.out().flush();
                  return outcome.exitCode();
                });
        saved.ifPresent(output -> output.consider(outcome));
        report.add(outcome, job.input().paths());
        sweep.add(result);
        consider(outcome);
        if (!(outcome instanceof Outcome.Skipped)) {
          unchecked.remove(job.input());
        }
        code = code.and(own);
      }
    }
    printer.finish();
    (format.isText() ? console.out() : console.err()).print(sweep.text());
    console.out().flush();
    if (ownJobs.isEmpty()) {
      console.err().println("This shard has nothing to check.");
    }
    try {
      baseline().finish(code, unchecked, !engine.samples() && jobs.shard == null, console.err());
      saved.ifPresent(output -> output.save(console.err()));
      save(console.err());
      report.save(console.err());
    } catch (BadInputException e) {
      console.err().println(Printable.lines(String.valueOf(e.getMessage())));
      return code.and(ExitCode.BAD_INPUT);
    }
    return code;
  }
}
