package dev.fenceline.cli.internal.command;

import static dev.fenceline.cli.internal.command.PtxScenario.BUMP;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.cli.Call;
import dev.fenceline.cli.internal.scenario.Scenario;
import dev.fenceline.cli.internal.scenario.ScenarioReader;
import dev.fenceline.internal.report.Report;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A baseline accepts what it names, wherever that moves, and nothing else. */
class BaselineTest {
  private static final String LARGE = "blocks: 40\nthreads: 128";

  /** The first thread writes a word that the others read. */
  private static final String PEEK =
      """
      @p st.global.u32 [words], 1;
      @!p ld.global.u32 v, [words];
      @!p red.global.add.u32 [words+4], v;
      """;

  @TempDir Path folder;
  private Path baseline;

  @BeforeEach
  void nameBaseline() {
    baseline = folder.resolve("accepted.json");
  }

  private Call record(Path input) {
    Call call = Call.of("check", input, "--write-baseline", baseline);
    assertThat(call.exit()).as(call.out() + call.err()).isZero();
    return call;
  }

  private Call gate(Path input) {
    return Call.of("check", input, "--baseline", baseline, "--format=json", "--timeout=30s");
  }

  private Path kernel(String body) throws IOException {
    return PtxScenario.write(folder, "k", body);
  }

  private static JsonNode firstFinding(Call call) throws IOException {
    assertThat(call.exit()).as(call.out() + call.err()).isEqualTo(1);
    return call.results().get(0).get("findings").get(0);
  }

  @Test
  void anEntrySurvivesCommentsBlanksAndARenamedFile() throws IOException {
    record(kernel(BUMP));
    String edited = "// why\n\n" + BUMP.replace("[words], v;", "[words],v;  // racy");
    Call call = gate(PtxScenario.write(folder.resolve("moved"), "other", edited));
    assertThat(call.exit()).isZero();
    assertThat(call.err()).isEmpty();
    assertThat(call.results().get(0).get("accepted")).hasSize(2);
  }

  @ParameterizedTest
  @ValueSource(strings = {"blocks: 1\nthreads: 2", LARGE})
  void aSecondRaceFailsOnAnyWordAndWithAnyText(String sizes) throws IOException {
    Path scenario = PtxScenario.write(folder, "k", BUMP, sizes);
    record(scenario);
    assertThat(gate(scenario).column("coverage")).containsExactly("exhaustive");
    for (String second :
        new String[] {
          "st.global.u32 [words+8], t;\n",
          "@p st.global.u32 [words], 7;\n",
          "st.global.u32 [words], v;\n"
        }) {
      PtxScenario.write(folder, "k", BUMP + second, sizes);
      assertThat(firstFinding(gate(scenario)).get("kind").asText()).isEqualTo("race");
      PtxScenario.write(folder, "k", second + BUMP, sizes);
      assertThat(firstFinding(gate(scenario)).get("kind").asText()).isEqualTo("race");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "assertion | @q trap;",
        "hang | L: ld.relaxed.gpu.global.u32 b, [words+8]; setp.eq.and.u32 q, b, 0, q; @q bra L;"
      })
  void whatAStaleValueLeadsToFails(String kind, String then) throws IOException {
    for (String sizes : new String[] {"blocks: 1\nthreads: 2", LARGE}) {
      record(PtxScenario.write(folder, "k", PEEK, sizes));
      String body = PEEK + "setp.eq.and.u32 q, v, 0, !p;\n" + then + "\n";
      assertThat(
              firstFinding(gate(PtxScenario.write(folder, "k", body, sizes))).get("kind").asText())
          .isEqualTo(kind);
    }
  }

  @Test
  void aSearchThatAnAcceptedRaceSwampsIsInconclusive() throws IOException {
    record(kernel(BUMP));
    // No execution takes the branch, but only all of them can show that.
    String body = BUMP + "setp.gt.u32 q, v, 1000;\n@q trap;\n";
    Path scenario = PtxScenario.write(folder, "k", body, "blocks: 1\nthreads: 64");
    Call call = Call.of("check", scenario, "--baseline", baseline, "--timeout=300ms");
    assertThat(call.exit()).isEqualTo(3);
  }

  @Test
  void aStoreThatARacyValueGuardsIsProvedAtAnySize() throws IOException {
    String most = "ld.global.u32 v, [words];\nsetp.gt.u32 q, t, v;\n@q st.global.u32 [words], t;\n";
    record(PtxScenario.write(folder, "k", most, LARGE));
    // The run never makes this store, but another execution does.
    String hidden = "setp.eq.u32 q, v, 1;\n@q st.global.u32 [words+8], t;\n";
    Path scenario = PtxScenario.write(folder, "k", most + hidden, "blocks: 1\nthreads: 4");
    assertThat(firstFinding(gate(scenario)).get("message").asText()).contains("words[2]");
  }

