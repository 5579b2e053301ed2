package dev.fenceline.models.nvshmem;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.MISUSE;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;
import static dev.fenceline.models.nvshmem.Comparison.EQ;
import static dev.fenceline.models.nvshmem.Comparison.GE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.models.Variant;
import dev.fenceline.models.testing.PortCheck;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NvshmemTest {
  /** Copies 31 bytes, with room on both sides that must stay untouched. */
  private static PortCheck copy(Group group, int toOffset, int fromOffset) {
    Kernel kernel =
        host -> {
          Nvshmem nvshmem = Nvshmem.declare(host, Variant.UPSTREAM);
          Buffer from = host.buffer("from", U8, 48, (rank, i) -> i + 1);
          Buffer to = host.buffer("to", U8, 48);
          host.launch(
              "copy",
              t -> {
                nvshmem.get(t, group, to.at(toOffset), from.on(0).at(fromOffset), 31);
                for (int i = t.threadIdx(); i < 48; i += t.blockDim()) {
                  boolean copied = i >= toOffset && i < toOffset + 31;
                  int expected = copied ? i - toOffset + fromOffset + 1 : 0;
                  t.checkEquals(t.load(to.at(i)), expected, "byte " + i);
                }
              });
        };
    return PortCheck.of(kernel).set("gpus", 1).set("threads", group == Group.THREAD ? 1 : 3);
  }

  @ParameterizedTest
  @CsvSource({"BLOCK,16,0,16", "WARP,8,16,8", "THREAD,4,8,4", "BLOCK,0,6,2", "WARP,3,3,1"})
  void aCopyIsAsWideAsBothAddressesAllow(Group group, int toOffset, int fromOffset, int widest) {
    PortCheck trial = copy(group, toOffset, fromOffset);
    trial.passes();
    List<Integer> widths =
        trial
            .instructions()
            .filter(Instruction.Store.class::isInstance)
            .map(Instruction.Store.class::cast)
            .map(store -> store.values().size() * store.type().bytes())
            .toList();
    assertThat(Collections.max(widths)).isEqualTo(widest);
    assertThat(widths).hasSize(31 / widest + Integer.bitCount(31 % widest));
  }

  private interface Wait {
    void run(GpuThread t, Nvshmem nvshmem, Address signal);
  }

  /** Thread 1 sends data and then each of the values to thread 0 of the same GPU. */
  private static PortCheck withinOneGpu(Variant variant, Wait wait, int... values) {
    Kernel kernel =
        host -> {
          Nvshmem nvshmem = Nvshmem.declare(host, variant);
          Address data = host.buffer("data", U32, 1).at(0);
          Address signal = host.buffer("signal", U64, 1).at(0);
          host.launch(
              "hand over",
              t -> {
                if (t.threadIdx() == 0) {
                  wait.run(t, nvshmem, signal);
                  t.checkEquals(t.load(data), 42, "the data came with the signal");
                } else {
                  t.store(data, 42);
                  nvshmem.quiet(t);
                  for (int value : values) {
                    nvshmem.signalOp(t, signal, t.constant(U64, value), SignalOp.SET);
                  }
                }
              });
        };
    return PortCheck.of(kernel).set("gpus", 1);
  }

  @Test
  void withinOneGpuOnlySignalWaitUntilFailsToAcquire() {
    Wait waitUntil = (t, nvshmem, signal) -> nvshmem.waitUntil(t, signal, EQ, 1);
    Wait test =
        (t, nvshmem, signal) -> t.loopWhile(() -> nvshmem.test(t, signal, EQ, 1).not(), () -> {});
    Wait signalWait = (t, nvshmem, signal) -> nvshmem.signalWaitUntil(t, signal, EQ, 1);
    withinOneGpu(Variant.UPSTREAM, waitUntil, 1).passes();
    withinOneGpu(Variant.UPSTREAM, test, 1).passes();
    withinOneGpu(Variant.UPSTREAM, signalWait, 1).failsOnlyWithWeakMemory(RACE, ASSERTION);
    withinOneGpu(Variant.REPAIRED, signalWait, 1).passes();
  }

  @Test
  void signalFetchDoesNotAcquire() {
    Wait fetch =
        (t, nvshmem, signal) -> t.await(() -> nvshmem.signalFetch(t, signal), seen -> seen.is(1));
    withinOneGpu(Variant.REPAIRED, fetch, 1).failsOnlyWithWeakMemory(RACE, ASSERTION);
  }

  @Test
  void norDoesAnEmptySetOrATestThatFails() {
    Wait wait =
        (t, nvshmem, signal) -> {
          t.await(() -> nvshmem.signalFetch(t, signal), seen -> seen.is(1));
          nvshmem.test(t, signal, EQ, 7);
          WaitSet failing = nvshmem.waitSet(signal, 1, EQ, t.constant(U64, 7));
          WaitSet empty = failing.excluding(signal);
          empty.waitUntilAll(t);
          empty.waitUntilAny(t);
          empty.waitUntilSome(t, signal);
          for (WaitSet set : List.of(failing, empty)) {
            set.testAll(t);
            set.testAny(t);
            set.testSome(t, signal);
          }
        };
    withinOneGpu(Variant.REPAIRED, wait, 1).failsOnlyWithWeakMemory(RACE, ASSERTION);
  }

  @Test
  void theReloadMayFailTheComparisonWhateverIsAssumed() {
    Wait checked =
        (t, nvshmem, signal) ->
            t.check(nvshmem.signalWaitUntil(t, signal, GE, 5).atLeast(5), "the value returned");
    // The last value lets a waiter that missed the first one end too.
    withinOneGpu(Variant.REPAIRED, checked, 5, 2, 6).passes();
    withinOneGpu(Variant.UPSTREAM, checked, 5, 2, 6)
        .assume("polls-acquire", "plain-flags")
        .failsOnAnyMachine(ASSERTION);
  }

  @Test
  void aSignalMustBe64BitsWide() {
    Wait narrow = (t, nvshmem, signal) -> nvshmem.signalFetch(t, signal.as(U32));
    assertThatThrownBy(withinOneGpu(Variant.REPAIRED, narrow)::passes)
        .hasMessageContaining("signal is a U64, not U32");
  }

  /** Ranks 3 and 1 exchange a number through a team of their own. */
  private static PortCheck inTeam(int[] pes, int... callers) {
    Kernel kernel =
        host -> {
          Team team = Nvshmem.declare(host, Variant.REPAIRED).team(host, "odd", pes);
          Buffer data = host.buffer("data", U32, 1);
          host.launch(
                  "exchange",
                  t -> {
                    t.store(data.on(t.rank() ^ 2).at(0), t.rank());
                    team.sync(t, Group.THREAD);
                    t.checkEquals(t.load(data.at(0)), t.rank() ^ 2, "the partner's rank");
                  })
              .ranks(callers);
        };
    return PortCheck.of(kernel).set("gpus", 4).set("threads", 1);
  }

  @Test
  void aTeamConcernsOnlyItsMembers() {
    inTeam(new int[] {3, 1}, 1, 3).passes();
    inTeam(new int[] {3, 1}, 1).failsOnAnyMachine(HANG);
    inTeam(new int[] {3, 1}, 0).failsOnAnyMachine(MISUSE);
    for (int[] pes : new int[][] {{1, 1}, {1, 4}, {-1}}) {
      assertThatThrownBy(inTeam(pes, 1)::program).hasMessageContaining("distinct ranks below 4");
    }
  }
}
