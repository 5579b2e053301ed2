package dev.fenceline.internal.engine.prove;

import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.SYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.MbarrierOps;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;

/** What the random protocols are too short for: long histories, and crowds. */
class ProverTest {
  private static final Prover PROVER =
      new Prover(MemoryModel.PTX, List.of(), Budget.unlimited(), done -> {});

  private static Program inBlocks(int blocks, int repeat, BiConsumer<GpuThread, Buffer> body) {
    return Stager.stage(
        host -> {
          Buffer words = host.buffer("words", Type.U32, 256);
          host.launch("test", t -> body.accept(t, words));
        },
        new Settings(
            Map.of("gpus", 1, "blocks", blocks, "threads", 1, "repeat", repeat), Map.of()));
  }

  private static FindingKind failureOf(Program program) {
    return ((Attempt.Failed) PROVER.proveOrRefute(program)).suspects().get(0).kind();
  }

  /** The consumer is the first block or the last, so that it runs before the producer or after. */
  private static Program runAhead(int consumer, int items, int relaxedItem) {
    return inBlocks(
        2,
        1,
        (t, words) -> {
          for (int item = 1; item <= items; item++) {
            int wanted = item;
            Order order = item == relaxedItem ? RELAXED : RELEASE;
            if (t.blockIdx() == consumer) {
              t.await(words.at(0), ACQUIRE, SYS, seen -> seen.atLeast(wanted));
              t.checkEquals(t.load(words.at(item)), item, "the item");
            } else {
              t.store(words.at(item), item);
              t.store(words.at(0), item, order, SYS);
            }
          }
        });
  }

  @Test
  void aProducerMayRunFarAheadOfItsConsumer() {
    for (int consumer = 0; consumer < 2; consumer++) {
      assertThat(PROVER.prove(runAhead(consumer, 100, 0))).isInstanceOf(Attempt.Proved.class);
      assertThat(failureOf(runAhead(consumer, 100, 7))).isEqualTo(FindingKind.RACE);
    }
  }

  @Test
  void aWaitGoesOnBeingHeldAgainstLaterWrites() {
    // The first block waits, and ends before the third has started.
    for (Order last : List.of(RELEASE, RELAXED)) {
      Program program =
          inBlocks(
              3,
              1,
              (t, words) -> {
                if (t.blockIdx() == 1) {
                  t.store(words.at(1), 1);
                  t.store(words.at(0), 1, RELEASE, SYS);
                } else {
                  t.await(words.at(0), ACQUIRE, SYS, seen -> seen.atLeast(1));
                  t.checkEquals(t.load(words.at(1)), 1, "the data");
                }
                if (t.blockIdx() == 2) {
                  t.store(words.at(0), 2, last, SYS);
                }
              });
      assertThat(PROVER.prove(program) instanceof Attempt.Proved).isEqualTo(last == RELEASE);
    }
  }

  @Test
  void updatesInOrderAreMergedWithOneThatIsNot() {
    for (int shortBy = 0; shortBy < 2; shortBy++) {
      int target = 71 - shortBy;
      Program program =
          inBlocks(
              3,
              1,
              (t, words) -> {
                if (t.blockIdx() == 2) {
                  t.await(words.at(0), ACQUIRE, SYS, seen -> seen.atLeast(target));
                  t.checkEquals(t.load(words.at(1)).plus(t.load(words.at(2))), 2, "both parts");
                  return;
                }
                t.store(words.at(1 + t.blockIdx()), 1);
                for (int i = 0; i < (t.blockIdx() == 0 ? 70 : 1); i++) {
                  t.red(AtomicOp.ADD, words.at(0), 1, RELEASE, SYS);
                }
              });
      assertThat(PROVER.prove(program) instanceof Attempt.Proved).isEqualTo(shortBy == 0);
    }
  }

  @Test
  void aWordThatEveryoneReadsMayBeWrittenOnlyAfterThemAll() {
    int blocks = 3000;
    for (boolean nextLaunch : List.of(true, false)) {
      Program program =
          inBlocks(
              blocks,
              2,
              (t, words) -> {
                if (t.round() == 1 && t.blockIdx() == blocks - 2) {
                  t.load(words.at(1));
                } else if (t.round() == 1 && t.blockIdx() < blocks - 2) {
                  t.load(words.at(0));
                } else if (t.round() == (nextLaunch ? 2 : 1) && t.blockIdx() == blocks - 1) {
                  t.store(words.at(1), 1);
                }
              });
      assertThat(PROVER.prove(program))
          .isInstanceOf(nextLaunch ? Attempt.Proved.class : Attempt.Failed.class);
    }
  }

  @Test
  void aWaitThatCanBeOvertakenIsHeldBackUntilItIs() {
    Program program =
        inBlocks(
            3,
            1,
            (t, words) -> {
              if (t.blockIdx() == 1) {
                t.store(words.at(0), 1, RELEASE, SYS);
                return;
              }
              t.await(words.at(0), ACQUIRE, SYS, seen -> seen.is(1));
              if (t.blockIdx() == 2) {
                t.store(words.at(0), 2, RELEASE, SYS);
              }
            });

    assertThat(((Attempt.Refused) PROVER.prove(program)).reason())
        .isEqualTo(Attempt.Reason.CONTESTED);
    assertThat(failureOf(program)).isEqualTo(FindingKind.HANG);
  }

  @Test
  void aPacketThatCanTearIsReadTorn() {
    Program program =
        inBlocks(
            2,
            1,
            (t, words) -> {
              if (t.blockIdx() == 0) {
                t.storeVector(
                    words.at(0),
                    List.of(t.constant(Type.U32, 7), t.constant(Type.U32, 1)),
                    RELAXED,
                    SYS);
              } else {
                var packet =
                    t.await(
                        () -> t.loadVector(words.at(0), 2, RELAXED, SYS),
                        seen -> seen.get(1).is(1));
                t.checkEquals(packet.get(0), 7, "the payload");
              }
            });

    assertThat(failureOf(program)).isEqualTo(FindingKind.ASSERTION);
  }

  @Test
  void aLateWitnessOfAnOldPhaseIsNoMisuseToEitherEngine() {
    Kernel kernel =
        host -> {
          Buffer barrier = host.sharedBuffer("barrier", Type.U64, 1);
          host.launch(
              "phases",
              t -> {
                MbarrierOps phases = t.mbarrier(barrier.at(0));
                if (t.threadIdx() == 0) {
                  phases.init(2);
                }
                t.syncThreads();
                for (int phase = 0; phase < 3; phase++) {
                  phases.arrive(RELEASE);
                  if (phase != 1 || t.threadIdx() == 0) {
                    Value parity = t.constant(Type.U32, phase & 1);
                    t.await(() -> phases.test(parity, RELAXED), MbarrierOps.Phase::ended);
                  }
                  if (phase == 1) {
                    t.syncThreads();
                  }
                }
              });
        };
    Program program = Stager.stage(kernel, new Settings(Map.of("gpus", 1, "threads", 2), Map.of()));

    assertThat(PROVER.prove(program)).isInstanceOf(Attempt.Proved.class);
    assertThat(Verifier.check(program, Options.DEFAULT.withReductions(false)).verdict())
        .isEqualTo(Verdict.PASS);
  }
}
