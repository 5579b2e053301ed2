package dev.fenceline.models.nccl.ring;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.internal.program.edit.InstructionOrdering.Kind.BLOCK_BARRIER;
import static dev.fenceline.internal.program.edit.InstructionOrdering.Kind.FENCE;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.SYS;
import static dev.fenceline.models.nccl.ring.Protocol.LL;
import static dev.fenceline.models.nccl.ring.Protocol.LL128;
import static dev.fenceline.models.nccl.ring.Protocol.SIMPLE;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.testing.PortCheck;
import dev.fenceline.models.testing.Weakening;
import java.util.List;
import java.util.function.BiFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Each test breaks one step of a repaired protocol. */
class RingMutantsTest {
  private static final int NO_CREDIT_WAIT = 1000;

  private interface Connector {
    Connection connect(Host host, Fifo fifo, Credits credits, int largestChunk);
  }

  @ParameterizedTest
  @EnumSource
  void theOneWayKernelPassesUnbroken(Protocol protocol) {
    OneWay.of(new RingAllReduce(), protocol)
        .set("threads", protocol == LL128 ? 1 : 2)
        .set("size", 2)
        .passes();
  }

  @ParameterizedTest
  @ValueSource(ints = {1, NO_CREDIT_WAIT})
  void creditWindowTooWide(int extra) {
    OneWay.of(widerWindow(extra), SIMPLE).failsOnAnyMachine(RACE, ASSERTION);
    OneWay.of(widerWindow(extra), LL).set("threads", 33).set("size", 2).failsOnAnyMachine(HANG);
    OneWay.of(widerWindow(extra), LL128).set("threads", 1).set("size", 2).failsOnAnyMachine(HANG);
  }

  @Test
  void windowOfNineSurvivesInSimpleWhoseStepsAreAllEven() {
    OneWay.of(widerWindow(1), SIMPLE).set("slots", 8).set("chunks", 5).set("size", 1).passes();
    OneWay.of(widerWindow(2), SIMPLE)
        .set("slots", 8)
        .set("chunks", 5)
        .set("size", 1)
        .failsOnAnyMachine(RACE, ASSERTION);
  }

  @Test
  void aRingNeedsCreditOnlyWithMoreGpusThanAFifoHoldsChunks() {
    PortCheck ring =
        PortCheck.of(widerWindow(NO_CREDIT_WAIT))
            .set("protocol", LL)
            .set("slots", 2)
            .set("threads", 1);
    ring.set("repeat", 3).passes();
    ring.set("gpus", 3).failsOnAnyMachine(HANG);
  }

  @Test
  void headPostedBeforeTheBarrier() {
    RingAllReduce early = earlyHead();
    OneWay.of(early, SIMPLE).failsOnAnyMachine(RACE, ASSERTION);
    OneWay.of(early, LL).failsOnAnyMachine(HANG);
  }

  @Test
  void ll128HeadPostedBeforeTheBarrier() {
    // The poster must be in another warp, or the vote stands in for the barrier.
    OneWay.of(withOneLaneLines(new RingAllReduce()), LL128)
        .set("threads", 33)
        .set("size", 2)
        .passes();
    OneWay.of(withOneLaneLines(earlyHead()), LL128)
        .set("threads", 33)
        .set("size", 2)
        .failsOnAnyMachine(HANG);
  }

  private static RingAllReduce withOneLaneLines(RingAllReduce ring) {
    return new RingAllReduce() {
      @Override
      Connection connect(Host host, Fifo fifo, Credits credits, int largestChunk) {
        return new Ll128Connection(host, fifo, credits, largestChunk, 1);
      }

      @Override
      Credits credits(Host host, Fifo fifo) {
        return ring.credits(host, fifo);
      }
    };
  }

