package dev.fenceline.check;

import static dev.fenceline.check.Verdicts.ONE_THREAD;
import static dev.fenceline.check.Verdicts.finds;
import static dev.fenceline.check.Verdicts.onWords;
import static dev.fenceline.check.Verdicts.passes;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.kernel.Scope.SYS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.kernel.*;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import java.util.List;
import org.junit.jupiter.api.Test;

class ResidencyTest {
  private static final Kernel GRID_BARRIER = onWords(ResidencyTest::meet);

  private static final Kernel GRID_BARRIER_OF_FIRSTS =
      onWords(
          (t, words) -> {
            if (t.threadIdx() == 0) {
              meet(t, words);
            }
          });

  private static void meet(GpuThread t, Buffer words) {
    t.atom(AtomicOp.ADD, words.at(0), 1, RELEASE, GPU);
    t.await(words.at(0), ACQUIRE, GPU, count -> count.atLeast(t.gridDim()));
  }

  /** One block waits for another, and the rest do nothing. */
  private static Kernel handover(int from, int to) {
    return onWords(
        (t, words) -> {
          if (t.blockIdx() == from) {
            t.store(words.at(0), 1, RELEASE, GPU);
          } else if (t.blockIdx() == to) {
            t.await(words.at(0), ACQUIRE, GPU, flag -> flag.is(1));
          }
        });
  }

  /** Two kernels, each of which meets its twin on the other GPU. */
  private static Kernel twins(int secondStream) {
    return host -> {
      Buffer flags = host.buffer("flags", Type.U32, 2);
      for (int kernel : List.of(0, 1)) {
        host
            .launch(
                kernel == 0 ? "x" : "y",
                t -> {
                  t.store(flags.on(1 - t.rank()).at(kernel), t.round(), RELEASE, SYS);
                  t.await(flags.at(kernel), ACQUIRE, SYS, flag -> flag.atLeast(t.round()));
                })
            .stream(kernel * secondStream);
      }
    };
  }

  @Test
  void aGridBarrierHangsUnlessEveryBlockFits() {
    passes(ONE_THREAD.blocks(3).sms(3), GRID_BARRIER);
    passes(ONE_THREAD.blocks(3).sms(2).blocksPerSm(2), GRID_BARRIER);
    Result result = finds(ONE_THREAD.blocks(3).sms(2), GRID_BARRIER, FindingKind.HANG);
    assertThat(result.findings().get(0).message()).endsWith("GPU 0 block 2 never got an SM.");
    assertThat(result.findings().get(0).needsWeakMemory()).contains(false);
  }

  @Test
  void blocksStartInAnyOrder() {
    for (int writer = 0; writer < 3; writer++) {
      Kernel kernel = handover(writer, (writer + 1) % 3);
      assertThat(finds(ONE_THREAD.blocks(3).sms(1), kernel, FindingKind.HANG).text())
          .contains("GPU 0 block " + writer);
      // The one block that waits can hold only one of the two SMs.
      passes(ONE_THREAD.blocks(3).sms(2), kernel);
    }
  }

  @Test
  void takingAnSmInTurnOrdersNoMemory() {
    Kernel kernel = onWords((t, words) -> t.store(words.at(0), t.blockIdx() + 1));
    finds(ONE_THREAD.blocks(2).sms(1), kernel, FindingKind.RACE);
  }

  @Test
  void blocksThatAreNeverResidentTogetherDoNotOverlap() {
    Kernel kernel =
        onWords(
            (t, words) -> {
              t.store(words.at(t.blockIdx()), 1, RELAXED, GPU);
              Value saw = t.load(words.at(1 - t.blockIdx()), RELAXED, GPU);
              t.checkEquals(
                  t.atom(AtomicOp.ADD, words.at(2), saw, RELAXED, GPU).and(saw), 0, "not both");
            });
    finds(ONE_THREAD.blocks(2), kernel, FindingKind.ASSERTION);
    passes(ONE_THREAD.blocks(2).sms(1), kernel);
  }

  @Test
  void concurrentStreamsCompeteForSms() {
    Checker checker = ONE_THREAD.gpus(2).repeat(2).assume("concurrent-streams");
    assertThat(finds(checker.sms(1), twins(1), FindingKind.HANG).findings().get(0).message())
        .contains("(launch x", "(launch y", "never got an SM");
    passes(checker.sms(1), twins(0));
    passes(checker.sms(2), twins(1));
  }

  @Test
  void aClusterStartsWhole() {
    Kernel pairs =
        host -> {
          Buffer counts = host.buffer("counts", Type.U32, 2);
          host.launch(
                  "pairs",
                  t -> {
                    t.atom(AtomicOp.ADD, counts.at(t.blockIdx() / 2), 1, RELEASE, GPU);
                    t.await(counts.at(t.blockIdx() / 2), ACQUIRE, GPU, count -> count.is(2));
                  })
              .clusterSize(2);
        };
    passes(ONE_THREAD.blocks(4).sms(2), pairs);
    passes(ONE_THREAD.blocks(4).sms(3), pairs);
    assertThatThrownBy(() -> ONE_THREAD.blocks(4).sms(1).check(pairs))
        .hasMessageContaining("raise `sms`");
  }

  @Test
  void theDefaultGpuIsAnH100() {
    Checker pairs = Checker.create().gpus(1).threads(2);
    passes(pairs.blocks(133), GRID_BARRIER_OF_FIRSTS);
    assertThat(pairs.blocks(133).blocksPerSm(1).check(GRID_BARRIER_OF_FIRSTS).text())
        .contains("can hang");

    Kernel oneToAnSm =
        host -> {
          host.sharedBuffer("tile", Type.U32, 30_000);
          GRID_BARRIER_OF_FIRSTS.define(host);
        };
    passes(pairs.blocks(132), oneToAnSm);
    assertThat(pairs.blocks(133).check(oneToAnSm).text()).contains("can hang");
  }

  @Test
  void aLaunchMayBeHeldBackWhileOneOfAnotherStreamRuns() {
    Checker checker = ONE_THREAD.gpus(2);
    Result result = finds(checker, twins(1), FindingKind.HANG);
    assertThat(result.text()).contains("one after the other", "--assume concurrent-streams");
    passes(checker.assume("concurrent-streams"), twins(1));
    // One run refutes it at a size that no search reaches.
    assertThat(Checker.create().gpus(2).blocks(8).threads(64).check(twins(1)).text())
        .contains("one after the other", "shown at");
  }

  @Test
  void workOnAnotherStreamThatNobodyWaitsForIsHarmless() {
    Kernel overlapped =
        host -> {
          twins(0).define(host);
          Buffer own = host.buffer("own", Type.U32, host.blocks());
          host.launch("compute", t -> t.store(own.at(t.blockIdx()), 1)).threads(1).stream(1);
        };
    passes(ONE_THREAD.gpus(2), overlapped);
    passes(ONE_THREAD.gpus(2).blocks(8).threads(64), overlapped);
  }

  @Test
  void aPassBySearchSaysHowManyBlocksMustBeResident() {
    Kernel tickets =
        onWords(
            (t, words) -> {
              Value ticket = t.atom(AtomicOp.EXCH, words.at(1), t.blockIdx(), RELAXED, GPU);
              t.store(words.at(2), ticket, RELAXED, GPU);
              meet(t, words);
            });
    assertThat(ONE_THREAD.blocks(3).check(tickets).text().replaceAll("\\s+", " "))
        .contains("counts on 3 being resident");
  }
}
