package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OccupancyTest {
  private static final String GRID_BARRIER =
      """
      mov.u32 %r0, %tid.x;
      setp.ne.u32 %p0, %r0, 0;
      @%p0 ret;
      red.release.gpu.global.add.u32 [%out], 1;
      mov.u32 %r2, %nctaid.x;
      again: ld.acquire.gpu.global.u32 %r1, [%out];
      setp.lt.u32 %p1, %r1, %r2;
      @%p1 bra again;
      """;

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          threads: 1                      | 4,224
          threads: 65                     | 2,772
          threads: 1024                   | 264
          threads: 1, sharedBytes: 116000 | 132
          threads: 1, sharedBytes: 115000 | 264
          """)
  void theSizeOfABlockDecidesHowManyFit(String launch, String fit) throws IOException {
    int blocks = Integer.parseInt(fit.replace(",", "")) + 1;
    assertThat(new PtxScenario(folder, "").check(launch + ", blocks: " + blocks).out())
        .contains("PASS")
        .containsIgnoringWhitespaces(fit + " blocks resident at a time")
        .doesNotContain("counts on");
  }

  @Test
  void aGridBarrierNeedsRoomForEveryBlock() throws IOException {
    PtxScenario barrier = new PtxScenario(folder, GRID_BARRIER);
    String fits = "sharedBytes: 200000, blocks: 132";
    String tooMany = "sharedBytes: 200000, blocks: 133";
    assertThat(barrier.check(fits).out())
        .contains("PASS")
        .containsIgnoringWhitespaces("counts on 132 being resident");
    assertThat(barrier.check(tooMany).out()).contains("can hang", "never got an SM");
    assertThat(barrier.run("simulate", fits, "--runs=1").exit()).isZero();
    assertThat(barrier.run("simulate", tooMany, "--runs=1").out())
        .containsIgnoringWhitespaces("A GPU holds 132 blocks");
    assertThat(barrier.check(tooMany, "--set=blocksPerSm=2").out()).contains("PASS");
    assertThat(barrier.check(tooMany, "--set=sms=133").out()).contains("PASS");
  }
}
