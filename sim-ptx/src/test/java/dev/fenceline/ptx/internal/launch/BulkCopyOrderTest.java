package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the fences before a bulk copy do not order. */
class BulkCopyOrderTest {
  private static final String START =
      """
      .shared .align 16 .b8 tile[16]; .shared .align 8 .b8 full[8];
      mov.u32 %r1, tile; mov.u32 %r2, full;
      """;

  @ParameterizedTest
  @CsvSource({
    "'', 1, pass",
    ".shared::cluster, 1, pass",
    ".shared::cta, 1, race",
    ".shared::cta, 0, pass",
    ".global, 0, race"
  })
  void aProxyFenceCoversOnlyItsStateSpace(String space, int receiver, String expected) {
    String body =
        """
        mov.u32 %r3, %ctaid.x; st.shared.u32 [%r1], 1;
        mbarrier.init.shared.b64 [%r2], 1; mbarrier.arrive.expect_tx.shared.b64 _, [%r2], 16;
        barrier.cluster.arrive; barrier.cluster.wait;
        setp.ne.u32 %p1, %r3, 0; @%p1 bra SENT;
        mapa.shared::cluster.u32 %r4, %r1, RANK; mapa.shared::cluster.u32 %r5, %r2, RANK;
        fence.proxy.asyncSPACE;
        cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%r4], [%out], 16, [%r5];
        SENT: setp.ne.u32 %p2, %r3, RANK; @%p2 bra END;
        TRY: mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p3, [%r2], 0; @!%p3 bra TRY;
        END: barrier.cluster.arrive; barrier.cluster.wait;
        """;
    Extent two = new Extent(2, 1, 1);
    holds(
        new OneKernel(1, 8, START + body.replace("SPACE", space).replace("RANK", "" + receiver))
            .launch(1, two, new Extent(1, 1, 1), Optional.of(two)),
        expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"1 | fence.acq_rel.gpu; | race", "2 | mbarrier.arrive.shared.b64 _, [%r2]; | pass"})
  void aCopysMbarrierReleasesOnlyTheCopy(int arrivals, String release, String expected) {
    String body =
        """
        mov.u32 %r3, %tid.x; setp.eq.u32 %p1, %r3, 0;
        @%p1 mbarrier.init.shared.b64 [%r2], ARRIVALS;
        @%p1 mbarrier.arrive.expect_tx.shared.b64 _, [%r2], 16;
        bar.sync 0; @!%p1 bra TRY;
        st.global.u32 [%out+16], 1; RELEASE
        cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%r1], [%out], 16, [%r2];
        bra END;
        TRY: mbarrier.try_wait.parity.shared.b64 %p3, [%r2], 0; @!%p3 bra TRY;
        st.global.u32 [%out+16], 2;
        END:
        """;
    holds(
        new OneKernel(
                1, 8, START + body.replace("ARRIVALS", "" + arrivals).replace("RELEASE", release))
            .launch(1, 1, 2),
        expected);
  }

  private static void holds(OneKernel kernel, String expected) {
    Program program = kernel.build();
    assertThat(Verdicts.of(Verifier.check(program, Options.DEFAULT))).isEqualTo(expected);
    assertThat(LoopPropertyTest.prover().prove(program) instanceof Attempt.Proved)
        .isEqualTo(expected.equals("pass"));
  }
}
