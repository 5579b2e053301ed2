package dev.fenceline.models.mscclpp;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.models.Variant.REPAIRED;
import static dev.fenceline.models.Variant.UPSTREAM;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.report.Report;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import dev.fenceline.models.Variant;
import dev.fenceline.models.mscclpp.MemorySemaphore.Version;
import dev.fenceline.models.testing.PortCheck;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The semaphore's functions that the built-in kernel does not call. */
class MemorySemaphoreTest {
  private interface Step {
    void run(GpuThread t, MemorySemaphore semaphore, Address word);
  }

  /** GPU 0 sends and GPU 1 receives; the word is on GPU 1. */
  private static PortCheck pair(Variant variant, Version version, Step sender, Step receiver) {
    Kernel kernel =
        host -> {
          MemorySemaphore semaphore = MemorySemaphore.declare(host, "s", variant, version, 0);
          Address word = host.buffer("word", Type.U32, 1).on(1).at(0);
          host.launch("send", t -> sender.run(t, semaphore, word)).ranks(0).threads(1);
          host.launch("receive", t -> receiver.run(t, semaphore, word)).ranks(1);
        };
    return PortCheck.of(kernel).set("threads", 1);
  }

  private static void publish(GpuThread t, MemorySemaphore semaphore, Address word) {
    t.store(word, 42);
    semaphore.signal(t, 1);
  }

  private static void expect(GpuThread t, Address word) {
    t.checkEquals(t.load(word), 42, "the data came with the signal");
  }

  @Test
  void relaxedWaitStillAcquiresInTheFirstRelease() {
    Step receiver =
        (t, semaphore, word) -> {
          semaphore.relaxedAwait(t, 0);
          expect(t, word);
        };
    pair(UPSTREAM, Version.V0_7_0, MemorySemaphoreTest::publish, receiver).passes();
    pair(UPSTREAM, Version.V0_8_0, MemorySemaphoreTest::publish, receiver)
        .failsOnlyWithWeakMemory(RACE, ASSERTION);
  }

  @ParameterizedTest
  @EnumSource(names = {"V0_7_0", "V0_9_0"})
  void relaxedSignalPublishesNothing(Version version) {
    pair(
            UPSTREAM,
            version,
            (t, semaphore, word) -> {
              t.store(word, 42);
              semaphore.relaxedSignal(t, 1);
            },
            (t, semaphore, word) -> {
              semaphore.await(t, 0);
              expect(t, word);
            })
        .failsOnlyWithWeakMemory(RACE, ASSERTION);
  }

  @ParameterizedTest
  @EnumSource
  void pollAcquiresAndTakesTheSignal(Variant variant) {
    Step once =
        (t, semaphore, word) ->
            t.when(
                semaphore.poll(t, 0),
                () -> {
                  expect(t, word);
                  t.check(semaphore.poll(t, 0).not(), "there was only one signal");
                });
    pair(variant, Version.V0_9_0, MemorySemaphoreTest::publish, once).passes();
    Step never = (t, semaphore, word) -> t.check(semaphore.poll(t, 0).not(), "it never succeeds");
    pair(variant, Version.V0_9_0, MemorySemaphoreTest::publish, never).failsOnAnyMachine(ASSERTION);
  }

  @Test
  void twoPollersCanTakeOneSignal() {
    Step sender = (t, semaphore, word) -> semaphore.signal(t, 1);
    Step receiver =
        (t, semaphore, word) ->
            t.when(
                semaphore.poll(t, 0),
                () -> t.checkEquals(t.atom(AtomicOp.ADD, word, 1, RELAXED, GPU), 0, "one taker"));
    pair(UPSTREAM, Version.V0_9_0, sender, receiver).set("threads", 2).failsOnAnyMachine(ASSERTION);
    pair(REPAIRED, Version.V0_9_0, sender, receiver).set("threads", 2).passes();
  }

  @Test
  void aWaitTakesASpinLimit() {
    Step receiver = (t, semaphore, word) -> semaphore.await(t, 0, 1);
    Report report =
        pair(REPAIRED, Version.V0_9_0, MemorySemaphoreTest::publish, receiver)
            .failsOnAnyMachine(ASSERTION);
    assertThat(report.text()).contains("maxSpinCount of 1");
  }
}
