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

class LaunchRulesTest {
  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"%tid.x", "%ctaid.y"})
  void aKernelThatReadsItsIndexNeedsASize(String index) throws IOException {
    PtxScenario racy =
        new PtxScenario(folder, "mov.u32 %r0, " + index + "; st.global.u32 [%out], %r0;");
    Call unsized = racy.check("");
    assertThat(unsized.exit()).isEqualTo(3);
    assertThat(unsized.out()).containsIgnoringWhitespaces("its launch has no size");
    assertThat(racy.run("advise", "").exit()).isEqualTo(3);
    assertThat(racy.check("threads: 1").exit()).isZero();
    assertThat(racy.check("", "--set=blocks=1").exit()).isZero();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ''                | threads: [1, 1, 64]   | threads: [1, 1, 65]   | at most 64 threads deep
          ''                | blocks: 65536         | blocks: [1, 65536]    | at most 65,535 blocks
          ''                | sharedBytes: 231424   | sharedBytes: 231425   | more than 227 KiB
          .maxclusterrank 2 | blocks: 4, cluster: 2 | blocks: 4, cluster: 4 | at most 2 blocks
          .explicitcluster  | blocks: 2, cluster: 2 | blocks: 2             | give the launch a `cluster`
          """)
  void whatCudaWouldNotLaunchIsRefused(String directive, String right, String wrong, String message)
      throws IOException {
    PtxScenario kernel =
        new PtxScenario(folder, directive, ".shared .u32 own[256]; mov.u32 %r0, own;");
    assertThat(kernel.check(right).exit()).isZero();
    Call refused = kernel.check(wrong);
    assertThat(refused.exit()).isEqualTo(2);
    assertThat(refused.err()).contains(message);
  }

  @Test
  void aFailureNeedsNoSizeNorDoesAKernelWithoutAnIndex() throws IOException {
    assertThat(new PtxScenario(folder, "mov.u32 %r0, %tid.x; trap;").check("").exit()).isOne();
    assertThat(new PtxScenario(folder, "st.global.u32 [%out], 1;").check("").exit()).isZero();
  }
}
