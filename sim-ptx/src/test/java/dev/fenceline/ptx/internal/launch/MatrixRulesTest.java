package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Sampler;
import dev.fenceline.internal.verify.Verifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What the instructions of tensor cores require, and what a verdict may rest on. */
class MatrixRulesTest {
  /** A tile of ones, a descriptor of it, two ones in %r5, and accumulators of zero. */
  private static final String START =
      """
      .shared .align 128 .b8 tile[512];
      mov.u32 %r1, %tid.x; mov.u32 %r2, tile; mad.lo.u32 %r3, %r1, 4, %r2; mad.lo.u32 %r4, %r1, 16, %r2;
      mov.b32 %r5, 0x3C003C00; st.shared.u32 [%r3], %r5; shr.u32 %r6, %r2, 4; cvt.u64.u32 %d1, %r6;
      mov.b32 %r10, 0; mov.b32 %r11, 0; mov.b32 %r12, 0; mov.b32 %r13, 0; setp.lt.u32 %p1, %r1, 16;
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          bar.warp.sync -1; LD [%r4]; EXPECT(%r10, 0x3C003C00)      | pass   |
          xor.b32 %r4, %r4, 16; LD [%r4]; EXPECT(%r10, 0x3C003C00)  | race   |
          bar.warp.sync -1; LD [%r3];                               | misuse | multiple of 16
          bar.warp.sync -1; LD [%r4+128]; MMA(%r10) USE             | misuse | undefined
          MMA(%r5) EXPECT(%r10, 0x41000000)                         | pass   |
          MMA(%r5) EXPECT(%r10, 0)                                  | assertion |
          @%p1 ret; MMA(%r5)                                        | misuse | all 32 lanes
          @%p1 bra B; MMA(%r5) ret; B: MMA(%r5)                     | misuse | another matrix instruction
          @%p1 bra B; LD [%r2]; ret; B: LD [%r2];                   | misuse | another matrix instruction
          SPARSE mul.f32 %r10, %r10, %r11; USE                      | pass   |
          SPARSE EXPECT(%r10, 0)                                    | inconclusive | not computed, such as the one at k.ptx:14
          SPARSE USE ld.shared.u8 %r7, [%r3+1]; EXPECT(%r7, 0)      | inconclusive | not computed
          SPARSE cvt.u64.u32 %d2, %r10; st.global.u32 [%d2], 1;     | inconclusive | the address of this access
          SPARSE selp.b32 %r7, 1, %r10, 1; EXPECT(%r7, 1)           | pass   |
          SPARSE st.volatile.global.u32 [%out], %r10;               | race   |
          """)
  void ofAWarp(String body, String verdict, String words) {
    holds(kernel(body, 32), verdict, words);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          SYNC FENCE WG WG COMMIT WAIT 0; EXPECT(%r10, 0x42000000)              | pass   |
          bar.sync 0; FENCE WG COMMIT WAIT 0;                                   | race   | proxy
          SYNC FENCE WG COMMIT bar.sync 0; st.shared.u32 [%r3], 0; WAIT 0;      | race   | wait_group
          SYNC FENCE WG COMMIT WAIT 0; st.shared.u32 [%r3], 0;                  | race   |
          SYNC FENCE WG COMMIT WAIT 0; bar.sync 0; st.shared.u32 [%r3], 0;      | pass   |
          SYNC WG COMMIT WAIT 0;                                                | misuse | wgmma.fence
          SYNC FENCE add.f32 %r10, %r10, %r5; WG COMMIT WAIT 0;                 | misuse | wgmma.fence between
          SYNC FENCE WG COMMIT WAIT 0; EXPECT(%r10, 0x41800000) WG COMMIT WAIT 0; | misuse | wgmma.fence between
          SYNC FENCE WG COMMIT mov.b32 %r7, %r10; WAIT 0; EXPECT(%r7, 0x41800000) | pass |
          SYNC FENCE WG COMMIT mov.b32 %r7, %r10; EXPECT(%r7, 0) WAIT 0;        | misuse | may still be running
          SYNC FENCE WG COMMIT WAIT 1; EXPECT(%r10, 0) WAIT 0;                  | misuse | may still be running
          SYNC FENCE WG COMMIT COMMIT WAIT 1; EXPECT(%r10, 0x41800000)          | pass   |
          SYNC FENCE WG WAIT 0; EXPECT(%r10, 0) COMMIT WAIT 0;                  | misuse | may still be running
          SYNC FENCE WG COMMIT ld.global.u32 %r7, [%out]; setp.eq.u32 %p2, %r7, 0; @%p2 WAIT 0; EXPECT(%r10, 0x41800000) | pass |
          SYNC FENCE RS COMMIT add.u32 %r5, %r5, 1; WAIT 0;                     | misuse | may still be running
          SYNC FENCE WG COMMIT                                                  | misuse | work outstanding
          SYNC @%p1 add.u64 %d1, %d1, 1; FENCE WG COMMIT WAIT 0;                | misuse | different descriptors
          SYNC or.b64 %d1, %d1, 0x4002000000000000; FENCE WG COMMIT WAIT 0;     | inconclusive | base offset
          """)
  void ofAWarpgroup(String body, String verdict, String words) {
    holds(kernel(body, 128), verdict, words);
  }

  @Test
  void aWarpgroupMustBeWhole() {
    holds(kernel("SYNC FENCE WG COMMIT WAIT 0;", 96), "misuse", "whole warpgroup");
  }

  /** 2^24 + 8 / 16 is no f32. */
  @Test
  void aRoundedSumRestsOnAReading() {
    Program rounded =
        kernel(
            "mov.b32 %r10, 0x4B800000; mov.b32 %r7, 0x2C002C00; MMA(%r7) EXPECT(%r10, 0x4B800000)",
            32);
    assertThat(Verifier.check(rounded, Options.DEFAULT).assumptions()).contains("usual-rounding");
    assertThat(Verdicts.of(Verifier.check(rounded, Options.DEFAULT.withStrict(true))))
        .isEqualTo("inconclusive");
    Program exact = kernel("MMA(%r5) EXPECT(%r10, 0x41000000)", 32);
    assertThat(Verdicts.of(Verifier.check(exact, Options.DEFAULT.withStrict(true))))
        .isEqualTo("pass");
  }

  private static Program kernel(String body, int threads) {
    String sums = "{%r10,%r11,%r12,%r13}";
    String product = "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 " + sums;
    String text =
        body.replace("SYNC", "fence.proxy.async; bar.sync 0;")
            .replace("FENCE", "wgmma.fence.sync.aligned;")
            .replace("WG", product + ", %d1, %d1, 1, 1, 1, 0, 0;")
            .replace(
                "SPARSE",
                "mma.sp.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 D, {%r5,%r5}, {%r5,%r5}, D, %r1, 0;\n"
                    .replace("D", sums))
            .replace("RS", product + ", {%r5,%r5,%r5,%r5}, %d1, 1, 1, 1, 0;")
            .replace("COMMIT", "wgmma.commit_group.sync.aligned;")
            .replace("WAIT", "wgmma.wait_group.sync.aligned")
            .replace("LD", "ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%r10},")
            .replace("USE", "st.shared.u32 [%r3], %r10;")
            .replaceAll(
                "MMA\\((.*?)\\)",
                "mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 D, {$1,$1}, {%r5}, D;\n"
                    .replace("D", sums))
            .replaceAll("EXPECT\\((.*?)\\)", "setp.ne.u32 %p9, $1; @%p9 trap;");
    return new OneKernel(1, 1, START + text + "\n").launch(1, 1, threads).build();
  }

  private static void holds(Program program, String verdict, String words) {
    Report sampled = Sampler.sample(program, Options.DEFAULT, 1);
    assertThat(Verdicts.of(sampled)).isEqualTo(verdict);
    Report report =
        verdict.equals("inconclusive") ? Verifier.check(program, Options.DEFAULT) : sampled;
    assertThat(Verdicts.of(report)).isEqualTo(verdict);
    assertThat(report.findings().toString() + report.caveats())
        .contains(words == null ? "" : words);
    assertThat(LoopPropertyTest.prover().prove(program) instanceof Attempt.Proved)
        .isEqualTo(verdict.equals("pass"));
  }
}
