package dev.fenceline.internal.engine.simulate;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.explain.Explainer;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.model.Races;
import dev.fenceline.internal.program.Program;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/** Has the axioms look at whole runs, whether or not anything was found in them. */
final class Audit {
  private static final int ROOM = 20_000;

  private Audit() {}

  static void runs(Program program, Setup setup, int seeds) {
    Replayer player = new Replayer(new LaunchIndexes(program, setup), setup);
    for (int seed = 0; seed < seeds; seed++) {
      Schedule schedule = seed == 0 ? Schedule.realistic(seed) : Schedule.hunting(seed);

      RawRun played = player.record(schedule, ROOM);
      if (played.log().isFull()) {
        // A loop with effects that never ends.
        continue;
      }
      audit(played, player.semantics());
    }
  }

  private static void audit(RawRun played, Semantics semantics) {
    Slice slice = new Slice(played.layout().threads, played.log());
    slice.keepAll();
    Slice.Checked run = slice.build();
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
      assertThat(played.ending().fairness(execution).areMetBy(run.causality(), run.orders()))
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
                        .map(act -> slice.idOf(slice.positionOf(act, suspect.cell())))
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
}
