package dev.fenceline.cli.internal.witness;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Trace;
import dev.fenceline.internal.report.text.TextReport;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class WitnessFileTest {
  private static final Site CHAIN =
      new Site(
          List.of(
              new Site.Frame("Port.java", 7, "signal", ""),
              new Site.Frame("Küche.java", 30, "run", "signal(\"\u001b\");")),
          1);
  private static final Site PLAIN = Site.of("a.cu", 12, "data[0] = 7;");
  private static final Trace TRACE =
      new Trace(
          List.of(
              new Trace.Lane(
                  "P0", List.of(new Trace.Step(1, "store 7 to x", PLAIN, List.of(), true, true))),
              new Trace.Lane(
                  "P1",
                  List.of(new Trace.Step(2, "load 7 from x", CHAIN, List.of(1), false, false)))));

  /** Uses every key of the format. */
  private static final Report EVERYTHING =
      new Report(
          "everything",
          MemoryModel.PTX,
          "2 threads",
          Verdict.FAIL,
          Report.Coverage.BOUNDED,
          List.of("a caveat"),
          List.of("a note"),
          List.of("atomic-8"),
          3,
          2,
          List.of(PLAIN),
          List.of(
              new Diagnosis(
                  FindingKind.RACE,
                  "Data race on x.",
                  List.of(new Diagnosis.Party("P0", "writes x", PLAIN)),
                  List.of(
                      new Diagnosis.Link("No release.", "Make this store release.sys.", CHAIN),
                      new Diagnosis.Link("No wait.", "", null)),
                  TRACE,
                  Optional.of(true),
                  List.of("flags-release@a.cu:12")),
              new Diagnosis(
                  FindingKind.HANG,
                  "Hang.",
                  List.of(),
                  List.of(),
                  new Trace(List.of()),
                  Optional.empty(),
                  List.of())),
          new Report.Answer(
              "exists (x == 7)",
              true,
              true,
              List.of("x"),
              List.of(new Report.Outcome(List.of(Long.MIN_VALUE), false)),
              TRACE));

  /** Never write this file again: every later release must open it. */
  private static String stored() throws IOException {
    try (InputStream in = WitnessFileTest.class.getResourceAsStream("format-1.json")) {
      return new String(in.readAllBytes(), UTF_8);
    }
  }

  private static void assertRefused(String text, String reason) {
    assertThatThrownBy(() -> WitnessFile.replay("w.json", text))
        .isInstanceOf(BadInputException.class)
        .hasMessageMatching("w\\.json:\\d+:\\d+: .*")
        .hasMessageContaining(reason);
  }

  @Test
  void everyFieldSurvives() {
    assertThat(WitnessFile.replay("w.json", WitnessFile.encode(EVERYTHING).orElseThrow()))
        .isEqualTo(EVERYTHING);
  }

  @Test
  void storedWitnessStillOpens() throws IOException {
    assertThat(WitnessFile.replay("w.json", stored())).isEqualTo(EVERYTHING);
    assertThat(WitnessFile.replay("w.json", "\uFEFF" + stored().replace("\n", "\r\n")))
        .isEqualTo(EVERYTHING);
  }

  @Test
  void passHasNoWitness() {
    List<String> none = List.of();
    Report pass =
        new Report(
            "p",
            MemoryModel.SC,
            "",
            Verdict.PASS,
            Report.Coverage.EXHAUSTIVE,
            none,
            none,
            none,
            1,
            0,
            List.of(),
            List.of(),
            null);
    assertThat(WitnessFile.encode(pass)).isEmpty();
  }

  @Test
  void everyTruncationIsRefused() throws IOException {
    String whole = stored().strip();
    for (int length = 1; length < whole.length(); length++) {
      assertRefused(whole.substring(0, length), "ends too soon");
    }
    assertRefused("", "empty");
  }

  @Test
  void foreignAndNewerFilesAreRefused() throws IOException {
    assertRefused("{\"format\": 1, \"verdict\": \"pass\"}", "not a witness");
    assertRefused("[1]", "not a witness");
    assertRefused("kernel: xla.barrier\n", "not valid JSON");
    assertRefused("[".repeat(5000), "deeper than the limit of 64");
    assertRefused(
        stored().replace("\"format\": 1", "\"format\": 2, \"more\": 0"),
        "w.json:2:12: this witness has format 2");
  }

  @Test
  void damageIsNamed() throws IOException {
    assertRefused(stored().replace("\"culprit\"", "\"culprid\""), "`culprid` is unknown");
    assertRefused(stored().replace("\"size\"", "\"name\""), "repeated key `name`");
    assertRefused(stored().replace("\"site\": 1", "\"site\": 2"), "an entry in `sites`");
    assertRefused(stored().replace("\"main\": 1", "\"main\": 2"), "from 0 to 1");
    assertRefused(stored().replace("\"id\": 1", "\"id\": 5"), "the id of a step");
    assertRefused(stored() + "{}", "a second document");
  }

  @Property(tries = 500, seed = "1")
  void changedCharacterIsRefusedOrPrints(@ForAll Random random) throws IOException {
    StringBuilder text = new StringBuilder(stored());
    String alphabet = "{}[]\",:-09ex \\";
    text.setCharAt(
        random.nextInt(text.length()), alphabet.charAt(random.nextInt(alphabet.length())));
    String shown;
    try {
      shown = TextReport.withFullTraces(WitnessFile.replay("w.json", text.toString()));
    } catch (BadInputException refusal) {
      shown = refusal.getMessage();
    }
    assertThat(shown).containsPattern("^w\\.json:\\d+:\\d+: |under the PTX model");
  }
}
