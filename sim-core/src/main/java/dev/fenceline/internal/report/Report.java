package dev.fenceline.internal.report;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Result;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.text.TextReport;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * All that a check found out.
 *
 * @param size what the verdict holds for, such as "2 GPUs x 1 block x 2 threads, 2 launches"
 * @param caveats what limits the verdict
 * @param notes advice that does not limit it
 * @param assumptions those granted, as the user would type them
 * @param assertions the most assertions that one execution ran
 * @param unreached synchronising lines that no execution ran; empty unless coverage is exhaustive
 * @param answer for a litmus test
 * @param accepted findings that the verdict leaves aside
 */
public record Report(
    String name,
    MemoryModel model,
    String size,
    Verdict verdict,
    Coverage coverage,
    List<String> caveats,
    List<String> notes,
    List<String> assumptions,
    long executions,
    long assertions,
    List<Site> unreached,
    List<Diagnosis> findings,
    @Nullable Answer answer,
    List<Accepted> accepted)
    implements Result {
  /** The caveat of a search that had found what it was asked for. */
  public static final String STOPPED_AT_FAILURE = "the search stopped at a failure; --all goes on";

  /** How much of the program's behaviour a result speaks for. */
  public enum Coverage {
    EXHAUSTIVE,
    /** The search stopped early: at a failure, a loop bound, a doubt or the end of its budget. */
    BOUNDED,
    /** Some seeded runs were made. */
    SAMPLED
  }

  /**
   * The answer to a litmus test's question.
   *
   * @param condition the quantifier and condition as written
   * @param holds whether it holds as written, of the outcomes listed
   * @param allowed whether some outcome satisfies the formula; for {@code forall}, its negation
   * @param outcomes in ascending order
   * @param example an execution that makes {@code allowed} true
   * @param table both models' outcomes, if they were asked for
   */
  public record Answer(
      String condition,
      boolean holds,
      boolean allowed,
      List<String> columns,
      List<Outcome> outcomes,
      @Nullable Trace example,
      @Nullable OutcomeTable table) {
    public Answer(
        String condition,
        boolean holds,
        boolean allowed,
        List<String> columns,
        List<Outcome> outcomes,
        @Nullable Trace example) {
      this(condition, holds, allowed, columns, outcomes, example, null);
    }

    /** Whether outcomes that a search left unseen could not change the answer. */
    public boolean isDecided(Coverage coverage) {
      return allowed || coverage == Coverage.EXHAUSTIVE;
    }
  }

  /** A value for each column, and whether they satisfy the condition's formula. */
  public record Outcome(List<Long> values, boolean satisfies) {}

  /** A finding that was met, or not ruled out, and that the user has accepted for some reason. */
  public record Accepted(FindingKind kind, List<Site> sites, String reason) {
    /** Such as "race at a.cu:3 and a.cu:7". */
    public String describe() {
      List<String> lines =
          sites.stream().map(site -> site.file() + ":" + site.line()).distinct().toList();
      return kind.name().toLowerCase(Locale.ROOT)
          + (lines.isEmpty() ? "" : " at " + String.join(" and ", lines));
    }
  }

  /** One with nothing accepted. */
  public Report(
      String name,
      MemoryModel model,
      String size,
      Verdict verdict,
      Coverage coverage,
      List<String> caveats,
      List<String> notes,
      List<String> assumptions,
      long executions,
      long assertions,
      List<Site> unreached,
      List<Diagnosis> findings,
      @Nullable Answer answer) {
    this(
        name,
        model,
        size,
        verdict,
        coverage,
        caveats,
        notes,
        assumptions,
        executions,
        assertions,
        unreached,
        findings,
        answer,
        List.of());
  }

  public static ReportBuilder builder(String name, MemoryModel model) {
    return new ReportBuilder(name, model);
  }

  public ReportBuilder toBuilder() {
    return new ReportBuilder(this);
  }

  public Report withCaveats(List<String> others) {
    return toBuilder().caveats(others).build();
  }

  public Report withFindings(List<Diagnosis> others) {
    return toBuilder().findings(others).build();
  }

  /** The same report, which says that it rests on some readings. */
  public Report relyingOn(List<Assumption> readings) {
    List<String> names = new ArrayList<>(assumptions);
    List<String> limits = new ArrayList<>(caveats);
    for (Assumption reading : readings) {
      names.add(reading.toString());
      limits.add("relies on undocumented behaviour (" + reading + "): " + reading.grants());
    }
    return toBuilder().caveats(limits).assumptions(names).build();
  }

  /** The same report of a litmus test, with a table in its answer. */
  public Report withTable(OutcomeTable table) {
    Answer plain = requireNonNull(answer);
    return toBuilder()
        .answer(
            new Answer(
                plain.condition(),
                plain.holds(),
                plain.allowed(),
                plain.columns(),
                plain.outcomes(),
                plain.example(),
                table))
        .build();
  }

  @Override
  public String text() {
    return TextReport.of(this);
  }
}