  @Test
  void simpleWithoutTheFenceBeforeTheTail() {
    simple().edit(Weakening.drop(FENCE, number -> true)).failsOnlyWithWeakMemory(RACE, ASSERTION);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void simpleWithoutTheBarrierAfterWaitingOrBeforePosting(int dropped) {
    simple()
        .edit(Weakening.drop(BLOCK_BARRIER, number -> number % 2 == dropped))
        .failsOnAnyMachine(RACE, ASSERTION);
  }

  @Test
  void simpleWithEitherRepairUndone() {
    PortCheck reuse = OneWay.of(new RingAllReduce(), SIMPLE);
    reuse
        .edit(Weakening.loads(ACQUIRE, Mode.of(RELAXED, SYS)))
        .failsOnlyWithWeakMemory(RACE, ASSERTION);
    reuse.edit(Weakening.stores(RELEASE, Mode.of(RELAXED, SYS))).failsOnlyWithWeakMemory(RACE);
  }

  @Test
  void flagIsTheStepItself() {
    with(
            LL,
            (host, fifo, credits, chunk) ->
                new LlConnection(host, fifo, credits, chunk) {
                  @Override
                  long flag(long step) {
                    return step;
                  }
                })
        .set("threads", 1)
        .set("elements", 1)
        .failsOnAnyMachine(ASSERTION);
    with(
            LL128,
            (host, fifo, credits, chunk) ->
                new Ll128Connection(host, fifo, credits, chunk) {
                  @Override
                  long flag(long step) {
                    return step;
                  }
                })
        .set("threads", 1)
        .set("elements", 1)
        .assume("atomic-128")
        .failsOnAnyMachine(ASSERTION);
  }

  @Test
  void llWithoutTheWrapFill() {
    PortCheck wraps =
        OneWay.wrapping(
            connecting(
                (host, fifo, credits, chunk) ->
                    new LlConnection(host, fifo, credits, chunk) {
                      @Override
                      boolean cleans(long step) {
                        return false;
                      }
                    }));
    wraps.failsOnAnyMachine(ASSERTION);
    wraps.set("middleSize", 3).passes();
  }

  @Test
  void llReceiverDoesNotWaitForTheFill() {
    OneWay.wrapping(
            connecting(
                (host, fifo, credits, chunk) ->
                    new LlConnection(host, fifo, credits, chunk) {
                      @Override
                      void awaitFill(GpuThread t, long step, int firstUnused) {}
                    }))
        .failsOnlyWithWeakMemory(ASSERTION);
  }

  @Test
  void ll128LineStoredInTwoHalves() {
    with(
            LL128,
            (host, fifo, credits, chunk) ->
                new Ll128Connection(host, fifo, credits, chunk) {
                  @Override
                  void store(GpuThread t, Address address, List<Value> words) {
                    if (t.threadIdx() < t.blockDim() / 2) {
                      t.storeVector(address, words, RELAXED, SYS);
                    } else {
                      super.store(t, address, words);
                    }
                  }
                })
        .set("elements", 1)
        .assume("atomic-128")
        .failsOnAnyMachine(ASSERTION);
  }

  private static PortCheck simple() {
    return PortCheck.of(new RingAllReduce());
  }

  private static RingAllReduce earlyHead() {
    return withCredits(
        (host, fifo) ->
            new Credits(host, fifo) {
              @Override
              void giveBack(GpuThread t, int poster, long end) {
                post(t, poster, end);
                t.syncThreads();
              }
            });
  }

  private static RingAllReduce widerWindow(int extra) {
    return withCredits(
        (host, fifo) ->
            new Credits(host, fifo) {
              @Override
              int window() {
                return super.window() + extra;
              }
            });
  }

  private static RingAllReduce withCredits(BiFunction<Host, Fifo, Credits> mutant) {
    return new RingAllReduce() {
      @Override
      Credits credits(Host host, Fifo fifo) {
        return mutant.apply(host, fifo);
      }
    };
  }

  private static PortCheck with(Protocol protocol, Connector mutant) {
    return PortCheck.of(connecting(mutant)).set("protocol", protocol);
  }

  private static RingAllReduce connecting(Connector mutant) {
    return new RingAllReduce() {
      @Override
      Connection connect(Host host, Fifo fifo, Credits credits, int largestChunk) {
        return mutant.connect(host, fifo, credits, largestChunk);
      }
    };
  }
}
