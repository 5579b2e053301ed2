package dev.fenceline.cli.internal.cuda;

import static dev.fenceline.cli.internal.cuda.BothEngines.PASS;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A weak load races only if its value is used. */
class DroppedLoadsTest {
  private static final String RACE = "Data race";

  /** Block 0 writes bytes 14 and 15. In block 1, %r0 is 0 and %p0 false, unknown beforehand. */
  private static final String START =
      """
      mov.u32 %r7, %ctaid.x;
      setp.eq.u32 %p7, %r7, 0;
      @%p7 st.global.u16 [%out+14], 1;
      @%p7 ret;
      ld.global.u32 %r0, [%out+252];
      setp.ne.u32 %p0, %r0, 0;
      mov.u32 %r2, 0;
      """;

  @TempDir private Path folder;

  /** Each drops the value where T is false, and uses it where T is true. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          selp.u32 %r2, %r1, 0, T;
          mad.lo.u32 %r3, %r1, 3, 1; selp.u32 %r2, %r3, 0, T;
          @T mov.u32 %r2, %r1;
          @!T bra END; add.u32 %r2, %r1, 1; END:
          setp.gt.u32 %p2, %r1, 4; and.pred %p3, %p2, T; @%p3 mov.u32 %r2, 1;
          st.global.u32 [%out+68], 1; fence.sc.gpu; selp.u32 %r2, %r1, 0, T;
          L: @T mov.u32 %r2, %r1; ld.global.u32 %r1, [%out+72]; setp.ne.u32 %p2, %r1, 0; @%p2 bra L;
          """)
  void aValueCountsOnlyPastItsGuard(String use) throws IOException {
    String body =
        "ld.global.u32 %r1, [%out+12]; setp.TEST.u32 %p1, %r0, 0;" + use.replace("T", "%p1");
    expect(body.replace("TEST", "ne"), PASS);
    expect(body.replace("TEST", "eq"), RACE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          add.u32 %r2, %r1, %r4;                              | PASS
          add.u32 %r2, %r1, %r5;                              | Data race
          and.b32 %r2, %r5, 0xffff;                           | PASS
          shr.u32 %r2, %r5, 16;                               | Data race
          setp.ne.u32 %p1, %r1, 0; selp.u32 %r2, %r5, 7, %p1; | PASS
          setp.eq.u32 %p1, %r1, 0; selp.u32 %r2, %r5, 7, %p1; | Data race
          setp.ne.u32 %p1, %r5, 0; selp.u32 %r2, %r5, 7, %p1; | Data race
          """)
  void aVectorReadsOnlyTheBytesThatAreUsed(String use, String text) throws IOException {
    expect("ld.global.v4.u32 {%r1, %r3, %r4, %r5}, [%out];" + use, text);
  }

  @Test
  void aValueThatALaterPassUsesCounts() throws IOException {
    expect(
        """
        ld.global.u32 %r1, [%out+12];
        L: setp.eq.u32 %p1, %r0, 2;
        @%p1 mov.u32 %r2, %r1;
        add.u32 %r0, %r0, 1;
        setp.lt.u32 %p2, %r0, 4;
        @%p2 bra L;
        """,
        RACE);
  }

  @Test
  void aGuardThatIsLoadedLaterDropsNothing() throws IOException {
    expect(
        """
        ld.global.u32 %r1, [%out+12];
        st.global.u32 [%out+252], 1;
        ld.global.u32 %r0, [%out+252];
        setp.ne.u32 %p0, %r0, 0;
        selp.u32 %r2, %r1, 0, %p0;
        """,
        RACE);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ld.global.u32 %r1, [%out+256]; selp.u32 %r2, %r1, 0, %p0; | out of bounds
          ld.global.v2.u32 {%r2, %r3}, [%out+20];                   | misaligned
          """)
  void theWholeAddressIsStillChecked(String body, String text) throws IOException {
    expect(body, text);
  }

  private void expect(String body, String text) throws IOException {
    BothEngines.expect(
        new PtxScenario(folder, START + body + "\nst.global.u32 [%out+64], %r2;"),
        "blocks: 2, threads: 1",
        text);
  }
}
