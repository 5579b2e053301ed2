package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Files;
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

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          16 | 48 | 1, 0.5, 2.5, 3.5, 4.5, 9 | u32 0 1, f32 16 0.5, f32 28 4.5, u32 32 9
          8  | 24 | b, 4, 1, 2               | u32 8 4, u32 16 1, u32 20 2
          4  | 12 | 7, 4, 1, 2               | u32 0 7, u8 4 4, u8 8 1, u16 10 2
          8  | 16 | 0x100000007, 1, 2        | u32 0 7, u32 8 1, u32 12 2
          """)
  void paddingShiftsNoField(int alignment, int bytes, String values, String loads)
      throws IOException {
    StringBuilder body = new StringBuilder();
    for (String load : loads.split(", ", -1)) {
      Object[] parts = load.split(" ", -1);
      body.append(
          "ld.param.%1$s %%r, [s+%2$s]; setp.ne.%4$s %%p, %%r, %3$s; @%%p trap;"
              .formatted(parts[0], parts[1], parts[2], load.charAt(0) + "32"));
    }
    Files.writeString(
        folder.resolve("k.ptx"),
        ".entry k(.param .align %s .b8 s[%s]) { .reg .b32 %%r; .reg .pred %%p; %s }"
            .formatted(alignment, bytes, body));
    Path scenario =
        Files.writeString(
            folder.resolve("s.yaml"),
            "source: k.ptx\nbuffers: {b: {type: u8, count: 1}}\nlaunches: [{kernel: k, args: [[%s]]}]"
                .formatted(values));
    Call call = Call.of("check", scenario);
    assertThat(call.out()).as(call.err()).contains("PASS");
  }

  @Test
  void aFailureNeedsNoSizeNorDoesAKernelWithoutAnIndex() throws IOException {
    assertThat(new PtxScenario(folder, "mov.u32 %r0, %tid.x; trap;").check("").exit()).isOne();
    assertThat(new PtxScenario(folder, "st.global.u32 [%out], 1;").check("").exit()).isZero();
  }
}
