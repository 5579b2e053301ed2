package dev.fenceline.models.nccl;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.ACQ_REL;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.SYS;
import static dev.fenceline.models.nccl.FenceLevel.NONE;
import static dev.fenceline.models.nccl.FenceLevel.PUT;
import static dev.fenceline.models.nccl.Mutants.handOver;
import static dev.fenceline.models.nccl.Mutants.skippingSync;

import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.testing.PortCheck;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Each test breaks one step of the GIN barrier or of the barrier session. */
class GinMutantsTest {
  @Test
  void openingOrClosingSyncDropped() {
    for (int dropped : List.of(0, 1)) {
      handOver(
              (t, comm) ->
                  GinBarrierSession.world(skippingSync(Coop.cta(t), dropped), Gin.of(t, comm, 0), 0)
                      .sync(ACQ_REL, NONE))
          .failsOnAnyMachine(RACE, ASSERTION);
    }
    // The sync that ends a put adjoins the opening one.
    PortCheck.of(
            new GinAllGather() {
              @Override
              GinBarrierSession open(Coop coop, Gin gin, boolean world, int index) {
                return super.open(skippingSync(coop, 0), gin, world, index);
              }
            })
        .passes();
  }

  @Test
  void epochNotSaved() {
    PortCheck neverClosed = withOrder(ACQ_REL, t -> {}).set("variant", "upstream");
    neverClosed.passes();
    neverClosed.set("repeat", 2).failsOnAnyMachine(RACE, ASSERTION);
  }

  @Test
  void sharedTargetOffByOne() {
    offBy(-1).failsOnAnyMachine(RACE, ASSERTION);
    offBy(0).passes();
    offBy(1).failsOnAnyMachine(HANG);
  }

  @Test
  void halfAnOrderIsCompletedOnlyByTheCallersFence() {
    withOrder(RELEASE, t -> {}).failsOnlyWithWeakMemory(RACE, ASSERTION);
    withOrder(ACQUIRE, t -> {}).failsOnlyWithWeakMemory(RACE, ASSERTION);
    withOrder(ACQUIRE, t -> t.fence(RELEASE, SYS)).set("threads", 1).passes();
  }

  @Test
  void aSignalWithoutReleaseCoversAnEarlierPutAndNothingAfterIt() {
    for (int barriers : List.of(1, 2)) {
      afterAPut(ACQUIRE, barriers, false).passes();
      afterAPut(ACQUIRE, barriers, true).failsOnlyWithWeakMemory(RACE, ASSERTION);
      afterAPut(ACQ_REL, barriers, true).passes();
    }
  }

  /** GPU 0 puts and then stores. After the barriers GPU 1 reads the put, and perhaps the store. */
  private static PortCheck afterAPut(Order order, int barriers, boolean readsStore) {
    return PortCheck.of(
            host -> {
              DevComm comm = NcclParams.requirements(host).declare(host);
              Mailboxes mail = Mailboxes.declare(host);
              Buffer later = host.buffer("later", Type.U32, 1);
              host.launch(
                  "put, store and meet",
                  t -> {
                    Gin gin = Gin.of(t, comm, 0);
                    if (t.rank() == 0) {
                      mail.fillOutbox(t);
                      mail.put(t, gin, 1, RemoteAction.NONE);
                      t.store(later.on(1).at(0), 1);
                    }
                    for (int i = 0; i < barriers; i++) {
                      GinBarrierSession.world(Coop.cta(t), gin, 0).sync(order, NONE);
                    }
                    if (t.rank() == 1) {
                      mail.check(t, 0);
                      if (readsStore) {
                        t.checkEquals(t.load(later.at(0)), 1, "the store after the put");
                      }
                    }
                  });
            })
        .set("threads", 1);
  }

