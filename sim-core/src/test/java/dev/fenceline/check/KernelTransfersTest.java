package dev.fenceline.check;

import static dev.fenceline.check.FindingKind.*;
import static dev.fenceline.check.Verdicts.*;
import static dev.fenceline.kernel.Order.*;
import static dev.fenceline.kernel.Proxy.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Endpoint;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.MbarrierOps;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KernelTransfersTest {
  /** One thread's view of four words of global memory, 1 to 4, and four of shared memory. */
  private record Bench(
      GpuThread t, Buffer global, Buffer shared, MbarrierOps mbarrier, Endpoint one, Endpoint all) {
    void stage(long value) {
      t.store(shared.at(0), value);
      t.proxyFence(ASYNC);
    }

    MbarrierOps.Phase complete(int units, int parity) {
      t.fabric().submit();
      mbarrier.arriveExpectTx(t.constant(Type.U32, units), RELAXED);
      return mbarrier.await(parity);
    }

    void expect(Buffer buffer, int index, long value) {
      t.checkEquals(t.load(buffer.at(index)), value, "word " + index);
    }
  }

  private static Kernel kernel(Consumer<Bench> body) {
    return host -> {
      Buffer global = host.buffer("global", Type.U64, 4, (rank, i) -> i + 1);
      Buffer shared = host.sharedBuffer("shared", Type.U64, 4);
      Buffer mbarrier = host.sharedBuffer("mbarrier", Type.U64, 1);
      Endpoint one = host.unicastEndpoint("one", global);
      Endpoint all = host.multicastEndpoint("all", global);
      host.launch(
          "test",
          t -> {
            if (t.threadIdx() == 0) {
              t.mbarrier(mbarrier.at(0)).init(1);
            }
            t.syncThreads();
            body.accept(new Bench(t, global, shared, t.mbarrier(mbarrier.at(0)), one, all));
          });
    };
  }

  private static void misuses(Consumer<Bench> body, String rule) {
    Result result = finds(ONE_THREAD, kernel(body), MISUSE);
    assertThat(result.findings().get(0).message()).contains(rule);
  }

  private static void refuses(Consumer<Bench> body, String advice) {
    assertThatThrownBy(() -> ONE_THREAD.check(kernel(body)))
        .isInstanceOf(IllegalArgumentException.class)
        .hasMessageContaining(advice);
  }

  private static Kernel readBack(Order... fences) {
    return kernel(
        b -> {
          b.stage(7);
          b.t.fabric().put(b.one.plusBytes(16), b.shared.at(0), 16, b.mbarrier);
          b.t.check(b.complete(1, 0).hasReport().not(), "no report");
          Stream.of(fences).forEach(order -> b.t.fabric().fence(order, FABRIC, GENERIC));
          b.expect(b.global, 2, 7);
        });
  }

  @Test
  void aPutReachesAPointerThroughAReleaseAndThenAnAcquire() {
    passes(ONE_THREAD, readBack(RELEASE, ACQUIRE));
    finds(ONE_THREAD, readBack(ACQUIRE, RELEASE), RACE, ASSERTION);
    finds(ONE_THREAD, readBack(), RACE, ASSERTION);
  }

  private static Kernel putThenGet(Function<Bench, Endpoint> through) {
    return kernel(
        b -> {
          b.stage(7);
          b.t.fabric().put(through.apply(b), b.shared.at(0), 16, b.mbarrier);
          b.complete(1, 0);
          b.t.fabric().get(b.one, b.shared.at(2), 16, b.mbarrier);
          b.complete(16, 1);
          b.expect(b.shared, 2, 7);
        });
  }

  @Test
  void unicastAndMulticastEndpointsAreDifferentAddresses() {
    passes(ONE_THREAD, putThenGet(Bench::one));
    finds(ONE_THREAD, putThenGet(Bench::all), ASSERTION);
  }

  @Test
  void theStrictProfileWantsTheAsyncFenceForStaging() {
    Kernel kernel =
        kernel(
            b -> {
              b.t.store(b.shared.at(0), 7);
              b.t.fabric().fence(RELEASE, GENERIC, FABRIC);
              b.t.fabric().put(b.one, b.shared.at(0), 16, b.mbarrier);
              b.complete(1, 0);
            });
    passes(ONE_THREAD, kernel);
    finds(ONE_THREAD.strict(), kernel, RACE);
  }

  private static Kernel bulkLoad(boolean waits) {
    return kernel(
        b -> {
          b.mbarrier.arriveExpectTx(b.t.constant(Type.U32, 32), RELEASE);
          b.t.bulk().load(b.shared.at(0), b.global.at(0), 32, b.mbarrier);
          if (waits) {
            b.mbarrier.await(0);
          }
          b.expect(b.shared, 3, 4);
          b.mbarrier.await(0);
        });
  }

  @Test
  void aBulkLoadIsReadableOnceItsPhaseEnds() {
    passes(ONE_THREAD, bulkLoad(true));
    finds(ONE_THREAD, bulkLoad(false), RACE, ASSERTION, MISUSE);
  }

  private static Kernel twoGroups(Consumer<Bench> then) {
    return kernel(
        b -> {
          b.t.store(b.shared.at(2), 20);
          b.t.store(b.shared.at(3), 0);
          b.stage(7);
          b.t.bulk().store(b.global.at(0), b.shared.at(0), 16);
          b.t.bulk().commit();
          b.t.bulk().reduce(AtomicOp.ADD, b.global.at(2), b.shared.at(2), 16);
          b.t.bulk().commit();
          then.accept(b);
          b.t.bulk().awaitGroups(0);
          b.expect(b.global, 0, 7);
          b.expect(b.global, 2, 23);
        });
  }

  @Test
  void aWaitCoversOnlyTheOlderGroups() {
    passes(
        ONE_THREAD,
        twoGroups(
            b -> {
              b.t.bulk().awaitGroups(1);
              b.t.load(b.global.at(0));
            }));
    finds(
        ONE_THREAD,
        twoGroups(
            b -> {
              b.t.bulk().awaitGroups(1);
              b.t.load(b.global.at(2));
            }),
        RACE);
  }

  @Test
  void aWaitForReadsFreesTheSourceAlone() {
    passes(
        ONE_THREAD,
        twoGroups(
            b -> {
              b.t.bulk().awaitGroupReads(0);
              b.stage(8);
            }));
    finds(ONE_THREAD, twoGroups(b -> b.stage(8)), RACE, ASSERTION);
    finds(
        ONE_THREAD,
        twoGroups(
            b -> {
              b.t.bulk().awaitGroupReads(0);
              b.t.load(b.global.at(0));
            }),
        RACE);
  }

  @Test
  void aPhaseThatExpectsTooMuchNeverEnds() {
    finds(ONE_THREAD, kernel(b -> b.complete(1, 0)), HANG);
  }

  @Test
  void brokenRulesAreMisuse() {
    misuses(b -> b.t.bulk().store(b.global.at(0), b.shared.at(0), 16), "work outstanding");
    misuses(b -> b.t.bulk().store(b.shared.at(0), b.global.at(0), 16), "shared memory");
    misuses(b -> b.t.bulk().store(b.shared.at(2), b.shared.at(0), 16), "global memory");
    misuses(b -> b.t.bulk().store(b.global.at(1), b.shared.at(0), 16), "misaligned");
    misuses(b -> b.t.mbarrier(b.global.at(0)).init(1), "shared memory");
    misuses(b -> b.t.mbarrier(b.shared.at(0)).init(0), "must be positive");
    misuses(b -> b.t.mbarrier(b.shared.at(0)).arrive(RELAXED), "not live");
  }

  @Test
  void aWarningIsACaveatAndChangesNoVerdict() {
    Result result = TWO_THREADS.check(kernel(b -> b.t.warn("this call is withdrawn")));
    assertThat(result.verdict()).isEqualTo(Verdict.PASS);
    assertThat(result.caveats())
        .singleElement()
        .asString()
        .matches("KernelTransfersTest.java:\\d+: this call is withdrawn");
  }

  @Test
  void whatPtxLacksIsRefused() {
    refuses(b -> b.t.load(b.global.at(0).via(FABRIC)), "use `t.fabric()`");
    refuses(b -> b.t.store(b.shared.at(0).via(ASYNC), 1), "use `t.bulk()`");
    refuses(b -> b.t.proxyFence(FABRIC), "use `t.fabric().fence`");
    refuses(b -> b.t.fabric().fence(ACQ_REL, FABRIC, GENERIC), "use RELEASE or ACQUIRE");
    refuses(b -> b.t.fabric().fence(RELEASE, GENERIC, GENERIC), "one proxy must be FABRIC");
    refuses(b -> b.t.fabric().fence(RELEASE, ASYNC, FABRIC), "one proxy must be FABRIC");
    refuses(b -> b.t.fabric().masked(0x10000), "from 0 to 0xFFFF");
    refuses(
        b -> b.t.fabric().masked(1).get(b.one, b.shared.at(0), 16, b.mbarrier),
        "only a put or a red");
    refuses(
        b -> b.t.bulk().reduce(AtomicOp.EXCH, b.global.at(0), b.shared.at(0), 16),
        "cannot reduce by EXCH");
    refuses(b -> b.t.bulk().awaitGroups(-1), "0 or more groups");
    refuses(b -> b.t.async(agent -> agent.fabric().submit()), "asynchronous work");
    refuses(b -> b.mbarrier.arrive(ACQUIRE), "use RELAXED or RELEASE");
    refuses(b -> b.mbarrier.await(2), "0 or 1");
    refuses(b -> b.all.on(0), "multicast endpoint");
    assertThatThrownBy(
            () ->
                ONE_THREAD.check(
                    host -> host.multicastEndpoint("all", host.buffer("x", Type.U64, 2), 0, 1)))
        .hasMessageContaining("distinct ranks from 0 to 0");
  }

  private static Kernel relaxedWait(Consumer<Bench> then) {
    return kernel(
        b -> {
          b.mbarrier.arriveExpectTx(b.t.constant(Type.U32, 16), RELEASE);
          b.t.bulk().load(b.shared.at(0), b.global.at(0), 16, b.mbarrier);
          b.t.await(
              () -> b.mbarrier.test(b.t.constant(Type.U32, 0), RELAXED), MbarrierOps.Phase::ended);
          then.accept(b);
        });
  }

  @Test
  void aRelaxedWaitOrdersATransferOnlyWithAnAcquireAfterIt() {
    Consumer<Bench> reads = b -> b.expect(b.shared, 1, 2);
    Consumer<Bench> fences = b -> b.t.fence(ACQUIRE, Scope.CTA);
    Consumer<Bench> waitsAgain = b -> b.mbarrier.await(0);
    passes(ONE_THREAD, relaxedWait(b -> {}));
    passes(ONE_THREAD, relaxedWait(fences.andThen(reads)));
    passes(ONE_THREAD, relaxedWait(waitsAgain.andThen(reads)));
    passes(ONE_THREAD.model(MemoryModel.SC), relaxedWait(reads));
    finds(ONE_THREAD, relaxedWait(reads), RACE, ASSERTION, MISUSE);
  }

  /** Thread 0 puts 7 to the next GPU, and the last thread waits for the other's. */
  private static Kernel pingPong(boolean submitsFirst, int... waiters) {
    return kernel(
        b -> {
          boolean leads = b.t.threadIdx() == 0;
          if (leads) {
            b.stage(7);
            b.t.fabric().put(b.one.on(1 - b.t.rank()), b.shared.at(0), 16, b.mbarrier);
            if (submitsFirst) {
              b.t.fabric().submit();
            }
          }
          if (b.t.threadIdx() == b.t.blockDim() - 1
              && IntStream.of(waiters).anyMatch(rank -> rank == b.t.rank())) {
            b.t.await(b.global.at(0), RELAXED, Scope.SYS, seen -> seen.is(7));
          }
          b.t.syncThreads();
          if (leads) {
            b.complete(1, 0);
          }
        });
  }

  @Test
  void anOperationNeedNotMoveUntilItIsSubmitted() {
    for (Checker checker : List.of(Verdicts.TWO_GPUS, Verdicts.TWO_GPUS.threads(2))) {
      passes(checker, pingPong(true, 0, 1));
      passes(checker, pingPong(false, 0));
      assertThat(finds(checker, pingPong(false, 0, 1), HANG).text().replaceAll("\\s+", " "))
          .contains("need not move until it is submitted", "Call submit");
    }
  }

  @Test
  void aFabricOperationsMbarrierCountsAtMost511Arrivals() {
    misuses(
        b -> {
          MbarrierOps wide = b.t.mbarrier(b.shared.at(2));
          wide.init(512);
          b.t.fabric().put(b.one, b.shared.at(0), 16, wide);
        },
        "at most 511");
  }
}
