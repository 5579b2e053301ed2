package dev.fenceline.internal.report.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Trace;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class TextReportTest {
  private static final Site SITE = Site.of("a.cu", 3, "flag = 1;");

  private static Report report(
      Verdict verdict,
      Report.Coverage coverage,
      List<String> assumptions,
      List<Diagnosis> findings,
      Report.Answer answer) {
    return new Report(
        "name",
        MemoryModel.PTX,
        "2 GPUs x 1 block x 2 threads",
        verdict,
        coverage,
        List.of(),
        List.of("a note"),
        assumptions,
        12,
        4,
        List.of(SITE),
        findings,
        answer);
  }

  private static Diagnosis race(String text, Trace trace, List<String> clearedBy) {
    Site site =
        new Site(
            List.of(new Site.Frame(text, 1, text, ""), new Site.Frame(text, 2, text, text)), 1);
    return new Diagnosis(
        FindingKind.RACE,
        text,
        List.of(new Diagnosis.Party(text, text, site)),
        List.of(new Diagnosis.Link(text, text, site)),
        trace,
        Optional.empty(),
        clearedBy);
  }

  private static String litmus(
      String condition, boolean holds, boolean allowed, Report.Coverage coverage) {
    Report.Answer answer =
        new Report.Answer(
            condition,
            holds,
            allowed,
            List.of("x"),
            List.of(new Report.Outcome(List.of(-1L), true)),
            null);
    return report(Verdict.PASS, coverage, List.of(), List.of(), answer).text();
  }

  @Test
  void passSaysWhatItCovers() {
    assertThat(
            report(Verdict.PASS, Report.Coverage.EXHAUSTIVE, List.of("atomic-8"), List.of(), null)
                .text())
        .containsSubsequence(
            "PASS",
            "2 GPUs x 1 block x 2 threads",
            "12 executions",
            "4 assertions",
            "atomic-8",
            "a note",
            "Never reached",
            "a.cu:3")
        .doesNotContain("H200");
  }

  @Test
  void assumptionsThatHardwareBreaksComeWithAWarning() {
    Report granted =
        report(
            Verdict.PASS,
            Report.Coverage.EXHAUSTIVE,
            List.of("polls-acquire@a.cu:3"),
            List.of(),
            null);
    Report suggested =
        report(
            Verdict.FAIL,
            Report.Coverage.BOUNDED,
            List.of(),
            List.of(race("x", new Trace(List.of()), List.of("flags-release"))),
            null);
    assertThat(granted.text()).contains("polls-acquire is not true of hardware in general");
    assertThat(suggested.text())
        .contains(
            "racy under the PTX model",
            "--assume flags-release",
            "flags-release is not true",
            "unknown");
  }

  @Test
  void litmusTestIsAllowedOrForbiddenAndNeverPasses() {
    assertThat(litmus("exists (x == -1)", true, true, Report.Coverage.EXHAUSTIVE))
        .contains("allowed", "holds as written")
        .doesNotContain("PASS");
    assertThat(litmus("forall (x == -1)", true, false, Report.Coverage.EXHAUSTIVE))
        .contains("forbidden", "holds as written")
        .doesNotContain("<-");
    assertThat(litmus("~exists (x == -1)", false, true, Report.Coverage.BOUNDED))
        .contains("allowed", "does not hold as written");
  }

  @Test
  void incompleteSearchForbidsNothing() {
    assertThat(litmus("~exists (x == 2)", true, false, Report.Coverage.BOUNDED))
        .contains("undecided")
        .doesNotContain("forbidden", "holds");
  }

  @Test
  void longTraceIsCutButKeepsItsCulprit() {
    List<Trace.Step> steps =
        IntStream.range(0, 500)
            .mapToObj(id -> new Trace.Step(id, "step" + id + ";", SITE, List.of(), id == 499))
            .toList();
    Report report =
        report(
            Verdict.FAIL,
            Report.Coverage.BOUNDED,
            List.of(),
            List.of(race("x", new Trace(List.of(new Trace.Lane("T", steps))), List.of())),
            null);
    assertThat(report.text()).contains("step499;", "of 500 steps").doesNotContain("step250;");
    assertThat(TextReport.withFullTraces(report)).contains("step250;");
  }

  @Property(tries = 200, seed = "1")
  void noControlCharacterReachesTheTerminal(@ForAll String any) {
    String text = any + "\u001b[2J\r\u009b\u202e" + any;
    Trace trace =
        new Trace(
            List.of(
                new Trace.Lane(
                    text,
                    List.of(new Trace.Step(1, text, Site.of(text, 1, text), List.of(9), true)))));
    List<String> texts = List.of(text);
    for (Report.Answer answer :
        Arrays.asList(
            null,
            new Report.Answer(
                text, true, true, texts, List.of(new Report.Outcome(List.of(1L), true)), trace))) {
      Report report =
          new Report(
              text,
              MemoryModel.SC,
              text,
              Verdict.FAIL,
              Report.Coverage.BOUNDED,
              texts,
              texts,
              texts,
              1,
              1,
              List.of(Site.of(text, 1, text)),
              List.of(race(text, trace, texts)),
              answer);
      assertThat(report.text().replace('\n', ' '))
          .doesNotContainPattern("[\\p{Cc}\\p{Cf}]")
          .contains("\\u001b[2J");
    }
  }
}
