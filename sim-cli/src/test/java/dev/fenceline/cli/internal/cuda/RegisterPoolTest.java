package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RegisterPoolTest {
  @TempDir Path folder;

  /** The first warpgroup has %p0. */
  private PtxScenario kernel(String directives, String body) {
    return new PtxScenario(
        folder,
        directives,
        "mov.u32 %r0, %tid.x; setp.lt.u32 %p0, %r0, 128; setp.eq.u32 %p1, %r0, 0; setp.eq.u32 %p2, %r0, 128;"
            + body.replaceAll("(inc|dec) ", "setmaxnreg.$1.sync.aligned.u32 "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          .maxnreg 168 | 129 | @%p0 dec 152; @!%p0 inc 232; | PASS
          .maxnreg 168 | 129 | @%p0 dec 160; @!%p0 inc 232; | more registers than
          .maxntid 384 .minnctapersm 1 | 384 | @%p0 dec 40; @!%p0 inc 232; | PASS
          .maxntid 384 .minnctapersm 1 | 257 | @%p0 dec 104; @!%p0 inc 232; | more registers than
          .maxntid 256 .minnctapersm 1 | 129 | @%p0 dec 232; @!%p0 inc 240; | PASS
          .maxnreg 168 | 129 | @!%p0 inc 232; bar.sync 0; @%p0 dec 104; | more registers than
          .maxnreg 168 | 129 | @%p0 dec 152; bar.sync 0; @%p0 inc 168; bar.sync 0; @!%p0 inc 232; | more registers than
          .maxnreg 168 | 129 | @%p0 dec 152; @!%p0 inc 232; bar.sync 0; @!%p0 dec 168; @%p0 inc 168; | PASS
          .maxnreg 168 | 2 | dec 176; | must not raise
          .maxnreg 168 | 2 | dec 104; dec 40; | must synchronise
          .maxnreg 168 | 2 | @%p1 dec 104; @!%p1 dec 40; | the same `setmaxnreg`
          .maxnreg 168 | 129 | @%p1 st.global.u32 [%out], 1; fence.acq_rel.gpu; @%p0 dec 104; @!%p0 inc 232; fence.acq_rel.gpu; @%p2 st.global.u32 [%out], 2; | Data race
          """)
  void anIncreaseWaitsForThePool(String directives, int threads, String body, String text)
      throws IOException {
    BothEngines.expect(kernel(directives, body), "threads: " + threads, text);
  }

  @Test
  void anIncreaseFromAnUnknownCountIsInconclusive() throws IOException {
    Call call = kernel("", "@%p0 dec 40; @!%p0 inc 232;").check("threads: 256");
    assertThat(call.out()).containsIgnoringWhitespaces("depends on the kernel's register count");
    assertThat(call.exit()).isEqualTo(3);
  }
}
