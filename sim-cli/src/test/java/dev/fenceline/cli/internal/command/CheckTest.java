package dev.fenceline.cli.internal.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fenceline.cli.Call;
import dev.fenceline.cli.internal.io.Position;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Whole runs, from a file to a verdict. */
class CheckTest {
  private static final Path SCENARIOS = Call.ROOT.resolve("scenarios");

  @TempDir Path folder;
  private Path scenario;
  private Path kernel;

  @BeforeEach
  void writeStarter() {
    assertThat(Call.of("new", folder.resolve("hand over")).exit()).isZero();
    scenario = folder.resolve("hand over.yaml");
    kernel = folder.resolve("HandOver.java");
  }

  private static void edit(Path file, String old, String replacement) throws IOException {
    assertThat(Files.readString(file)).contains(old);
    Files.writeString(file, Files.readString(file).replace(old, replacement));
  }

  private void dropTheRelease() throws IOException {
    edit(kernel, "1, RELEASE", "1, RELAXED");
  }

  private String site(String code) throws IOException {
    String text = Files.readString(kernel);
    return "HandOver.java:" + Position.of("", text, text.indexOf(code)).line();
  }

  @Test
  void everyShippedScenarioDoesWhatItSays() {
    Call call = Call.of("check", SCENARIOS, "--timeout", "10m");
    assertThat(call.exit()).as(call.out() + call.err()).isZero();
  }

  @Test
  void theExampleInTheManualDoesWhatItSays() throws IOException {
    String manual = Files.readString(Call.ROOT.resolve("docs/scenarios.md"));
    Files.writeString(scenario, manual.split("```(yaml)?", -1)[1]);
    assertThat(Call.of("check", scenario, "--format=json").column("expectMet"))
        .containsExactly("true");
  }

  @Test
  void theStarterPasses() throws IOException {
    Call call = Call.of("check", scenario, "--format", "JSON");
    assertThat(call.column("verdict")).containsExactly("pass");
    assertThat(call.column("expectMet")).containsExactly("true");
    assertThat(call.exit()).isZero();
  }

  @Test
  void aFailureIsSavedAndReplaysWithoutItsSource() throws IOException {
    dropTheRelease();
    Path witness = folder.resolve("run.witness");
    Call checked = Call.of("check", scenario, "--witness", witness, "--format=json");
    assertThat(checked.exit()).isEqualTo(1);
    Files.delete(kernel);

    Call replayed = Call.of("replay", witness);
    assertThat(replayed.out()).contains("t.store(data.on(next).at(slot), 42);");
    assertThat(replayed.exit()).isEqualTo(1);
    JsonNode result = Call.of("replay", witness, "--format=json").results().get(0);
    assertThat(result.get("findings")).isEqualTo(checked.results().get(0).get("findings"));
  }

  @Test
  void aPassLeavesTheWitnessFileAlone() throws IOException {
    Path witness = folder.resolve("run.witness");
    Call.of("check", "xla.one-shot", "--set=variant=upstream", "--witness", witness);
    String earlier = Files.readString(witness);
    assertThat(Call.of("check", scenario, "--witness", witness).exit()).isZero();
    assertThat(witness).hasContent(earlier);
  }

  @Test
  void expectNamesKindsAndSites() throws IOException {
    dropTheRelease();
    String sites = site("t.store(data") + "," + site("t.load(data");
    edit(scenario, "repeat: 3", "repeat: 1");
    edit(scenario, "expect: pass", "expect: [race@" + sites + ", assertion]\nexpectOnly: true");
    assertThat(Call.of("check", scenario).exit()).isZero();

    edit(scenario, ", assertion", "");
    Call call = Call.of("check", scenario);
    assertThat(call.out()).contains("NOT AS EXPECTED", "found assertion@");
    assertThat(call.exit()).isEqualTo(1);
  }

  @Test
  void setAndAssumeVoidTheExpectation() throws IOException {
    dropTheRelease();
    edit(scenario, "expect: pass", "expect: race");
    assertThat(Call.of("check", scenario).exit()).isZero();
    assertThat(Call.of("check", scenario, "--set", "GPUS=3").exit()).isEqualTo(1);

    Call assumed = Call.of("check", scenario, "--assume=flags-release", "--format=json");
    assertThat(assumed.out())
        .contains("\"verdict\":\"pass\"", "\"assumptions\":[\"flags-release\"]")
        .doesNotContain("expectMet");
    assertThat(Call.of("check", scenario, "--model=sc", "--format=json").column("verdict"))
        .containsExactly("pass");
  }

  @Test
  void anUnknownAssumptionIsPlaced() throws IOException {
    edit(scenario, "expect: pass", "assume: [atomic-8, pols-acquire]");
    assertThat(Call.of("check", scenario).err())
        .startsWith(scenario + ":7:20: ")
        .contains("did you mean `polls-acquire`?");
  }

  @Test
  void aLitmusScenarioExpectsItsAnswer() throws IOException {
    Path test = SCENARIOS.resolve("litmus/message-passing-relaxed.litmus");
    Files.writeString(scenario, "source: " + test + "\nexpect: allowed");
    assertThat(Call.of("check", scenario).exit()).isZero();
    edit(scenario, "allowed", "forbidden");
    assertThat(Call.of("check", scenario).exit()).isEqualTo(1);
  }

  @Test
  void outputIsTheSameForAnyNumberOfWorkers() {
    Path tests = SCENARIOS.resolve("litmus");
    assertThat(Call.of("check", scenario, tests, "--workers=4"))
        .isEqualTo(Call.of("check", scenario, tests, "--workers=1"));
  }

  @Test
  void listShowsParamsAndAssumptions() {
    assertThat(Call.of("list").out()).contains("xla.one-shot", "variant=repaired", "polls-acquire");
  }
}
