package dev.fenceline.cli.internal.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The readings of the fabric rules, and the switch for reductions. */
class ProfileTest {
  @TempDir Path folder;

  private static Path fabric(String name) {
    return Call.ROOT.resolve("scenarios/fabric/" + name + ".litmus");
  }

  @ParameterizedTest
  @CsvSource({
    "22-member-polls, coop-patterns, 1",
    "11-staged-by-fabric-release, fabric-release-stages, 1",
    "13-get, fetch-needs-no-fence, 0"
  })
  void aPassSaysWhichReadingItReliedOn(String name, String reading, int strictExit)
      throws IOException {
    String caveat = "relies on undocumented behaviour (" + reading + ")";
    Call text = Call.of("check", fabric(name));
    assertThat(text.exit()).isZero();
    assertThat(text.out()).contains("Assuming: " + reading, caveat);

    JsonNode json = Call.of("check", fabric(name), "--format=json").results().get(0);
    assertThat(json.get("assumptions"))
        .map(JsonNode::asText)
        .containsExactly(reading, "fabric-rules");
    assertThat(json.get("caveats").toString()).contains(caveat);

    assertThat(Call.of("check", fabric(name), "--strict").exit()).isEqualTo(strictExit);
    assertThat(Call.of("check", fabric(name), "--strict", "--assume", reading).exit()).isZero();
  }

  @Test
  void aPassThatNeedsNoOtherReadingListsTheFabricRules() {
    assertThat(Call.of("check", fabric("01-push-and-flag"), "--format=json").out())
        .contains("\"assumptions\":[\"fabric-rules\"]", "not run on fabric hardware");
  }

  @Test
  void aScenarioCanAskForTheStrictProfile() throws IOException {
    Path scenario = folder.resolve("polls.yaml");
    String text = "source: " + fabric("22-member-polls") + "\nexpect: allowed\nstrict: ";
    assertThat(Call.of("check", Files.writeString(scenario, text + "true")).exit()).isZero();
    assertThat(Call.of("check", Files.writeString(scenario, text + "false")).exit()).isEqualTo(1);
    assertThat(Call.of("check", scenario, "--strict").exit()).isZero();
    assertThat(Call.of("check", Files.writeString(scenario, text + "very")).err())
        .contains("expected `true` or `false`");
  }

  @Test
  void withoutReductionsThereAreMoreExecutionsAndTheSameVerdict() throws IOException {
    Path scenario =
        Files.writeString(
            folder.resolve("ring.yaml"), "kernel: nccl.lsa-barrier\nthreads: 1\nrepeat: 1");
    JsonNode reduced = Call.of("check", scenario, "--format=json").results().get(0);
    JsonNode whole =
        Call.of("check", scenario, "--format=json", "--no-reductions").results().get(0);
    assertThat(whole.get("verdict").asText())
        .isEqualTo(reduced.get("verdict").asText())
        .isEqualTo("pass");
    assertThat(whole.get("executions").asLong()).isGreaterThan(reduced.get("executions").asLong());
  }

  @Test
  void listNamesTheReadings() {
    assertThat(Call.of("list").out())
        .containsPattern("on unless --strict.*\\n +coop-patterns ")
        .containsPattern("whole program.*\\n(  .*\\n)*  merged-fabric-fences ");
  }
}
