package dev.fenceline.models.nvshmem;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.kernel.Type.S16;
import static dev.fenceline.kernel.Type.S32;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.Variant;
import dev.fenceline.models.testing.PortCheck;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class WaitSetTest {
  private interface Body {
    void run(GpuThread t, WaitSet set, Address indices);
  }

  /** Calls until one says that element 1 holds. */
  enum Call {
    WAIT_ALL,
    TEST_ALL,
    WAIT_ANY,
    TEST_ANY,
    WAIT_SOME,
    TEST_SOME;

    void until(GpuThread t, WaitSet set, Address indices) {
      switch (this) {
        case WAIT_ALL -> set.waitUntilAll(t);
        case TEST_ALL -> t.loopWhile(() -> set.testAll(t).not(), () -> {});
        case WAIT_ANY -> t.checkEquals(set.waitUntilAny(t), 1, "the index");
        case WAIT_SOME -> t.checkEquals(set.waitUntilSome(t, indices), 1, "the count");
        case TEST_ANY -> t.when(set.testAny(t).isNot(1), t::exit);
        case TEST_SOME -> t.when(set.testSome(t, indices).is(0), t::exit);
      }
    }
  }

  /** The variables are 10, 20, 30, 40; a digit of {@code status} stands for each. */
  private static PortCheck still(
      String status, Comparison comparison, List<Integer> to, Body body) {
    Kernel kernel =
        host -> {
          Nvshmem nvshmem = Nvshmem.declare(host, Variant.REPAIRED);
          Buffer cells = host.buffer("cells", S16, 4, (rank, i) -> 10 * (i + 1));
          Buffer excluded = host.buffer("status", S32, 4, (rank, i) -> status.charAt(i) - '0');
          Buffer indices = host.buffer("indices", U64, 4);
          host.launch(
              "call",
              t -> {
                List<Value> operands = to.stream().map(one -> t.constant(S16, one)).toList();
                WaitSet set = nvshmem.waitSet(cells.at(0), comparison, operands);
                body.run(t, set.excluding(excluded.at(0)), indices.at(0));
              });
        };
    return PortCheck.of(kernel).set("gpus", 1).set("threads", 1);
  }

  @Test
  void anyStartsOneFurtherOnEachTime() {
    Body body =
        (t, set, indices) -> {
          for (int expected : new int[] {0, 3, 3, 3, 0}) {
            t.checkEquals(set.testAny(t), expected, "test_any");
          }
          for (int expected : new int[] {3, 3, 3, 0}) {
            t.checkEquals(set.waitUntilAny(t), expected, "wait_until_any");
          }
        };
    still("0200", Comparison.EQ, List.of(10, 20, 0, 40), body).passes();
  }

  @Test
  void someListsTheHitsInOrder() {
    Body body =
        (t, set, indices) -> {
          t.checkEquals(set.testSome(t, indices), 2, "test_some");
          t.checkEquals(set.waitUntilSome(t, indices.plus(2)), 2, "wait_until_some");
          for (int i = 0; i < 4; i++) {
            t.checkEquals(t.load(indices.plus(i)), i % 2 == 0 ? 1 : 3, "index " + i);
          }
          t.check(set.testAll(t).not(), "test_all");
        };
    still("0010", Comparison.GE, List.of(15, 15, 15, 15), body).passes();
  }

  @Test
  void anEmptySetReturnsAtOnce() {
    Body body =
        (t, set, indices) -> {
          set.waitUntilAll(t);
          t.check(set.testAll(t), "test_all");
          t.checkEquals(set.testAny(t), WaitSet.NONE, "test_any");
          t.checkEquals(set.waitUntilAny(t), WaitSet.NONE, "wait_until_any");
          t.checkEquals(set.testSome(t, indices), 0, "test_some");
          t.checkEquals(set.waitUntilSome(t, indices), 0, "wait_until_some");
        };
    still("1111", Comparison.EQ, List.of(0, 0, 0, 0), body).passes();
    still("0000", Comparison.EQ, List.of(), body).passes();
  }

  @ParameterizedTest
  @EnumSource(names = {"WAIT_ALL", "TEST_ALL", "WAIT_ANY", "WAIT_SOME"})
  void anExcludedElementEndsNoWait(Call call) {
    still("0100", Comparison.EQ, List.of(0, 20, 0, 0), call::until).failsOnAnyMachine(HANG);
  }

  @Test
  void anyWithAnUnknownCodeNeverReturns() {
    still("0000", Comparison.UNKNOWN, List.of(10), Call.WAIT_ANY::until).failsOnAnyMachine(HANG);
  }

  @ParameterizedTest
  @EnumSource
  void onlyTheRepairedFenceReachesAnotherGpu(Call call) {
    boolean all = call == Call.WAIT_ALL || call == Call.TEST_ALL;
    handOver(Variant.REPAIRED, all ? 1 : 0, call::until).passes();
    handOver(Variant.UPSTREAM, all ? 1 : 0, call::until).failsOnlyWithWeakMemory(RACE, ASSERTION);
  }

  @ParameterizedTest
  @EnumSource(names = {"WAIT_ALL", "TEST_ALL", "WAIT_ANY"})
  void theirPollsCanBeAssumedToAcquire(Call call) {
    handOver(Variant.UPSTREAM, call == Call.WAIT_ANY ? 0 : 1, call::until)
        .assume("polls-acquire")
        .passes();
  }

  @Test
  void theFirstPassOfSomeIsNoWait() {
    handOver(Variant.UPSTREAM, 0, Call.WAIT_SOME::until)
        .assume("polls-acquire")
        .failsOnlyWithWeakMemory(RACE);
  }

  @Test
  void anyVouchesOnlyForTheElementThatItReturns() {
    handOver(Variant.REPAIRED, 1, (t, set, indices) -> set.waitUntilAny(t))
        .failsOnAnyMachine(RACE, ASSERTION);
  }

  /** GPU 1 sends data under flag 1, and GPU 0 reads it after the body. Flag 0 never changes. */
  private static PortCheck handOver(Variant variant, int flag0, Body body) {
    Kernel kernel =
        host -> {
          Nvshmem nvshmem = Nvshmem.declare(host, variant);
          Buffer data = host.buffer("data", U32, 1);
          Buffer flags = host.buffer("flags", U64, 2, (rank, i) -> i == 0 ? flag0 : 0);
          Buffer indices = host.buffer("indices", U64, 2);
          host.launch(
              "hand over",
              t -> {
                Value one = t.constant(U64, 1);
                if (t.rank() == 1) {
                  t.store(data.on(0).at(0), 42);
                  nvshmem.fence(t);
                  nvshmem.signalOp(t, flags.on(0).at(1), one, SignalOp.SET);
                } else {
                  body.run(t, nvshmem.waitSet(flags.at(0), 2, Comparison.EQ, one), indices.at(0));
                  t.checkEquals(t.load(data.at(0)), 42, "the data came with the flag");
                }
              });
        };
    return PortCheck.of(kernel).set("threads", 1);
  }
}
