package dev.fenceline.cli.internal.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The gallery's table, and the claims of its scenarios that their {@code expect} leaves out. */
class BugGalleryTest {
  private static final Path BUGS = Call.ROOT.resolve("scenarios/bugs");

  @Test
  void theTableGivesEachBugsKindsAndWhetherItNeedsWeakMemory() throws IOException {
    List<String[]> rows =
        Files.readAllLines(Call.ROOT.resolve("docs/bugs.md")).stream()
            .filter(line -> line.startsWith("| `"))
            .map(line -> line.split("[` ]*\\|[` ]*", -1))
            .toList();
    try (Stream<Path> files = Files.list(BUGS)) {
      assertThat(
              files
                  .map(file -> file.getFileName().toString())
                  .filter(name -> name.matches(".*-(before|after).yaml")))
          .containsExactlyInAnyOrderElementsOf(
              rows.stream()
                  .flatMap(row -> Stream.of(row[1] + "-before.yaml", row[1] + "-after.yaml"))
                  .toList());
    }
    for (String[] row : rows) {
      JsonNode findings =
          Call.of("check", BUGS.resolve(row[1] + "-before.yaml"), "--format", "json", "--no-try")
              .results()
              .get(0)
              .path("findings");
      assertThat(findings.findValuesAsText("kind")).as(row[1]).containsOnly(row[4].split(", ", -1));
      assertThat(findings.findValuesAsText("needsWeakMemory").contains("false"))
          .as(row[1])
          .isEqualTo(row[5].equals("no"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "04-relaxed-chain-after, --set=undo=block-count, fail",
    "04-relaxed-chain-after, --set=undo=done, fail",
    "04-relaxed-chain-after, --set=undo=acquire-fence, fail",
    "04-relaxed-chain-after, --set=undo=proxy-fence, pass",
    "11-no-exit-barrier-after, --model=sc, pass",
    "15-counter-per-chunk-after, --set=repair=fence, pass",
    "18-two-communicators-before, --set=sms=2, fail",
    "18-two-communicators-before, --set=sms=2 --assume=concurrent-streams, pass"
  })
  void aVariationHasItsVerdict(String name, String option, String verdict) throws IOException {
    List<Object> arguments =
        new ArrayList<>(
            List.of("check", BUGS.resolve(name + ".yaml"), "--format", "json", "--no-try"));
    arguments.addAll(List.of(option.split(" ")));
    Call call = Call.of(arguments.toArray());
    assertThat(call.column("verdict")).as(call.out()).containsExactly(verdict);
  }
}
