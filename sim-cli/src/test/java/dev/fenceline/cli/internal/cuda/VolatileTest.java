package dev.fenceline.cli.internal.cuda;

import static dev.fenceline.cli.internal.cuda.BothEngines.PASS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A volatile word is a flag if its value is tested, and otherwise data. */
class VolatileTest {
  private static final String RACE = "Data race";
  private static final String TWO = "blocks: 2, threads: 1";

  /** Too many threads to search, so the verdict is the prover's. */
  private static final String LARGE = "blocks: 80, threads: 1024";

  @TempDir Path folder;

  /** Thread 0 of block 0 does one thing, and thread 0 of block 1 another. */
  private PtxScenario pair(String first, String second) {
    return new PtxScenario(
        folder,
        """
        mov.u32 %%r0, %%tid.x; setp.ne.u32 %%p0, %%r0, 0; @%%p0 ret;
        mov.u32 %%r0, %%ctaid.x; setp.gt.u32 %%p0, %%r0, 1; @%%p0 ret;
        setp.eq.u32 %%p0, %%r0, 1; @%%p0 bra SECOND;
        %s
        ret;
        SECOND:
        %s
        """
            .formatted(first, second));
  }

  private PtxScenario message(String kind, String fence) {
    return pair(
        "st.%s.u32 [%%out+4], 7; fence.sc.gpu; st.volatile.u32 [%%out], 1;".formatted(kind),
        """
        SPIN: ld.volatile.u32 %%r1, [%%out]; setp.eq.u32 %%p1, %%r1, 0; @%%p1 bra SPIN;
        %s
        ld.%s.u32 %%r2, [%%out+4]; st.u32 [%%out+8], %%r2;
        """
            .formatted(fence, kind));
  }

  @Test
  void aPayloadNeedsItsFences() throws IOException {
    for (String size : new String[] {TWO, LARGE}) {
      assertThat(message("volatile", "fence.sc.gpu;").check(size).out()).startsWith(PASS);
    }
    BothEngines.expect(message("volatile", "fence.sc.gpu;"), TWO, PASS);
    BothEngines.expect(message("volatile", ""), TWO, RACE);
    BothEngines.expect(message("volatile", ""), TWO, "`volatile` is no atomic");
    assertThat(message("volatile", "").run("simulate", TWO).out()).contains(RACE);
  }

  @Test
  void relaxedAccessesAndTheAssumptionKeepThePtxMeaning() throws IOException {
    BothEngines.expect(message("relaxed.gpu", ""), TWO, PASS);
    assertThat(message("volatile", "").check(TWO, "--assume", "atomic-volatile").out())
        .startsWith(PASS);
  }

  @Test
  void onlyEqualStoresMayBeUnordered() throws IOException {
    String one = "st.volatile.u32 [%out], 1;";
    BothEngines.expect(pair(one, one), TWO, PASS);
    assertThat(new PtxScenario(folder, one).check(LARGE).out()).startsWith(PASS);
    BothEngines.expect(pair(one, "st.volatile.u32 [%out], 2;"), TWO, "--assume atomic-volatile");
    BothEngines.expect(pair(one, "atom.exch.b32 %r1, [%out], 1;"), TWO, RACE);
    BothEngines.expect(
        pair(one, "ld.relaxed.gpu.u32 %r1, [%out]; st.u32 [%out+4], %r1;"), TWO, RACE);
  }

  @Test
  void anAssertionIsNoTest() throws IOException {
    String store = "st.volatile.u32 [%out], 1;";
    String load = "ld.volatile.u32 %r1, [%out]; setp.gt.u32 %p1, %r1, 1; ";
    BothEngines.expect(pair(store, load + "@%p1 trap;"), TWO, RACE);
    BothEngines.expect(pair(store, load + "@%p1 st.u32 [%out+4], 1;"), TWO, PASS);
  }

  @Test
  void aVectorIsTestedIfAnyPartIs() throws IOException {
    BothEngines.expect(
        pair(
            "st.volatile.v2.u32 [%out], {7, 1};",
            """
            SPIN: ld.volatile.v2.u32 {%r1, %r2}, [%out]; setp.eq.u32 %p1, %r2, 0; @%p1 bra SPIN;
            st.u32 [%out+8], %r1;
            """),
        TWO,
        PASS);
  }

  @Test
  void aTestThatComesAfterTheRaceStillCounts() throws IOException {
    // Block 1 branches on the word only if it sees the other's second signal late.
    PtxScenario fixed =
        pair(
            "st.volatile.u32 [%out], 1; st.relaxed.gpu.u32 [%out+4], 1;",
            """
            ld.volatile.u32 %r1, [%out]; st.u32 [%out+8], %r1;
            ld.relaxed.gpu.u32 %r2, [%out+4]; setp.eq.u32 %p1, %r2, 1; @%p1 ret;
            SPIN: ld.volatile.u32 %r3, [%out]; setp.eq.u32 %p2, %r3, 0; @%p2 bra SPIN;
            """);
    BothEngines.expect(fixed, TWO, PASS);

    // Only a search learns of a test whose address is worked out.
    String computed =
        fixed
            .body()
            .replace(
                "SPIN: ld.volatile.u32 %r3, [%out]",
                "mul.wide.u32 %d0, %r2, 4; add.u64 %d1, %out, %d0; SPIN: ld.volatile.u32 %r3, [%d1]");
    assertThat(new PtxScenario(folder, computed).check(TWO).out()).startsWith(PASS);
  }

  @Test
  void aPollThatComesAfterTheRaceMakesAPlainFlag() throws IOException {
    for (String operator : new String[] {"eq", "ne"}) {
      PtxScenario scenario =
          pair(
              "st.u32 [%out], 1; st.relaxed.gpu.u32 [%out+4], 1;",
              """
              ld.relaxed.gpu.u32 %%r1, [%%out]; st.u32 [%%out+8], %%r1;
              ld.relaxed.gpu.u32 %%r2, [%%out+4]; setp.%s.u32 %%p1, %%r2, 1; @%%p1 ret;
              SPIN: ld.relaxed.gpu.u32 %%r3, [%%out]; setp.eq.u32 %%p2, %%r3, 0; @%%p2 bra SPIN;
              """
                  .formatted(operator));
      assertThat(scenario.check(TWO).out()).contains(RACE, "--assume plain-flags");
      assertThat(scenario.check(TWO, "--assume", "plain-flags").out()).startsWith(PASS);
    }
  }
}