  @ParameterizedTest
  @ValueSource(strings = {"@p st.global.u32 [words+64], 1;", "@p trap;"})
  void whatAnAcceptedFindingStopsAThreadBeforeIsNotPassed(String stop) throws IOException {
    Call call = Call.of("check", kernel(stop + "\n" + BUMP), "--write-baseline", baseline);
    assertThat(call.out().replaceAll("\\s+", " ")).contains("Accepted: ", "was not checked");
    assertThat(call.exit()).isEqualTo(3);
  }

  @Test
  void anEntryDoesNotCoverACopyThatIsCheckedBesideItsOwnFile() throws IOException {
    record(kernel(BUMP));
    PtxScenario.write(folder, "copy", BUMP);
    assertThat(gate(folder).column("verdict")).containsExactly("fail", "pass");
  }

  @Test
  void reasonsAreKeptAndStaleEntriesAreReportedAndThenDropped() throws IOException {
    String other = "st.global.u32 [words+8], t;\n";
    Path scenario = kernel(BUMP + other);
    record(scenario);
    String explained =
        Files.readString(baseline).replace("\"reason\": \"\"", "\"reason\": \"a hint\"");
    Files.writeString(baseline, explained);
    record(scenario);
    assertThat(baseline).hasContent(explained);

    Call call = gate(kernel(BUMP));
    assertThat(call.exit()).isZero();
    assertThat(call.err())
        .contains("1 stale entry", "race at `st.global.u32 [words+8], t;` in k (a hint)");
    record(scenario);
    assertThat(Files.readString(baseline))
        .contains("a hint")
        .doesNotContain("words+8", folder.toString());
  }

  @Test
  void aSimulationGoesOnPastAcceptedFindings() throws IOException {
    record(kernel(BUMP));
    Object[] words = {"simulate", kernel(BUMP), "--runs=5", "--baseline", baseline};
    assertThat(Call.of(words).exit()).isZero();
    kernel(BUMP + "st.global.u32 [words+8], t;\n");
    assertThat(Call.of(words).out()).contains("Data race on words[2]", "--baseline");
  }

