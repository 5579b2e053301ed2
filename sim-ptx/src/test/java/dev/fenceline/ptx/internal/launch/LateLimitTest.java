package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Limits that the tries of one wait do not tell all about. Block 1 waits for block 0. */
class LateLimitTest {
  private static final String SEND =
      """
      mov.u32 %r1, %ctaid.x; setp.ne.u32 %p1, %r1, 0; @%p1 bra RECEIVE;
      st.release.gpu.global.u32 [%out], 1; st.global.u32 [%out+4], 7; ret;
      RECEIVE:
      """;

  @ParameterizedTest
  @CsvSource({"u8, 250, false", "u16, 250, false", "u16, 60000, true"})
  void aCountThatWrapsIsNotJudgedByItsLastEarlyValue(String width, int limit, boolean passes) {
    String body =
        """
        st.global.u32 [%out+8], LIMIT; mov.u32 %r2, 0;
        TRY: ld.acquire.gpu.global.u32 %r3, [%out]; setp.ne.u32 %p2, %r3, 0; @%p2 bra END;
        add.u32 %r2, %r2, 1; cvt.u32.WIDTH %r4, %r2;
        ld.volatile.global.u32 %r5, [%out+8]; setp.gt.u32 %p3, %r4, %r5; @%p3 trap;
        bra TRY;
        END:
        """;
    assertThat(check(body.replace("WIDTH", width).replace("LIMIT", "" + limit)).equals("pass"))
        .isEqualTo(passes);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "'' | st.global.u32 [%out+4], 8; | inconclusive",
        "mov.u64 %d1, %clock64; | st.global.u32 [%out+4], 8; | pass",
        "'' | trap; | pass"
      })
  void anEarlierWaitCanUseUpADeadline(String restart, String expired, String expected) {
    String body =
        """
        mov.u64 %d1, %clock64;
        FIRST: ld.acquire.gpu.global.u32 %r3, [%out]; setp.eq.u32 %p2, %r3, 0; @%p2 bra FIRST;
        RESTART
        SECOND: mov.u64 %d2, %clock64;
        sub.s64 %d3, %d2, %d1; setp.gt.s64 %p3, %d3, 9000000000; @%p3 bra LATE;
        ld.acquire.gpu.global.u32 %r4, [%out];
        setp.eq.u32 %p4, %r4, 0; @%p4 bra SECOND;
        ret;
        LATE: EXPIRED
        """;
    assertThat(check(body.replace("RESTART", restart).replace("EXPIRED", expired)))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"ne, assertion", "eq, pass"})
  void aLateTrapOnANewValueIsNoWatchdog(String comparison, String expected) {
    String body =
        """
        ld.acquire.gpu.global.u32 %r2, [%out]; setp.ne.u32 %p2, %r2, 0; @%p2 bra END;
        nanosleep.u32 900000; nanosleep.u32 900000;
        ld.acquire.gpu.global.u32 %r3, [%out]; setp.TEST.u32 %p3, %r3, 0; @%p3 trap;
        END:
        """;
    assertThat(check(body.replace("TEST", comparison))).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "@%p2 bra TRY; @%p3 trap; | assertion",
        "vote.sync.any.pred %p4, %p2, 1; @%p4 bra TRY; @%p3 trap; | assertion",
        "setp.ne.and.u32 %p4, %r3, 0, %p3; @%p4 trap; @%p2 bra TRY; | assertion",
        "setp.gt.u32 %p4, %r2, 9000000; @%p4 trap; @%p2 bra TRY; @%p3 trap; | assertion",
        "@%p3 trap; @%p2 bra TRY; | pass",
        "setp.eq.and.u32 %p4, %r3, 0, !%p3; @%p4 bra TRY; @%p3 trap; | pass"
      })
  void aLateTrapIsAWatchdogOnlyIfFailedTriesLeadToIt(String rest, String expected) {
    String body =
        """
        mov.u32 %r2, 0;
        TRY: ld.acquire.gpu.global.u32 %r3, [%out]; setp.eq.u32 %p2, %r3, 0;
        add.u32 %r2, %r2, 1; setp.gt.u32 %p3, %r2, 5000;
        """;
    assertThat(check(body + rest)).isEqualTo(expected);
  }

  private static String check(String receive) {
    return Verdicts.of(new OneKernel(1, 4, SEND + receive).launch(1, 2, 1).check());
  }
}
