package dev.fenceline.models.nccl;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.MISUSE;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.SYS;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.models.nccl.RemoteAction.NONE;
import static dev.fenceline.models.nccl.RemoteAction.signalAdd;
import static dev.fenceline.models.nccl.RemoteAction.signalInc;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.testing.PortCheck;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** What the network promises, and that it promises no more. GPU 0 sends and GPU 1 receives. */
class GinTest {
  private record Side(GpuThread t, DevComm comm, Buffer source, Buffer window, Buffer flag) {
    Gin gin() {
      return Gin.of(t, comm, 0);
    }

    Coop alone() {
      return Coop.thread(t);
    }

    void put(int word, RemoteAction remote) {
      put(1, word, remote, LocalAction.NONE);
    }

    void put(int peer, int word, RemoteAction remote, LocalAction local) {
      Value at = t.constant(U32, word);
      gin().put(alone(), Team.world(t), peer, window, at, source.at(word), 1, remote, local);
    }

    void signal(RemoteAction remote) {
      gin().signal(alone(), Team.world(t), 1, remote);
    }

    void waitThenCheck(int word) {
      gin().waitSignal(alone(), 0, 1);
      check(word);
    }

    void check(int word) {
      t.checkEquals(t.load(window.at(word)), 7, "the payload");
    }

    void overwrite(int word) {
      t.store(source.at(word), 9);
    }

    void raiseFlag() {
      t.store(flag.on(1).at(0), 1, RELEASE, SYS);
    }

    void awaitFlag() {
      t.await(flag.at(0), ACQUIRE, SYS, seen -> seen.is(1));
    }
  }

  @Test
  void aSignalCoversItsOwnPayloadAndEarlierOnes() {
    between(s -> s.put(0, signalInc(0)), r -> r.waitThenCheck(0)).passes();
    between(
            s -> {
              s.put(0, NONE);
              s.put(1, signalInc(0));
            },
            r -> r.waitThenCheck(0))
        .passes();
    between(
            s -> {
              s.gin()
                  .putValue(s.alone(), Team.world(s.t), 1, s.window, 1, s.t.constant(U32, 7), NONE);
              s.signal(signalInc(1));
              s.signal(signalAdd(0, s.t.constant(U32, 1)));
            },
            r -> r.waitThenCheck(1))
        .passes();
  }

  @Test
  void aSignalCoversNoLaterPut() {
    between(
            s -> {
              s.signal(signalInc(0));
              s.put(0, NONE);
            },
            r -> r.waitThenCheck(0))
        .failsOnAnyMachine(RACE, ASSERTION);
  }

  @Test
  void aSignalCoversAnotherThreadsPutOnlyIfThatIsOrderedBeforeIt() {
    acrossThreads(GpuThread::syncThreads).passes();
    acrossThreads(t -> {}).failsOnAnyMachine(RACE, ASSERTION);
  }

  @Test
  void aSignalCoversThePutsOfEarlierLaunches() {
    between(
            s -> s.put(s.t.round() - 1, s.t.round() == 1 ? NONE : signalInc(0)),
            r -> r.waitThenCheck(0))
        .set("repeat", 2)
        .passes();
  }

  @Test
  void aSignalSaysNothingOfOtherContextsOrPeers() {
    between(
            s -> {
              s.put(0, NONE);
              Gin.of(s.t, s.comm, 1).signal(s.alone(), Team.world(s.t), 1, signalInc(0));
            },
            r -> {
              Gin.of(r.t, r.comm, 1).waitSignal(r.alone(), 0, 1);
              r.check(0);
            })
        .failsOnAnyMachine(RACE, ASSERTION);
    between(
            s -> {
              s.put(0, 0, NONE, LocalAction.NONE);
              s.signal(signalInc(0));
            },
            r -> {
              r.gin().waitSignal(r.alone(), 0, 1);
              r.t.checkEquals(r.t.load(r.window.on(0).at(0)), 7, "the put to the sender itself");
            })
        .failsOnAnyMachine(RACE, ASSERTION);
  }

