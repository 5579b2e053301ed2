package dev.fenceline.internal.engine.simulate;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.TraceListener;
import dev.fenceline.internal.engine.EffectCollector;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Program;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * Runs a program in virtual time. A failure is a result, not an exception; a program too large for
 * the heap ends in {@link OutOfMemoryError}, with nothing left allocated.
 */
public final class Simulator {
  // What is spent on asking whether a finding needs weak memory.
  /** Under sequential consistency each word of a tile synchronises, which takes far longer. */
  private static final int TILE_COST = 64;

  private static final int FOLLOW_UP_RUNS = 100;
  private static final long FOLLOW_UP_EVENTS = 1_000_000;

  private final Program program;
  private final Setup setup;
  private final LaunchIndexes layouts;
  private final Replayer player;
  private final Replayer toTheEnd;

  private Simulator(Program program, Setup setup) {
    this.program = program;
    this.setup = setup;
    layouts = new LaunchIndexes(program);
    player = Replayer.stoppingEarly(layouts, setup);
    toTheEnd = new Replayer(layouts, setup);
  }

  /** One run, exactly as the schedule says. */
  public static RunResult run(
      Program program, Setup setup, Schedule schedule, TraceListener listener) {
    Simulator simulator = new Simulator(program, setup);
    FindingConfirmer judge = new FindingConfirmer(setup);
    // A trace shows the whole run.
    Replayer player = listener.equals(TraceListener.NONE) ? simulator.player : simulator.toTheEnd;
    return simulator.report(simulator.judge(player.play(schedule, listener), player, judge), judge);
  }

  /** What one run does to memory, if it ends with no suspect. */
  public static Optional<Effect> effect(Program program, Setup setup, Schedule schedule) {
    Replayer player = new Simulator(program, setup).player;
    RawRun played = player.play(schedule);
    EffectCollector effects = new EffectCollector(program);
    if (played.suspects().isEmpty() && played.result().end() == RunResult.End.FINISHED) {
      player.replayFor(effects);
    }
    return effects.variants(played.result().threads()).stream().findFirst();
  }

  /**
   * Runs with the seeds from {@code seed} up: the first with realistic timing, the rest hunting.
   */
  public static Campaign runMany(Program program, Setup setup, long seed, long runs, int workers) {
    return runFrom(program, setup, Schedule.realistic(seed), runs, workers);
  }

  /** One run as a schedule says, and then hunting ones with the seeds after its own. */
  public static Campaign runFrom(
      Program program, Setup setup, Schedule first, long runs, int workers) {
    return new Simulator(program, setup).campaign(first, runs, workers);
  }

  private Campaign campaign(Schedule start, long runs, int workers) {
    FindingConfirmer judge = new FindingConfirmer(setup);
    RawRun played = judge(player.play(start), player, judge);
    RunResult first = report(played, judge);
    RawRun failing = null;
    Map<List<Long>, Campaign.Outcome> outcomes =
        new TreeMap<>((a, b) -> Arrays.compare(a.toArray(Long[]::new), b.toArray(Long[]::new)));
    long count = 0;
    long events = 0;
    long hash = 0;
    boolean late = false;
    try (SeededRuns rest = new SeededRuns(layouts, setup, start.seed() + 1, runs - 1, workers)) {
      while (true) {
        RunResult result = played.result();
        count++;
        events += result.counts().events();
        hash = count == 1 ? result.traceHash() : SeededHash.mix(hash, result.traceHash());
        if (result.outcome() != null) {
          outcomes.merge(
              result.outcome(),
              new Campaign.Outcome(result.outcome(), 1, result.schedule()),
              (known, unused) ->
                  new Campaign.Outcome(known.values(), known.runs() + 1, known.first()));
        }
        failing = failing == null && failure(judge).isPresent() ? played : failing;
        if (!rest.hasNext() || judge.hasEnough(program)) {
          break;
        }
        late = setup.expired().getAsBoolean();
        if (late) {
          break;
        }
        played = judge(rest.next(), player, judge);
      }
    }
    RunResult failure = null;
    if (failing != null) {
      failure =
          failing.result().schedule().hunts()
              ? reduced(failing, failure(judge).orElseThrow())
              : first;
    }
    List<Caveat> caveats = new ArrayList<>(judge.caveats());
    if (late && !caveats.contains(Caveat.OUT_OF_TIME)) {
      caveats.add(Caveat.OUT_OF_TIME);
    }
    return new Campaign(
        count,
        late || judge.isDoubtful(),
        first,
        failure,
        count == 1 ? first.findings() : followedUp(judge, played),
        caveats,
        List.copyOf(outcomes.values()),
        events,
        hash);
  }

  /** The first finding that fails the program; a litmus test's races do not. */
  private Optional<FindingKey> failure(FindingConfirmer judge) {
    return judge.findings().keySet().stream()
        .filter(key -> Goal.of(program).isFailedBy(key.kind()))
        .findFirst();
  }

  private RunResult reduced(RawRun failing, FindingKey finding) {
    Optional<RawRun> fewer = ScheduleShrinker.reduce(player, failing, finding).map(player::play);
    if (fewer.isPresent()) {
      FindingConfirmer judge = new FindingConfirmer(setup);
      RawRun played = judge(fewer.get(), player, judge);
      if (failure(judge).isPresent()) {
        return report(played, judge);
      }
    }
    FindingConfirmer judge = new FindingConfirmer(setup);
    return report(judge(player.play(failing.result().schedule()), player, judge), judge);
  }

  /** Judges a run. If it was stopped and more findings are wanted, returns it played to its end. */
  private RawRun judge(RawRun played, Replayer by, FindingConfirmer judge) {
    judge.judge(played, by);
    return played.result().end() == RunResult.End.STOPPED && !judge.hasEnough(program)
        ? judge(toTheEnd.play(played.result().schedule()), toTheEnd, judge)
        : played;
  }

  private RunResult report(RawRun played, FindingConfirmer judge) {
    return played.with(followedUp(judge, played), judge.caveats(), judge.isDoubtful());
  }

  /** Runs can show that a finding needs no weak memory, but never that it does. */
  private List<SampledFinding> followedUp(FindingConfirmer judge, RawRun sample) {
    Set<FindingKey> open =
        new LinkedHashSet<>(setup.model() == MemoryModel.SC ? Set.of() : judge.findings().keySet());
    Replayer sequential = new Replayer(layouts, setup.with(MemoryModel.SC, setup.expired()));
    long cost =
        (sample.log().size() + 1) * (sample.result().threads().usesTransfers() ? TILE_COST : 1);
    long runs = Math.min(FOLLOW_UP_RUNS, FOLLOW_UP_EVENTS / cost);
    for (long seed = 0; seed < runs && !open.isEmpty() && !setup.expired().getAsBoolean(); seed++) {
      open.removeIf(sequential.play(Schedule.hunting(seed))::suspects);
    }
    return judge.findings().values().stream()
        .map(
            found -> new SampledFinding(found.key(), found.evidence(), !open.contains(found.key())))
        .toList();
  }
}
