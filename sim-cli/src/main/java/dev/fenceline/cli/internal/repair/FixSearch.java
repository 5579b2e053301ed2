package dev.fenceline.cli.internal.repair;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.source.Patch;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Tries the candidates for a failure until some pass. A fix after which the program fails in
 * another way may be one of two that are needed, so the candidates for that failure join it.
 */
public final class FixSearch {
  /** Checks a program with a patch made. */
  public interface Trials {
    /** Empty if the patched source could not be built. */
    Optional<Report> check(Patch patch);

    /** Whether there is time for another. */
    boolean mayGoOn();

    /** Whether the last was given up, so that it says nothing of its patch. */
    boolean gaveUp();
  }

  /**
   * What the search came to.
   *
   * @param report the failure, with the best fix of each finding in the words of its source
   * @param passing a fix with which the check passed
   */
  public record Result(Report report, Optional<Fix> passing) {}

  private static final int MOST_PARTS = 6;

  /**
   * Fixes that are tried together.
   *
   * @param aim the failure that the last of them is for
   * @param cost how unlikely they are
   */
  private record Attempt(List<Fix> parts, Report aim, int cost, int number) {}

  private final Report failure;
  private final Sources sources;
  private final Trials trials;
  private final Queue<Attempt> waiting =
      new PriorityQueue<>(
          Comparator.comparingInt(Attempt::cost).thenComparing(attempt -> -attempt.number));
  private final Set<Patch> offered = new HashSet<>();
  private final Map<Patch, Optional<Report>> tried = new HashMap<>();

  public FixSearch(Report failure, Sources sources, Trials trials) {
    this.failure = failure;
    this.sources = sources;
    this.trials = trials;
  }

  public Result run() {
    offer(List.of(), failure, 0);
    while (!waiting.isEmpty() && trials.mayGoOn()) {
      Attempt attempt = waiting.remove();
      Optional<Report> report = check(attempt.parts);
      if (passes(report)) {
        Fix fix = withoutNeedless(attempt.parts);
        return new Result(
            with(finding -> finding.withFix(fix.links(), Diagnosis.Trial.PASSED)),
            Optional.of(fix));
      }
      report.ifPresent(other -> goOn(attempt, other));
    }
    return new Result(with(this::withBestFix), Optional.empty());
  }

  private Report with(UnaryOperator<Diagnosis> change) {
    return failure.withFindings(failure.findings().stream().map(change).toList());
  }

  private Optional<Report> check(List<Fix> parts) {
    Patch patch = joined(parts).patch();
    Optional<Report> report = tried.computeIfAbsent(patch, trials::check);
    if (report.isEmpty() && trials.gaveUp()) {
      tried.remove(patch);
    }
    return report;
  }

  private static boolean passes(Optional<Report> report) {
    return report.filter(found -> found.verdict() == Verdict.PASS).isPresent();
  }

  /** A race explains the wrong values and hangs that come with it, so its candidates go first. */
  private void offer(List<Fix> made, Report aim, int cost) {
    List<Fix> candidates =
        aim.findings().stream()
            .sorted(Comparator.comparing(finding -> finding.kind() != FindingKind.RACE))
            .flatMap(finding -> Candidates.of(finding, sources).stream())
            .toList();
    int rank = 0;
    for (Fix fix : candidates) {
      List<Fix> parts =
          Stream.concat(made.stream(), Stream.of(made.isEmpty() ? fix : fix.briefly())).toList();
      if (!fix.isAdviceOnly() && offered.add(joined(parts).patch())) {
        waiting.add(new Attempt(parts, aim, cost + rank++, offered.size()));
      }
    }
  }

  private void goOn(Attempt attempt, Report report) {
    boolean harms =
        report.findings().stream()
            .map(Diagnosis::kind)
            .filter(kind -> kind == FindingKind.HANG || kind == FindingKind.MISUSE)
            .anyMatch(kind -> attempt.aim.findings().stream().noneMatch(old -> old.kind() == kind));
    Set<Set<String>> left =
        report.findings().stream().map(FixSearch::lines).collect(Collectors.toSet());
    boolean gains =
        attempt.aim.findings().stream().map(FixSearch::lines).anyMatch(old -> !left.contains(old));
    if (!harms && attempt.parts.size() < MOST_PARTS) {
      offer(attempt.parts, report, attempt.cost + (gains ? 1 : 3));
    }
  }

  /** An earlier part may have changed only which failure came first. */
  private Fix withoutNeedless(List<Fix> passing) {
    List<Fix> parts = passing;
    for (int at = parts.size() - 2; at >= 0; at--) {
      List<Fix> fewer = new ArrayList<>(parts);
      fewer.remove(at);
      parts = passes(check(fewer)) ? fewer : parts;
    }
    return joined(parts);
  }

  /** For when nothing passed. */
  private Diagnosis withBestFix(Diagnosis finding) {
    List<Fix> failed = new ArrayList<>();
    for (Fix fix :
        Candidates.of(finding, sources).stream().filter(one -> !one.isGuess()).toList()) {
      Optional<Report> report = tried.getOrDefault(fix.patch(), Optional.empty());
      if (!tried.containsKey(fix.patch()) && failed.isEmpty()) {
        // Once a fix has failed, an untried one is too much of a guess to show.
        return finding.withFix(fix.links(), Diagnosis.Trial.NOT_TRIED);
      } else if (report.isPresent() && report.get().verdict() == Verdict.INCONCLUSIVE) {
        return finding.withFix(fix.links(), Diagnosis.Trial.UNDECIDED);
      } else if (report.isPresent() && failsElsewhere(report.get(), finding)) {
        return finding.withFix(fix.links(), Diagnosis.Trial.ANOTHER_FAILURE);
      }
      report.ifPresent(unused -> failed.add(fix));
    }
    return failed.isEmpty()
        ? finding
        : finding.withFix(withoutChanges(finding, failed), Diagnosis.Trial.FAILED);
  }

  /**
   * A wrong value or a hang may be the same bug in another form, and so may a race on its lines.
   */
  private static boolean failsElsewhere(Report report, Diagnosis finding) {
    return finding.kind() == FindingKind.RACE
        && report.findings().stream()
            .allMatch(
                other ->
                    other.kind() == FindingKind.RACE
                        && Collections.disjoint(lines(other), lines(finding)));
  }

  /** Keeps only those of the explanation's own changes that no candidate stood for. */
  private static List<Diagnosis.Link> withoutChanges(Diagnosis finding, List<Fix> failed) {
    Set<String> refuted =
        Stream.concat(
                finding.defects().stream().map(Defect::why),
                failed.stream().flatMap(fix -> fix.steps().stream()).map(Step::why))
            .collect(Collectors.toSet());
    boolean waitsWereTried =
        finding.defects().stream()
            .anyMatch(
                defect ->
                    defect instanceof Defect.Unordered race
                        && (race.launches() == Defect.Launches.DEPENDENT
                            || race.launches() == Defect.Launches.STREAMS
                            || Stream.of(race.first(), race.second())
                                .anyMatch(
                                    access ->
                                        access.kind().compareTo(Defect.Access.Kind.STRONG) > 0)));
    return finding.links().stream()
        .map(
            link ->
                waitsWereTried || refuted.contains(link.problem())
                    ? new Diagnosis.Link(link.problem(), "", null)
                    : link)
        .toList();
  }

  private static Set<String> lines(Diagnosis finding) {
    return finding.sites().stream().map(Words::line).collect(Collectors.toSet());
  }

  private static Fix joined(List<Fix> parts) {
    return parts.stream().reduce(Fix.NONE, Fix::and);
  }
}
