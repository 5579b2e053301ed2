package dev.fenceline.cli.internal.command;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.input.UnavailableException;
import dev.fenceline.cli.internal.result.DeviceRun;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.device.Backend;
import dev.fenceline.device.Counts;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.device.Observation;
import dev.fenceline.internal.device.OutcomeChecker;
import dev.fenceline.internal.device.ProgramWorkload;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Costs;
import dev.fenceline.internal.verify.Deadline;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Resizer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

/** {@code fenceline run}. */
@Command(name = "run", description = "Run on hardware, and hold each outcome against the model.")
final class RunCommand extends InputsCommand {
  private static final long MOST_RUNS = 1_000_000_000_000L;

  @Option(
      names = "--backend",
      paramLabel = "NAME",
      required = true,
      description = "cuda (an NVIDIA GPU), host (the JVM's threads), or one from a --plugin.")
  String backend = "";

  @Option(
      names = "--runs",
      paramLabel = "N",
      description = "How many runs of each input (default 100000).")
  String runs = "100000";

  @Option(
      names = "--plugin",
      paramLabel = "JAR",
      description = "A jar with more backends. It runs as code.")
  List<Path> plugins = new ArrayList<>();

  /** Two programs on one device would change each other's timing. */
  @Override
  int sideBySide(int workers) {
    return 1;
  }

  @Override
  Engine engine(List<Input> inputs, int workersEach) {
    long count = Given.in("--runs", runs).number("runs", 1, MOST_RUNS);
    if (witness != null) {
      throw new BadInputException(
          "--witness: a device does not tell which execution it made; use `fenceline check` to save one");
    }
    Backend chosen = Backends.named(Given.in("--backend", backend), plugins);
    return new Engine() {
      @Override
      public boolean samples() {
        return true;
      }

      @Override
      public boolean simulates() {
        return false;
      }

      @Override
      public Answer run(String file, Program program, Options options, Costs costs) {
        Duration quarter = options.timeout().dividedBy(4);
        Deadline deadline = new Deadline(options.timeout().minus(quarter), options.cancelled());
        ProgramWorkload workload = new ProgramWorkload(program);
        options.pace().progress().phase("running on the device", Double.NaN);
        Counts counts = count(chosen, file, workload, count, deadline);
        DeviceRun run =
            new DeviceRun(
                chosen.name(),
                OutcomeChecker.judge(
                    workload,
                    counts,
                    count,
                    options.withTimeout(quarter).withResizer(Resizer.NONE)));
        return new Answer(run.trial().report(), Optional.empty(), Optional.of(run));
      }
    };
  }

  private static Counts count(
      Backend backend, String file, ProgramWorkload workload, long runs, Deadline deadline) {
    String subject = "the " + backend.name() + " backend ";
    Optional<String> missing = call(backend, file, backend::whyUnavailable);
    if (missing.isPresent()) {
      throw new UnavailableException(file + ": " + subject + "is not available: " + missing.get());
    }
    Optional<String> lacking = call(backend, file, () -> backend.whyUnsupported(workload));
    if (lacking.isPresent()) {
      throw new BadInputException(
          subject
              + "cannot run "
              + lacking.get()
              + ". `fenceline check` and `fenceline simulate` can.");
    }
    return call(
        backend,
        file,
        () -> {
          Counts counts = backend.run(workload, runs, deadline);
          if (counts.runs() > runs
              || !counts.outcomes().keySet().stream().allMatch(Observation.class::isInstance)) {
            throw new IllegalStateException("it reported outcomes that no run had");
          }
          return counts;
        });
  }

  /** A backend may be anybody's code, so what it throws is no fault of ours. */
  private static <T> T call(Backend backend, String file, Supplier<T> call) {
    try {
      synchronized (backend) {
        return requireNonNull(call.get(), "it returned null");
      }
    } catch (BadInputException e) {
      throw e;
    } catch (RuntimeException | LinkageError e) {
      throw new UnavailableException(
          file
              + ": the "
              + backend.name()
              + " backend failed: "
              + Objects.requireNonNullElse(e.getMessage(), e.toString()));
    }
  }
}