  @Test
  void theManyThreadsOfAnAcceptedRaceHideNoOtherFromASimulation() throws IOException {
    String sizes = "blocks: 1\nthreads: 64";
    record(PtxScenario.write(folder, "k", BUMP, sizes));
    Path scenario =
        PtxScenario.write(folder, "k", BUMP + "bar.sync 0;\nst.global.u32 [words+8], t;\n", sizes);
    assertThat(Call.of("simulate", scenario, "--baseline", baseline).out())
        .contains("Data race on words[2]");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "@p trap;",
        "L: ld.relaxed.gpu.global.u32 b, [words+8]; setp.eq.u32 q, b, 0; @q bra L;"
      })
  void aSimulationWhoseEveryRunStopsAtAnAcceptedFindingIsInconclusive(String stop)
      throws IOException {
    Path scenario = kernel(stop + "\n" + BUMP);
    Call call = Call.of("simulate", scenario, "--runs=3", "--write-baseline", baseline);
    assertThat(call.out().replaceAll("\\s+", " ")).contains("Accepted: ", "was not checked");
    assertThat(call.exit()).isEqualTo(3);
  }

  @Test
  void aSimulationPassesIfSomeRunGetsPastAnAcceptedTrap() throws IOException {
    Path scenario =
        PtxScenario.write(
            folder,
            "k",
            "atom.global.add.u32 v, [words], 1;\nsetp.eq.and.u32 q, v, 0, p;\n@q trap;\n",
            "blocks: 2\nthreads: 1");
    Call call = Call.of("simulate", scenario, "--runs=30", "--write-baseline", baseline);
    assertThat(call.out()).contains("Accepted: ");
    assertThat(call.exit()).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void theEntriesOfAnInputThatIsExcludedOrSkippedAreKept(boolean skipped) throws IOException {
    kernel(BUMP);
    String other = "st.global.u32 [words+8], t;\n";
    PtxScenario.write(folder, "slow", other);
    record(folder);
    String whole = Files.readString(baseline);
    if (skipped) {
      PtxScenario.write(folder, "slow", other, "command: simulate\nblocks: 1\nthreads: 2");
    }
    Call call =
        Call.of(
            "check", folder, "--exclude", skipped ? "x" : "slow*", "--write-baseline", baseline);
    assertThat(call.exit()).isZero();
    assertThat(call.err()).doesNotContain("stale");
    assertThat(baseline).hasContent(whole);
  }

  /** Writes a source, and gives the directive that puts the code after it on its first line. */
  private String placedIn(int number, String name, String line) throws IOException {
    Files.writeString(folder.resolve(name), line + "\n");
    return ".loc " + number + " 1 1\n";
  }

  private Path kernelFrom(String body, String... sources) throws IOException {
    Path scenario = kernel(body);
    for (int i = 0; i < sources.length; i++) {
      Files.writeString(
          folder.resolve("k.ptx"),
          ".file %s \"%s\"\n".formatted(i + 1, sources[i]),
          StandardOpenOption.APPEND);
    }
    return scenario;
  }

  @Test
  void aDivisionInPythonIsNoComment() throws IOException {
    String store = "st.global.u32 [words], t;\n";
    Path scenario = kernelFrom(placedIn(1, "k.py", "store(out + i // 2)") + store, "k.py");
    record(scenario);
    placedIn(1, "k.py", "store(out + i // 2)#a hint");
    assertThat(gate(scenario).exit()).isZero();
    placedIn(1, "k.py", "store(out + i // 4)");
    assertThat(gate(scenario).exit()).isEqualTo(1);
  }

  @Test
  void aLineThatRacesWithItselfDoesNotCoverItsRaceWithALikeLineElsewhere() throws IOException {
    String own = placedIn(1, "a.cuh", "*n = t;") + "st.global.u32 [words], t;\n";
    String like = placedIn(2, "b.cuh", "*n = t;") + "@p st.global.u32 [words], t;\n";
    record(kernelFrom(own, "a.cuh"));
    assertThat(gate(kernelFrom(own + like, "a.cuh", "b.cuh")).exit()).isEqualTo(1);
  }

  @Test
  void noFixIsTriedWhileFindingsAreRecorded() throws IOException {
    Scenario scenario = ScenarioReader.read(kernel(BUMP));
    Report report = Report.builder("k", MemoryModel.PTX).build();
    CheckCommand check = new CheckCommand();
    assertThat(check.effort(scenario, report, 1)).contains(PatchTrials.Effort.QUICK);
    check.baseline.written = baseline;
    assertThat(check.effort(scenario, report, 1)).contains(PatchTrials.Effort.NONE);
  }

  @Test
  void anAcceptedFinalDoesNotCoverAnotherOnItsLine() throws IOException {
    Path scenario = kernel("@p st.global.u32 [words], 1;\n");
    String both =
        Files.readString(scenario)
            .replace("count: 4}", "count: 4, final: 0}, more: {type: u32, count: 4, final: 0}");
    record(Files.writeString(scenario, both));
    Files.writeString(scenario, both.replace("args: [words]", "args: [more]"));
    assertThat(firstFinding(gate(scenario)).get("message").asText()).contains("more[0]");
  }

  @Test
  void aDamagedOrForeignFileIsRefusedAndNeverReplaced() throws IOException {
    Path scenario = kernel(BUMP);
    record(scenario);
    String whole = Files.readString(baseline);
    String[][] cases = {
      {whole.substring(0, whole.length() / 2), "the file ends too soon"},
      {"{\"runs\": []}", "no baseline"},
      {whole.replace("\"format\": 1", "\"format\": 2"), "has format 2"},
      {whole.replace("\"reason\"", "\"raeson\""), "unknown key `raeson`"},
      {whole.replace("\"race\"", "\"rice\""), "did you mean `race`?"}
    };
    for (String[] damage : cases) {
      Files.writeString(baseline, damage[0]);
      for (String option : new String[] {"--baseline", "--write-baseline"}) {
        Call call = Call.of("check", scenario, option, baseline);
        assertThat(call.exit()).isEqualTo(2);
        assertThat(call.err()).contains(baseline.toString(), damage[1]);
        assertThat(baseline).hasContent(damage[0]);
      }
    }
  }

  @Test
  void aCheckThatIsRefusedOrCutShortLosesNoEntry() throws IOException {
    Path scenario = kernel(BUMP);
    record(scenario);
    String whole = Files.readString(baseline);
    assertThat(
            Call.interruptedWhen(() -> true, "check", scenario, "--write-baseline", baseline)
                .exit())
        .isEqualTo(3);
    assertThat(Call.of("check", kernel("nonsense;\n"), "--write-baseline", baseline).exit())
        .isEqualTo(2);
    assertThat(baseline).hasContent(whole);
  }
}
