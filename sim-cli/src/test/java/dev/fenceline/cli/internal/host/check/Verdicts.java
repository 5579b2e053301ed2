package dev.fenceline.cli.internal.host.check;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;

/** Assertions on the report of a whole program. */
final class Verdicts {
  private Verdicts() {}

  static void assertPasses(Report report, int runs) {
    assertThat(report.verdict()).as(report.text()).isEqualTo(Verdict.PASS);
    assertThat(report.executions()).isEqualTo(runs);
  }

  static void assertFails(Report report, FindingKind kind, String... words) {
    assertThat(report.findings())
        .as(report.text())
        .extracting(Diagnosis::kind)
        .containsExactly(kind);
    assertThat(report.text().replaceAll("\\s+", " ")).contains(words);
  }

  static void assertUndecided(Report report, String... words) {
    assertThat(report.verdict()).as(report.text()).isEqualTo(Verdict.INCONCLUSIVE);
    assertThat(String.join(" ", report.caveats())).contains(words);
  }
}
