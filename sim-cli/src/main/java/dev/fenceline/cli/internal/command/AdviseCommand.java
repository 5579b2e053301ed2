package dev.fenceline.cli.internal.command;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.input.Programs;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.io.StoppedException;
import dev.fenceline.cli.internal.result.AdvicePrinter;
import dev.fenceline.cli.internal.result.ExitCode;
import dev.fenceline.cli.internal.result.Outcome;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Grants;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.Setting;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.advice.Advisor;
import dev.fenceline.internal.report.Advice;
import dev.fenceline.internal.verify.Options;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fenceline advise}. */
@Command(
    name = "advise",
    description = "Find the smallest repair, or the orderings that could be weaker.")
final class AdviseCommand implements Subcommand {
  private enum Style {
    TEXT,
    JSON
  }

  @Mixin InputArguments arguments = new InputArguments();

  @Option(
      names = "--set",
      paramLabel = "KEY=VALUE",
      description = "Override gpus, nodes, blocks, threads, repeat, sms, blocksPerSm or a param.")
  List<String> overrides = new ArrayList<>();

  @Option(
      names = "--assume",
      paramLabel = "NAME,...",
      description = "Grant hardware assumptions (see `fenceline list`).")
  List<String> assumptions = new ArrayList<>();

  @Option(names = "--model", paramLabel = "MODEL", description = "ptx (default) or sc.")
  String model = "ptx";

  @Option(
      names = "--strict",
      description = "Turn off the readings that NVIDIA's own libraries rely on; `list` names them.")
  boolean strict;

  @Option(
      names = "--timeout",
      paramLabel = "DURATION",
      description = "The time for all the searches of one input (default 60s).")
  String timeout = "60s";

  @Option(
      names = "--bound",
      paramLabel = "N",
      description = "How often a search may repeat a loop that needs a bound (default 3).")
  String bound = "3";

  @Option(
      names = "--workers",
      paramLabel = "N",
      description = "How many inputs go side by side (default: all cores).")
  String workers = Integer.toString(Runtime.getRuntime().availableProcessors());

  @Option(names = "--format", paramLabel = "FORMAT", description = "text (default) or json.")
  String format = "text";

  @Override
  public ExitCode run(Console console) {
    boolean json = Given.in("--format", format).constant("format", Style.class) == Style.JSON;
    int workerCount = Given.in("--workers", workers).count("workers", InputsCommand.MAX_WORKERS);
    ProgressLine progress = ProgressLine.on(console);
    Request request =
        new Request(
            Setting.fromOptions(overrides),
            Grants.read(assumptions.stream().map(names -> Given.in("--assume", names)).toList()),
            Given.in("--model", model).constant("model", MemoryModel.class),
            strict,
            Durations.read(Given.in("--timeout", timeout)),
            Given.in("--bound", bound).count("bound", Integer.MAX_VALUE),
            console.interrupted(),
            progress);
    List<Input> inputs = arguments.inputs();
    AdvicePrinter printer =
        new AdvicePrinter(console.out(), console.err(), json, inputs.size() > 1);
    ExitCode code = ExitCode.OK;
    try (Workers pool = new Workers(workerCount)) {
      List<CompletableFuture<Function<AdvicePrinter, ExitCode>>> pending =
          inputs.stream().map(input -> pool.start(() -> request.answer(input))).toList();
      for (CompletableFuture<Function<AdvicePrinter, ExitCode>> answer : pending) {
        Function<AdvicePrinter, ExitCode> print = answer.join();
        code = code.and(progress.aside(() -> print.apply(printer)));
      }
    }
    return code;
  }

  private record Request(
      List<Setting> overrides,
      List<String> granted,
      MemoryModel model,
      boolean strict,
      Duration timeout,
      int bound,
      BooleanSupplier interrupted,
      ProgressLine progress) {
    /** Does the work now, and leaves the printing for the input's turn. */
    Function<AdvicePrinter, ExitCode> answer(Input input) {
      String file = input.file();
      if (input instanceof Input.Unreadable unreadable) {
        return printer -> printer.print(Outcome.Refused.of(file, unreadable.cause()));
      }
      Input.Ready ready = (Input.Ready) input;
      if (ready.fromFolder() && ready.scenario().forSimulation()) {
        return printer ->
            printer.print(new Outcome.Skipped(file, "it is marked `command: simulate`"));
      }
      Scenario scenario = ready.scenario().with(overrides, granted);
      try {
        Advice advice =
            new Watchdog(timeout, interrupted, progress)
                .call(file, clock -> advise(scenario, clock));
        return printer -> printer.print(file, advice);
      } catch (StoppedException e) {
        return printer ->
            printer.print(file, none(file, scenario, Objects.requireNonNull(e.getMessage())));
      } catch (CompletionException e) {
        return printer ->
            printer.print(Outcome.Refused.of(file, Objects.requireNonNull(e.getCause())));
      }
    }

    private Advice advise(Scenario scenario, InputClock clock) {
      Options options =
          Options.DEFAULT
              .withModel(model)
              .withAssumptions(scenario.assumptions())
              .withBound(bound)
              .withStrict(strict || scenario.strict());
      return Programs.run(
          scenario,
          clock,
          (program, resizer) -> {
            Options timed = clock.handOver(options).at(Parallelism.ALONE);
            clock.phase("looking for advice");
            return Advisor.advise(program, timed);
          });
    }

    private Advice none(String file, Scenario scenario, String caveat) {
      return new Advice(
          scenario.name().orElse(file),
          model,
          false,
          Verdict.INCONCLUSIVE,
          "",
          scenario.assumptions(),
          new Advice.Unknown(Optional.empty()),
          List.of(caveat));
    }
  }
}
