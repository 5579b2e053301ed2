package dev.fenceline.cli.internal.command;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.fenceline.cli.Call;
import java.io.IOException;
import java.io.StringReader;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.w3c.dom.Element;
import org.xml.sax.InputSource;

/** What editors and CI servers are told of a race in a file with an awkward name. */
class FormatsTest {
  private static final String NAME = "a <b>&#%41 [x](y) {0}\u001b[31m\nPASS";
  private static final int LINE = 13;

  @TempDir Path folder;
  private Path scenario;
  private Path source;

  @BeforeEach
  void writeKernel() throws IOException {
    scenario = PtxScenario.write(folder, NAME, "  st.global.u32 [words], t;\n");
    source = folder.resolve(NAME + ".ptx").toRealPath();
  }

  @Test
  void jsonGivesTheCauseTheFixAndAPathFromTheCurrentFolder() throws IOException {
    JsonNode finding =
        Call.of("check", scenario, "--format=json").results().get(0).at("/findings/0");
    assertThat(finding.get("severity").asText()).isEqualTo("error");
    assertThat(finding.get("why").asText()).isNotBlank();
    assertThat(finding.get("fix").asText()).isNotBlank();
    assertThat(finding.at("/sites/0/function").asText()).isEqualTo("k");
    Path path = Path.of(finding.at("/sites/0/path").asText());
    assertThat(path).isRelative();
    assertThat(path.toRealPath()).isEqualTo(source);
  }

  @Test
  void sarifPointsAtTheLineWithAFingerprintThatSurvivesItsMove() throws IOException {
    JsonNode result = sarifResult();
    assertThat(result.get("ruleId").asText()).isEqualTo("race");
    assertThat(result.get("level").asText()).isEqualTo("error");
    assertThat(result.at("/message/text").asText()).contains("\\[x\\](y) {{0}}", "Fix: ");
    JsonNode location = result.at("/locations/0/physicalLocation");
    assertThat(
            Path.of(URI.create(location.at("/artifactLocation/uri").asText()).getPath())
                .toRealPath())
        .isEqualTo(source);
    assertThat(location.get("region"))
        .hasToString("{\"startLine\":" + LINE + ",\"startColumn\":3}");

    Files.writeString(source, "// moved\n" + Files.readString(source));
    assertThat(sarifResult().get("partialFingerprints"))
        .hasSize(1)
        .isEqualTo(result.get("partialFingerprints"));
  }

  @Test
  void gccLinesAllHaveAPlace() throws IOException {
    Files.writeString(folder.resolve("bad.yaml"), "thread: 2");
    Call call = Call.of("check", folder, "--format=gcc");
    assertThat(call.out().lines()).allMatch(line -> line.matches(".+:\\d+:\\d+: (error|note): .+"));
    assertThat(call.out())
        .contains(".ptx:" + LINE + ":3: error: Data race", "bad.yaml:1:1: error: unknown key");
  }

  @Test
  void junitIsWellFormedAndTimed() throws Exception {
    Element suite =
        DocumentBuilderFactory.newDefaultInstance()
            .newDocumentBuilder()
            .parse(
                new InputSource(
                    new StringReader(Call.of("check", scenario, "--format=junit").out())))
            .getDocumentElement();
    Element only = (Element) suite.getElementsByTagName("testcase").item(0);
    assertThat(only.getAttribute("name")).contains("a <b>&#%41");
    assertThat(only.getAttribute("time"))
        .matches("\\d+\\.\\d{3}")
        .isEqualTo(suite.getAttribute("time"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"check", "simulate"})
  void noNameActsOnTheTerminalOrStartsALine(String command) throws IOException {
    Files.writeString(folder.resolve(NAME + ".yml"), "[");
    for (String format : new String[] {"text", "gcc", "json", "sarif"}) {
      Call call =
          Call.of(
              command,
              folder,
              "--sweep=threads=2",
              "--format",
              format,
              "--witness",
              folder.resolve(NAME));
      assertThat(call.out() + call.err()).contains("a <b>").doesNotContain("\u001b", "\nPASS");
    }
  }

  @Test
  void aWitnessAndAPageHoldNoAbsolutePath() throws IOException {
    Path witness = folder.resolve("run.witness");
    Path page = folder.resolve("run.html");
    Path relative = Path.of("").toAbsolutePath().relativize(scenario);
    Call.of("check", relative, "--witness", witness, "--report", page);
    assertThat(Files.readString(witness)).contains("\"path\"").doesNotContain(folder.toString());
    assertThat(Files.readString(page)).doesNotContain("\"" + folder, "\"path\":");
  }

  private JsonNode sarifResult() throws IOException {
    return new ObjectMapper()
        .readTree(Call.of("check", scenario, "--format=sarif").out())
        .at("/runs/0/results/0");
  }
}
