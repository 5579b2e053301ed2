package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.host.check.WholeProgram;
import dev.fenceline.cli.internal.result.DeviceRun;
import dev.fenceline.cli.internal.result.Job;
import dev.fenceline.cli.internal.result.Simulation;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Costs;
import dev.fenceline.internal.verify.Options;
import java.util.Optional;
import java.util.function.Function;

/** What a command does with the program of each input. */
interface Engine {
  /** A report, and what else a simulation or a run on a device has. */
  record Answer(Report report, Optional<Simulation> simulation, Optional<DeviceRun> device) {
    Answer(Report report, Optional<Simulation> simulation) {
      this(report, simulation, Optional.empty());
    }

    Answer with(Report other) {
      return new Answer(other, simulation.map(made -> made.with(other)), device);
    }
  }

  /** Whether it makes runs, where a check searches. */
  boolean samples();

  /** Whether it takes the scenarios of a folder that are marked for the simulator. */
  default boolean simulates() {
    return samples();
  }

  /** The engine for one job, where that turns on its size or its share of the runs. */
  default Engine forJob(Job job) {
    return this;
  }

  Answer run(String file, Program program, Options options, Costs costs);

  /** For a program with a {@code main()}, which is made with the options that it is given. */
  default Answer run(String file, Function<Options, WholeProgram> program, Options options) {
    throw new BadInputException(
        file
            + ": a whole program runs on a GPU as it is; this command takes its kernels through a scenario");
  }
}
