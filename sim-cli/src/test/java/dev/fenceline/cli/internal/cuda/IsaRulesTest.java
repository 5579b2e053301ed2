package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Rules of the PTX ISA that the front end applies, so that every engine has them. */
class IsaRulesTest {
  private static final String PASS = "PASS";

  @TempDir Path folder;

  private void expect(String body, String launch, String text) throws IOException {
    Call call = new PtxScenario(folder, body).check(launch);
    assertThat(call.out()).as(call.err()).containsIgnoringWhitespaces(text);
    assertThat(call.exit() == 0).as(call.out()).isEqualTo(text.equals(PASS));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          st.shared::cluster.u32 [%r1], 1;                  | PASS
          st.shared.u32 [%r1], 1;                           | needs `.shared::cluster`
          mbarrier.arrive.release.cluster.b64 _, [%d1];     | PASS
          mbarrier.test_wait.parity.b64 %p0, [%d1], 1;      | allows only arrivals
          mbarrier.inval.b64 [%d1];                         | allows only arrivals
          st.async.shared::cluster.mbarrier::complete_tx::bytes.b32 [%r1], 1, [bar]; | the block that receives
          """)
  void anotherBlocksMemoryAllowsLess(String access, String text) throws IOException {
    expect(
        """
        .shared .u32 word; .shared .b64 bar;
        mbarrier.init.shared.b64 [bar], 1;
        mov.u32 %r0, %cluster_ctarank; xor.b32 %r0, %r0, 1;
        mapa.shared::cluster.u32 %r1, word, %r0;
        cvta.shared.u64 %d0, bar; mapa.u64 %d1, %d0, %r0;
        barrier.cluster.arrive; barrier.cluster.wait;
        ACCESS
        barrier.cluster.arrive; barrier.cluster.wait;
        """
            .replace("ACCESS", access),
        "blocks: 2, cluster: 2",
        text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          4  | st.u32 [%d0], 1;                                                   | PASS
          4  | st.global.u32 [%d0], 1;                                            | an address in shared memory
          4  | st.u64 [%out], %d0; ld.u64 %d1, [%out]; red.global.add.u32 [%d1], 1; | an address in shared memory
          4  | selp.b64 %d1, %d0, %out, %p0; st.global.u32 [%d1], 1;              | PASS
          8  | st.shared.v2.u32 [row+8], {1, 2};                                  | PASS
          4  | st.shared.v2.u32 [row+8], {1, 2};                                  | needs 8-byte alignment
          8  | cp.async.ca.shared.global [row], [%out], 16; | needs 16-byte alignment
          4  | add.u64 %d1, %d0, 7; and.b64 %d2, %d1, -8; st.u64 [%d2], 1;        | PASS
          """)
  void anAddressMustSuitItsAccess(int alignment, String access, String text) throws IOException {
    expect(
        ".shared .align "
            + alignment
            + " .b8 row[32]; cvta.shared.u64 %d0, row;"
            + "ld.global.u32 %r0, [%out]; setp.ne.u32 %p0, %r0, 0;"
            + access,
        "threads: 1",
        text);
  }

  @Test
  void aLocalAddressSurvivesATripThroughMemory() throws IOException {
    expect(
        """
        .local .u32 own[2]; .shared .u64 parked;
        st.local.u32 [own+4], 5; cvta.local.u64 %d0, own;
        st.shared.u64 [parked], %d0; ld.shared.u64 %d1, [parked];
        ld.u32 %r0, [%d1+4]; add.u32 %r1, %r0, 1; st.u32 [%d1], %r1;
        ld.local.u32 %r2, [own]; setp.ne.u32 %p0, %r2, 6; @%p0 trap;
        """,
        "threads: 1", PASS);
  }