  @Test
  void aWeakSignalCoversItsOwnPayloadOnly() {
    Consumer<Side> sender =
        s -> {
          s.put(0, NONE);
          s.put(1, signalInc(0).weak());
        };
    between(sender, r -> r.waitThenCheck(1)).passes();
    between(sender, r -> r.waitThenCheck(0)).failsOnAnyMachine(RACE, ASSERTION);
    between(
            s -> {
              s.put(0, NONE);
              s.signal(signalInc(0).weak());
            },
            r -> r.waitThenCheck(0))
        .failsOnAnyMachine(RACE, ASSERTION);
  }

  @Test
  void putsLandInAnyOrder() {
    between(
            s -> {
              s.put(0, NONE);
              s.put(0, NONE);
            },
            r -> {})
        .failsOnAnyMachine(RACE);
  }

  @Test
  void aSourceIsReusableAfterAFlushOrACounter() {
    reuse(s -> {}).failsOnAnyMachine(RACE, ASSERTION);
    reuse(s -> s.gin().flush(s.alone(), ACQUIRE)).passes();
    reuse(s -> s.gin().waitCounter(s.alone(), 0, 1)).passes();
    reuse(s -> Gin.of(s.t, s.comm, 1).flush(s.alone(), ACQUIRE)).failsOnAnyMachine(RACE, ASSERTION);
    reuse(s -> s.gin().flush(s.alone(), RELAXED)).failsOnlyWithWeakMemory(RACE);
  }

  @Test
  void aFlushCoversEveryEarlierPut() {
    between(
            s -> {
              s.put(0, NONE);
              s.put(1, NONE);
              s.gin().flush(s.alone(), ACQUIRE);
              s.overwrite(0);
              s.overwrite(1);
            },
            r -> {})
        .passes();
  }

  @Test
  void neitherAFlushNorACounterIsArrival() {
    takenAsArrival(s -> s.gin().flush(s.alone(), ACQUIRE)).failsOnAnyMachine(RACE, ASSERTION);
    takenAsArrival(s -> s.gin().waitCounter(s.alone(), 0, 2)).failsOnAnyMachine(RACE, ASSERTION);
  }

  @Test
  void aRelaxedWaitOrdersNothing() {
    between(
            s -> s.put(0, signalInc(0)),
            r -> {
              r.gin().waitSignal(r.alone(), 0, r.t.constant(U64, 1), 64, RELAXED);
              r.check(0);
            })
        .failsOnlyWithWeakMemory(RACE, ASSERTION);
  }

  @Test
  void waitsRollOverAndReadsAreMasked() {
    Consumer<Side> sender = s -> s.put(0, signalAdd(0, 0x301));
    between(
            sender,
            r -> {
              r.gin().waitSignal(r.alone(), 0, r.t.constant(U64, 0x101), 8, ACQUIRE);
              r.gin().waitSignal(r.alone(), 0, r.t.constant(U64, 0xFE), 8, ACQUIRE);
              r.gin().waitSignal(r.alone(), 0, -1);
              r.t.checkEquals(r.gin().readSignal(0, 9, RELAXED), 0x101, "nine bits");
              r.check(0);
            })
        .passes();
    between(sender, r -> r.gin().waitSignal(r.alone(), 0, r.t.constant(U64, 2), 8, ACQUIRE))
        .failsOnAnyMachine(HANG);
  }

  @Test
  void incrementsAndAddsMixOnlyAcrossAReset() {
    between(
            s -> {
              s.signal(signalInc(0));
              s.signal(signalAdd(0, 2));
            },
            r -> {})
        .failsOnAnyMachine(MISUSE);
    between(
            s -> {
              s.signal(signalInc(0));
              s.gin().waitSignal(s.alone(), 1, 1);
              s.signal(signalAdd(0, 2));
            },
            r -> {
              r.gin().waitSignal(r.alone(), 0, 1);
              r.t.store(r.gin().signalShadow(0), 1);
              r.gin().resetSignal(0);
              r.t.checkEquals(r.t.load(r.gin().signalShadow(0)), 0, "the shadow");
              r.gin().signal(r.alone(), Team.world(r.t), 0, signalInc(1));
              r.gin().waitSignal(r.alone(), 0, 2);
              r.t.checkEquals(r.gin().readSignal(0, 64, RELAXED), 2, "the signal");
            })
        .passes();
  }

