package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.engine.prove.Attempt;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Faults that lie only in the tries of a read that the prover's one run does not make. */
class OtherTriesTest {
  private static final String SEND =
      """
      .shared .align 4 .b32 word;
      mov.u32 %r1, %tid.x; setp.eq.u32 %p1, %r1, 0;
      mov.u32 %r2, %ctaid.x; setp.ne.u32 %p2, %r2, 0; @%p2 bra RECEIVE;
      @%p1 st.release.gpu.global.u32 [%out], 1; ret;
      RECEIVE: @%p1 st.shared.u32 [word], 5; bar.sync 0;
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "@%p1 st.shared.u32 [word], 5; | false",
        "@%p1 st.shared.u32 [word], 5; bar.sync 0; | true",
        "selp.u32 %r5, 5, 6, %p5; @%p1 st.shared.u32 [word], %r5; bar.sync 0; | false"
      })
  void aLoadBesideThePollMeetsWhatAFailedTryStored(String store, boolean right) {
    String body =
        """
        TRY: ld.acquire.gpu.global.u32 %r3, [%out];
        ld.shared.u32 %r4, [word]; setp.ne.u32 %p3, %r4, 5; @%p3 trap;
        setp.ne.u32 %p4, %r3, 0; bar.red.and.pred %p5, 0, %p4;
        STORE
        @!%p5 bra TRY;
        """;
    assertThat(isProved(SEND + body.replace("STORE", store), 2, 2)).isEqualTo(right);
  }

  @ParameterizedTest
  @CsvSource({"1, '', false", "2, '', true", "2, 'bar.sync 1, 64;', false"})
  void aFailedTryMayMeetOthersAtTheirBarrier(int barrier, String afterFailing, boolean right) {
    String body =
        """
        mov.u32 %r1, %tid.x; setp.ge.u32 %p1, %r1, 64; @%p1 bra TRY;
        bar.sync 1, 64; setp.eq.u32 %p2, %r1, 0; @%p2 st.release.gpu.global.u32 [%out], 1; ret;
        TRY: ld.acquire.gpu.global.u32 %r3, [%out]; setp.ne.u32 %p4, %r3, 0;
        bar.red.and.pred %p5, BARRIER, 64, %p4; @%p5 bra END;
        FAILED bra TRY;
        END:
        """;
    assertThat(
            isProved(body.replace("BARRIER", "" + barrier).replace("FAILED", afterFailing), 1, 128))
        .isEqualTo(right);
  }

  @ParameterizedTest
  @CsvSource({"1, misuse", "2, pass"})
  void aLaterValueMayBeADivisorOfZero(int start, String expected) {
    String body =
        """
        mov.u32 %r1, %ctaid.x; setp.ne.u32 %p1, %r1, 0; @%p1 bra WRITE;
        ld.relaxed.gpu.global.u32 %r2, [%out]; sub.u32 %r2, START, %r2; div.u32 %r3, 100, %r2;
        setp.eq.u32 %p2, %r3, 7; @%p2 st.global.u32 [%out+4], 1; ret;
        WRITE: st.relaxed.gpu.global.u32 [%out], 1;
        """;
    OneKernel kernel = new OneKernel(1, 4, body.replace("START", "" + start)).launch(1, 2, 1);
    assertThat(Verdicts.of(kernel.check())).isEqualTo(expected);
  }

  private static boolean isProved(String body, int blocks, int threads) {
    return LoopPropertyTest.prover()
            .prove(new OneKernel(1, 4, body).launch(1, blocks, threads).build())
        instanceof Attempt.Proved;
  }
}
