package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.host.check.WholeProgram;
import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.scenario.Expectation;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.internal.Parallelism;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Costs;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Tabulator;
import dev.fenceline.internal.verify.Verifier;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code fenceline check}. */
@Command(name = "check", description = "Explore every execution.")
final class CheckCommand extends InputsCommand {
  @Option(
      names = "--no-reductions",
      description = "Also explore executions that differ in nothing that matters; slower.")
  boolean noReductions;

  @Option(names = "--no-try", description = "Do not compile and check a fix before offering it.")
  boolean noTry;

  @Mixin BaselineOptions baseline = new BaselineOptions();

  @Override
  BaselineOptions baseline() {
    return baseline;
  }

  /** Among several inputs, nobody is waiting for the fix of a failure that was expected. */
  @Override
  Optional<PatchTrials.Effort> effort(Scenario scenario, Report found, int inputs) {
    boolean routine =
        inputs > 1
            && scenario
                .expectation()
                .filter(expected -> expected.compare(found).match() == Expectation.Match.MET)
                .isPresent();
    // A trial would record the findings of the patched copy, and pass by accepting them.
    boolean records = baseline.written != null;
    return Optional.of(
        noTry || routine || records ? PatchTrials.Effort.NONE : PatchTrials.Effort.QUICK);
  }

  @Override
  boolean reduces() {
    return !noReductions;
  }

  @Override
  Engine engine(List<Input> inputs, int workersEach) {
    return engine(showsDetail(inputs), workersEach);
  }

  static Engine engine(boolean tabulates, int workers) {
    return new Engine() {
      @Override
      public boolean samples() {
        return false;
      }

      @Override
      public Answer run(String file, Program program, Options options, Costs costs) {

        Options paced = options.at(new Parallelism(workers, options.pace().progress()));
        return new Answer(
            tabulates ? Tabulator.check(program, paced) : Verifier.check(program, paced),
            Optional.empty());
      }

      @Override
      public Answer run(String file, Function<Options, WholeProgram> program, Options options) {
        Options paced = options.at(new Parallelism(workers, options.pace().progress()));
        return new Answer(program.apply(paced).check().report(), Optional.empty());
      }
    };
  }
}
