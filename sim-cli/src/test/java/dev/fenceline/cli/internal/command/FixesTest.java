package dev.fenceline.cli.internal.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.github.difflib.UnifiedDiffUtils;
import com.github.difflib.patch.PatchFailedException;
import dev.fenceline.cli.Call;
import dev.fenceline.cli.internal.cuda.Toolkit;
import dev.fenceline.cli.internal.io.InputClock;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Fixes from the command line, and how results look. */
class FixesTest {
  private static final String SWAP =
      """
      @p st.global.u32 [words], 1;
      @!p ld.global.u32 v, [words];
      @!p st.global.u32 [words+4], v;
      """;

  @TempDir Path folder;

  /** Has {@code advise} write a patch, which must leave the source alone, and then makes it. */
  private String patched(Path scenario, Path source) throws IOException, PatchFailedException {
    List<String> before = Files.readAllLines(source);
    Path patch = folder.resolve("fix.patch");
    assertThat(Call.of("advise", scenario, "--patch", patch).exit()).isEqualTo(1);
    assertThat(Files.readAllLines(source)).isEqualTo(before);
    List<String> diff = Files.readAllLines(patch);
    assertThat(Path.of(diff.get(0).substring("--- a/".length())).toRealPath())
        .isEqualTo(source.toRealPath());
    Files.write(source, UnifiedDiffUtils.parseUnifiedDiff(diff).applyTo(before));
    assertThat(Call.of("check", scenario).exit()).isZero();
    return Files.readString(source);
  }

  @Test
  void ptxIsMendedInPtx() throws Exception {
    Path scenario = PtxScenario.write(folder, "k", SWAP);
    assertThat(Call.of("check", scenario).out())
        .containsSubsequence(
            "FAIL",
            "Data race",
            "Fix: Add `bar.sync 0;` before this line.",
            "with it, the check passes",
            "Search:");
    assertThat(Call.of("check", scenario, "--no-try").out())
        .contains("bar.sync 0;", "The fix was not tried.");
    assertThat(patched(scenario, folder.resolve("k.ptx"))).contains("1;\nbar.sync 0;\n");
  }

  @Test
  void aJavaKernelIsMendedInJava() throws Exception {
    Path source =
        Files.writeString(
            folder.resolve("Pass.java"),
            """
            import dev.fenceline.kernel.*;

            public class Pass implements Kernel {
              public void define(Host host) {
                Buffer words = host.buffer("words", Type.U32, 2);
                host.launch("pass", g -> {
                  if (g.rank() == 0) {
                    g.store(words.on(1).at(0), 42);
                    g.store(words.on(1).at(1), 1, Order.RELAXED, Scope.SYS);
                  } else {
                    g.await(words.at(1), Order.ACQUIRE, Scope.SYS, seen -> seen.is(1));
                    g.checkEquals(g.load(words.at(0)), 42, "sent");
                  }
                });
              }
            }
            """);
    Path scenario =
        Files.writeString(
            folder.resolve("pass.yaml"), "{source: Pass.java, gpus: 2, blocks: 1, threads: 1}");
    assertThat(patched(scenario, source)).contains("1, Order.RELEASE, Scope.SYS);");
  }

  @Test
  void aHeaderIsPatchedInTheBranchThatIsCompiled() throws Exception {
    assumeTrue(
        new Toolkit(System.getenv(), InputClock.unwatched()).nvcc().isPresent(),
        "nvcc is not installed");
    Path header =
        Files.writeString(
            Files.createDirectory(folder.resolve("lib")).resolve("count.cuh"),
            "__device__ void count(int* n) {\n#if STEP == 1\n  *n += 1;\n#else\n  *n += STEP;\n#endif\n}\n");
    Files.writeString(
        folder.resolve("k.cu"),
        "#include \"lib/count.cuh\"\n__global__ void k(int* n) { count(n); }\n");
    Path scenario =
        Files.writeString(
            folder.resolve("k.yaml"),
            "{source: k.cu, gpus: 1, params: {STEP: 2}, buffers: {n: {type: s32, count: 1, final: 4}}, launches: [{kernel: k, blocks: 2, threads: 1, args: [n]}]}");
    assertThat(patched(scenario, header)).contains("*n += 1;", "atomicAdd(n, STEP);");
  }

  @Test
  void noPatchIsWrittenThatWasNotSeenToPass() throws IOException {
    Path scenario = PtxScenario.write(folder, "k", "st.global.u32 [words+64], 1;\n");
    Path patch = folder.resolve("fix.patch");
    assertThat(Call.of("advise", scenario, "--patch", patch).err())
        .contains("No patch was written");
    assertThat(patch).doesNotExist();
    assertThat(Call.of("advise", scenario, "--patch", folder.resolve("k.ptx")).err())
        .contains("would overwrite");
    Path notes = Files.writeString(folder.resolve("notes.yaml"), "--- # mine\nkey: 1\n");
    assertThat(Call.of("advise", scenario, "--patch", notes).err()).contains("would overwrite");
    Files.writeString(patch, "--- a/k.ptx\n+++ b/k.ptx\n");
    assertThat(Call.of("advise", scenario, "--patch", patch).exit()).isEqualTo(1);
    assertThat(Call.of("advise", scenario, "xla.one-shot", "--patch", patch).err())
        .contains("name one");
  }

  @Test
  void quietShowsOnlyWhatWentWrong() throws IOException {
    Path right = PtxScenario.write(folder, "right", "");
    assertThat(Call.of("check", "--quiet", right).out()).isEmpty();
    assertThat(Call.of("check", "--quiet", right, PtxScenario.write(folder, "wrong", SWAP)).out())
        .contains("wrong.yaml", "Data race", "Fix:", "2 inputs")
        .doesNotContain("right.yaml", "Trace", "Search");
  }

  @Test
  void colourIsForATerminalUnlessAskedFor() throws IOException {
    Path scenario = PtxScenario.write(folder, "k", SWAP);
    String coloured = Call.of("check", "--color", "always", scenario).out();
    assertThat(coloured).startsWith("\033[");
    assertThat(coloured.replaceAll("\033\\[[\\d;]*m", ""))
        .isEqualTo(Call.of("check", scenario).out());
    assertThat(new TextOptions().style(true, Map.of()).coloured()).isTrue();
    assertThat(new TextOptions().style(true, Map.of("NO_COLOR", "1")).coloured()).isFalse();
  }
}
