package dev.fenceline.models.nccl;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.RACE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.models.testing.PortCheck;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The verdicts of the built-in kernels, as the manual gives them. */
class NcclKernelsTest {
  private static final PortCheck LSA = PortCheck.of(new LsaAllReduce());
  private static final PortCheck GIN = PortCheck.of(new GinAllGather());
  private static final PortCheck HYBRID = PortCheck.of(new HybridExchange());
  private static final PortCheck SPLIT = HYBRID.set("variant", "upstream").set("repeat", 1);

  @Test
  void repairedKernelsPassThreeRoundsAndWrapAround() {
    for (PortCheck kernel : List.of(LSA, GIN, HYBRID)) {
      PortCheck two = kernel.set("gpus", 2);
      two.set("repeat", 3).passes();
      two.set("epoch", "0xFFFFFFFE").set("version", "2.30.7").passes();
      two.set("threads", 1).set("blocks", 2).set("repeat", 1).passes();
      two.set("gpus", 3).set("nodes", 1).set("threads", 1).set("repeat", 1).passes();
    }
    LSA.set("multimem", true).set("epoch", "0xFFFFFFFD").set("repeat", 1).passes();
    LSA.set("gpus", 4).set("nodes", 2).set("repeat", 1).passes();
    GIN.set("gpus", 4).set("nodes", 2).set("team", "rail").passes();
  }

  @Test
  void theRepairedSessionOrdersEveryPairOfItsTeam() {
    for (String team : List.of("world", "lsa", "rail")) {
      PortCheck all = HYBRID.set("team", team).set("partners", "all");
      all.passes();
      all.set("puts", "before").set("repeat", 1).passes();
    }
    HYBRID.set("multimem", true).set("repeat", 1).passes();
    HYBRID.set("gpus", 6).set("repeat", 1).passes();
  }

  @Test
  void theExamplesRelaxedEntryHasNoAcquire() {
    PortCheck upstream = LSA.set("variant", "upstream");
    upstream.assume("launch-fences").failsOnlyWithWeakMemory(RACE, ASSERTION);
    upstream.assume("launch-fences", "polls-acquire").passes();
  }

  @Test
  void theLaterExampleLeansOnLaunchFences() {
    for (String version : List.of("2.29.7", "2.30.7")) {
      PortCheck upstream = LSA.set("variant", "upstream").set("version", version);
      upstream.set("repeat", 1).failsOnlyWithWeakMemory(RACE, ASSERTION);
      upstream.assume("launch-fences").passes();
    }
  }

  @Test
  void onASharedSignalAFastPeerStandsInForASlowOne() {
    PortCheck upstream = GIN.set("variant", "upstream").set("threads", 1);
    upstream.set("gpus", 3).assume("launch-fences").failsOnAnyMachine(RACE, ASSERTION);
    upstream.set("gpus", 3).set("repeat", 1).passes();
    upstream.set("epoch", "0xFFFFFFFE").set("repeat", 3).passes();
    GIN.set("gpus", 3).set("threads", 1).passes();
  }

  @Test
  void waitingForEachPeerInTurnNeedsAThreadForEach() {
    for (String version : List.of("2.29.7", "2.30.7")) {
      PortCheck upstream = GIN.set("variant", "upstream").set("version", version).set("repeat", 1);
      upstream.set("gpus", 3).set("threads", 1).failsOnAnyMachine(HANG);
      upstream.set("gpus", 3).set("threads", 2).passes();
      upstream.set("gpus", 4).set("threads", 2).failsOnAnyMachine(HANG);
    }
  }

  @Test
  void theSplitOrderLeavesACrossRailPairUnordered() {
    Diagnosis race = SPLIT.failsOnlyWithWeakMemory(RACE).findings().get(0);

    assertThat(race.parties())
        .extracting(Diagnosis.Party::thread)
        .satisfiesExactlyInAnyOrder(
            owner -> assertThat(owner).startsWith("GPU 0 "),
            put -> assertThat(put).contains("asynchronous work", "GPU 3 "));
    assertThat(race.links())
        .extracting(Diagnosis.Link::problem)
        .satisfiesExactly(
            lsaHop ->
                assertThat(lsaHop).contains("No acquire", "GPU 1 ", "ncclLsa", "relaxed load"),
            railHop -> assertThat(railHop).contains("No release", "ncclRailSignals on GPU 3"));
  }

  @Test
  void theSplitOrderNeedsBothAssumptions() {
    PortCheck all = SPLIT.set("partners", "all");
    SPLIT.assume("launch-fences", "polls-acquire").failsOnlyWithWeakMemory(RACE);
    SPLIT.assume("launch-fences", "flags-release").failsOnlyWithWeakMemory(RACE);
    all.assume("polls-acquire", "flags-release").passes();
    all.set("order", "seq_cst").passes();
    all.set("team", "lsa").passes();
    all.set("team", "rail").passes();
  }

  @Test
  void theSplitOrderFailsWithinANodeOnARailAndInLaterReleases() {
    SPLIT.set("gpus", 2).set("nodes", 1).failsOnlyWithWeakMemory(RACE, ASSERTION);
    SPLIT.set("gpus", 2).failsOnlyWithWeakMemory(RACE);
    SPLIT.set("version", "2.29.7").failsOnlyWithWeakMemory(RACE);
    SPLIT.set("version", "2.30.7").failsOnlyWithWeakMemory(RACE);
  }

  @Test
  void aCrossRailPutOutlivesTheBarrierUntilThePutFence() {
    PortCheck before = SPLIT.set("puts", "before");
    before.set("order", "seq_cst").assume("launch-fences").failsOnAnyMachine(RACE, ASSERTION);
    before.set("gpus", 2).passes();
    before.set("version", "2.30.7").set("threads", 3).passes();
    before.set("version", "2.30.7").failsOnAnyMachine(HANG);
  }
}
