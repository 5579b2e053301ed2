package dev.fenceline.cli.internal.cuda;

import static dev.fenceline.cli.internal.cuda.BothEngines.PASS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** An undefined value may be copied and computed with, but not acted on. */
class UndefinedValuesTest {
  /** Leaves 0 in %r0 and the thread's index in %r7, neither of which is known beforehand. */
  private static final String START =
      """
      .shared .align 16 .b32 tile[8];
      .local .align 4 .b32 own[2];
      ld.global.u32 %r0, [%out+252];
      setp.ne.u32 %p0, %r0, 0;
      mov.u32 %r7, %tid.x;
      """;

  @TempDir private Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ld.shared.u32 %r1, [tile];                                 | shared memory that nothing
          ld.volatile.shared.u32 %r1, [tile];                        | shared memory that nothing
          atom.shared.exch.b32 %r1, [tile], 1;                       | shared memory that nothing
          @%p0 st.local.u32 [own], 5; ld.local.u32 %r1, [own];       | local memory that nothing
          @%p0 mov.u32 %r1, 5;                                       | a register that nothing
          mov.u32 %r1, %r6;                                          | a register that nothing
          shfl.sync.down.b32 %r1, %r0, 1, 31, 1;                     | a shuffle from a lane
          """)
  void eachKindMayBeCopiedOrDroppedButNotUsed(String source, String named) throws IOException {
    expect(source + "st.global.u32 [%out], %r1;", PASS);
    expect(
        source + "add.u32 %r2, %r1, 1; selp.u32 %r3, %r2, 0, %p0; st.global.u32 [%out], %r3;",
        PASS);
    expect(source + "add.u32 %r2, %r1, 1; st.global.u32 [%out], %r2;", "stored here");
    expect(source + "setp.eq.u32 %p1, %r1, 3; @%p1 st.global.u32 [%out], 1;", named);
    expect(
        source
            + "and.b32 %r1, %r1, 4; cvt.u64.u32 %d0, %r1; add.u64 %d0, %d0, %out;"
            + "st.global.u32 [%d0], 1;",
        "the address of this access");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          and.b32 %r2, %r1, 0xffff; add.u32 %r2, %r2, 1;             | PASS
          add.u32 %r2, %r1, 1; and.b32 %r2, %r2, 0xffff;             | PASS
          shr.u32 %r2, %r1, 8;                                       | PASS
          shl.b32 %r2, %r1, 1;                                       | stored here
          shr.u32 %r2, %r1, 16; add.u32 %r2, %r2, 1;                 | stored here
          or.b32 %r2, %r1, 0x10000;                                  | stored here
          mul.lo.u32 %r2, %r1, %r0;                                  | PASS
          mul.f32 %r2, %r1, %r0;                                     | stored here
          """)
  void onlyTheUnwrittenBitsOfAWordAreUndefined(String steps, String text) throws IOException {
    expect(
        "st.shared.u16 [tile], 7; ld.shared.u32 %r1, [tile];"
            + steps
            + "st.global.u32 [%out], %r2;",
        text);
  }

  @ParameterizedTest
  @CsvSource({"0, PASS", "4, shared memory that nothing"})
  void aBulkCopyCarriesWhatIsUndefined(int offset, String text) throws IOException {
    expect(
        """
        st.shared.u32 [tile], 0;
        fence.proxy.async;
        cp.async.bulk.global.shared::cta.bulk_group [%out], [tile], 16;
        cp.async.bulk.commit_group;
        cp.async.bulk.wait_group 0;
        ld.global.u32 %r1, [%out+AT];
        setp.ne.u32 %p1, %r1, 0;
        @%p1 trap;
        """
            .replace("AT", "" + offset),
        text);
  }

  @Test
  void aLaterStoreMakesAWordDefinedAgain() throws IOException {
    String copy = "ld.shared.u32 %r1, [tile]; st.global.u32 [%out], %r1;";
    String use = "red.global.add.u32 [%out], 1;";
    expect(copy + use, "undefined value");
    expect(copy + "st.global.u32 [%out], 1;" + use, PASS);
  }

  @Test
  void aDivisionByZeroMayBeDropped() throws IOException {
    expect("div.u32 %r1, 7, %r0; selp.u32 %r2, %r1, 0, %p0; st.global.u32 [%out], %r2;", PASS);
  }

  /** Lanes 0 to 3 sum four words, and the others whatever lies after those. */
  @ParameterizedTest
  @ValueSource(strings = {"blocks: 1", "blocks: 2100"})
  void lanesMayComputeGarbageThatNobodyUses(String blocks) throws IOException {
    String sum =
        START
            + """
            and.b32 %r1, %r7, 7; shl.b32 %r1, %r1, 2; mov.u32 %r2, tile; add.u32 %r1, %r1, %r2;
            setp.lt.u32 %p1, %r7, 4;
            @%p1 st.shared.u32 [%r1], 1;
            bar.sync 0;
            ld.shared.u32 %r3, [%r1];
            shfl.sync.down.b32 %r4, %r3, 2, 31, -1; add.u32 %r3, %r3, %r4;
            shfl.sync.down.b32 %r4, %r3, 1, 31, -1; add.u32 %r3, %r3, %r4;
            setp.eq.u32 %p2, %r7, LANE;
            @%p2 red.global.add.u32 [%out], %r3;
            """;
    String launch = blocks + ", threads: 32";
    Call first = new PtxScenario(folder, sum.replace("LANE", "0")).check(launch);
    assertThat(first.exit()).as(first.out()).isZero();
    Call second = new PtxScenario(folder, sum.replace("LANE", "1")).check(launch);
    assertThat(second.out()).containsIgnoringWhitespaces("turns on an undefined value");
  }

  private void expect(String body, String text) throws IOException {
    PtxScenario scenario = new PtxScenario(folder, START + body);
    BothEngines.expect(scenario, "threads: 1", text);
    assertThat(scenario.run("simulate", "threads: 1").exit()).isEqualTo(text.equals(PASS) ? 0 : 1);
  }
}
