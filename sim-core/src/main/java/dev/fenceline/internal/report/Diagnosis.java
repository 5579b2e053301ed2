package dev.fenceline.internal.report;

import dev.fenceline.check.Finding;
import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Site;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A finding in words, with no reference to the program that it came from.
 *
 * @param message what went wrong, in a sentence or two that stand alone
 * @param parties the lines involved, each with what it did there
 * @param links each thing that is absent, in the order of the path that it breaks
 * @param clearedBy assumptions under which the program passes, as the user would type them
 * @param defects what the links tell, as data; a witness does not keep them
 * @param trial what came of checking the program with the links' changes made
 */
public record Diagnosis(
    FindingKind kind,
    String message,
    List<Party> parties,
    List<Link> links,
    Trace trace,
    Optional<Boolean> needsWeakMemory,
    List<String> clearedBy,
    List<Defect> defects,
    Trial trial)
    implements Finding {
  /** Whether a fix was tried, and what came of that. */
  public enum Trial {
    NOT_TRIED("The fix was not tried."),
    PASSED("The fix was tried: with it, the check passes."),
    ANOTHER_FAILURE("The fix was tried: with it, the check fails on other lines instead."),
    UNDECIDED("The fix was tried: no failure was found with it, but that check was inconclusive."),
    /** The changes that failed have been taken out of the links. */
    FAILED("The usual fixes for this were tried, and none of them passes.");

    private final String sentence;

    Trial(String sentence) {
      this.sentence = sentence;
    }

    public String sentence() {
      return sentence;
    }
  }

  public Diagnosis(
      FindingKind kind,
      String message,
      List<Party> parties,
      List<Link> links,
      Trace trace,
      Optional<Boolean> needsWeakMemory,
      List<String> clearedBy) {
    this(
        kind,
        message,
        parties,
        links,
        trace,
        needsWeakMemory,
        clearedBy,
        List.of(),
        Trial.NOT_TRIED);
  }

  /** A thread's part in a finding. */
  public record Party(String thread, String did, Site site) {}

  /**
   * One cause of a finding.
   *
   * @param problem what is wrong, in whole sentences
   * @param change what to do about it, as a sentence; empty when there is no advice to give
   * @param site the line that {@code change} calls "this"
   */
  public record Link(String problem, String change, @Nullable Site site) {
    String text() {
      String where = site == null ? "" : " (" + site.file() + ":" + site.line() + ")";
      return (problem + " " + change).strip() + where;
    }
  }

  /** A finding with at most one cause, which names no line. */
  public Diagnosis(
      FindingKind kind,
      String message,
      List<Party> parties,
      String missingLink,
      Trace trace,
      Optional<Boolean> needsWeakMemory,
      List<String> clearedBy) {
    this(
        kind,
        message,
        parties,
        missingLink.isEmpty() ? List.of() : List.of(new Link(missingLink, "", null)),
        trace,
        needsWeakMemory,
        clearedBy);
  }

  /** A finding before any follow-up search. */
  public static Diagnosis of(
      FindingKind kind, String message, List<Party> parties, List<Link> links, Trace trace) {
    return new Diagnosis(
        kind,
        message,
        List.copyOf(parties),
        List.copyOf(links),
        trace,
        Optional.empty(),
        List.of());
  }

  /** The ordering that is absent, and so what to change, as one paragraph. */
  public String missingLink() {
    return links.stream().map(Link::text).collect(Collectors.joining(" "));
  }

  @Override
  public List<Site> sites() {
    return parties.stream().map(Party::site).toList();
  }

  public Diagnosis withFollowUp(Optional<Boolean> weak, List<String> clearing) {
    return new Diagnosis(kind, message, parties, links, trace, weak, clearing, defects, trial);
  }

  public Diagnosis withDefects(List<Defect> others) {
    return new Diagnosis(
        kind,
        message,
        parties,
        links,
        trace,
        needsWeakMemory,
        clearedBy,
        List.copyOf(others),
        trial);
  }

  public Diagnosis withFix(List<Link> others, Trial tried) {
    return new Diagnosis(
        kind,
        message,
        parties,
        List.copyOf(others),
        trace,
        needsWeakMemory,
        clearedBy,
        defects,
        tried);
  }

  /** What is known of the fix, as a sentence; empty if there is no fix to speak of. */
  public String trialText() {
    boolean offers = links.stream().anyMatch(link -> !link.change().isEmpty());
    if (trial == Trial.FAILED && offers) {
      return "This fix was not tried. The usual ones were, and none of them passes.";
    }
    return trial == Trial.NOT_TRIED && !offers ? "" : trial.sentence();
  }
}
