package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What orders the blocks of a cluster, and how long each must stay. */
class ClusterRulesTest {
  private static final String PAIR = "blocks: 2, cluster: 2, threads: 1";

  /** Block 0 has %p0. The other block's row is at %r1, and its mbarrier at %r2. */
  private static final String START =
      """
      .shared .align 16 .b8 row[32]; .shared .b64 bar;
      mov.u32 %r0, %cluster_ctarank; setp.eq.u32 %p0, %r0, 0; xor.b32 %r0, %r0, 1;
      mapa.shared::cluster.u32 %r1, row, %r0; mapa.shared::cluster.u32 %r2, bar, %r0;
      st.shared.v4.u32 [row], {0, 0, 0, 0}; mbarrier.init.shared.b64 [bar], 1;
      """;

  @TempDir Path folder;

  private PtxScenario kernel(String prologue, String first, String second, String epilogue) {
    String body =
        (START
                + prologue
                + "@!%p0 bra second;"
                + first
                + "bra end; second:"
                + second
                + "end:"
                + epilogue)
            .replace("SYNC", "barrier.cluster.arrive; barrier.cluster.wait;")
            .replace("MEET", "barrier.cluster.arrive.relaxed; barrier.cluster.wait;")
            .replace("EXPECT", "mbarrier.arrive.expect_tx.shared.b64 _, [bar], 16;")
            .replace(
                "SEND",
                "st.async.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [%r1], {1, 2, 3, 4}, [%r2];")
            .replace(
                "COPY",
                "cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes [%r1], [row], 16, [%r2];")
            .replace(
                "MULTICAST",
                "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster [row], [%out], 16, [bar], ")
            .replace("SIGNAL", "mbarrier.arrive.relaxed.cluster.shared::cluster.b64 _, [%r2];")
            .replace(
                "POLL",
                "{ again: mbarrier.try_wait.parity.relaxed.cluster.shared.b64 %p1, [bar], 0; @!%p1 bra again; }")
            .replace(
                "WAIT",
                "{ again: mbarrier.try_wait.parity.shared.b64 %p1, [bar], 0; @!%p1 bra again; }")
            .replace("RELEASE", "fence.release.sync_restrict::shared::cta.cluster;")
            .replace("ACQUIRE", "fence.acquire.sync_restrict::shared::cluster.cluster;")
            .replace("FENCE", "fence.acq_rel.cluster;")
            .replace("PUT_OWN", "st.shared.u32 [row], 1;")
            .replace("PUT_PEER", "st.shared::cluster.u32 [%r1], 1;")
            .replace("PUT_GLOBAL", "st.global.u32 [%out], 1;")
            .replace("GET_OWN", "ld.shared.u32 %r3, [row]; USE")
            .replace("GET_PEER", "ld.shared::cluster.u32 %r3, [%r1]; USE")
            .replace("GET_GLOBAL", "ld.global.u32 %r3, [%out]; USE")
            .replace("USE", "setp.ne.u32 %p2, %r3, 1; @%p2 trap;");
    return new PtxScenario(folder, body);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          SEND                | EXPECT WAIT      | ""   | PASS
          SEND                | EXPECT           | SYNC | can exit before
          COPY                | EXPECT WAIT      | SYNC | PASS
          COPY                | EXPECT WAIT      | ""   | can exit before the bulk copy
          EXPECT MULTICAST 3; WAIT | EXPECT WAIT | ""   | PASS
          EXPECT MULTICAST 3; WAIT | EXPECT      | SYNC | can exit before the bulk copy
          MULTICAST 2;        | EXPECT POLL      | ""   | PASS
          MULTICAST 6;        | EXPECT WAIT      | SYNC | does not have
          SIGNAL              | POLL             | ""   | PASS
          SIGNAL              | ""               | ""   | can exit before
          PUT_PEER            | ""               | ""   | can exit before the store
          PUT_PEER SIGNAL     | POLL             | ""   | can exit before the store
          PUT_PEER FENCE SIGNAL | WAIT           | ""   | PASS
          st.relaxed.cluster.shared::cluster.u32 [%r1], 1; | spin: ld.relaxed.cluster.shared.u32 %r3, [row]; setp.eq.u32 %p1, %r3, 0; @%p1 bra spin; | "" | PASS
          """)
  void sharedMemoryGoesWhenItsBlockExits(String first, String second, String epilogue, String text)
      throws IOException {
    BothEngines.expect(kernel("SYNC fence.proxy.async;", first, second, epilogue), PAIR, text);
  }

  /** Only the copy's completion leads from block 0's first wait to block 1's second arrival. */
  @ParameterizedTest
  @CsvSource({"WAIT, PASS", "'', Misuse"})
  void aPhaseIsSeenIfAnyChainLeadsFromAWait(String wait, String text) throws IOException {
    BothEngines.expect(
        kernel("SYNC fence.proxy.async;", "WAIT COPY", "EXPECT SIGNAL " + wait + " SIGNAL", "SYNC"),
        PAIR,
        text);
  }

  @Test
  void theDefaultScopeReachesTheClusterUnlessTheCheckIsStrict() throws IOException {
    PtxScenario kernel =
        kernel(
            "SYNC",
            "PUT_PEER mbarrier.arrive.shared::cluster.b64 _, [%r2];",
            "WAIT GET_OWN",
            "SYNC");
    Call usual = kernel.check(PAIR);
    assertThat(usual.out()).contains(BothEngines.PASS, "cluster-mbarriers");
    assertThat(kernel.check(PAIR, "--strict").out()).contains("at the scope of one");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          PUT_OWN RELEASE SIGNAL          | POLL ACQUIRE GET_PEER        | PASS
          PUT_OWN RELEASE SIGNAL          | WAIT GET_PEER                | PASS
          PUT_PEER FENCE SIGNAL           | POLL ACQUIRE GET_OWN         | PASS
          SEND                            | EXPECT POLL ACQUIRE GET_OWN  | PASS
          COPY                            | EXPECT POLL ACQUIRE PUT_OWN  | PASS
          PUT_GLOBAL FENCE RELEASE SIGNAL | POLL ACQUIRE FENCE GET_GLOBAL | PASS
          RELEASE PUT_OWN SIGNAL          | POLL ACQUIRE GET_PEER        | Data race
          PUT_OWN RELEASE SIGNAL          | ACQUIRE POLL GET_PEER        | Data race
          PUT_PEER RELEASE SIGNAL         | WAIT GET_OWN                 | its own block's shared memory
          PUT_GLOBAL RELEASE SIGNAL       | WAIT GET_GLOBAL              | its own block's shared memory
          PUT_GLOBAL FENCE SIGNAL         | POLL ACQUIRE GET_GLOBAL      | only accesses to shared memory
          PUT_OWN fence.mbarrier_init.release.cluster; SIGNAL | WAIT GET_PEER | its thread's mbarrier.init
          """)
  void aRestrictedFenceOrdersOnlySomeAccesses(String first, String second, String text)
      throws IOException {
    BothEngines.expect(kernel("SYNC fence.proxy.async;", first, second, "SYNC"), PAIR, text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          MEET                                      | ""     | ""       | PASS
          fence.mbarrier_init.release.cluster; MEET | SIGNAL | WAIT     | PASS
          MEET                                      | SIGNAL | WAIT     | a relaxed arrival
          fence.acq_rel.cta; MEET                   | SIGNAL | WAIT     | a relaxed arrival
          PUT_OWN RELEASE MEET                      | ""     | GET_PEER | PASS
          PUT_OWN FENCE MEET                        | ""     | GET_PEER | PASS
          FENCE PUT_OWN MEET                        | ""     | GET_PEER | a relaxed arrival
          PUT_OWN fence.mbarrier_init.release.cluster; MEET | "" | GET_PEER | a relaxed arrival
          """)
  void aRelaxedArrivalReleasesWhatFencesCover(
      String prologue, String first, String second, String text) throws IOException {
    BothEngines.expect(kernel(prologue, first, second, "SYNC"), PAIR, text);
  }
}
