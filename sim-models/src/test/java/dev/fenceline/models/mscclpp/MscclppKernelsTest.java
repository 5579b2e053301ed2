package dev.fenceline.models.mscclpp;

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

class MscclppKernelsTest {
  private static PortCheck trial(String name) {
    return PortCheck.of(BuiltInKernels.named("mscclpp." + name).orElseThrow());
  }

  /** The smallest shape that shows most faults. */
  private static PortCheck upstream(String name) {
    return trial(name).set("variant", "upstream").set("threads", 1).set("repeat", 1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ll8", "ll16", "allreduce", "semaphore", "syncer"})
  void repairedPasses(String name) {
    trial(name).set("gpus", 2).set("threads", 2).set("repeat", 3).passes();
    trial(name).set("threads", 1).set("elements", 6).passes();
    trial(name).set("threads", 3).set("elements", 2).passes();
    trial(name).set("blocks", 2).set("repeat", 1).passes();
    trial(name).set("gpus", 3).set("repeat", 1).passes();
  }

  @ParameterizedTest
  @CsvSource({"all-pairs,cuda", "two-phase,cuda", "two-phase,rocm", "alternating,cuda"})
  void everyRepairedAllReducePassesInPlace(String algorithm, String platform) {
    PortCheck trial = trial("allreduce").set("algorithm", algorithm).set("platform", platform);
    trial.set("repeat", 3).passes();
    trial.set("inPlace", true).set("gpus", 3).set("threads", 1).set("repeat", 3).passes();
  }

  @ParameterizedTest
  @CsvSource({"all-pairs,3,2,2,17", "two-phase,3,2,2,60", "two-phase,4,1,3,8"})
  void everySumIsCheckedOnceOnEachGpu(
      String algorithm, int gpus, int blocks, int threads, int elements) {
    Map<String, Long> checks =
        upstream("allreduce")
            .set("algorithm", algorithm)
            .set("gpus", gpus)
            .set("blocks", blocks)
            .set("threads", threads)
            .set("elements", elements)
            .checksByMessage();
    assertThat(checks).hasSize(elements);
    assertThat(checks.values()).containsOnly((long) gpus);
  }

  @ParameterizedTest
  @ValueSource(strings = {"ll8", "ll16", "allreduce"})
  void cudaPacketsTearUnlessEightBytesAreAtomic(String name) {
    Report report = upstream(name).failsOnlyWithWeakMemory(ASSERTION);
    assertThat(report.findings()).allMatch(finding -> finding.kind() == ASSERTION);
    assertThat(report.text()).contains("tore");
    upstream(name).assume("atomic-8").set("threads", 2).set("repeat", 3).passes();
  }

  @Test
  void rocmWritesLl16WithPlainStores() {
    upstream("ll8").set("platform", "rocm").set("repeat", 3).passes();
    PortCheck ll16 = upstream("ll16").set("platform", "rocm");
    ll16.assume("atomic-8").failsOnAnyMachine(RACE);
    ll16.assume("plain-flags").set("repeat", 3).passes();
    ll16.set("variant", "repaired").set("repeat", 3).passes();
  }

  @Test
  void twoPhaseSendsItsSumsWithAPlainStore() {
    PortCheck twoPhase = upstream("allreduce").set("algorithm", "two-phase");
    Report report = twoPhase.assume("atomic-8").failsOnAnyMachine(RACE);
    assertThat(report.text()).contains("packet.assign(");
    twoPhase.assume("plain-flags").failsOnlyWithWeakMemory(ASSERTION);
    twoPhase.assume("plain-flags", "atomic-8").set("repeat", 3).passes();
    twoPhase.set("platform", "rocm").assume("plain-flags").passes();
  }

  @Test
  void inPlaceOneBlockOverwritesWhatAnotherHasYetToSend() {
    PortCheck inPlace = upstream("allreduce").set("inPlace", true).assume("atomic-8");
    inPlace.set("blocks", 2).passes();
    inPlace.set("gpus", 3).failsOnAnyMachine(RACE, ASSERTION);
    inPlace.set("gpus", 3).set("inPlace", false).passes();
  }

  @Test
  void aChangeOfSizeMeetsOldPacketsWithTheSameFlag() {
    PortCheck alternating =
        upstream("allreduce").set("algorithm", "alternating").assume("atomic-8", "plain-flags");
    alternating.passes();
    alternating.set("repeat", 2).failsOnAnyMachine(ASSERTION);
    alternating.set("repeat", 4).set("version", "0.10.0").passes();
  }

  @ParameterizedTest
  @ValueSource(strings = {"ll8", "ll16", "allreduce"})
  void aFlagThatWrapsToZeroMatchesUnwrittenScratch(String name) {
    PortCheck nearTheEnd = upstream(name).set("epoch", "0xFFFFFFFE");
    nearTheEnd.assume("atomic-8").passes();
    nearTheEnd.assume("atomic-8").set("repeat", 2).failsOnAnyMachine(ASSERTION);
    nearTheEnd.set("variant", "repaired").set("repeat", 4).passes();
    trial(name).set("epoch", "0xFFFFFFFF").set("repeat", 3).passes();
  }

  @Test
  void twoSignallersCanStoreTheirCountsOutOfOrder() {
    upstream("semaphore").set("threads", 2).set("repeat", 3).passes();
    PortCheck twoSignallers = upstream("semaphore").set("blocks", 2);
    twoSignallers.failsOnAnyMachine(HANG);
    twoSignallers.set("version", "0.8.0").failsOnAnyMachine(HANG);
    twoSignallers.set("version", "0.9.0").passes();
  }

  @Test
  void semaphoreCountsWrap() {
    PortCheck nearTheEnd = upstream("semaphore").set("version", "0.9.0").set("epoch", -2);
    nearTheEnd.passes();
    nearTheEnd.set("repeat", 2).failsOnAnyMachine(RACE, ASSERTION, HANG);
    nearTheEnd.set("repeat", 3).set("variant", "repaired").passes();
  }

  @Test
  void syncerRacesOnlyWithEqualValues() {
    upstream("syncer").failsOnAnyMachine(RACE);
    upstream("syncer").assume("same-value-races").set("syncs", 2).passes();
    upstream("syncer").set("blocks", 1).set("threads", 2).set("syncs", 3).passes();
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 0xFFFF_FFFFL})
  void syncerStartsAtAnyEpoch(long epoch) {
    trial("syncer").set("threads", 1).set("epoch", epoch).set("syncs", 2).passes();
  }

  @Test
  void shapesOutsideTheContractAreRefused() {
    for (String name : List.of("ll8", "ll16", "allreduce", "semaphore")) {
      assertThatThrownBy(trial(name).set("gpus", 1)::program).hasMessageContaining("at least 2");
      assertThatThrownBy(trial(name).set("nodes", 2)::program).hasMessageContaining("one node");
    }
    assertThatThrownBy(trial("ll16").set("elements", 3)::program)
        .hasMessageContaining("multiple of 2");
    assertThatThrownBy(trial("allreduce").set("algorithm", "two-phase").set("elements", 6)::program)
        .hasMessageContaining("multiple of 4");
    assertThatThrownBy(upstream("allreduce").set("inPlace", true).set("version", "0.10.0")::program)
        .hasMessageContaining("set `version` to 0.7.0");
  }
}
