package dev.fenceline.cli.internal.cuda;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What mbarriers and asynchronous copies order, and for how long they hold memory. */
class AsyncRulesTest {
  @TempDir Path folder;

  private void expect(String body, String launch, String text) throws IOException {
    BothEngines.expect(new PtxScenario(folder, body), launch, text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          2 | @%p0 FIRST; @%p0 OTHER;              | PASS
          3 | FIRST;                               | PASS
          2 | @%p0 FIRST; bar.sync 0; @!%p0 OTHER; | PASS
          1 | @%p0 FIRST;                          | can be the last one
          2 | @%p0 FIRST; @!%p0 OTHER;             | can be the last one
          2 | @!%p0 FIRST; @%p0 OTHER;             | can be the last one
          """)
  void noCompleteMustEndNoPhase(int count, String arrivals, String text) throws IOException {
    expect(
        """
        .shared .b64 bar; mov.u32 %r0, %tid.x; setp.eq.u32 %p0, %r0, 0;
        @%p0 mbarrier.init.shared.b64 [bar], COUNT;
        bar.sync 0;
        """
                .replace("COUNT", String.valueOf(count))
            + arrivals
                .replace("FIRST", "mbarrier.arrive.noComplete.shared.b64 %d0, [bar], 1")
                .replace("OTHER", "mbarrier.arrive.shared.b64 _, [bar]"),
        "threads: 2",
        text);
  }

  /** Half the threads fill a stage with cp.async four times, and the others empty it. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          1  | .noinc | "" | ""                                 | PASS
          32 | .noinc | "" | ""                                 | PASS
          1  | .noinc | st.shared.u32 [%r2], 0; | ""            | PASS
          1  | .noinc | st.shared.u32 [%r2+128], 0; | ""        | its thread's cp.async
          1  | .noinc | st.shared.u32 [%r2+128], 0; fence.acq_rel.cta; | "" | its thread's cp.async
          1  | ""     | st.shared.u32 [%r2+128], 0; | mbarrier.arrive.shared.b64 _, [full]; | PASS
          """)
  void theArrivalOfCopiesOrdersOnlyThem(
      int lanes, String noinc, String before, String after, String text) throws IOException {
    expect(
        """
        .shared .b64 full, empty; .shared .u32 tile[64];
        mov.u32 %r0, %tid.x; setp.eq.u32 %p0, %r0, 0;
        @%p0 mbarrier.init.shared.b64 [full], LANES; @%p0 mbarrier.init.shared.b64 [empty], LANES;
        rem.u32 %r1, %r0, LANES; mov.u32 %r2, tile; mad.lo.u32 %r2, %r1, 4, %r2;
        setp.lt.u32 %p0, %r0, LANES; @%p0 st.shared.u32 [%r2+128], 0;
        bar.sync 0;
        mov.u32 %r3, 0;
        round:
        and.b32 %r4, %r3, 1;
        @!%p0 bra take;
        xor.b32 %r4, %r4, 1;
        free: mbarrier.try_wait.parity.shared.b64 %p1, [empty], %r4; @!%p1 bra free;
        BEFORE
        cp.async.ca.shared.global [%r2], [%out], 4;
        cp.async.mbarrier.arriveNOINC.shared.b64 [full];
        AFTER
        bra next;
        take: mbarrier.try_wait.parity.shared.b64 %p1, [full], %r4; @!%p1 bra take;
        ld.shared.u32 %r5, [%r2]; ld.shared.u32 %r6, [%r2+128];
        setp.ne.u32 %p1, %r5, %r6; @%p1 trap;
        mbarrier.arrive.shared.b64 _, [empty];
        next: add.u32 %r3, %r3, 1; setp.lt.u32 %p1, %r3, 4; @%p1 bra round;
        """
            .replace("LANES", String.valueOf(lanes))
            .replace("NOINC", noinc)
            .replace("BEFORE", before)
            .replace("AFTER", after),
        "threads: " + 2 * lanes,
        text);
  }
}
