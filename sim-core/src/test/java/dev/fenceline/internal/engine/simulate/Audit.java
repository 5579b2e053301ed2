package dev.fenceline.internal.engine.simulate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.confirm.OrderedExecution;
import dev.fenceline.internal.confirm.RecordedRun;
import dev.fenceline.internal.confirm.Slice;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.explain.Explainer;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.model.Demands;
import dev.fenceline.internal.model.Races;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Has the axioms look at whole runs, whether or not anything was found in them. */
final class Audit {
  private static final int ROOM = 20_000;
  private static final int PAIRS = 12;

  private Audit() {}

  /** A program with a question is also run as a kernel, whose plain memory is kept flat. */
  static void runs(Program program, Setup setup, int seeds) {
    if (program.question() != null) {
      runs(
          new Program(
                  program.name(), program.machine(), program.regions(), program.launches(), null)
              .under(program.grounds().on()),
          setup,
          seeds / 2);
    }
    Replayer player = new Replayer(new LaunchIndexes(program), setup);
    for (int seed = 0; seed < seeds; seed++) {
      Schedule schedule = seed == 0 ? Schedule.realistic(seed) : Schedule.hunting(seed);

      RawRun played = player.record(schedule, new Log(ROOM, event -> true));
      if (played.log().isFull()) {
        // A loop with effects that never ends.
        continue;
      }
      audit(played, player.semantics());
      if (seed == 1) {
        auditNarrowing(played.result().threads(), played.log().recorded, setup.model());
      }
    }
  }

  private static void audit(RawRun played, Semantics semantics) {
    RecordedRun recorded = played.log().recorded;
    Slice slice = Slice.whole(played.result().threads(), recorded);
    OrderedExecution run = slice.build();
    Execution execution = run.execution();
    Supplier<String> text =
        () ->
            played.result().schedule()
                + "\n"
                + Explainer.trace(execution, run.orders()).lanes().stream()
                    .map(
                        lane ->
                            lane.thread()
                                + ": "
                                + lane.steps().stream()
                                    .map(
                                        step ->
                                            step.id() + " " + step.text() + " " + step.sources())
                                    .toList())
                    .collect(Collectors.joining("\n"));

    assertThat(run.firstBroken(semantics.model()))
        .withFailMessage(() -> run.firstBroken(semantics.model()) + " is broken by " + text.get())
        .isEmpty();
    if (played.result().end() == RunResult.End.HUNG) {
      assertThat(run.meets(played.ending().fairness(execution)))
          .withFailMessage(() -> "a hang ignores a write in " + text.get())
          .isTrue();
    }
    Set<List<Integer>> races =
        Races.in(run.causality()).stream()
            .filter(
                race ->
                    !semantics.excuses(execution.event(race.from()), execution.event(race.to())))
            .map(race -> List.of(race.from(), race.to()))
            .collect(Collectors.toSet());
    List<List<Integer>> suspected =
        played.suspects().stream()
            .filter(suspect -> suspect.kind() == FindingKind.RACE)
            .map(
                suspect ->
                    suspect.culprits().stream()
                        .map(act -> slice.idOf(recorded.positionOf(act, suspect.cell())))
                        .sorted()
                        .toList())
            .toList();
    assertThat(races.isEmpty() || suspected.stream().anyMatch(races::contains))
        .withFailMessage(() -> "the races " + races + " were missed in " + text.get())
        .isTrue();
    assertThat(races.containsAll(suspected))
        .withFailMessage(() -> "of " + suspected + " only " + races + " race in " + text.get())
        .isTrue();
  }

  /** However far the past of two accesses is narrowed, they race exactly if they did before. */
  private static void auditNarrowing(Threads threads, RecordedRun run, MemoryModel model) {
    int left = PAIRS;
    for (int b = run.size() - 1; b > 0 && left > 0; b--) {
      for (int a = 0; a < b && left > 0; a++) {
        if (conflict(run.event(a), run.event(b))) {
          left--;
          Slice slice = Slice.prefix(threads, run, List.of(a, b));
          boolean raced = slice.build().meets(Demands.race(slice.idOf(a), slice.idOf(b)));
          slice.narrow(List.of(a, b), () -> false);
          OrderedExecution narrow = slice.build();

          assertThat(narrow.firstBroken(model)).isEmpty();
          assertThat(narrow.meets(Demands.race(slice.idOf(a), slice.idOf(b)))).isEqualTo(raced);
        }
      }
    }
  }

  private static boolean conflict(Event a, Event b) {
    return a.isAccess()
        && b.isAccess()
        && (a.isWrite() || b.isWrite())
        && a.thread() != b.thread()
        && a.access().cell() == b.access().cell();
  }
}
