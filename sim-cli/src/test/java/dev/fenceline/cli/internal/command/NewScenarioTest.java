package dev.fenceline.cli.internal.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fenceline.cli.Call;
import dev.fenceline.cli.internal.cuda.Toolkit;
import dev.fenceline.cli.internal.io.InputClock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NewScenarioTest {
  @TempDir Path folder;

  @Test
  void aModuleGetsAScenarioThatRuns() throws IOException {
    Path module =
        Files.writeString(
            folder.resolve("fill.ptx"),
            """
            .version 8.0
            .target sm_90
            .address_size 64
            .visible .entry fill(.param .u64 out, .param .u64 limit) .reqntid 2 {
              .reg .b64 %rd<3>; .reg .pred %p; .reg .b32 %r;
              mov.u32 %r, %tid.x;
              ld.param.u64 %rd1, [out];
              ld.param.u64 %rd2, [limit];
              setp.lt.u64 %p, %rd2, 2;
              @%p st.global.u32 [%rd1], %r;
              ret;
            }
            """);
    assertThat(Call.of("new", module).exit()).isZero();
    assertThat(folder.resolve("fill.yaml"))
        .content()
        .contains("threads: 2")
        .containsPattern("- out +# out\n +- 1 +# limit");
    assertThat(Call.of("check", folder.resolve("fill.yaml")).out()).contains("Data race on out[0]");
    assertThat(Call.of("new", module).err()).contains("already exists");
  }

  @Test
  void aSourceGivesTheNamesOfParametersAndFields() throws IOException {
    assumeTrue(
        new Toolkit(System.getenv(), InputClock.unwatched()).nvcc().isPresent(),
        "nvcc is not installed");
    Path source =
        Files.writeString(
            folder.resolve("scale.cu"),
            """
            struct Job { double* totals; int count; };
            template <class T, int STEP> __global__ void scale(T* values, Job job, int rank) {}
            """);
    assertThat(Call.of("new", source).exit()).isZero();
    assertThat(folder.resolve("scale.yaml"))
        .content()
        .contains(
            "'scale<float, 32>'",
            "values: {type: f32,",
            "totals: {type: f64,",
            "{totals: totals, count: 32} # job",
            "- rank");
  }
}
