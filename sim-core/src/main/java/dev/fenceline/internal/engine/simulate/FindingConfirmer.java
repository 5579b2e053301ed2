package dev.fenceline.internal.engine.simulate;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.explain.Explainer;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.model.ProgramOrder;
import dev.fenceline.internal.model.Races;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Diagnosis;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Plays a run again, has the axioms confirm its suspects, and puts them into words. */
final class FindingConfirmer {
  static final String OUT_OF_TIME =
      "time ran out; try a longer --timeout, fewer --runs, or a smaller size with --set";

  /** Up to this size a finding is shown in its whole run, which explains it better. */
  static final int WHOLE_RUN = 3000;

  /** A finding later in its run than this is reported from the clocks alone. */
  private static final int MOST_RECORDED = 1_000_000;

  private final Replayer player;
  private final Setup setup;
  private final Map<FindingKey, Diagnosis> findings = new LinkedHashMap<>();
  private final Set<String> caveats = new LinkedHashSet<>();
  private boolean doubtful;

  FindingConfirmer(Replayer player, Setup setup) {
    this.player = player;
    this.setup = setup;
  }

  /** The findings of all the runs judged so far. */
  Map<FindingKey, Diagnosis> findings() {
    return findings;
  }

  List<String> caveats() {
    return List.copyOf(caveats);
  }

  /** Whether some run proves nothing. */
  boolean isDoubtful() {
    return doubtful;
  }

  /** A litmus test's outcomes are always complete. */
  boolean hasEnough(Program program) {
    return program.question() == null && setup.enough().test(List.copyOf(findings.values()));
  }

  /** Adds a run's findings and caveats to those so far. */
  void judge(RawRun played) {
    played
        .caveats()
        .forEach(
            (reason, point) ->
                caveats.add(played.layout().lineOf(point.thread(), point.pc()) + ": " + reason));
    caveats.addAll(played.layout().threads.warnings());
    if (played.result().end() == RunResult.End.CUT) {
      doubtful = true;
      if (played.caveats().isEmpty()) {
        caveats.add(OUT_OF_TIME);
      }
    }
    Slice slice = null;
    long recorded = 0;
    for (Suspect suspect : played.suspects()) {
      FindingKey key = played.keyOf(suspect);
      if (findings.containsKey(key)) {
        continue;
      }
      if (recorded < suspect.events() + 1 && suspect.events() <= MOST_RECORDED) {
        int room = (int) Math.max(WHOLE_RUN, Math.min(MOST_RECORDED, 2 * suspect.events()));
        RawRun again = player.record(played.result().schedule(), room);
        recorded =
            again.log().isFull()
                ? again.log().size()
                : again.result().end() == played.result().end()
                        && again.log().size() == played.log().size()
                    ? Long.MAX_VALUE
                    : 0;
        slice = new Slice(played.layout().threads, again.log());
      }
      confirm(played, suspect, recorded > suspect.events() ? slice : null)
          .ifPresent(found -> findings.put(key, found));
      if (hasEnough(played.layout().program)) {
        return;
      }
    }
  }

  private Optional<Diagnosis> confirm(RawRun played, Suspect suspect, @Nullable Slice slice) {
    if (slice == null) {
      return unconfirmed(played, suspect);
    }
    List<Integer> positions =
        suspect.culprits().stream().map(act -> slice.positionOf(act, suspect.cell())).toList();
    if (positions.isEmpty() || played.log().size() <= WHOLE_RUN) {
      slice.keepAll();
    } else {
      slice.keepPrefixOf(positions);
    }
    if (!slice.isSmall()) {
      return unconfirmed(played, suspect);
    }
    Slice.Checked checked = slice.build();
    Execution execution = checked.execution();
    boolean hangs = suspect.kind() == FindingKind.HANG;
    if (checked.firstBroken(setup.model()).isPresent()
        || (hangs
            && !played
                .ending()
                .fairness(execution)
                .areMetBy(checked.causality(), checked.orders()))) {
      doubtful = true;
      caveats.add(
          "the axioms reject the run with seed "
              + played.result().schedule().seed()
              + ", so its findings are not shown; try `check` at a smaller size");
      return Optional.empty();
    }
    List<Integer> culprits = positions.stream().map(slice::idOf).sorted().toList();
    if (suspect.kind() == FindingKind.RACE && !isRace(checked, culprits.get(0), culprits.get(1))) {
      return Optional.empty();
    }
    if (isOnlyUnordered(suspect)
        && ProgramOrder.withReadsFrom(execution).reaches(culprits.get(0), culprits.get(1))) {
      return Optional.empty();
    }
    Diagnosis found =
        Explainer.explain(
            new Counterexample(
                suspect.kind(),
                execution,
                checked.orders(),
                culprits,
                hangs ? played.ending().stalls() : List.of()));
    return Optional.of(
        hangs ? UnconfirmedFindings.withQueue(found, played, setup.hardware()) : found);
  }

  /**
   * Whether a suspect is two arrivals in different phases of a barrier, which is no fault by
   * itself.
   */
  private static boolean isOnlyUnordered(Suspect suspect) {
    List<Integer> phases =
        suspect.culprits().stream()
            .filter(act -> act.event.action() instanceof Action.Arrive)
            .map(act -> Misuses.meetingOf(act.event).phase())
            .toList();
    return phases.size() == 2 && !phases.get(0).equals(phases.get(1));
  }

  private boolean isRace(Slice.Checked checked, int a, int b) {
    return Races.race(checked.causality(), a, b)
        && !player.semantics().excuses(checked.execution().event(a), checked.execution().event(b));
  }

  private Optional<Diagnosis> unconfirmed(RawRun played, Suspect suspect) {
    if (isOnlyUnordered(suspect)) {
      ClockedEvent arrival = suspect.culprits().get(1);
      doubtful = true;
      caveats.add(
          played.layout().lineOf(arrival.thread, arrival.pc)
              + ": this barrier may be used again before its last use is complete; try `check` at a smaller size");
      return Optional.empty();
    }
    caveats.add(
        "a finding rests on the simulator's own clocks: the run is too large for the axioms to confirm and explain it; try a smaller size with --set");
    Diagnosis found = UnconfirmedFindings.of(played, suspect);
    return Optional.of(
        suspect.kind() == FindingKind.HANG
            ? UnconfirmedFindings.withQueue(found, played, setup.hardware())
            : found);
  }
}
