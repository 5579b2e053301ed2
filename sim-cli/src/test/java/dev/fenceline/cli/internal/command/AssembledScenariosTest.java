package dev.fenceline.cli.internal.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fenceline.cli.Call;
import dev.fenceline.cli.internal.input.Input;
import dev.fenceline.cli.internal.input.Inputs;
import dev.fenceline.cli.internal.input.Programs;
import dev.fenceline.cli.internal.input.UnavailableException;
import dev.fenceline.internal.device.UnsupportedFeatures;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.ptx.internal.writer.HarnessPtx;
import dev.fenceline.ptx.internal.writer.UnprintableException;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * NVIDIA's assembler accepts what the cuda backend would load. It needs {@code ptxas}, and no GPU.
 */
class AssembledScenariosTest {
  @TempDir Path folder;

  @BeforeAll
  static void ptxasIsInstalled() {
    assumeTrue(
        Stream.of(System.getenv("PATH").split(File.pathSeparator, -1))
            .anyMatch(entry -> Files.isExecutable(Path.of(entry, "ptxas"))),
        "ptxas is not on the PATH");
  }

  @Test
  void everySupportedScenarioAssembles() throws Exception {
    assertThat(assemble("scenarios", false)).isGreaterThan(120);
  }

  @Test
  void soDoRanksOnSeparateGpus() throws Exception {
    assertThat(assemble("scenarios/nvshmem/barrier.yaml", true)).isOne();
    assertThat(assemble("scenarios/litmus/scope-relay.litmus", true)).isOne();
  }

  /** Returns how many different modules there were. */
  private int assemble(String path, boolean separate) throws IOException, InterruptedException {
    Set<String> modules = new HashSet<>();
    for (Input input : Inputs.named(List.of(Call.ROOT.resolve(path).toString()))) {
      Optional<String> ptx = print((Input.Ready) input, separate);
      if (ptx.isPresent() && modules.add(ptx.get())) {
        Files.writeString(folder.resolve("in.ptx"), ptx.get());
        Process ptxas =
            new ProcessBuilder("ptxas", "-arch=sm_90", "-O0", "-o", "out.cubin", "in.ptx")
                .directory(folder.toFile())
                .redirectErrorStream(true)
                .start();
        String said = new String(ptxas.getInputStream().readAllBytes(), UTF_8);
        assertThat(ptxas.waitFor()).as("%s: %s", input.file(), said).isZero();
      }
    }
    return modules.size();
  }

  private static Optional<String> print(Input.Ready input, boolean separate) {
    try {
      return input.scenario().forSimulation()
          ? Optional.empty()
          : Programs.run(input.scenario(), program -> print(program, separate));
    } catch (UnavailableException noNvcc) {
      return Optional.empty();
    }
  }

  private static Optional<String> print(Program program, boolean separate) {
    Threads threads = new Threads(program);
    try {
      return UnsupportedFeatures.in(threads).isPresent()
          ? Optional.empty()
          : Optional.of(HarnessPtx.of(threads, separate).text());
    } catch (UnprintableException refused) {
      return Optional.empty();
    }
  }
}
