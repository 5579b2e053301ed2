package dev.fenceline.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.fenceline.cli.internal.witness.WitnessFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Files that an earlier release wrote or accepted. They are never edited or made again. */
class CompatibilityTest {
  private static final Path RELEASE =
      Call.ROOT.resolve("sim-cli/src/test/resources/dev/fenceline/cli/release-0.1.0");

  static Stream<Path> witnesses() throws IOException {
    try (Stream<Path> files = Files.list(RELEASE.resolve("witnesses"))) {
      return files.sorted().toList().stream();
    }
  }

  @Test
  void scenariosAndJavaKernelsMeetWhatTheyExpect() throws IOException {
    Call call = Call.of("check", "--format", "json", RELEASE.resolve("scenarios"));
    assertThat(call.exit()).as(call.out() + call.err()).isZero();
    assertThat(call.column("file").stream().map(file -> Path.of(file).getFileName().toString()))
        .contains("built-in.yaml", "fabric.yaml", "hand-over-relaxed.json", "litmus.yaml")
        .hasSize(10);
  }

  @ParameterizedTest
  @MethodSource("witnesses")
  void nothingInAWitnessIsLost(Path file) throws IOException {
    String stored = Files.readString(file);
    String again = WitnessFile.encode(WitnessFile.replay(file.toString(), stored)).orElseThrow();
    ObjectMapper json = new ObjectMapper();
    assertHolds(json.readTree(again), json.readTree(stored), "");
  }

  @ParameterizedTest
  @MethodSource("witnesses")
  void aWitnessReplaysAsTextAndAsAPage(Path file, @TempDir Path folder) throws IOException {
    JsonNode stored = new ObjectMapper().readTree(file.toFile());
    Path page = folder.resolve("page.html");
    Call call = Call.of("replay", file, "--report", page);
    assertThat(call.exit())
        .as(call.err())
        .isEqualTo(stored.get("verdict").asText().equals("pass") ? 0 : 1);
    assertThat(call.out()).contains(stored.get("name").asText());
    assertThat(Files.readString(page)).contains(stored.get("name").asText());
    for (JsonNode finding : stored.get("findings")) {
      assertThat(call.out()).containsIgnoringWhitespaces(finding.get("message").asText());
    }
  }

  /** A later release may add keys. */
  private static void assertHolds(JsonNode now, JsonNode stored, String path) {
    if (stored.isObject()) {
      stored
          .properties()
          .forEach(
              key ->
                  assertHolds(now.path(key.getKey()), key.getValue(), path + "/" + key.getKey()));
    } else if (stored.isArray()) {
      assertThat(now.size()).as(path).isEqualTo(stored.size());
      for (int i = 0; i < stored.size(); i++) {
        assertHolds(now.get(i), stored.get(i), path + "/" + i);
      }
    } else {
      assertThat(now.toString()).as(path).isEqualTo(stored.toString());
    }
  }
}
