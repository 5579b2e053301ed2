package dev.fenceline.cli.internal.host.check;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.host.work.RunEnded;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Footprint;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Ranges;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.BatchVerifier;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Has the engines run a batch, and hears their verdict. */
final class BatchRunner {
  /** How a batch went, unless that ended the run. */
  sealed interface Outcome {}

  /**
   * @param isAlwaysAlike whether it is proved to leave the same, and to download it, every time
   * @param chosen whether the effect is one of several, which later runs of the host will try
   * @param point of {@link Decisions}, if its result varies
   */
  record Ran(
      Effect effect, boolean isAlwaysAlike, boolean waitsAcrossBlocks, boolean chosen, int point)
      implements Outcome {}

  /** It seems to fail or hang, and tasks outside it may have to do with that. */
  record NeedsOthers(Footprint footprint, List<Queued> stuck) implements Outcome {}

  private final ProgramCheck check;
  private final GpuMemory memory;
  private final Variables variables;

  BatchRunner(ProgramCheck check, GpuMemory memory, Variables variables) {
    this.check = check;
    this.memory = memory;
    this.variables = variables;
  }

  /**
   * @param defers whether a seeming failure is to be handed back, rather than confirmed; null if
   *     none is
   */
  Outcome run(List<Queued> tasks, @Nullable Predicate<NeedsOthers> defers) {
    Queued first = tasks.get(0);
    if (tasks.size() == 1 && !first.isKernel()) {
      return new Ran(
          Move.of(first.task.work()).apply(first, memory), true, false, false, Decisions.NO_POINT);
    }
    if (check.isLate()) {
      throw check.giveUp(
          "time ran out before "
              + first.describe()
              + "; try a longer --timeout, or a smaller size");
    }
    Optional<BatchVerifier.Result> known =
        tasks.size() == 1 ? check.cache.find(first, memory) : Optional.empty();
    if (known.isPresent() && !requireNonNull(known.get().effect()).varies()) {
      return ran(
          tasks, known.get(), requireNonNull(known.get().effect()), false, Decisions.NO_POINT);
    }
    BatchProgram batch = new BatchProgram(tasks, memory, variables);
    Program program = batch.read(check.name, check.machine, check.sources);
    BatchVerifier verifier = new BatchVerifier(program, check.options());
    if (known.isEmpty() && defers != null) {
      Optional<NeedsOthers> needs =
          verifier
              .suspicion()
              .map(
                  seen ->
                      new NeedsOthers(
                          batch.outside(seen.footprint()).union(constantsOf(tasks)),
                          seen.stuck().stream().sorted().map(tasks::get).toList()))
              .filter(defers);
      if (needs.isPresent()) {
        return needs.get();
      }
    }
    BatchVerifier.Result result = known.orElseGet(() -> decide(verifier, tasks));
    Report report = result.report();
    if (report.verdict() == Verdict.FAIL) {
      // Where only the search could run it, there is no telling which launches hang.
      NeedsOthers hang = new NeedsOthers(Footprint.NONE, tasks);
      if (defers != null && onlyHangs(report) && !verifier.canEnd() && defers.test(hang)) {
        return hang;
      } else if (batch.streams.lacksEdge) {
        throw check.giveUp(
            "in %s: one kernel has several dependent launches, and only the first one's wait is modelled"
                .formatted(describe(tasks)));
      }
      throw check.findings.fail(
          GridBarriers.explained(report, tasks, check.kernels), program, check.choices());
    }
    Effect effect = result.effect();
    if (report.verdict() == Verdict.INCONCLUSIVE) {
      doubt(tasks, report, effect == null ? null : batch.take(effect));
    }
    if (effect == null) {
      throw new RunEnded();
    }
    if (tasks.size() == 1 && known.isEmpty()) {
      check.cache.add(first, memory, result, batch.take(effect));
    }
    if (report.coverage() != Report.Coverage.EXHAUSTIVE || !effect.varies()) {
      return ran(tasks, result, batch.take(effect), false, Decisions.NO_POINT);
    }
    int point = check.decisions.reachBatch(check.calls.size(), numbersOf(tasks));
    Optional<Effect> chosen = new Results(check, tasks, program).choose(point, verifier);
    return ran(tasks, result, batch.take(chosen.orElse(effect)), chosen.isPresent(), point);
  }

  private static List<Long> numbersOf(List<Queued> tasks) {
    return tasks.stream().map(task -> task.number).toList();
  }

  /**
   * Once the verdict is in doubt, or this run is only to be shown, one execution will do; but not
   * for a batch whose results are being tried in turn.
   */
  private BatchVerifier.Result decide(BatchVerifier verifier, List<Queued> tasks) {
    Schedule schedule = check.schedule;
    if (schedule == null
        && !check.decisions.comesTo(numbersOf(tasks))
        && (check.findings.isInDoubt() || check.decisions.isSuperseded())) {
      schedule = Schedule.realistic(1);
    }
    return schedule == null ? verifier.check() : verifier.simulate(schedule);
  }

  private Ran ran(
      List<Queued> tasks, BatchVerifier.Result result, Effect effect, boolean chosen, int point) {
    if (result.report().verdict() == Verdict.PASS) {
      check.findings.passed(result.report());
    }
    Footprint constants = constantsOf(tasks);
    Effect whole =
        new Effect(
            effect.footprint().union(constants),
            effect.read(),
            effect.after(),
            effect.lastWrites(),
            effect.bounds().stream().map(constants::union).toList());
    boolean isAlwaysAlike = result.proved() && !requireNonNull(result.effect()).varies();
    return new Ran(whole, isAlwaysAlike, result.waitsAcrossBlocks(), chosen, point);
  }

  /** A batch that has read marked bytes may well be decided once those have their values. */
  private void doubt(List<Queued> tasks, Report report, @Nullable Effect effect) {
    BitSet read = effect == null ? new BitSet() : effect.read();
    boolean readsMarks = read.stream().mapToObj(memory::of).anyMatch(Slot::varies);
    if (check.decisions.isSuperseded()
        || (readsMarks
            && !check.findings.isInDoubt()
            && check.decisions.needs(memory.variesBy(read)))) {
      return;
    }
    check.findings.doubt("in " + describe(tasks) + ": " + String.join("; ", report.caveats()));
  }

  static String describe(List<Queued> tasks) {
    List<Queued> kernels = tasks.stream().filter(Queued::isKernel).toList();
    return (kernels.isEmpty() ? tasks : kernels).get(0).describe()
        + (tasks.size() > 1 ? ", and the work that may overlap it" : "");
  }

  private Footprint constantsOf(List<Queued> tasks) {
    return Footprint.weak(
        tasks.stream()
            .filter(Queued::isKernel)
            .map(task -> task.task.gpu())
            .distinct()
            .map(memory::constantsOf)
            .reduce(Ranges.NONE, Ranges::union),
        Ranges.NONE);
  }

  private static boolean onlyHangs(Report report) {
    return report.findings().stream().allMatch(found -> found.kind() == FindingKind.HANG);
  }
}
