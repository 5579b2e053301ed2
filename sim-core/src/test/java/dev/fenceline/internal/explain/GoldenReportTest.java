package dev.fenceline.internal.explain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.Kernel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** To accept changed reports, run with {@code -Dfenceline.golden=update} and read the diff. */
class GoldenReportTest {
  private static final Path FOLDER =
      Path.of(System.getProperty("fenceline.root"), "sim-core/src/test/resources/golden");

  private static void assertGolden(String name, Kernel kernel) throws IOException {
    Settings size =
        new Settings(Map.of("gpus", 2, "blocks", 1, "threads", 1, "repeat", 1), Map.of());
    Program staged = Stager.stage(kernel, size);
    Program program =
        new Program(name, staged.machine(), staged.regions(), staged.launches(), null);
    // How far the search went is up to the engine.
    String text =
        Verifier.check(program, Options.DEFAULT).text().replaceAll("(?s)\n  Search: .*", "");
    Path file = FOLDER.resolve(name + ".txt");
    if ("update".equals(System.getProperty("fenceline.golden"))) {
      Files.writeString(file, text);
    }
    assertThat(text).isEqualTo(Files.readString(file));
    assertThat(text.lines()).hasSizeLessThanOrEqualTo(40).allMatch(line -> line.length() <= 100);
  }

  @Test
  void race() throws IOException {
    assertGolden("relaxed-wait", GoldenKernels::relaxedWait);
  }

  @Test
  void hang() throws IOException {
    assertGolden("overtaken-wait", GoldenKernels::overtakenWait);
  }

  @Test
  void assertion() throws IOException {
    assertGolden("stale-value", GoldenKernels::staleValue);
  }

  @Test
  void misuse() throws IOException {
    assertGolden("out-of-bounds", GoldenKernels::outOfBounds);
  }
}
