package dev.fenceline.internal.engine.simulate;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.confirm.OrderedExecution;
import dev.fenceline.internal.confirm.RecordedRun;
import dev.fenceline.internal.confirm.Slice;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.model.Demands;
import dev.fenceline.internal.model.ProgramOrder;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Has the axioms confirm the suspects of some runs, and gathers the findings. */
final class FindingConfirmer {
  /** Up to this size a finding is shown in its whole run, which explains it better. */
  static final int WHOLE_RUN = 3000;

  private final Setup setup;
  private final Map<FindingKey, SampledFinding> findings = new LinkedHashMap<>();
  private final Set<Caveat> caveats = new LinkedHashSet<>();
  private boolean doubtful;
  private boolean anyFinished;

  /** What to say of the first accepted trap or hang, for as long as no run has finished. */
  private @Nullable Caveat acceptedStop;

  FindingConfirmer(Setup setup) {
    this.setup = setup;
  }

  /** The findings of all the runs judged so far. */
  Map<FindingKey, SampledFinding> findings() {
    return findings;
  }

  List<Caveat> caveats() {
    return Stream.concat(caveats.stream(), neverFinished().stream()).toList();
  }

  /** Whether some run proves nothing. */
  boolean isDoubtful() {
    return doubtful || neverFinished().isPresent();
  }

  private Optional<Caveat> neverFinished() {
    return Optional.ofNullable(acceptedStop).filter(unused -> !anyFinished && findings.isEmpty());
  }

  boolean hasEnough(Program program) {
    return !Goal.of(program).needsEveryOutcome()
        && setup.enough().test(List.copyOf(findings.values()));
  }

  /** Adds a run's findings and caveats to those so far. */
  void judge(RawRun played, Replayer player) {
    Threads threads = played.result().threads();
    played
        .caveats()
        .forEach(
            (reason, point) ->
                caveats.add(new Caveat(reason, threads.site(point.thread(), point.pc()), 0)));
    if (played.result().end() == RunResult.End.CUT) {
      doubtful = true;
      if (played.caveats().isEmpty()) {
        caveats.add(Caveat.OUT_OF_TIME);
      }
    }
    anyFinished |= played.result().end() == RunResult.End.FINISHED;
    Recordings recordings = new Recordings(player, played);
    for (Suspect suspect : played.suspects()) {
      FindingKey key = played.keyOf(suspect);
      if (findings.containsKey(key)) {
        continue;
      }
      if (setup.acceptance().accepts(key.kind(), key.sites())) {
        noteAccepted(key, played.result().end());
        continue;
      }
      confirm(played, suspect, recordings, player.semantics())
          .ifPresent(evidence -> findings.put(key, new SampledFinding(key, evidence, false)));
      if (hasEnough(threads.program())) {
        return;
      }
    }
  }

  private void noteAccepted(FindingKey key, RunResult.End end) {
    Site site = key.sites().size() == 1 ? key.sites().iterator().next() : null;
    if (key.kind() == FindingKind.MISUSE && end == RunResult.End.TRAPPED) {
      doubtful = true;
      caveats.add(new Caveat(Caveat.Reason.ACCEPTED_MISUSE, site, 0));
    } else if (acceptedStop == null
        && (key.kind() == FindingKind.HANG
            || (key.kind() == FindingKind.ASSERTION && end == RunResult.End.TRAPPED))) {
      acceptedStop = new Caveat(Caveat.Reason.NEVER_FINISHED, site, 0);
    }
  }

  private Optional<SampledFinding.Evidence> confirm(
      RawRun played, Suspect suspect, Recordings recordings, Semantics semantics) {
    // A hang, or a clash at a meeting, turns on more than the order between two events.
    boolean narrows = suspect.kind() == FindingKind.RACE || suspect.culprits().size() == 1;
    RecordedRun run =
        (narrows ? recordings.focused(suspect) : recordings.whole(suspect)).orElse(null);
    if (run == null) {
      return unconfirmed(played, suspect);
    }
    List<Integer> positions =
        suspect.culprits().stream().map(event -> run.positionOf(event, suspect.cell())).toList();
    Threads threads = played.result().threads();
    boolean whole = positions.isEmpty() || played.log().size() <= WHOLE_RUN;
    Slice slice = whole ? Slice.whole(threads, run) : Slice.prefix(threads, run, positions);
    if (narrows) {
      slice.narrow(positions, slice::isSmall);
    }
    if (!slice.isSmall()) {
      return unconfirmed(played, suspect);
    }
    OrderedExecution ordered = slice.build();
    Execution execution = ordered.execution();
    boolean hangs = suspect.kind() == FindingKind.HANG;
    if (ordered.firstBroken(setup.model()).isPresent()
        || (hangs && !ordered.meets(played.ending().fairness(execution)))) {
      doubtful = true;
      caveats.add(new Caveat(Caveat.Reason.REJECTED, null, played.result().schedule().seed()));
      return Optional.empty();
    }
    List<Integer> culprits = positions.stream().map(slice::idOf).sorted().toList();
    if (suspect.kind() == FindingKind.RACE
        && !isRace(semantics, ordered, culprits.get(0), culprits.get(1))) {
      return Optional.empty();
    }
    if (isOnlyUnordered(suspect)
        && ProgramOrder.withReadsFrom(execution).reaches(culprits.get(0), culprits.get(1))) {
      return Optional.empty();
    }
    return Optional.of(
        played.evidence(
            suspect,
            new Counterexample(
                suspect.kind(),
                execution,
                ordered.orders(),
                culprits,
                hangs ? played.ending().stalls() : List.of())));
  }

  /**
   * Whether a suspect is two arrivals in different phases of a barrier, which is no fault by
   * itself.
   */
  private static boolean isOnlyUnordered(Suspect suspect) {
    List<Integer> phases =
        suspect.culprits().stream()
            .filter(event -> event.action() instanceof Action.Arrive)
            .map(event -> Misuses.meetingOf(event).phase())
            .toList();
    return phases.size() == 2 && !phases.get(0).equals(phases.get(1));
  }

  private static boolean isRace(Semantics semantics, OrderedExecution ordered, int a, int b) {
    return ordered.meets(Demands.race(a, b))
        && !semantics.excuses(ordered.execution().event(a), ordered.execution().event(b));
  }

  private Optional<SampledFinding.Evidence> unconfirmed(RawRun played, Suspect suspect) {
    if (isOnlyUnordered(suspect)) {
      Event arrival = suspect.culprits().get(1);
      Site site = played.result().threads().site(arrival.thread(), arrival.pc());
      doubtful = true;
      caveats.add(new Caveat(Caveat.Reason.BARRIER_REUSE, site, 0));
      return Optional.empty();
    }
    caveats.add(new Caveat(Caveat.Reason.UNCONFIRMED, null, 0));
    return Optional.of(played.evidence(suspect, null));
  }
}