  @Test
  void eitherPartDroppedOrTheirOrderSwapped() {
    hybrid(bar -> bar.lsaBarrier().sync(ACQ_REL)).failsOnAnyMachine(RACE);
    hybrid(bar -> bar.ginBarrier().sync(ACQ_REL, NONE)).failsOnAnyMachine(RACE);
    hybrid(
            bar -> {
              bar.ginBarrier().sync(ACQ_REL, NONE);
              bar.lsaBarrier().sync(ACQ_REL);
            })
        .set("partners", "all")
        .passes();
  }

  @Test
  void putFenceByTheTwoPartPath() {
    hybrid(
            bar -> {
              bar.lsaBarrier().sync(ACQ_REL);
              bar.ginBarrier().sync(ACQ_REL, PUT);
            })
        .set("puts", "before")
        .failsOnAnyMachine(RACE, ASSERTION);
  }

  @Test
  void onlyTheSelfSignalCoversAPutToOneself() {
    putToSelf(PUT).passes();
    putToSelf(PUT).set("variant", "upstream").set("version", "2.30.7").passes();
    putToSelf(NONE).failsOnAnyMachine(RACE, ASSERTION);
    putToSelf(PUT).set("variant", "upstream").failsOnAnyMachine(RACE, ASSERTION);
  }

  @Test
  void theGeneralConstructorTakesOtherTeamsAndSplitsToo() {
    PortCheck general =
        PortCheck.of(
                host -> {
                  DevComm comm = NcclParams.requirements(host).declare(host);
                  LsaBarrierHandle inner = comm.declareLsaBarrier(host, "pairs", 2);
                  GinBarrierHandle outer = comm.declareGinBarrier(host, "across", 2);
                  Mailboxes mail = Mailboxes.declare(host);
                  host.launch(
                      "exchange",
                      t -> {
                        Team pair = new Team(2, t.rank() % 2, 1);
                        Team across = new Team(2, t.rank() / 2, 2);
                        Gin gin = Gin.of(t, comm, 0);
                        mail.store(t, 3 - t.rank());
                        try (var barrier =
                            BarrierSession.open(
                                Coop.warp(t), pair, across, gin, inner, outer, 0, false)) {
                          barrier.sync(ACQ_REL, NONE);
                        }
                        mail.check(t, 3 - t.rank());
                      });
                })
            .set("gpus", 4);
    general.passes();
    general.set("variant", "upstream").failsOnlyWithWeakMemory(RACE, ASSERTION);
  }

  private static PortCheck withOrder(Order order, Consumer<GpuThread> before) {
    return handOver(
        (t, comm) -> {
          before.accept(t);
          GinBarrierSession.world(Coop.cta(t), Gin.of(t, comm, 0), 0).sync(order, NONE);
        });
  }

  private static PortCheck offBy(int error) {
    return PortCheck.of(
            new GinAllGather() {
              @Override
              GinBarrierSession open(Coop coop, Gin gin, boolean world, int index) {
                Team all = Team.world(coop.caller());
                return new GinBarrierSession(coop, gin, all, gin.comm.worldBarrier, index) {
                  @Override
                  Value target(Value current, int arrivals) {
                    return current.plus(arrivals + error);
                  }
                };
              }
            })
        .set("variant", "upstream")
        .set("repeat", 1);
  }

  private static PortCheck hybrid(Consumer<BarrierSession> steps) {
    return PortCheck.of(
            new HybridExchange() {
              @Override
              void sync(BarrierSession barrier, Order order, FenceLevel fence) {
                steps.accept(barrier);
              }
            })
        .set("threads", 1)
        .set("repeat", 1);
  }

  private static PortCheck putToSelf(FenceLevel fence) {
    return PortCheck.of(
        host -> {
          DevComm comm = NcclParams.requirements(host).declare(host);
          Mailboxes mail = Mailboxes.declare(host);
          host.launch(
              "put to self",
              t -> {
                Gin gin = Gin.of(t, comm, 0);
                mail.fillOutbox(t);
                mail.put(t, gin, t.rank(), RemoteAction.NONE);
                try (var barrier = BarrierSession.world(Coop.cta(t), gin, 0, false)) {
                  barrier.sync(ACQ_REL, fence);
                }
                mail.check(t, t.rank());
              });
        });
  }
}