  @Test
  void aResetMayNotRaceWithAnUpdate() {
    between(s -> s.signal(signalInc(0)), r -> r.gin().resetSignal(0)).failsOnAnyMachine(RACE);
    reuse(
            s -> {
              s.gin().flush(s.alone(), ACQUIRE);
              s.gin().resetCounter(0);
            })
        .failsOnAnyMachine(RACE);
    reuse(
            s -> {
              s.gin().waitCounter(s.alone(), 0, 1);
              s.gin().resetCounter(0);
              s.t.checkEquals(s.gin().readCounter(0, 56, RELAXED), 0, "the counter");
            })
        .passes();
  }

  @Test
  void aRailOnlyNetworkReachesNoOtherRail() {
    PortCheck trial =
        between(s -> s.put(0, signalInc(0)), r -> r.waitThenCheck(0)).set("railOnly", true);
    trial.passes();
    trial.set("gpus", 4).failsOnAnyMachine(MISUSE);
  }

  @Test
  void mistakesAreNamed() {
    refused(s -> s.signal(signalInc(2)), "there is no signal 2");
    refused(s -> Gin.of(s.t, s.comm, 2), "there is no context 2");
    refused(s -> s.gin().readCounter(0, 57, ACQUIRE), "from 1 to 56");
    refused(s -> BarrierSession.rail(s.alone(), s.gin(), 1), "there is no barrier 1");
    refused(s -> BarrierSession.rail(s.alone(), s.gin(), 0).lsaBarrier(), "has no LSA part");
    refused(s -> BarrierSession.lsa(s.alone(), s.comm, 0, false).ginBarrier(), "has no GIN part");
  }

  private static void refused(Consumer<Side> sender, String message) {
    assertThatThrownBy(() -> between(sender, r -> {}).instructions().toList())
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(message);
  }

  private static PortCheck acrossThreads(Consumer<GpuThread> order) {
    return between(
            s -> {
              if (s.t.threadIdx() == 0) {
                s.put(0, NONE);
              }
              order.accept(s.t);
              if (s.t.threadIdx() == 1) {
                s.signal(signalInc(0));
              }
            },
            r -> r.waitThenCheck(0))
        .set("threads", 2);
  }

  private static PortCheck reuse(Consumer<Side> wait) {
    return between(
        s -> {
          s.put(1, 0, signalInc(0), LocalAction.counterInc(0));
          wait.accept(s);
          s.overwrite(0);
        },
        r -> r.waitThenCheck(0));
  }

  private static PortCheck takenAsArrival(Consumer<Side> wait) {
    return between(
        s -> {
          s.put(1, 0, NONE, LocalAction.counterInc(0));
          s.put(1, 1, NONE, LocalAction.counterInc(0));
          wait.accept(s);
          s.raiseFlag();
        },
        r -> {
          r.awaitFlag();
          r.check(0);
        });
  }

  private static PortCheck between(Consumer<Side> sender, Consumer<Side> receiver) {
    return PortCheck.of(
            host -> {
              DevComm comm =
                  DevComm.requirements()
                      .contexts(2)
                      .signals(2)
                      .counters(1)
                      .railOnly(host.booleanParam("railOnly", false, "how GPUs are connected"))
                      .declare(host);
              Buffer source = host.buffer("source", U32, 2, 7);
              Buffer window = host.buffer("window", U32, 2);
              Buffer flag = host.buffer("flag", U32, 1);
              host.launch("send", t -> sender.accept(new Side(t, comm, source, window, flag)))
                  .ranks(0);
              host.launch("receive", t -> receiver.accept(new Side(t, comm, source, window, flag)))
                  .ranks(1);
            })
        .set("nodes", 2)
        .set("threads", 1);
  }
}
