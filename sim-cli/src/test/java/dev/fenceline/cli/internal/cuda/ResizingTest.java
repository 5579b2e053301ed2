package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fenceline.cli.internal.input.Programs;
import dev.fenceline.cli.internal.io.InputClock;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.ScenarioReader;
import dev.fenceline.cli.internal.scenario.Source;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Resizer;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ResizingTest {
  private static final String PTX =
      """
      .version 8.0
      .target sm_90
      .address_size 64
      .visible .entry k() { ret; }
      """;

  @TempDir Path folder;

  private Scenario scenario(String text) throws IOException {
    return ScenarioReader.read(Files.writeString(folder.resolve("s.yaml"), text));
  }

  private Resizer resizer(String text) throws IOException {
    Files.writeString(folder.resolve("k.ptx"), PTX);
    return Programs.run(scenario(text), InputClock.unwatched(), (program, resizer) -> resizer);
  }

  private static List<Integer> blocks(Program program) {
    return program.launches().stream().map(launch -> launch.blocks().size()).toList();
  }

  @Test
  void aBuiltInKernelGivesItsSizesAndRefusesBadOnes() throws IOException {
    Resizer resizer =
        resizer("name: mine\nkernel: xla.one-shot\ngpus: 4\nthreads: 4\nblocks: 6\nsms: 9");
    assertThat(resizer.sizes())
        .containsAllEntriesOf(Map.of("gpus", 4, "nodes", 1, "blocks", 6, "sms", 9))
        .containsKeys("threads", "repeat");
    Program small = resizer.at(Map.of("gpus", 2, "blocks", 3, "repeat", 1)).orElseThrow();
    assertThat(small.name()).isEqualTo("mine");
    assertThat(small.machine().gpus()).isEqualTo(2);
    assertThat(blocks(small)).contains(3).doesNotContain(6);
    assertThat(resizer.at(Map.of("nodes", 3))).isEmpty();
  }

  @Test
  void aLaunchOfItsOwnSizeShrinksButNeverGrows() throws IOException {
    Resizer resizer =
        resizer(
            "source: k.ptx\ngpus: 1\nlaunches: [{kernel: k, blocks: 1}, {kernel: k, blocks: [4, 2], threads: 64}]");
    assertThat(resizer.sizes())
        .isEqualTo(
            Map.of("gpus", 1, "nodes", 1, "repeat", 1, "blocks", 8, "threads", 64, "sms", 132));
    assertThat(blocks(resizer.at(Map.of("blocks", 4)).orElseThrow())).containsExactly(1, 4);
    assertThat(blocks(resizer.at(resizer.sizes()).orElseThrow())).containsExactly(1, 8);
  }

  @Test
  void aShapeThatTheScenarioRefusesIsEmpty() throws IOException {
    Resizer resizer =
        resizer(
            "source: k.ptx\ngpus: 4\nblocks: 4\nlaunches: [{kernel: k, ranks: 1, blocks: blocks / 2}]");
    assertThat(blocks(resizer.at(Map.of("gpus", 2, "blocks", 2)).orElseThrow())).containsExactly(1);
    assertThat(resizer.at(Map.of("gpus", 1))).isEmpty();
    assertThat(resizer.at(Map.of("blocks", 1))).isEmpty();
    assertThat(resizer.at(Map.of("nodes", 0))).isEmpty();
  }

  @Test
  void nvccCompilesAgainOnlyForAMacroThatSomeFileExpands() throws IOException {
    String path = System.getenv("PATH");
    assumeTrue(
        Stream.of(path.split(File.pathSeparator, -1))
            .anyMatch(entry -> Files.isExecutable(Path.of(entry, "nvcc"))),
        "nvcc is not on the PATH");
    Files.writeString(
        folder.resolve("sizes.h"),
        "#define JOIN(a, b) a##b\n#if JOIN(WOR, LD) < 2\n#error too few\n#endif\n");
    Files.writeString(folder.resolve("k.cu"), "#include \"sizes.h\"\n__global__ void k() {}");
    Scenario scenario =
        scenario(
            "source: k.cu\ngpus: 2\nblocks: 4\nparams: {WORLD: gpus, COUNT: 2 * blocks}\nlaunches: [{kernel: k}]");
    CudaPrograms programs =
        new CudaPrograms(
            scenario,
            (Source.Cuda) scenario.source(),
            Map.of("PATH", path, "XDG_CACHE_HOME", folder.resolve("cache").toString()),
            InputClock.unwatched());
    programs.build();

    assertThat(programs.at(Map.of("gpus", 1))).as("the header refuses it").isEmpty();
    assertThat(programs.at(Map.of("blocks", 2))).isPresent();
    Files.writeString(folder.resolve("k.cu"), "#error nvcc ran again");
    assertThat(programs.at(Map.of("blocks", 1, "repeat", 2))).isPresent();
  }
}
