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
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** From the command line to a verdict, through nvcc and the stand-in runtime. */
class NativeHostTest {
  private static final Path SOURCE =
      Call.ROOT.resolve(
          "sim-cli/src/test/resources/dev/fenceline/cli/internal/command/whole-program.cu");

  @TempDir Path folder;

  private static void requireNvcc() {
    boolean canRun =
        new Toolkit(System.getenv(), InputClock.unwatched()).nvcc().isPresent()
            && System.getProperty("os.name").equals("Linux")
            && System.getProperty("os.arch").equals("amd64");
    if (!canRun) {
      System.err.println("Skipped: whole programs need nvcc, on Linux and x86-64.");
    }
    assumeTrue(canRun);
  }

  @ParameterizedTest
  @CsvSource({
    "right, 0, PASS",
    "early, 1, whole-program.cu:21",
    "freed, 1, use after free: the host accesses result",
    "device, 1, whole-program.cu:17",
    "callback, 3, cudaLaunchHostFunc is not supported"
  })
  void theHostsPartIsChecked(String mistake, int exit, String said) {
    requireNvcc();
    Call call = Call.of("check", SOURCE, "-DFACTOR=2", "--no-try", "--", mistake);
    assertThat(call.out().replaceAll("\\s+", " ")).contains(said);
    assertThat(call.exit()).isEqualTo(exit);
  }

  @Test
  void aScenariosHostThatHangsIsKilled() throws IOException {
    requireNvcc();
    Files.writeString(
        folder.resolve("hang.yaml"),
        "{program: '%s', args: [hang], params: {FACTOR: 2}}".formatted(SOURCE));
    Call call = Call.of("check", folder, "--timeout", "1s");
    assertThat(call.out()).contains("time ran out");
    assertThat(call.exit()).isEqualTo(3);
    assertThat(
            ProcessHandle.current()
                .descendants()
                .flatMap(process -> process.info().command().stream()))
        .noneMatch(command -> command.endsWith("/program") || command.endsWith("/supervisor"));
  }

  @Test
  void whatIsNoProgramIsRefusedBeforeAnythingIsBuilt() throws IOException {
    Path kernel = Files.writeString(folder.resolve("kernel.cu"), "__global__ void k() {}");
    assertThat(Call.of("check", kernel).err())
        .contains("no main()", "`fenceline new " + kernel + "`");
    assertThat(Call.of("check", "xla.barrier", "-DN=1").err())
        .contains("-DN=1: this is for the sources of a whole program");
    assertThat(Call.of("check", SOURCE, "--set", "threads=2").err())
        .contains("makes its own launches");
    Path scenario =
        Files.writeString(folder.resolve("both.yaml"), "{program: kernel.cu, launches: []}");
    assertThat(Call.of("check", scenario).err()).contains("`launches` does not go with `program`");
  }
}