  @ParameterizedTest
  @CsvSource({"bfly, PASS", "idx, can hang", "up, can hang"})
  void shufflesMeetOnlyWithEqualQualifiers(String mode, String text) throws IOException {
    expect(
        """
        mov.u32 %r0, %tid.x; setp.eq.u32 %p0, %r0, 0;
        @%p0 shfl.sync.bfly.b32 %r1, %r0, 1, 31, 3;
        @!%p0 shfl.sync.MODE.b32 %r1, %r0, 1, 31, 3;
        """
            .replace("MODE", mode),
        "threads: 2",
        text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          96 | 32 | bar.sync 1, 64;                              | PASS
          70 | 32 | bar.sync 1, 64;                              | PASS
          96 | 8  | bar.sync 1, 64;                              | PASS
          70 | 32 | @%p1 bar.arrive 1, 64; @!%p1 bar.sync 1, 64; | PASS
          96 | 16 | bar.sync 1, 32;                              | Data race
          96 | 20 | bar.sync 1, 40;                              | a multiple of 32
          """)
  void aNamedBarrierCountsWarps(int threads, int lanes, String barrier, String text)
      throws IOException {
    expect(
        """
        mov.u32 %r0, %tid.x; setp.lt.u32 %p0, %r0, 32; @%p0 ret;
        mov.u32 %r1, %laneid; setp.ge.u32 %p0, %r1, LANES; @%p0 ret;
        setp.lt.u32 %p1, %r0, 64;
        setp.eq.u32 %p0, %r0, 35; @%p0 st.global.u32 [%out], 1;
        BARRIER
        setp.eq.u32 %p0, %r0, 66; @%p0 st.global.u32 [%out], 2;
        """
            .replace("LANES", String.valueOf(lanes))
            .replace("BARRIER", barrier),
        "threads: " + threads,
        text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          1  | @%p0 bar.sync 0; @!%p0 bar.sync 0;                       | at another barrier instruction
          32 | @%p0 barrier.sync.aligned 0; @!%p0 barrier.sync 0;       | at another barrier instruction
          1  | @%p0 barrier.sync 0; @!%p0 barrier.sync 0;               | PASS
          32 | @%p0 bar.sync 0, 64; @!%p0 bar.sync 0, 64;               | PASS
          5  | bar.sync 0; @%p0 ret; bar.sync 0; bar.sync 0;            | PASS
          """)
  void anAlignedBarrierIsOneInstruction(int split, String barriers, String text)
      throws IOException {
    expect(
        "mov.u32 %r0, %tid.x; setp.lt.u32 %p0, %r0, " + split + ";" + barriers,
        "threads: 34",
        text);
  }

  @ParameterizedTest
  @CsvSource({"div.u32, 1, PASS", "div.u32, 0, by zero", "rem.s32, 0, by zero"})
  void anIntegerIsNotDividedByZero(String operation, int divisor, String text) throws IOException {
    expect(
        "ld.global.u32 %r0, [%out]; add.u32 %r0, %r0, "
            + divisor
            + ";"
            + operation
            + " %r1, 7, %r0; st.global.u32 [%out], %r1;",
        "threads: 1",
        text);
  }

  @ParameterizedTest
  @CsvSource({
    "%out, 0, 1, 0",
    "%out, 0, 0x800000, 0x800000",
    "%out, 1, 0x800000, 0x800000",
    "%out, 0x80800001, 0x800000, 0x80000000",
    "%d0, 0, 1, 1",
    "%d0, 0x80800001, 0x800000, 0x80000001"
  })
  void aFloatAtomicFlushesSubnormalsInGlobalMemory(
      String address, String old, String bits, String sum) throws IOException {
    expect(
        """
        .shared .u32 word; cvta.shared.u64 %%d0, word; st.u32 [%1$s], %2$s;
        mov.b32 %%r0, %3$s; red.add.f32 [%1$s], %%r0;
        ld.u32 %%r1, [%1$s]; setp.ne.u32 %%p0, %%r1, %4$s; @%%p0 trap;
        """
            .formatted(address, old, bits, sum),
        "threads: 1",
        PASS);
  }

  @Test
  void gridDependencyControlDoesNothingInAnOrdinaryLaunch() throws IOException {
    Call call =
        new PtxScenario(folder, "griddepcontrol.wait; griddepcontrol.launch_dependents;")
            .check("threads: 2");
    assertThat(call.out()).contains(PASS).doesNotContain("griddepcontrol");
  }
}
