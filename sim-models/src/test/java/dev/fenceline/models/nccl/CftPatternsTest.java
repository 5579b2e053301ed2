package dev.fenceline.models.nccl;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.kernel.Order.*;
import static dev.fenceline.kernel.Proxy.*;
import static dev.fenceline.models.nccl.CftBench.*;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Checker;
import dev.fenceline.check.FindingKind;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Endpoint;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Type;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each way of using CFT passes, and without any one of its steps the report names that step. */
class CftPatternsTest {
  private static final String NO_FLUSH = "There is no flush between";
  private static final String NO_ASYNC_FENCE = "There is no async proxy fence";

  /** Runs the steps of a pattern, but for one. Each is known by the words that must report it. */
  private record Steps(String dropped, Set<String> met) {
    void step(String words, Runnable step) {
      met.add(words);
      if (!words.equals(dropped)) {
        step.run();
      }
    }

    void fence(CftBench b, Order order, Proxy producer, Proxy consumer) {
      // The coop syncs either way, so that nothing but the fence goes.
      b.block().sync();
      step(noFence(order, producer, consumer), () -> b.fence(order, producer, consumer));
      b.block().sync();
    }

    void stage(CftBench b, long value) {
      if (b.t().threadIdx() == b.t().blockDim() - 1) {
        b.t().store(b.smem(), value);
      }
      step(NO_ASYNC_FENCE, () -> CftFence.stage(b.block()));
    }

    void flush(CftBench b) {
      b.cft().submit(b.block());
      step(NO_FLUSH, () -> b.cft().flush(b.block()));
    }
  }

  private static String noFence(Order order, Proxy producer, Proxy consumer) {
    return "There is no %s-to-%s %s fence"
        .formatted(word(producer), word(consumer), order == RELEASE ? "release" : "acquire");
  }

  private static String word(Proxy proxy) {
    return proxy == FABRIC ? "Fabric" : "Generic";
  }

  private static void needsEach(
      Checker checker, int count, FindingKind kind, BiConsumer<CftBench, Steps> pattern) {
    Set<String> met = new LinkedHashSet<>();
    passes(checker.threads(2).strict(), without("", met, pattern));
    assertThat(met).hasSize(count);
    for (String step : List.copyOf(met)) {
      finds(checker.threads(2), without(step, met, pattern), kind, step);
    }
  }

  /** A last flush keeps a dropped one from being work outstanding. */
  private static Kernel without(String step, Set<String> met, BiConsumer<CftBench, Steps> pattern) {
    return kernel(
        b -> {
          pattern.accept(b, new Steps(step, met));
          b.block().sync();
          b.finish(b.block());
        });
  }

  @Test
  void staging() {
    needsEach(
        ALONE,
        1,
        RACE,
        (b, steps) -> {
          steps.stage(b, 7);
          b.put(b.block(), 0);
        });
  }

  @Test
  void pushAndFlag() {
    needsEach(
        TWO_GPUS,
        4,
        RACE,
        (b, steps) -> {
          if (b.t().rank() == 0) {
            b.stageFlag();
            steps.stage(b, 7);
            b.put(b.block(), 0);
            steps.flush(b);
            steps.fence(b, RELEASE, FABRIC, GENERIC);
            b.signal();
          } else {
            b.awaitFlag();
            steps.fence(b, ACQUIRE, FABRIC, GENERIC);
            b.expect(b.data().at(0), 7);
          }
        });
  }

  @Test
  void readingBackOnesOwnPut() {
    needsEach(
        ALONE,
        3,
        RACE,
        (b, steps) -> {
          b.stage(7);
          b.put(b.block(), 0);
          steps.flush(b);
          steps.fence(b, RELEASE, FABRIC, GENERIC);
          steps.fence(b, ACQUIRE, FABRIC, GENERIC);
          b.expect(b.data().at(0), 7);
        });
  }

  @Test
  void pipelining() {
    needsEach(
        ALONE,
        3,
        RACE,
        (b, steps) -> {
          b.stage(7);
          b.put(b.block(), 0);
          b.cft().submit(b.block());
          b.block().sync();
          steps.step("call flushSmem", () -> b.cft().flushSmem(b.block()));
          steps.stage(b, 8);
          b.cft().put(b.block(), b.unicast(), 16, b.smem(), 16);
          steps.flush(b);
          b.bridge(FABRIC, GENERIC);
          b.expect(b.data().at(0), 7);
          b.expect(b.data().at(2), 8);
        });
  }

