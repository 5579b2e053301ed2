package dev.fenceline.cli.internal.lesson;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.report.Report;
import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** What a learner may expect of a program. */
public enum Prediction {
  ALLOWED("yes, the outcome can happen"),
  FORBIDDEN("no, it cannot"),
  PASS("nothing goes wrong"),
  RACE("two accesses race"),
  ASSERTION("a check sees a wrong value"),
  HANG("a wait never ends");

  private final String meaning;

  Prediction(String meaning) {
    this.meaning = meaning;
  }

  public String meaning() {
    return meaning;
  }

  public static List<Prediction> choices(boolean litmus) {
    return litmus ? List.of(ALLOWED, FORBIDDEN) : List.of(PASS, RACE, ASSERTION, HANG);
  }

  /** The choice that some text names or begins; a litmus test also takes yes and no. */
  public static Optional<Prediction> read(String text, List<Prediction> choices) {
    String word = text.strip().toLowerCase(Locale.ROOT);
    return choices.stream()
        .filter(
            choice ->
                !word.isEmpty()
                    && (Words.of(choice).startsWith(word)
                        || (choice == ALLOWED && "yes".startsWith(word))
                        || (choice == FORBIDDEN && "no".startsWith(word))))
        .findFirst();
  }

  /** Whether a check bears it out. */
  public boolean isTrueOf(Report report) {
    Report.Answer answer = report.answer();
    return switch (this) {
      case ALLOWED -> answer != null && answer.allowed();
      case FORBIDDEN -> answer != null && !answer.allowed() && answer.isDecided(report.coverage());
      case PASS -> report.verdict() == Verdict.PASS;
      case RACE -> found(report, FindingKind.RACE);
      case ASSERTION -> found(report, FindingKind.ASSERTION);
      case HANG -> found(report, FindingKind.HANG);
    };
  }

  private static boolean found(Report report, FindingKind kind) {
    return report.findings().stream().anyMatch(finding -> finding.kind() == kind);
  }
}
