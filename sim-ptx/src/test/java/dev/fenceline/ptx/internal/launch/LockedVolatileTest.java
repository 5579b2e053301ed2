package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A volatile word that a lock's holder tests and then updates. */
class LockedVolatileTest {
  private static final String UPDATE =
      """
      FENCE ld.volatile.global.u32 %r3, [%out+4]; setp.ge.u32 %p2, %r3, 8; @%p2 bra FULL;
      add.u32 %r4, %r3, 1; st.volatile.global.u32 [%out+4], %r4;
      FULL: FENCE
      """;

  private static final String SPIN_LOCK =
      """
      TAKE: atom.global.cas.b32 %r2, [%out], 0, 1; setp.ne.u32 %p1, %r2, 0; @%p1 bra TAKE;
      UPDATE atom.global.exch.b32 %r5, [%out], 0;
      """;

  @ParameterizedTest
  @ValueSource(
      strings = {
        SPIN_LOCK,
        """
        TAKE: atom.global.exch.b32 %r2, [%out], 1; setp.ne.u32 %p1, %r2, 0; @%p1 bra TAKE;
        UPDATE st.volatile.global.u32 [%out], 0;
        """,
        """
        atom.global.add.u32 %r1, [%out+8], 1;
        TAKE: ld.volatile.global.u32 %r2, [%out]; setp.ne.u32 %p1, %r2, %r1; @%p1 bra TAKE;
        UPDATE red.global.add.u32 [%out], 1;
        """
      })
  void racesUnlessTheLockHasFences(String lock) {
    assertThat(check(lock, "")).isEqualTo("race");
    assertThat(check(lock, "membar.gl;")).isEqualTo("pass");
  }

  @Test
  void mayBeLookedAtFromOutside() {
    String look = "ld.volatile.global.u32 %r6, [%out+4]; setp.ge.u32 %p3, %r6, 8; @%p3 ret;";
    assertThat(check(look + SPIN_LOCK, "membar.gl;")).isEqualTo("pass");
    assertThat(check(look + SPIN_LOCK, "")).isEqualTo("race");
  }

  @Test
  void isAFlagIfItIsAlsoWrittenOutside() {
    assertThat(check(SPIN_LOCK + "st.volatile.global.u32 [%out+4], 8;", "membar.gl;"))
        .isEqualTo("pass");
  }

  private static String check(String lock, String fence) {
    String body = lock.replace("UPDATE", UPDATE).replace("FENCE", fence);
    return Verdicts.of(new OneKernel(1, 4, body).launch(1, 2, 1).check());
  }
}
