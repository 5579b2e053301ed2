package dev.fenceline.ptx.internal.litmus;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.report.LazyPicture;
import dev.fenceline.internal.report.OutcomeTable;
import dev.fenceline.internal.report.OutcomeTable.Status;
import dev.fenceline.internal.report.Picture;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Tabulator;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class OutcomeTableTest {
  private static final Pattern LOAD =
      Pattern.compile("load\\S* (\\d+) (?:\\(initial\\) )?from (\\w+)");

  private static Report tabulate(String text) {
    return Tabulator.check(Samples.read(text), Options.DEFAULT);
  }

  private static List<OutcomeTable.Row> rows(String text) {
    return tabulate(text).answer().table().rows();
  }

  private static String shipped(String name) throws IOException {
    return Files.readString(Samples.ROOT.resolve("scenarios/litmus/" + name + ".litmus"));
  }

  private static OutcomeTable.Row asked(String text) {
    return rows(text).stream().filter(OutcomeTable.Row::asked).findFirst().orElseThrow();
  }

  private static Picture drawn(LazyPicture drawing) {
    return drawing.picture(MemoryModel.PTX).orElseThrow();
  }

  private static String explained(OutcomeTable.Row row) {
    return row.refutation().axiom()
        + ": "
        + drawn(row.refutation().drawing()).cycle().stream()
            .map(edge -> Words.of(edge.relation()))
            .collect(Collectors.joining(" "));
  }

  @ParameterizedTest
  @MethodSource("dev.fenceline.ptx.internal.litmus.Samples#shipped")
  void everyOutcomeHasAWitnessOrACycle(Path file) throws IOException {
    Report.Answer answer = tabulate(Files.readString(file)).answer();
    List<OutcomeTable.Row> rows = answer.table().rows();
    assertThat(
            rows.stream().filter(row -> row.ptx() == Status.ALLOWED).map(OutcomeTable.Row::values))
        .containsExactlyElementsOf(answer.outcomes().stream().map(Report.Outcome::values).toList());
    assertThat(rows).anyMatch(OutcomeTable.Row::asked).anyMatch(row -> row.sc() == Status.ALLOWED);
    for (OutcomeTable.Row row : rows) {
      assertThat(row.witness().picture(MemoryModel.PTX).isPresent())
          .isEqualTo(row.ptx() == Status.ALLOWED);
      if (row.sc() == Status.ALLOWED) {
        assertThat(row.ptx()).isEqualTo(Status.ALLOWED);
      } else {
        List<Picture.Edge> cycle = drawn(row.refutation().drawing()).cycle();
        assertThat(cycle).as("%s %s", file, row.values()).hasSizeGreaterThan(1);
        for (int at = 0; at < cycle.size(); at++) {
          assertThat(cycle.get(at).to()).isEqualTo(cycle.get((at + 1) % cycle.size()).from());
        }
      }
      row.witness().picture(MemoryModel.PTX).ifPresent(OutcomeTableTest::assertLoadsWereForeseen);
    }
  }

  /**
   * A load that takes an earlier write takes a value that its thread was said to be able to read.
   */
  private static void assertLoadsWereForeseen(Picture picture) {
    for (int at = 1; at < picture.nodes().size(); at++) {
      int step = at;
      Matcher load = LOAD.matcher(picture.nodes().get(at).text());
      boolean buffered =
          picture.edges().stream()
              .anyMatch(
                  edge ->
                      edge.to() == step
                          && edge.from() > step
                          && edge.relation() == Picture.Relation.READS_FROM);
      if (load.matches() && !buffered && picture.locations().contains(load.group(2))) {
        assertThat(view(picture, at - 1, picture.nodes().get(at).column(), load.group(2)))
            .contains(load.group(1));
      }
    }
  }

  private static List<String> view(Picture picture, int step, int column, String location) {
    return picture.nodes().subList(0, step + 1).stream()
        .flatMap(node -> node.views().stream())
        .filter(
            view ->
                view.column() == column
                    && picture.locations().get(view.location()).equals(location))
        .reduce((earlier, later) -> later)
        .orElseThrow()
        .values();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      message-passing-release-acquire | Causality: program_order synchronises program_order from_read
      store-buffering-sc              | Causality: program_order synchronises program_order from_read
      coherence-read-read             | Causality: reads_from program_order from_read
      load-buffering-dependent        | No thin air: dependency reads_from dependency reads_from
      atomic-counter                  | Atomicity: from_read coherence
      proxy-fenced                    | Causality: program_order program_order from_read
      store-buffering-acq-rel         | Sequential consistency: program_order from_read program_order from_read
      """)
  void namesTheAxiomAndItsCycle(String name, String expected) throws IOException {
    assertThat(explained(asked(shipped(name)))).isEqualTo(expected);
  }

  @Test
  void explainsWhatOneThreadAloneRulesOut() {
    String test =
        "PTX t\n{ x=0; }\nP0@cta 0,gpu 0;\nst.weak x, 1;\nst.weak x, 2;\nld.weak r0, x;\nexists (%s)";
    assertThat(explained(asked(test.formatted("x == 1"))))
        .isEqualTo("Coherence: program_order coherence");
    assertThat(explained(asked(test.formatted("P0:r0 == 1"))))
        .isEqualTo("Causality: program_order from_read");
    assertThat(tabulate(test.formatted("P0:r0 == 3")).text()).contains("no cycle to show");
  }

  @ParameterizedTest
  @CsvSource({"message-passing-release-acquire, 1", "message-passing-relaxed, 0 1"})
  void onlyAnAcquireRulesTheOldValueOut(String name, String afterTheFlag) throws IOException {
    Picture picture =
        drawn(
            rows(shipped(name)).stream()
                .filter(row -> row.values().equals(List.of(1L, 1L)))
                .findFirst()
                .orElseThrow()
                .witness());
    assertThat(view(picture, 0, 0, "data")).containsExactly("1");
    assertThat(view(picture, 1, 1, "data")).containsExactly("0", "1");
    assertThat(view(picture, 2, 1, "data")).containsExactly(afterTheFlag.split(" ", -1));
    assertThat(view(picture, 2, 1, "flag")).containsExactly("1");
  }

  @Test
  void aThreadMayMissItsOwnStoreUntilTheProxyFence() throws IOException {
    Picture picture =
        drawn(
            rows(shipped("proxy-fenced")).stream()
                .filter(row -> row.ptx() == Status.ALLOWED)
                .findFirst()
                .orElseThrow()
                .witness());
    assertThat(view(picture, 0, 0, "x")).containsExactly("0", "1");
    assertThat(view(picture, 1, 0, "x")).containsExactly("1");
  }
}
