package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whole warps and several GPUs add no executions to those that a kernel's choices make. */
class RealChoicesTest {
  /**
   * Each block posts 1, waits by a vote for all earlier ones, notes what lane 0 saw, and posts 2.
   */
  private static final String LOOK_BACK =
      """
      mov.u32 %r0, %ctaid.x;
      mov.u32 %r1, %tid.x;
      setp.eq.u32 %p0, %r1, 0;
      mad.wide.u32 %d0, %r0, 4, %out;
      @%p0 st.relaxed.gpu.u32 [%d0], 1;
      setp.lt.u32 %p1, %r1, %r0;
      selp.u32 %r2, %r1, 32, %p1;
      mad.wide.u32 %d1, %r2, 4, %out;
      ld.relaxed.gpu.u32 %r3, [%d1];
      TEST:
      setp.eq.and.u32 %p2, %r3, 0, %p1;
      vote.sync.any.pred %p3, %p2, 0xffffffff;
      @!%p3 bra DONE;
      fence.sc.cta;
      ld.relaxed.gpu.u32 %r3, [%d1];
      bra TEST;
      DONE:
      @%p0 st.relaxed.gpu.u32 [%d0], 2;
      @%p0 st.global.u32 [%d0+64], %r3;
      """;

  @TempDir Path folder;

  @Test
  void aLookBackHasOneExecutionForEachSetOfStatuses() throws IOException {
    // Block 1 reads one status and block 2 reads two, and each is 1 or 2.
    assertThat(new PtxScenario(folder, LOOK_BACK).check("blocks: 3, threads: 32").out())
        .contains("PASS", "exhaustive, 8 executions");
  }

  @Test
  void soItHasWhereOnlySomeLanesPoll() throws IOException {
    String guarded =
        LOOK_BACK
            .replace("ld.relaxed.gpu.u32 %r3, [%d1];", "")
            .replace("TEST:", "TEST: mov.u32 %r3, 2; @%p1 ld.relaxed.gpu.u32 %r3, [%d1];");
    assertThat(new PtxScenario(folder, guarded).check("blocks: 3, threads: 32").out())
        .contains("PASS", "exhaustive, 8 executions");
  }

  @Test
  void aGuardedFirstTryIsMergedOnlyIfItIsAlike() throws IOException {
    String guarded =
        LOOK_BACK
            .replace(
                "\nld.relaxed.gpu.u32 %r3, [%d1];\nTEST",
                "\nmov.u32 %r3, 2; @%p1 ld.relaxed.gpu.u32 %r3, [%d1];\nTEST")
            .replace(
                "\nld.relaxed", "\nsetp.ge.u32 %p4, %r1, %r0; mov.u32 %r3, 2; @!%p4 ld.relaxed");
    assertThat(new PtxScenario(folder, guarded).check("blocks: 3, threads: 32").out())
        .contains("PASS", "exhaustive, 8 executions");
    // Only the first try looks past the buffer.
    String astray = guarded.replace("[%d1];\nTEST", "[%d1+256];\nTEST");
    assertThat(new PtxScenario(folder, astray).check("blocks: 3, threads: 32").out())
        .contains("out of bounds");
    String wider =
        guarded.replace("mov.u32 %r3, 2; @%p1", "mov.u32 %r3, 3; @%p1")
            + "setp.eq.u32 %p5, %r3, 3; @%p5 trap;";
    assertThat(new PtxScenario(folder, wider).check("blocks: 2, threads: 32").out())
        .contains("traps");
  }

  @Test
  void gpusThatShareNothingAddUp() throws IOException {
    assertThat(new PtxScenario(folder, LOOK_BACK).check("blocks: 1, threads: 32").exit()).isZero();
    String scenario =
        """
        source: k.ptx
        gpus: 4
        blocks: 3
        threads: 32
        buffers:
          out: {type: u32, count: 64}
          other: {type: u32, count: 64, final: 2 * (i == 0)}
        setup: [{kernel: k, blocks: 1, args: [other@next]}]
        launches: [{kernel: k, args: [out]}]
        """;
    // Each turn meets the first run again.
    assertThat(check(scenario)).contains("PASS", "exhaustive, 33 executions");
    // In the first run, every block sees the status 1.
    String hopeful = "64, final: 'i < blocks ? 2 : i > 16 && i < 16 + blocks'}";
    assertThat(check(scenario.replace("64}", hopeful))).contains("FAIL", "expected 1, saw 2");
  }

  private String check(String scenario) throws IOException {
    return Call.of("check", Files.writeString(folder.resolve("s.yaml"), scenario)).out();
  }
}