  /** Two fabric accesses through one endpoint are morally strong, so they do not race. */
  @ParameterizedTest
  @CsvSource({
    "GENERIC, FABRIC, 2, RACE",
    "FABRIC, GENERIC, 3, RACE",
    "FABRIC, FABRIC, 3, ASSERTION"
  })
  void aBarrierNamesTheProxiesOfTheWriteAndTheRead(
      Proxy producer, Proxy consumer, int count, FindingKind kind) {
    needsEach(
        TWO_GPUS,
        count,
        kind,
        (b, steps) -> {
          if (b.t().rank() == 0 && producer == FABRIC) {
            b.stage(7);
            b.put(b.block(), 0);
            steps.flush(b);
          } else if (b.t().rank() == 0 && !b.block().leads()) {
            b.t().store(b.data().on(1).at(0), 7);
          }
          Order[] halves = {RELAXED, RELAXED};
          steps.step(noFence(RELEASE, producer, consumer), () -> halves[0] = RELEASE);
          steps.step(noFence(ACQUIRE, producer, consumer), () -> halves[1] = ACQUIRE);
          try (CftBarrierSession barrier = CftBarrierSession.open(b.block(), b.comm(), 0, false)) {
            barrier.arrive(halves[0], producer, consumer);
            barrier.await(halves[1], producer, consumer);
          }
          if (b.t().rank() == 1 && consumer == FABRIC) {
            b.cft().get(b.block(), b.unicast(), 0, b.smem(), 16);
            b.finish(b.block());
            b.expect(b.smem(), 7);
          } else if (b.t().rank() == 1) {
            b.expect(b.data().at(0), 7);
          }
        });
  }

  @Test
  void reusingABufferThatWasRead() {
    needsEach(
        TWO_GPUS,
        2,
        RACE,
        (b, steps) -> {
          if (b.t().rank() == 1) {
            b.stageFlag();
            b.expect(b.data().at(0), 0);
            steps.fence(b, RELEASE, GENERIC, FABRIC);
            b.signal();
          } else {
            b.stage(7);
            b.awaitFlag();
            steps.fence(b, ACQUIRE, GENERIC, FABRIC);
            b.put(b.block(), 0);
          }
        });
  }

  @Test
  void aFetchedBufferNeedsTheFlush() {
    needsEach(
        ALONE,
        1,
        RACE,
        (b, steps) -> {
          b.cft().get(b.block(), b.unicast(), 0, b.smem(), 16);
          steps.flush(b);
          b.cft().flushSmem(b.block());
          b.expect(b.smem(), 0);
        });
  }

  /** Stores; gets that and puts it elsewhere; loads. It has no fabric fence. */
  private static Kernel threeLaunches(int lastStream) {
    return host -> {
      CftComm comm = CftComm.requirements().declare(host);
      Buffer data = host.buffer("data", Type.U64, 4);
      Buffer smem = host.sharedBuffer("smem", Type.U64, 3);
      Endpoint le = host.unicastEndpoint("le", data);
      host.launch("store", t -> t.store(data.at(0), 7));
      host.launch(
          "move",
          t -> {
            Coop block = Coop.cta(t);
            try (Cft cft = Cft.open(block, comm, smem.at(2))) {
              cft.deliver(block, () -> cft.get(block, le, 0, smem.at(0), 16));
              cft.deliver(block, () -> cft.put(block, le, 16, smem.at(0), 16));
            }
          });
      host.launch("load", t -> t.checkEquals(t.load(data.at(2)), 7, "the copy")).stream(lastStream);
    };
  }

  @Test
  void launchesOrderEveryProxy() {
    passes(ALONE.strict(), threeLaunches(0));
    finds(ALONE, threeLaunches(1), RACE);
  }

  @Test
  void aSwappedDirectionIsNamed() {
    Kernel kernel =
        kernel(
            b -> {
              b.stage(7);
              b.put(b.block(), 0);
              b.finish(b.block());
              b.bridge(GENERIC, FABRIC);
              b.expect(b.data().at(0), 7);
            });
    finds(
        ALONE,
        kernel,
        ASSERTION,
        noFence(RELEASE, FABRIC, GENERIC),
        "is a Generic-to-Fabric release fence");
  }
}
