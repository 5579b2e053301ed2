package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Branches that differ between threads, though they do not follow from the thread's index. */
class PartedThreadsTest {
  @ParameterizedTest
  @CsvSource({"bar.sync 0;, misuse", "'', pass"})
  void threadsThatTakeTurnsLoadDifferentValuesFromOneAddress(String first, String expected) {
    String body =
        """
        mov.u32 %r1, %tid.x;
        WAIT: ld.acquire.gpu.global.u32 %r2, [%out]; setp.ne.u32 %p1, %r2, %r1; @%p1 bra WAIT;
        ld.global.u32 %r3, [%out+4]; add.u32 %r4, %r3, 1; st.global.u32 [%out+4], %r4;
        add.u32 %r5, %r1, 1; st.release.gpu.global.u32 [%out], %r5;
        setp.eq.u32 %p2, %r3, 0; @%p2 bra FIRST;
        bar.sync 0; st.global.u32 [%out+8], 1; ret;
        FIRST:
        """;
    assertThat(check(body + first)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "bar.sync 0; @%p1 bra AGAIN; | inconclusive",
        "bar.red.and.pred %p2, 0, %p1; @%p2 bra AGAIN; | pass",
        "@%p1 bra AGAIN; | pass"
      })
  void eachThreadHasItsOwnClock(String repeat, String expected) {
    String body =
        """
        mov.u64 %d1, %clock64;
        AGAIN: mov.u64 %d2, %clock64; sub.s64 %d3, %d2, %d1; setp.lt.s64 %p1, %d3, 5000;
        REPEAT
        bar.sync 0;
        """;
    assertThat(check(body.replace("REPEAT", repeat))).isEqualTo(expected);
  }

  private static String check(String body) {
    return Verdicts.of(new OneKernel(1, 4, body).launch(1, 1, 2).check());
  }
}
