package dev.fenceline.models.nccl;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.MISUSE;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.internal.program.edit.InstructionOrdering.Kind.FENCE;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.ACQ_REL;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.kernel.Scope.SYS;
import static dev.fenceline.models.nccl.Mutants.handOver;
import static dev.fenceline.models.nccl.Mutants.skippingSync;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.kernel.Condition;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.testing.PortCheck;
import dev.fenceline.models.testing.Weakening;
import java.util.List;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;

/** Each test breaks one step of the LSA barrier. Leaving it early shows as a wrong value. */
class LsaMutantsTest {
  private static final PortCheck ONCE = PortCheck.of(new LsaAllReduce()).set("repeat", 1);

  @Test
  void weakerOrNarrowerStoreOrPoll() {
    for (Weakening edit :
        List.of(
            Weakening.stores(RELEASE, Mode.of(RELAXED, SYS)),
            Weakening.loads(ACQUIRE, Mode.of(RELAXED, SYS)),
            Weakening.stores(RELEASE, Mode.of(RELEASE, GPU)),
            Weakening.loads(ACQUIRE, Mode.of(ACQUIRE, GPU)))) {
      ONCE.edit(edit).failsOnlyWithWeakMemory(RACE, ASSERTION);
    }
    ONCE.set("version", "2.30.7")
        .edit(Weakening.drop(FENCE, any -> true))
        .failsOnlyWithWeakMemory(RACE, ASSERTION);
  }

  @Test
  void openingOrClosingSyncDropped() {
    withoutSync(0, false).failsOnAnyMachine(RACE, ASSERTION);
    withoutSync(1, false).failsOnAnyMachine(RACE, ASSERTION);
    withoutSync(1, true).passes();
  }

  @Test
  void epochNotAdvancedOrNotSaved() {
    // With a fixed target, only the first barrier waits.
    mutant((current, arrivals) -> current.times(0).plus(1), LsaMutantsTest::rolling)
        .failsOnAnyMachine(RACE, ASSERTION);
    PortCheck neverClosed =
        handOver((t, comm) -> LsaBarrierSession.open(Coop.cta(t), comm, 0, false).sync(ACQ_REL));
    neverClosed.passes();
    neverClosed.set("repeat", 2).failsOnAnyMachine(RACE, ASSERTION);
  }

  @Test
  void rollingTestReplaced() {
    mutant((current, arrivals) -> current.plus(arrivals), Value::is).failsOnAnyMachine(HANG);
    PortCheck unsigned = mutant((current, arrivals) -> current.plus(arrivals), Value::atLeast);
    unsigned.passes();
    unsigned.set("epoch", "0xFFFFFFFE").failsOnAnyMachine(RACE, ASSERTION, HANG);
  }

  @Test
  void multimemTargetOffByOne() {
    mutant((current, arrivals) -> current.plus(arrivals - 1), LsaMutantsTest::rolling)
        .set("multimem", true)
        .failsOnAnyMachine(RACE, ASSERTION);
    mutant((current, arrivals) -> current.plus(arrivals + 1), LsaMutantsTest::rolling)
        .set("multimem", true)
        .failsOnAnyMachine(HANG);
  }

  @Test
  void multimemOrdersOnlyWithBothHalves() {
    multimem(RELEASE, ACQUIRE).set("gpus", 3).passes();
    multimem(RELAXED, ACQUIRE).failsOnlyWithWeakMemory(RACE, ASSERTION);
    multimem(RELEASE, RELAXED).failsOnlyWithWeakMemory(RACE, ASSERTION);
  }

  @Test
  void twoCoopsOnOneIndex() {
    PortCheck shared =
        handOver(
            (t, comm) -> {
              try (var barrier = LsaBarrierSession.open(Coop.cta(t), comm, 0, false)) {
                barrier.sync(ACQ_REL);
              }
            });
    assertThat(
            shared.set("blocks", 2).set("threads", 1).failsOnAnyMachine(RACE, ASSERTION).findings())
        .anySatisfy(race -> assertThat(race.message()).contains("race on ncclLsa"));
  }

  @Test
  void aTeamAcrossNodes() {
    PortCheck.of(
            host -> {
              DevComm comm = DevComm.requirements().declare(host);
              LsaBarrierHandle handle = comm.declareLsaBarrier(host, "wide", 2);
              host.launch(
                  "open",
                  t -> LsaBarrierSession.open(Coop.cta(t), comm, Team.world(t), handle, 0, false));
            })
        .set("nodes", 2)
        .failsOnAnyMachine(MISUSE);
  }

  private static PortCheck multimem(Order arrive, Order wait) {
    return handOver(
            (t, comm) -> {
              try (var barrier = LsaBarrierSession.open(Coop.cta(t), comm, 0, true)) {
                barrier.arrive(arrive);
                barrier.await(wait);
              }
            })
        .set("threads", 1);
  }

  private static PortCheck withoutSync(int dropped, boolean closes) {
    return handOver(
        (t, comm) -> {
          var barrier = LsaBarrierSession.open(skippingSync(Coop.cta(t), dropped), comm, 0, false);
          barrier.sync(ACQ_REL);
          if (closes) {
            barrier.close();
          }
        });
  }

  private static Condition rolling(Value seen, Value target) {
    return Utility.reached(seen, target, Integer.SIZE);
  }

  private static PortCheck mutant(
      BiFunction<Value, Integer, Value> next, BiFunction<Value, Value, Condition> test) {
    return PortCheck.of(
            new LsaAllReduce() {
              @Override
              LsaBarrierSession open(Coop coop, DevComm comm, int index, boolean multimem) {
                Team node = Team.lsa(coop.caller());
                return new LsaBarrierSession(coop, comm, node, comm.lsaBarrier, index, multimem) {
                  @Override
                  Value target(Value current, int arrivals) {
                    return next.apply(current, arrivals);
                  }

                  @Override
                  Condition reached(Value seen, Value target) {
                    return test.apply(seen, target);
                  }
                };
              }
            })
        .set("repeat", 1);
  }
}
