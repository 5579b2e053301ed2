package dev.fenceline.cli.internal.command;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.host.check.WholeProgram;
import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.io.FileNames;
import dev.fenceline.cli.internal.io.OutputFiles;
import dev.fenceline.cli.internal.result.ChromeTrace;
import dev.fenceline.cli.internal.result.Job;
import dev.fenceline.cli.internal.result.Outcome;
import dev.fenceline.cli.internal.result.Simulation;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.TraceListener;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Costs;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Sample;
import dev.fenceline.internal.verify.Sampler;
import java.io.PrintWriter;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fenceline simulate}. */
@Command(name = "simulate", description = "Make seeded runs in virtual time, at any size.")
final class SimulateCommand extends InputsCommand {
  /** So that every seed of a call is one that JSON and a further call can hold. */
  private static final long MAX_SEED = Long.MAX_VALUE - Integer.MAX_VALUE;

  @Option(names = "--seed", paramLabel = "N", description = "The first run's seed (default 1).")
  String seed = "1";

  @Option(
      names = "--runs",
      paramLabel = "N",
      description =
          "How many runs (default 1). The first has realistic timing; the rest hunt for bugs.")
  String runs = "1";

  @Option(
      names = "--schedule",
      paramLabel = "WORD",
      description = "Make one run: realistic, hunt, or with the word that a failure printed.")
  @Nullable String schedule;

  @Option(
      names = "--trace",
      paramLabel = "FILE",
      description = "Save the run that failed, or else the first, as a Chrome trace for Perfetto.")
  @Nullable Path trace;

  private Optional<String> traced = Optional.empty();

  @Mixin BaselineOptions baseline = new BaselineOptions();

  @Override
  BaselineOptions baseline() {
    return baseline;
  }

  @Override
  int sharedRuns() {
    return Given.in("--runs", runs).count("runs", Integer.MAX_VALUE);
  }

  @Override
  Engine engine(List<Input> inputs, int workersEach) {
    int count = sharedRuns();
    Optional<Schedule> only = Optional.ofNullable(schedule).map(word -> only(word, count));
    long first =
        Given.in("--seed", seed).number("seed", 0, only.isPresent() ? Long.MAX_VALUE : MAX_SEED);
    if (trace != null) {
      requireTraceable(trace, inputs);
    }
    return engine(only.orElse(Schedule.realistic(first)), count, List.of(), workersEach);
  }

  /** Makes a run by one schedule, and then hunts with the seeds after it. */
  private Engine engine(Schedule first, int count, List<String> size, int workersEach) {
    return new Engine() {
      @Override
      public Engine forJob(Job job) {
        Job.Runs own = job.runs().orElse(new Job.Runs(0, count));
        Schedule start =
            own.skipped() == 0 ? first : Schedule.hunting(first.seed() + own.skipped());
        return engine(start, own.count(), job.size(), workersEach);
      }

      @Override
      public boolean samples() {
        return true;
      }

      @Override
      public Answer run(String file, Program program, Options options, Costs costs) {
        Sampler sampler = new Sampler(program, options, costs);
        Optional<ChromeTrace> tracer =
            Optional.ofNullable(trace).map(unused -> new ChromeTrace(program));
        TraceListener listener = tracer.isPresent() ? tracer.get() : TraceListener.NONE;
        options.pace().progress().phase("simulating", Double.NaN);
        Sample sample;
        if (sharedRuns() == 1) {
          sample = sampler.run(first, listener);
        } else {
          sample = sampler.runFrom(first, count, workersEach);
          if (tracer.isPresent()) {
            // The runs may have used up the time, so this one gets a quarter more.
            new Sampler(program, options.withTimeout(options.timeout().dividedBy(4)), costs)
                .run(sample.notable().orElse(first), listener);
          }
        }
        return new Answer(
            sample.report(),
            Optional.of(
                new Simulation(
                    sample.report(),
                    Optional.of(sample),
                    sample.notable().map(run -> repeat(file, size, run)),
                    tracer.map(ChromeTrace::text))));
      }

      @Override
      public Answer run(String file, Function<Options, WholeProgram> program, Options options) {
        if (trace != null) {
          throw new BadInputException(
              "--trace: the runs of a whole program are not timed; trace its kernel through a scenario");
        }
        Iterator<Schedule> schedules =
            IntStream.range(0, count)
                .mapToObj(run -> run == 0 ? first : Schedule.hunting(first.seed() + run))
                .iterator();
        WholeProgram.Checked checked = program.apply(options).simulate(schedules);
        return new Answer(
            checked.report(),
            Optional.of(
                new Simulation(
                    checked.report(),
                    Optional.empty(),
                    checked.schedule().map(run -> repeat(file, size, run)),
                    Optional.empty())));
      }
    };
  }

  private Schedule only(String word, int count) {
    Given given = Given.in("--schedule", word);
    if (count > 1) {
      throw given.mistake("a schedule is that of one run; leave out --runs");
    }
    long first = Given.in("--seed", seed).number("seed", 0, Long.MAX_VALUE);
    try {
      return Schedule.parse(first, given.text().toLowerCase(Locale.ROOT));
    } catch (BadInputException e) {
      throw given.mistake(requireNonNull(e.getMessage()));
    }
  }

  private void requireTraceable(Path target, List<Input> inputs) {
    if (inputs.size() > 1) {
      throw new BadInputException(
          "--trace: a trace shows one run, but there are " + inputs.size() + " inputs; name one");
    }
    Outputs.TRACE.requireSafe(target, inputs);
    report.requireApart("--trace", target);
    if (witness != null && FileNames.canonical(witness).equals(FileNames.canonical(target))) {
      throw new BadInputException(
          "--trace and --witness both name " + target + "; give each a file of its own");
    }
  }

  private String repeat(String file, List<String> size, Schedule run) {
    List<String> words = new ArrayList<>(optionsAsGiven());
    words.addAll(size);
    words.addAll(List.of("--seed", Long.toString(run.seed())));
    if (run.hunts()) {
      words.addAll(List.of("--schedule", run.token()));
    }
    return arguments.repeat(file, words).stream()
        .map(ShellWords::quote)
        .collect(Collectors.joining(" ", "fenceline simulate ", ""));
  }

  @Override
  void consider(Outcome outcome) {
    if (outcome instanceof Outcome.Judged judged) {
      traced = judged.simulation().flatMap(Simulation::trace);
    }
  }

  @Override
  void save(PrintWriter err) {
    if (trace == null) {
      return;
    }
    if (traced.isEmpty()) {
      err.println("There is no run to save, so " + trace + " was not written.");
      return;
    }
    OutputFiles.replace(trace, traced.get());
    err.println("Saved the trace in " + trace + ". Open it at https://ui.perfetto.dev.");
  }
}
