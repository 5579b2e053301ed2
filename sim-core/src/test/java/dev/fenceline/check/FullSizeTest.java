package dev.fenceline.check;

import static dev.fenceline.check.Verdicts.onWords;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Order.SC;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.kernel.Scope.SYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What becomes of programs that are too large to search. */
class FullSizeTest {
  private static final Checker LARGE = Checker.create().gpus(4).blocks(8).threads(128);

  /** Each block hands its data to the next GPU; blocks from {@code sloppy} on do not acquire. */
  private static Kernel ring(int sloppy) {
    return host -> {
      Buffer data = host.buffer("data", Type.U32, (long) host.blocks() * host.threads());
      Buffer flags = host.buffer("flags", Type.U32, host.blocks());
      host.launch(
          "ring",
          t -> {
            int next = (t.rank() + 1) % t.ranks();
            int own = t.blockIdx() * t.blockDim() + t.threadIdx();
            Order poll = t.blockIdx() >= sloppy ? RELAXED : ACQUIRE;
            t.store(data.on(next).at(own), own);
            t.syncThreads();
            if (t.threadIdx() == 0) {
              t.store(flags.on(next).at(t.blockIdx()), 1, RELEASE, SYS);
              t.await(flags.at(t.blockIdx()), poll, SYS, seen -> seen.is(1));
            }
            t.syncThreads();
            t.checkEquals(t.load(data.at(own)), own, "the data");
          });
    };
  }

  @Test
  void aCorrectOneIsProved() {
    Result result = LARGE.check(ring(8));

    assertThat(result.verdict()).isEqualTo(Verdict.PASS);
    assertThat(result.text())
        .contains("4 GPUs x 8 blocks x 128 threads", "exhaustive", "4,096 assertions");
  }

  @Test
  void aFailureIsShownAtTheSmallestShapeThatHasIt() {
    Result result = LARGE.check(ring(2));

    assertThat(result.findings()).map(Finding::kind).containsExactly(FindingKind.RACE);
    assertThat(result.text().replaceAll("\\s+", " "))
        .contains(
            "4 GPUs x 8 blocks x 128 threads",
            "shown at 2 GPUs x 3 blocks x 1 thread",
            "No acquire");
  }

  @Test
  void aRaceThatNeedsOneGpuMoreThanTheProverSuspectsIsFound() {
    // One GPU's second arrival can stand in for a third one's first, and releases nothing.
    Kernel meetTwice =
        host -> {
          Buffer data = host.buffer("data", Type.U32, host.blocks());
          Buffer arrivals = host.buffer("arrivals", Type.U32, host.blocks());
          host.launch(
              "meet",
              t -> {
                if (t.threadIdx() == 0) {
                  int own = t.blockIdx();
                  t.store(data.at(own), 1);
                  for (int to = 0; to < t.ranks(); to++) {
                    t.red(AtomicOp.ADD, arrivals.on(to).at(own), 1, RELEASE, SYS);
                  }
                  t.await(arrivals.at(own), ACQUIRE, SYS, seen -> seen.atLeast(t.ranks()));
                  t.load(data.on((t.rank() + 1) % t.ranks()).at(own));
                  for (int to = 0; to < t.ranks(); to++) {
                    t.red(AtomicOp.ADD, arrivals.on(to).at(own), 1, RELAXED, SYS);
                  }
                }
              });
        };

    Result result = LARGE.blocks(9).check(meetTwice);

    assertThat(result.findings()).map(Finding::kind).containsExactly(FindingKind.RACE);
    assertThat(result.text().replaceAll("\\s+", " "))
        .contains("shown at 3 GPUs x 1 block x 1 thread");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPlainPollInALoopWhereThreadsMeetIsARace(boolean wholeBlock) {
    Kernel plainPoll =
        host -> {
          Buffer flags = host.buffer("flags", Type.U32, host.blocks());
          host.launch(
              "poll",
              t -> {
                int lanes = GpuThread.ALL_LANES >>> Math.max(0, 32 - t.blockDim());
                if (t.threadIdx() == 0) {
                  int next = (t.rank() + 1) % t.ranks();
                  t.store(flags.on(next).at(t.blockIdx()), 1, RELEASE, SYS);
                }
                Supplier<Condition> unset = () -> t.load(flags.at(t.blockIdx())).is(0);
                if (wholeBlock) {
                  t.loopWhile(unset, t::syncThreads);
                } else {
                  t.await(() -> t.voteAny(lanes, unset.get()), Condition::not);
                }
              });
        };

    Result result = LARGE.check(plainPoll);

    assertThat(result.findings()).map(Finding::kind).containsExactly(FindingKind.RACE);
    assertThat(result.text()).contains("Note: shown at");
  }

  @Test
  void aTearThatIsAssumedAwayHidesNoLaterRace() {
    Kernel lineThenRace =
        host -> {
          Buffer lines = host.buffer("lines", Type.U64, 16L * host.blocks());
          Buffer last = host.buffer("last", Type.U32, host.blocks());
          host.launch(
              "line",
              t -> {
                if (t.threadIdx() == 0) {
                  int next = (t.rank() + 1) % t.ranks();
                  long line = 16L * t.blockIdx();
                  List<Value> sent = List.of(t.constant(Type.U64, 7), t.constant(Type.U64, 1));
                  t.storeVector(lines.on(next).at(line), sent, RELAXED, SYS);
                  List<Value> got =
                      t.await(
                          () -> t.loadVector(lines.at(line), 2, RELAXED, SYS),
                          seen -> seen.get(1).is(1));
                  t.checkEquals(got.get(0), 7, "the data");
                  t.store(last.on(0).at(t.blockIdx()), t.rank());
                }
              });
        };

    Result result = LARGE.assume("atomic-128").check(lineThenRace);

    assertThat(result.findings()).map(Finding::kind).containsExactly(FindingKind.RACE);
    assertThat(result.text()).contains("Note: shown at");
  }

  @Test
  void aSmallerShapeThatFailsForAReasonOfItsOwnConfirmsNothing() {
    // Of two blocks, the fences let at least one see the other. One block alone sees nobody.
    Kernel meet =
        host -> {
          Buffer words = host.buffer("words", Type.U32, 4);
          host.launch(
              "meet",
              t -> {
                if (t.threadIdx() == 0) {
                  t.store(words.at(t.blockIdx()), 1, RELAXED, GPU);
                  t.fence(SC, GPU);
                  t.red(
                      AtomicOp.OR,
                      words.at(2),
                      t.load(words.at(1 - t.blockIdx()), RELAXED, GPU),
                      RELAXED,
                      GPU);
                }
              });
          host.launch("look", t -> t.checkEquals(t.load(words.at(2)), 1, "they met"))
              .blocks(1)
              .threads(1);
        };

    Verdicts.passes(Checker.create().gpus(1).blocks(2).threads(256), meet);
  }

  @Test
  void anInconclusiveVerdictNamesTheWordAndItsLines() {
    Kernel exchanges =
        onWords(
            (t, words) ->
                t.check(
                    t.atom(AtomicOp.EXCH, words.at(1), t.threadIdx(), RELAXED, GPU)
                        .lessThan(1 << 20),
                    "a value"));
    Result result =
        Checker.create().gpus(1).threads(32).timeout(Duration.ofSeconds(2)).check(exchanges);

    assertThat(result.verdict()).isEqualTo(Verdict.INCONCLUSIVE);
    assertThat(result.caveats())
        .anyMatch(
            caveat ->
                caveat.matches(
                    ".*words\\[1] on GPU 0 is contested.* FullSizeTest.java:\\d+ and FullSizeTest.java:\\d+"));
  }
}
