package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** No pass rests on one value of what PTX leaves to the GPU. */
class UnspecifiedValuesTest {
  private static final int PASS = 0;
  private static final int FAIL = 1;
  private static final int INCONCLUSIVE = 3;
  private static final String LARGE = "blocks: 2100, threads: 32";

  @TempDir private Path folder;

  @Test
  void blocksWhoseClocksDifferCanPickOneSlot() throws IOException {
    expect(
        "mov.u32 %r0, %clock; mov.u32 %r1, %ctaid.x; add.u32 %r0, %r0, %r1; and.b32 %r0, %r0, 1;"
            + "setp.eq.u32 %p0, %r0, 0; @%p0 st.global.u32 [%out], %r1;",
        "blocks: 2, threads: 1", FAIL, "clocks differ");
  }

  @ParameterizedTest
  @ValueSource(strings = {"%smid", "%nsmid", "%warpid", "%clock"})
  void aValueMayBeRecordedButNotActedOn(String register) throws IOException {
    String read = "mov.u32 %r0, " + register + "; add.u32 %r0, %r0, 1;";
    String record = read + "red.global.max.u32 [%out], %r0;";
    String act = "setp.eq.u32 %p0, %r0, 0x12345; @%p0 trap;";
    String throughMemory =
        ".shared .u32 word[32]; mov.u32 %r1, %tid.x; mov.u32 %r2, word;"
            + "mad.lo.u32 %r1, %r1, 4, %r2; st.shared.u32 [%r1], %r0; ld.shared.u32 %r0, [%r1];";
    for (String launch : new String[] {"threads: 2", LARGE}) {
      expect(record, launch, PASS, "PASS");
      expect(read + act, launch, INCONCLUSIVE, "not every value");
      expect(read + throughMemory + act, launch, INCONCLUSIVE, "not every value");
    }
    expect(
        record + "ld.relaxed.gpu.u32 %r0, [%out];" + act,
        "threads: 2",
        INCONCLUSIVE,
        "not every value");
  }

  @Test
  void twoBlocksShareAnSm() throws IOException {
    expect(
        "mov.u32 %r0, %smid; and.b32 %r0, %r0, 63; mad.wide.u32 %d0, %r0, 4, %out;"
            + "st.global.u32 [%d0], 1;",
        "blocks: 2, threads: 1", FAIL, "Data race");
  }

  /** One lane writes a word, and the elected one reads it. */
  @ParameterizedTest
  @CsvSource({
    "threads: 32, 0, last lane",
    "threads: 32, 31, first lane",
    "'" + LARGE + "', 0, last lane",
    "'" + LARGE + "', 31, first lane"
  })
  void anyLaneMayBeElected(String launch, int writer, String named) throws IOException {
    String body =
        """
        .shared .u32 word;
        mov.u32 %r0, %tid.x; setp.eq.u32 %p0, %r0, WRITER;
        @%p0 st.shared.u32 [word], 1;
        SYNC
        elect.sync _|%p1, -1;
        @%p1 ld.shared.u32 %r1, [word];
        @%p1 red.global.add.u32 [%out], %r1;
        """
            .replace("WRITER", "" + writer);
    expect(body.replace("SYNC", ""), launch, FAIL, "elect.sync picks its " + named);
    expect(body.replace("SYNC", "bar.warp.sync -1;"), launch, PASS, "PASS");
  }

  @Test
  void aLaneInTheMiddleIsElectedToo() throws IOException {
    String body = "elect.sync %r0|%p0, -1; setp.eq.u32 %p1, %r0, 13; @%p1 trap;";
    expect(body, "threads: 32", FAIL, "picks lane 13");
    expect(body, "blocks: 16, threads: 32", PASS, "first-or-last-elected");
    Call strict = new PtxScenario(folder, body).check("blocks: 16, threads: 32", "--strict");
    assertThat(strict.exit()).as(strict.out()).isEqualTo(FAIL);
  }

  /** The kernel traps at one pair of leaders, if they can be elected. */
  @ParameterizedTest
  @CsvSource({"0, 2, 1", "1, 2, 1", "1, 3, 1", "0, 3, 1", "2, 3, 0"})
  void eachMaskElectsOnItsOwn(int low, int high, int exit) throws IOException {
    String body =
        """
        mov.u32 %r0, %tid.x; setp.lt.u32 %p0, %r0, 2; selp.u32 %r1, 3, 12, %p0;
        elect.sync %r0|%p0, %r1;
        shfl.sync.idx.b32 %r1, %r0, 0, 31, 15; shfl.sync.idx.b32 %r2, %r0, 2, 31, 15;
        mad.lo.u32 %r0, %r1, 32, %r2; setp.eq.u32 %p1, %r0, PAIR; @%p1 trap;
        """;
    expect(body.replace("PAIR", "" + (32 * low + high)), "threads: 4", exit, "");
  }

  @ParameterizedTest
  @ValueSource(strings = {"3", "0xffffffff", "%r1"})
  void oneMaskPassesWithEveryLeader(String mask) throws IOException {
    expect(
        "mov.u32 %r1, -1; elect.sync _|%p0, " + mask + "; @%p0 st.global.u32 [%out], 1;",
        "threads: 2",
        PASS,
        "PASS");
  }

  @Test
  void masksAreTriedInPairsWhereOnlyTheProverRuns() throws IOException {
    expect(
        """
        mov.u32 %r0, %laneid; shl.b32 %r1, 1, %r0; elect.sync %r2|%p0, %r1;
        setp.ne.u32 %p1, %r2, %r0; @%p1 trap;
        """,
        "blocks: 130, threads: 2", PASS, "masks-in-pairs");
  }

  /** Lane 1 goes another way, and the kernel traps at one mask. */
  @ParameterizedTest
  @CsvSource({
    "4, 1, 1",
    "4, 13, 1",
    "4, 9, 1",
    "4, 15, 0",
    "4, 3, 0",
    "32, 0xfffffffd, 1",
    "32, 9, 3"
  })
  void lanesRunAloneTogetherOrInGroups(int threads, String mask, int exit) throws IOException {
    String body =
        """
        mov.u32 %r0, %tid.x; setp.eq.u32 %p0, %r0, 1;
        @%p0 bra END;
        activemask.b32 %r1;
        setp.eq.u32 %p1, %r1, MASK; @%p1 trap;
        END:
        """;
    expect(body.replace("MASK", mask), "threads: " + threads, exit, "");
  }

  @Test
  void lanesThatTookOtherWaysMayStillBeTogether() throws IOException {
    expect(
        """
        mov.u32 %r0, %tid.x; setp.eq.u32 %p0, %r0, 0; setp.eq.u32 %p1, %r0, 1;
        @%p0 bra BOTH;
        @!%p1 bra END;
        BOTH: activemask.b32 %r1;
        setp.eq.u32 %p2, %r1, 3; @%p2 trap;
        END:
        """,
        "threads: 3", INCONCLUSIVE, "activemask");
  }

  private void expect(String body, String launch, int exit, String text) throws IOException {
    Call call = new PtxScenario(folder, body).check(launch);
    assertThat(call.exit()).as(call.out() + call.err()).isEqualTo(exit);
    if (!text.isEmpty()) {
      assertThat(call.out()).containsIgnoringWhitespaces(text);
    }
  }
}
