package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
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

  @Test
  void aFailureNeedsNoSizeNorDoesAKernelWithoutAnIndex() throws IOException {
    assertThat(new PtxScenario(folder, "mov.u32 %r0, %tid.x; trap;").check("").exit()).isOne();
    assertThat(new PtxScenario(folder, "st.global.u32 [%out], 1;").check("").exit()).isZero();
  }
}
