package dev.fenceline.cli.internal.command;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.result.AdvicePrinter;
import dev.fenceline.cli.internal.result.ExitCode;
import dev.fenceline.cli.internal.scenario.Given;
import dev.fenceline.cli.internal.scenario.Grants;
import dev.fenceline.cli.internal.scenario.Setting;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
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

  @Option(
      names = "--patch",
      paramLabel = "FILE",
      description =
          "Write the repair as a diff of the source, once that has been compiled and checked.")
  @Nullable Path patch;

  @Mixin TextOptions text = new TextOptions();

  @Override
  public ExitCode run(Console console) {
    boolean json = Given.in("--format", format).constant("format", Style.class) == Style.JSON;
    int workerCount = Given.in("--workers", workers).count("workers", InputsCommand.MAX_WORKERS);
    ProgressLine progress = text.progress(console);
    InputChecker checker =
        new InputChecker(
            CheckCommand.engine(false, 1),
            Optional.empty(),
            Setting.fromOptions(overrides),
            Grants.read(assumptions.stream().map(names -> Given.in("--assume", names)).toList()),
            Given.in("--model", model).constant("model", MemoryModel.class),
            false,
            strict,
            true,
            Durations.read(Given.in("--timeout", timeout)),
            Given.in("--bound", bound).count("bound", Integer.MAX_VALUE),
            false,
            Optional.empty(),
            (scenario, report) -> Optional.of(PatchTrials.Effort.THOROUGH),
            console.interrupted(),
            progress);
    List<Input> inputs = arguments.inputs();
    Optional<PatchOutput> saved = Optional.ofNullable(patch).map(PatchOutput::new);
    saved.ifPresent(output -> output.requireSafe(inputs));
    AdvicePrinter printer =
        new AdvicePrinter(console.out(), console.err(), json, inputs.size() > 1, text.style());
    InputAdvisor advisor = new InputAdvisor(checker, saved.isPresent(), json);
    ExitCode code = ExitCode.OK;
    try (Workers pool = new Workers(workerCount)) {
      List<CompletableFuture<InputAdvisor.Answer>> pending =
          inputs.stream().map(input -> pool.start(() -> advisor.answer(input))).toList();
      for (CompletableFuture<InputAdvisor.Answer> next : pending) {
        InputAdvisor.Answer answer = next.join();
        if (answer instanceof InputAdvisor.Advised advised) {
          code =
              code.and(
                  progress.aside(
                      () ->
                          printer.print(
                              advised.file(),
                              advised.advice(),
                              advised.fix(),
                              advised.explained())));
          saved.ifPresent(output -> output.save(advised.advice(), advised.fix(), console.err()));
        } else if (answer instanceof InputAdvisor.Unadvised other) {
          code = code.and(progress.aside(() -> printer.print(other.outcome())));
        }
      }
    }
    return code;
  }
}
