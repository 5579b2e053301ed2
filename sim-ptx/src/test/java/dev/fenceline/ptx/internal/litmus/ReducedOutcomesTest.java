package dev.fenceline.ptx.internal.litmus;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import java.util.List;
import org.junit.jupiter.api.Test;

/** A test too long for the reference enumerator has the outcomes of its short form. */
class ReducedOutcomesTest {
  /** No outcome meets the condition, so none is confirmed as its witness. */
  private static final String SEEN_LATER =
      """
      PTX seen-later
      { f=0; g=0; d=0; }
      P0@cta 0,gpu 0      | P1@cta 1,gpu 0       | P2@cta 2,gpu 0       ;
      st.relaxed.gpu f, 1 | ld.relaxed.gpu r0, f | ld.acquire.gpu r1, g ;
      st.relaxed.gpu d, 1 | st.release.gpu g, 1  | L:                   ;
      st.release.gpu f, 2 |                      | ld.acquire.gpu r2, f ;
                          |                      | blt r2, 1, L         ;
                          |                      | ld.relaxed.gpu r3, d ;
      PADDING
      exists (P1:r0 == 2 /\\ P2:r1 == 1 /\\ P2:r3 == 5)
      """;

  @Test
  void aWaitCannotEndOnAWriteOlderThanOneAlreadyObserved() {
    assertThat(outcomes("add r9, r9, 1 | | ;\n".repeat(130)))
        .isEqualTo(outcomes(""))
        .contains(List.of(2L, 1L, 1L))
        .doesNotContain(List.of(2L, 1L, 0L));
  }

  private static List<List<Long>> outcomes(String padding) {
    Report report =
        Verifier.check(
            LitmusReader.read("test.litmus", SEEN_LATER.replace("PADDING", padding)),
            Options.DEFAULT);
    return report.answer().outcomes().stream().map(Report.Outcome::values).toList();
  }
}
