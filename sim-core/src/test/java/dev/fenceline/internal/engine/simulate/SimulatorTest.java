package dev.fenceline.internal.engine.simulate;

import static dev.fenceline.internal.engine.simulate.Kernels.PTX;
import static dev.fenceline.internal.engine.simulate.Kernels.kinds;
import static dev.fenceline.internal.engine.simulate.Kernels.onWords;
import static dev.fenceline.internal.engine.simulate.Kernels.stage;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Order.WEAK;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.kernel.Scope.SYS;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.TraceListener;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.verify.Costs;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Sample;
import dev.fenceline.internal.verify.Sampler;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.WaitLimit;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class SimulatorTest {
  private static RunResult once(Program program, Setup setup) {
    return Simulator.run(program, setup, Schedule.realistic(1), TraceListener.NONE);
  }

  private static Sampler sampler(Program program) {
    return new Sampler(program, Options.DEFAULT, Costs.DEFAULT);
  }

  /** All that a run shows, in a form that can be compared. */
  private static List<Object> shown(RunResult run) {
    return List.of(
        run.schedule(),
        run.end(),
        Kernels.explained(run),
        run.caveats(),
        run.delays(),
        run.launches(),
        run.counts(),
        run.traceHash());
  }

  private static Setup fitting(int blocks) {
    return Setup.of(Hardware.GENERIC.withResidency(blocks, 1), MemoryModel.PTX);
  }

  @Test
  void theNumberOfWorkersChangesNothing() {
    for (Kernel kernel : List.of(Kernels.exchange(), Kernels.exchange(RELAXED, RELEASE, 1))) {
      Program program = stage(kernel, 3, 1, 2, 3);

      Sample alone = sampler(program).runMany(5, 60, 1);
      Sample shared = sampler(program).runMany(5, 60, 4);

      assertThat(shared.report()).isEqualTo(alone.report());
      assertThat(shared.timing()).isEqualTo(alone.timing());
      assertThat(shared.notable()).isEqualTo(alone.notable());
      assertThat(shared.campaign().traceHash()).isEqualTo(alone.campaign().traceHash());
    }
  }

  @Test
  void differentSeedsDiffer() {
    Program program = stage(Kernels.exchange(), 2, 1, 2, 2);

    assertThat(
            LongStream.range(0, 20)
                .boxed()
                .flatMap(seed -> Stream.of(Schedule.realistic(seed), Schedule.hunting(seed + 20)))
                .map(
                    schedule ->
                        Simulator.run(program, PTX, schedule, TraceListener.NONE).traceHash()))
        .doesNotHaveDuplicates();
  }

  /** The same on every JVM. It moves when timing or the events of a run are changed on purpose. */
  @Test
  void aSeedGivesAKnownHash() {
    assertThat(Simulator.runMany(stage(Kernels.exchange(), 2, 1, 2, 2), PTX, 1, 20, 1).traceHash())
        .isEqualTo(9106372132140300679L);
  }

  @Test
  void aFailureIsReducedToFewDelaysAndRepeatsFromItsToken() {
    Program program = stage(Kernels.exchange(RELAXED, RELEASE, 1), 2, 1, 2, 3);
    Campaign campaign = Simulator.runMany(program, PTX, 1, 1000, 1);
    RunResult failure = requireNonNull(campaign.failure());
    Schedule typed = Schedule.parse(failure.schedule().seed(), failure.schedule().token());

    assertThat(campaign.first().findings()).isEmpty();
    assertThat(kinds(failure.findings())).containsExactly(FindingKind.ASSERTION);
    assertThat(Kernels.explained(failure).get(0).needsWeakMemory()).contains(false);
    assertThat(failure.delays()).hasSizeBetween(1, 2);
    assertThat(shown(Simulator.run(program, PTX, typed, TraceListener.NONE)))
        .isEqualTo(shown(failure));
    assertThatThrownBy(() -> Schedule.parse(1, "only-")).isInstanceOf(BadInputException.class);
  }

  @Test
  void aRaceIsFoundAndExplainedThoughEveryValueIsRight() {
    RunResult result = once(stage(Kernels.exchange(WEAK, RELAXED, 2), 2, 1, 2, 1), PTX);

    assertThat(kinds(result.findings())).containsExactly(FindingKind.RACE);
    assertThat(Kernels.explained(result).get(0).missingLink()).contains("release");
    assertThat(result.caveats()).isEmpty();
  }

  @Test
  void aMisuseStopsItsThread() {
    RunResult result =
        once(
            stage(
                onWords((t, words) -> t.store(words.at(t.load(words.at(0)).plus(8)), 1)),
                1,
                1,
                1,
                1),
            PTX);

    assertThat(kinds(result.findings())).containsExactly(FindingKind.MISUSE);
    assertThat(result.end()).isEqualTo(RunResult.End.TRAPPED);
  }

  @Test
  void barriersAndSharedMemoryAreHeldToTheRulesOfCheck() {
    Kernel inTurn =
        onWords(
            (t, words) -> {
              if (t.threadIdx() < 2) {
                t.barrierSync(1, 2);
              }
              t.syncThreads();
              if (t.threadIdx() > 0) {
                t.barrierSync(1, 2);
              }
            });
    Kernel crowded = onWords((t, words) -> t.barrierSync(1, 2));
    Kernel miscounted = onWords((t, words) -> t.barrierSync(1, 2 + t.threadIdx() % 2));
    Kernel unwritten =
        host -> {
          Buffer tile = host.sharedBuffer("tile", Type.U32, 1);
          host.launch("test", t -> t.load(tile.at(0)));
        };

    assertThat(Simulator.runMany(stage(inTurn, 1, 1, 3, 1), PTX, 1, 20, 1).findings()).isEmpty();
    for (Kernel misused : List.of(crowded, miscounted, unwritten)) {
      assertThat(kinds(once(stage(misused, 1, 1, 4, 1), PTX).findings()))
          .containsExactly(FindingKind.MISUSE);
    }
  }

  @Test
  void aGridBarrierHangsWhenItsBlocksDoNotFit() {
    Program program = stage(Kernels.gridBarrier(), 1, 3, 2, 2);
    RunResult result = once(program, fitting(2));

    assertThat(result.end()).isEqualTo(RunResult.End.HUNG);
    assertThat(Kernels.explained(result).get(0).message())
        .contains("GPU 0 block 2 never got an SM");
    assertThat(once(program, fitting(3)).end()).isEqualTo(RunResult.End.FINISHED);
  }

  @Test
  void blocksThatDoNotWaitForEachOtherTakeTurns() {
    Program program =
        stage(
            onWords((t, words) -> t.atom(AtomicOp.ADD, words.at(0), 1, RELAXED, GPU)), 1, 8, 1, 1);
    RunResult inTurn = once(program, fitting(1));

    assertThat(inTurn.end()).isEqualTo(RunResult.End.FINISHED);
    assertThat(inTurn.virtualTimeNs()).isGreaterThan(3 * once(program, PTX).virtualTimeNs());
  }

  @Test
  void onlyAnotherStreamCanEndAWait() {
    IntFunction<Program> signalOn =
        stream ->
            stage(
                host -> {
                  Buffer flag = host.buffer("flag", Type.U32, 1);
                  host.launch(
                      "wait", t -> t.await(flag.at(0), ACQUIRE, GPU, seen -> seen.atLeast(1)));
                  host.launch("signal", t -> t.store(flag.at(0), 1, RELEASE, GPU)).stream(stream);
                },
                1,
                1,
                1,
                1);

    assertThat(once(signalOn.apply(1), PTX).end()).isEqualTo(RunResult.End.FINISHED);
    assertThat(kinds(once(signalOn.apply(0), PTX).findings())).containsExactly(FindingKind.HANG);
    assertThat(kinds(once(signalOn.apply(1), fitting(1)).findings()))
        .containsExactly(FindingKind.HANG);
  }

  @Test
  void aTimeOutExpiresInVirtualTime() {
    RunResult result = once(limited(WaitLimit.ofTime(Duration.ofSeconds(10), "timed out"), 2), PTX);

    assertThat(kinds(result.findings())).containsExactly(FindingKind.HANG);
    assertThat(result.expiries())
        .singleElement()
        .extracting(RunResult.Expiry::report)
        .isEqualTo("timed out");
    assertThat(result.virtualTimeNs()).isBetween(10_000_000_000L, 10_000_010_000L);
    assertThat(result.counts().events()).isLessThan(10);
  }

  @Test
  void aSpinLimitIsReportedAndTheWaitGoesOn() {
    RunResult tight = once(limited(WaitLimit.ofPolls(2, "spun"), 1), PTX);

    assertThat(tight.end()).isEqualTo(RunResult.End.FINISHED);
    assertThat(tight.expiries()).hasSize(1);
    assertThat(tight.ranks().get(0).waitingNs()).isZero();
    assertThat(tight.ranks().get(1).waitingNs())
        .isBetween(Hardware.GENERIC.peer().latencyNs(), tight.virtualTimeNs());
    assertThat(once(limited(WaitLimit.ofPolls(1000, "spun"), 1), PTX).expiries()).isEmpty();
  }

  private static Program limited(WaitLimit limit, int wanted) {
    return stage(
        onWords(
            (t, words) -> {
              if (t.rank() == 0) {
                t.store(words.on(1).at(0), 1, RELEASE, SYS);
              } else {
                t.await(
                    limit, () -> t.load(words.at(0), ACQUIRE, SYS), flag -> flag.atLeast(wanted));
              }
            }),
        2,
        1,
        1,
        1);
  }

  @Test
  void itCountsMessagesAndTracesEachSignalToItsWait() {
    List<String> arrows = new ArrayList<>();
    List<TraceListener.Activity> spans = new ArrayList<>();
    TraceListener listener =
        new TraceListener() {
          @Override
          public void span(Track track, Activity activity, long startNs, long endNs) {
            assertThat(startNs).isLessThanOrEqualTo(endNs);
            spans.add(activity);
          }

          @Override
          public void arrow(Track from, long sentNs, Track to, long seenNs, String flag) {
            assertThat(seenNs - sentNs).isGreaterThanOrEqualTo(Hardware.GENERIC.peer().latencyNs());
            arrows.add(from.launch() + " to " + to.launch() + " by " + flag);
          }
        };
    Program program = stage(Kernels.exchange(), 2, 1, 3, 1);
    RunResult result = Simulator.run(program, PTX, Schedule.realistic(1), listener);

    assertThat(arrows).containsExactlyInAnyOrder("0 to 1 by flags[0]", "1 to 0 by flags[1]");
    assertThat(spans).filteredOn(TraceListener.Activity.RESIDENT::equals).hasSize(2);
    assertThat(spans).contains(TraceListener.Activity.FENCE);
    assertThat(result.counts().messages()).isEqualTo(2 * (3 + 1));
    assertThat(result.counts().bytes()).isEqualTo(2 * (3 + 1) * 4);
    assertThat(result.counts().assertions()).isEqualTo(6);

    assertThat(shown(result)).isEqualTo(shown(once(program, PTX)));
  }

  @Test
  void aRunThatIsCutShortSaysSo() {
    Setup expired = PTX.with(MemoryModel.PTX, () -> true);
    Campaign campaign = Simulator.runMany(stage(Kernels.exchange(), 4, 1, 8, 3), expired, 1, 10, 2);

    assertThat(campaign.cut()).isTrue();
    assertThat(campaign.first().end()).isEqualTo(RunResult.End.CUT);
    assertThat(campaign.caveats()).containsExactly(Caveat.OUT_OF_TIME);
  }

  @Test
  void forgettingOldLaunchesInventsNoRaceAndHidesNone() {
    assertThat(once(stage(Kernels.exchange(), 3, 1, 40, 12), PTX).findings()).isEmpty();
    assertThat(once(stage(Kernels.gridBarrier(), 1, 4, 10, 40), PTX).findings()).isEmpty();
    Kernel lateReader =
        host -> {
          Buffer words = host.buffer("words", Type.U32, 2);
          host.launch(
              "test",
              t -> {
                if (t.rank() == 0) {
                  t.store(words.at(0), t.round(), t.round() == 1 ? WEAK : RELAXED, SYS);
                } else if (t.round() == 1) {
                  t.await(words.on(0).at(1), RELAXED, SYS, flag -> flag.atLeast(1));
                  t.load(words.on(0).at(0), RELAXED, SYS);
                }
                if (t.rank() == 0 && t.round() == host.repeat()) {
                  t.store(words.at(1), 1, RELAXED, SYS);
                }
              });
        };

    assertThat(kinds(once(stage(lateReader, 2, 1, 1, 60), PTX).findings()))
        .containsExactly(FindingKind.RACE);
  }

  @Test
  void runsOfSeveralLaunchesSatisfyTheAxioms() {
    Audit.runs(stage(Kernels.exchange(WEAK, RELAXED, 1), 3, 1, 2, 3), PTX, 10);
    Audit.runs(stage(Kernels.gridBarrier(), 1, 3, 2, 3), PTX, 5);
  }

  @Test
  void aReleasedVectorIsBeforeItsAcquirerThoughALaterStoreWasRead() {
    Kernel twice =
        onWords(
            (t, words) -> {
              if (t.rank() == 0) {
                for (int value = 1; value <= 2; value++) {
                  t.storeVector(
                      words.on(1).at(0),
                      Collections.nCopies(2, t.constant(Type.U32, value)),
                      value == 1 ? RELEASE : RELAXED,
                      SYS);
                }
              } else {
                t.await(words.at(1), ACQUIRE, SYS, flag -> flag.atLeast(2));
                t.load(words.at(1));
              }
            });

    Audit.runs(stage(twice, 2, 1, 1, 1), PTX, 10);
  }

  @Test
  void aKernelsWarningIsACaveatAndHidesNoOther() {
    Program program = stage(onWords((t, words) -> t.warn("withdrawn")), 2, 1, 1, 1);

    assertThat(Sampler.sample(program, Options.DEFAULT, 1).caveats())
        .first()
        .asString()
        .endsWith(": withdrawn");
    assertThat(Sampler.sample(program, Options.DEFAULT.withCancelled(() -> true), 2).caveats())
        .anyMatch(caveat -> caveat.endsWith(": withdrawn"))
        .anyMatch(caveat -> caveat.startsWith("time ran out"));
  }

  @Test
  void oneElementOfAVectorAcquiresNothingForAnother() {
    Kernel early =
        onWords(
            (t, words) -> {
              if (t.rank() == 0) {
                t.store(words.on(1).at(1), 7);
                t.store(words.on(1).at(0), 1, RELEASE, SYS);
              } else {
                t.await(words.at(0), RELAXED, SYS, flag -> flag.atLeast(1));
                t.loadVector(words.at(0), 2, ACQUIRE, SYS);
              }
            });

    Audit.runs(stage(early, 2, 1, 1, 1), PTX, 10);
  }

  @Test
  void timeMayRunOutInTheMiddleOfAnyStep() {
    Program program = stage(Kernels.gridBarrier(), 1, 4, 10, 3);
    for (int polls = 0; polls < 12; polls++) {
      int[] left = {polls};

      assertThat(once(program, PTX.with(MemoryModel.PTX, () -> left[0]-- <= 0)).end())
          .isEqualTo(RunResult.End.CUT);
    }
  }

  @Test
  void aRaceLateInALargeRunIsExplainedAsInASmallOne() {
    // Only the last round lacks its release.
    Kernel late =
        host -> {
          Buffer data = host.buffer("data", Type.U32, 8L * host.threads());
          Buffer flag = host.buffer("flag", Type.U32, 2);
          host.launch(
              "late",
              t -> {
                boolean last = t.round() == host.repeat();
                if (t.rank() == 0 && last) {
                  t.store(data.on(1).at(8L * t.threadIdx()), 1);
                }
                t.syncThreads();
                if (t.threadIdx() == 0) {
                  t.store(flag.on(1 - t.rank()).at(0), t.round(), last ? RELAXED : RELEASE, SYS);
                  t.await(flag.at(0), ACQUIRE, SYS, seen -> seen.atLeast(t.round()));
                }
                t.syncThreads();
                for (int read = 0;
                    read < (t.rank() == 1 && last ? 1 : t.rank() == 0 ? 256 : 0);
                    read++) {
                  t.loadVector(data.at(8L * t.threadIdx()), 8, WEAK, SYS);
                }
              });
        };

    RunResult large = once(stage(late, 2, 1, 256, 3), PTX);
    Diagnosis small = Kernels.explained(once(stage(late, 2, 1, 2, 1), PTX)).get(0);

    assertThat(large.end()).isEqualTo(RunResult.End.STOPPED);
    assertThat(large.caveats()).isEmpty();
    assertThat(Kernels.explained(large))
        .singleElement()
        .satisfies(found -> assertThat(found.missingLink()).startsWith("No release"))
        .extracting(found -> found.links().get(0).site())
        .isEqualTo(small.links().get(0).site());
  }
}
