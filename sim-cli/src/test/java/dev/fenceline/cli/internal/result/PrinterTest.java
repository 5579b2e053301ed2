package dev.fenceline.cli.internal.result;

import static dev.fenceline.cli.Reports.answer;
import static dev.fenceline.cli.Reports.finding;
import static dev.fenceline.cli.Reports.report;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.scenario.Expectation;
import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.report.Report;
import java.io.PrintWriter;
import java.io.StringReader;
import java.io.StringWriter;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import javax.xml.parsers.DocumentBuilderFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.w3c.dom.Element;
import org.xml.sax.InputSource;

class PrinterTest {
  private static final String AWKWARD = "</testcase> ]]> & \" \u0001 🙂";
  private static final Report RACY =
      report(Verdict.FAIL, Report.Coverage.BOUNDED, answer(true), finding(FindingKind.RACE, 12));
  private static final List<Outcome> OUTCOMES =
      List.of(
          new Outcome.Judged(
              "a", RACY, "text", Optional.of(new Expectation.Answer(true).compare(RACY))),
          new Outcome.Judged(AWKWARD, RACY, AWKWARD, Optional.empty()),
          Outcome.Refused.of("c", new BadInputException("c:1:1: no")),
          Outcome.Refused.of("d", new IllegalStateException("broken")),
          new Outcome.Skipped("e", "not now"));

  private static String print(Format format) {
    StringWriter out = new StringWriter();
    Printer printer =
        format.printer(new PrintWriter(out), new PrintWriter(new StringWriter()), OUTCOMES.size());
    OUTCOMES.forEach(printer::print);
    printer.finish();
    return out.toString();
  }

  @Test
  void jsonHasExactlyThePromisedKeys() {
    List<String> lines = print(Format.JSON).lines().toList();
    assertThat(lines).hasSize(4);
    assertThat(lines.get(0))
        .isEqualTo(
            """
            {"format":1,"file":"a","name":"k","verdict":"fail","coverage":"bounded","caveats":[],\
            "assumptions":[],"executions":12,"findings":[{"kind":"race",\
            "message":"a <b> & \\"c\\"","severity":"warning","why":"","fix":"",\
            "fixTried":"not-tried","needsWeakMemory":null,\
            "sites":[{"file":"K.java","line":12,"path":"K.java","function":""}]}],\
            "condition":{"holds":true,"outcomes":[{"P1:r0":1,"x":-2}]},"expectMet":true}\
            """);
    assertThat(lines.get(1)).doesNotContain("expectMet");
    assertThat(lines.get(2))
        .isEqualTo(
            """
            {"format":1,"file":"c","name":"c","verdict":"error","message":"c:1:1: no"}\
            """);
  }

  @ParameterizedTest
  @CsvSource({"BOUNDED, null", "EXHAUSTIVE, true"})
  void anOutcomeThatWasNotSeenIsForbiddenOnlyAfterAWholeSearch(
      Report.Coverage coverage, String holds) {
    Report.Answer unseen =
        new Report.Answer("~exists (x == 1)", true, false, List.of("x"), List.of(), null);
    StringWriter out = new StringWriter();
    Printer printer =
        Format.JSON.printer(new PrintWriter(out), new PrintWriter(new StringWriter()), 1);
    printer.print(
        new Outcome.Judged(
            "a", report(Verdict.INCONCLUSIVE, coverage, unseen), "", Optional.empty()));
    printer.finish();
    assertThat(out.toString()).contains("\"holds\":" + holds);
  }

  @Test
  void junitKeepsUsersTextAsText() throws Exception {
    Element suite =
        DocumentBuilderFactory.newInstance()
            .newDocumentBuilder()
            .parse(new InputSource(new StringReader(print(Format.JUNIT))))
            .getDocumentElement();
    assertThat(Stream.of("tests", "failures", "errors", "skipped").map(suite::getAttribute))
        .containsExactly("5", "1", "2", "1");
    Element failure = (Element) suite.getElementsByTagName("failure").item(0);
    assertThat(failure.getTextContent()).isEqualTo(AWKWARD.replace('\u0001', '\uFFFD') + "\n");
    assertThat(failure.getAttribute("message")).isEqualTo("a <b> & \"c\"");
  }

  @Test
  void textEndsWithASummary() {
    assertThat(print(Format.TEXT))
        .endsWith("5 inputs: 1 ok, 1 failed, 1 refused, 1 not checked, 1 skipped\n");
  }

  @Test
  void ourOwnFaultIsNotBadInput() {
    assertThat(OUTCOMES).map(outcome -> outcome.exitCode().number()).containsExactly(0, 1, 2, 4, 0);
  }

  @Test
  void theMostUrgentExitCodeWins() {
    List<Integer> precedence = List.of(4, 2, 1, 3, 0);
    for (ExitCode one : ExitCode.values()) {
      for (ExitCode other : ExitCode.values()) {
        int first = Math.min(precedence.indexOf(one.number()), precedence.indexOf(other.number()));
        assertThat(one.and(other).number()).isEqualTo(precedence.get(first));
      }
    }
  }
}
