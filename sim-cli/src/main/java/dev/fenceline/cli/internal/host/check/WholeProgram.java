package dev.fenceline.cli.internal.host.check;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.host.work.HostProgram;
import dev.fenceline.cli.internal.host.work.RunEnded;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import java.util.Iterator;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;

/** Checks or simulates a program with a {@code main()}. */
public final class WholeProgram {
  /** How often a check may run the host. */
  static final int MOST_RUNS = 256;

  /**
   * A verdict.
   *
   * @param failing the launches that fail, as a program; none for a failure of the host's own
   * @param schedule for a simulation that fails, the run to repeat
   */
  public record Checked(Report report, Optional<Program> failing, Optional<Schedule> schedule) {}

  private final HostProgram program;
  private final ProgramCheck check;
  private long runs;
  private boolean speaks = true;

  public WholeProgram(String name, HostProgram program, Machine machine, Options options) {
    this.program = program;
    check = new ProgramCheck(name, machine, program.sources(), options);
  }

  /** Says whether the output of the program's first run is passed on, as it is by default. */
  public WholeProgram speaking(boolean shown) {
    speaks = shown;
    return this;
  }

  /** Covers every execution of the kernels, and every answer that the host can get from them. */
  public Checked check() {
    Findings findings = check.findings;
    Optional<Findings.Failure> unexplained = Optional.empty();
    while (true) {
      run();
      if (findings.hasFailed() && check.decisions.isSuperseded()) {
        // A later run can say which of several results it takes.
        unexplained = findings.withdraw();
      }
      if (findings.hasFailed() || check.isUnrepeatable || !check.decisions.advance()) {
        break;
      }
      if (runs >= MOST_RUNS || check.isLate()) {
        findings.doubt(
            "the host can get more answers from the GPU than %s could try; in the last, %s"
                .formatted(Words.count(runs, "run"), check.lastChoice));
        break;
      }
    }
    unexplained.ifPresent(findings::failUnlessFailed);
    return new Checked(findings.report(runs, false), findings.failing(), Optional.empty());
  }

  /** Makes a run for each schedule, until one fails. */
  public Checked simulate(Iterator<Schedule> schedules) {
    Findings findings = check.findings;
    while (schedules.hasNext() && !findings.hasFailed()) {
      if (check.isLate()) {
        findings.doubt("time ran out after " + Words.count(runs, "run"));
        break;
      }
      check.schedule = schedules.next();
      run();
    }
    return new Checked(
        findings.report(runs, true),
        findings.failing(),
        Optional.ofNullable(check.schedule).filter(unused -> findings.hasFailed()));
  }

  private void run() {
    check.cache.keepProofs(check.schedule != null);
    check.calls.begin(check.decisions.callsRepeated());
    try {
      AtomicReference<ModelledGpus> gpus = new AtomicReference<>();
      HostProgram.Exit exit =
          program.run(
              host -> gpus.updateAndGet(unused -> new ModelledGpus(check, host)),
              runs++ == 0 && speaks);
      requireNonNull(gpus.get()).finish(exit);
      if (!check.decisions.wasFollowed()) {
        check.notRepeated("ends earlier");
      }
    } catch (RunEnded ended) {
      // The findings say why.
    } catch (Backlog.UndoNeeded again) {
      check.keepsAllUndo = true;
      check.decisions.rewind();
      run();
      return;
    }
    check.decisions.choices().forEach(choice -> check.lastChoice = choice);
  }
}
