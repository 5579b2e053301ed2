package dev.fenceline.cli.internal.command;

import dev.fenceline.cli.internal.result.DeviceRun;
import dev.fenceline.cli.internal.result.Simulation;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Costs;
import dev.fenceline.internal.verify.Options;
import java.util.Optional;

/** What a command does with the program of each input. */
interface Engine {
  /** A report, and what else a simulation or a run on a device has. */
  record Answer(Report report, Optional<Simulation> simulation, Optional<DeviceRun> device) {
    Answer(Report report, Optional<Simulation> simulation) {
      this(report, simulation, Optional.empty());
    }
  }

  /** Whether it makes runs, where a check searches. */
  boolean samples();

  /** Whether it takes the scenarios of a folder that are marked for the simulator. */
  default boolean simulates() {
    return samples();
  }

  Answer run(String file, Program program, Options options, Costs costs);
}
