package dev.fenceline.models.nvshmem;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.RACE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.internal.report.Report;
import dev.fenceline.models.BuiltInKernels;
import dev.fenceline.models.testing.PortCheck;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class NvshmemKernelsTest {
  private static PortCheck trial(String name) {
    return PortCheck.of(BuiltInKernels.named("nvshmem." + name).orElseThrow());
  }

  private static PortCheck upstream(String name) {
    return trial(name).set("variant", "upstream").assume("launch-fences");
  }

  @ParameterizedTest
  @ValueSource(strings = {"put-signal", "barrier"})
  void repairedPasses(String name) {
    trial(name).set("repeat", 3).passes();
    trial(name).set("timeouts", true).passes();
    trial(name).set("gpus", 1).set("threads", 1).passes();
    trial(name).set("threads", 3).set("elements", 7).passes();
    trial(name).set("blocks", 2).set("elements", 1).passes();
    trial(name).set("gpus", 3).set("repeat", 1).passes();
    trial(name).set("group", "thread").passes();
    trial(name).set("group", "warp").set("threads", 33).set("repeat", 1).passes();
  }

  @ParameterizedTest
  @CsvSource({"fence,set,wait-until", "quiet,add,signal-wait-until", "put-signal,add,wait-until"})
  void everyRecipePassesRepaired(String send, String signal, String wait) {
    trial("put-signal")
        .set("send", send)
        .set("signal", signal)
        .set("wait", wait)
        .set("repeat", 3)
        .passes();
  }

  @ParameterizedTest
  @CsvSource({"3,2", "4,2", "4,3", "5,2", "5,4"})
  void theRepairedBarrierRelays(int gpus, int radix) {
    relaying(gpus).set("radix", radix).passes();
  }

  @Test
  void waitUntilAcquiresAtTooNarrowAScope() {
    PortCheck trial = upstream("put-signal").set("wait", "wait-until").set("send", "fence");
    trial.failsOnlyWithWeakMemory(RACE, ASSERTION);
    trial.assume("polls-acquire").set("repeat", 3).passes();
  }

  @Test
  void signalWaitUntilDoesNotAcquire() {
    PortCheck trial = upstream("put-signal").set("repeat", 1);
    trial.failsOnlyWithWeakMemory(RACE, ASSERTION);
    trial.assume("polls-acquire").passes();
  }

  @Test
  void itsReloadRacesWithTheNextSignal() {
    Report report = upstream("put-signal").assume("polls-acquire").failsOnAnyMachine(RACE);
    assertThat(report.findings().get(0).message()).contains("signals");
    upstream("put-signal").assume("polls-acquire", "plain-flags").set("repeat", 3).passes();
  }

  @Test
  void theBarrierDoesNotAcquire() {
    upstream("barrier").failsOnlyWithWeakMemory(RACE, ASSERTION);
    upstream("barrier").assume("flags-release").failsOnlyWithWeakMemory(RACE, ASSERTION);
    // With two GPUs, the thread that fences is the only one that signals.
    upstream("barrier").assume("polls-acquire").set("repeat", 3).passes();
  }

  @Test
  void norDoesItReleaseInOtherThreadsOrWhenItRelays() {
    PortCheck secondThread = trial("barrier").set("gpus", 3).set("elements", 1).set("repeat", 1);
    for (PortCheck trial : List.of(secondThread, relaying(4))) {
      PortCheck upstream = trial.set("variant", "upstream");
      upstream.assume("launch-fences", "polls-acquire").failsOnlyWithWeakMemory(RACE, ASSERTION);
      upstream.assume("polls-acquire", "flags-release").passes();
    }
  }

  @ParameterizedTest
  @CsvSource({"put-signal,-2", "barrier,0x7FFFFFFFFFFFFFFE"})
  void onlyRepairedSurvivesWrapAround(String name, String epoch) {
    PortCheck trial =
        trial(name).set("epoch", epoch).set("elements", 1).assume("polls-acquire", "plain-flags");
    trial.set("variant", "upstream").set("repeat", 1).passes();
    trial.set("variant", "upstream").failsOnAnyMachine(ASSERTION, HANG);
    trial.assume().set("repeat", 3).passes();
  }

  @ParameterizedTest
  @CsvSource({"block,2,3,7", "warp,2,70,100", "thread,3,2,4"})
  void everyElementOfEachPeerIsCheckedOnce(String group, int blocks, int threads, int elements) {
    PortCheck trial =
        trial("put-signal")
            .set("gpus", 3)
            .set("group", group)
            .set("blocks", blocks)
            .set("threads", threads)
            .set("elements", elements)
            .set("wait", "wait-until")
            .set("repeat", 1);
    Map<String, Long> checks = trial.checksByMessage();
    assertThat(checks).hasSize(3 * elements);
    assertThat(checks.values()).containsOnly(2L);
  }

  @Test
  void severalNodesAreRefused() {
    assertThatThrownBy(trial("barrier").set("nodes", 2)::program)
        .hasMessageContaining("set `nodes` to 1");
  }

  private static PortCheck relaying(int gpus) {
    return trial("barrier")
        .set("gpus", gpus)
        .set("group", "thread")
        .set("threads", 1)
        .set("elements", 1)
        .set("repeat", 1);
  }
}
