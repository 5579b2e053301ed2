package dev.fenceline.internal.report.text;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Trace;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Prints one finding: its lines, what is missing, what to change and how it came about. */
public final class FindingText {
  private static final int MOST_PARTIES = 4;
  private static final int MOST_STEPS = 16;

  private FindingText() {}

  /** Prints one of a report's findings, numbered if there are several. */
  static void print(TerminalPage page, List<Diagnosis> findings, int position, boolean full) {
    Diagnosis finding = findings.get(position);
    Set<Site.Frame> entries = full ? Set.of() : entries(finding.trace());
    page.blank();
    page.wrap(0, findings.size() == 1 ? "" : "[" + (position + 1) + "] ", finding.message());
    int most = full ? Integer.MAX_VALUE : MOST_PARTIES;
    for (Diagnosis.Party party : finding.parties().stream().limit(most).toList()) {
      page.wrap(2, "- ", party.thread() + " " + party.did());
      page.site(6, party.site(), entries);
    }
    if (finding.parties().size() > most) {
      page.line(2, "... and " + Words.count(finding.parties().size() - most, "more line"));
    }
    int twin =
        IntStream.range(0, full ? 0 : position)
            .filter(at -> haveOneFix(findings.get(at), finding))
            .findFirst()
            .orElse(-1);
    if (twin >= 0) {
      page.blank();
      page.line(2, "Fix: as for [" + (twin + 1) + "].");
    } else {
      links(page, finding, entries);
    }
    page.blank();
    page.wrap(
        2,
        finding
            .needsWeakMemory()
            .map(
                weak ->
                    weak
                        ? "Needs weak memory: it does not happen under sequential consistency."
                        : "Fails on any machine: it also happens under sequential consistency.")
            .orElse("Whether it needs weak memory is unknown."));
    if (!finding.clearedBy().isEmpty()) {
      page.wrap(2, "Passes with --assume " + String.join(",", finding.clearedBy()));
      warn(page, finding.clearedBy());
    }
    if (twin < 0) {
      TraceText.print(
          page,
          "Trace",
          full ? finding.trace() : inOrderOfAppearance(finding.trace()),
          full ? TraceText.ALL : MOST_STEPS);
    }
  }

  /** Only why a finding came about, and what to change. */
  public static String causes(Diagnosis finding) {
    TerminalPage page = new TerminalPage();
    links(page, finding, Set.of());
    return page.toString();
  }

  static void printBriefly(TerminalPage page, List<Diagnosis> findings) {
    for (int at = 0; at < findings.size(); at++) {
      Diagnosis finding = findings.get(at);
      page.wrap(2, finding.message());
      if (findings.stream().limit(at).noneMatch(earlier -> haveOneFix(earlier, finding))) {
        finding.links().stream()
            .filter(link -> !link.change().isEmpty())
            .forEach(link -> fix(page, link, Set.of()));
        trial(page, finding);
      }
    }
  }

  private static boolean haveOneFix(Diagnosis a, Diagnosis b) {
    return !a.links().isEmpty()
        && a.links().stream().allMatch(link -> link.site() != null)
        && fixes(a).equals(fixes(b));
  }

  private static List<Diagnosis.Link> fixes(Diagnosis finding) {
    return finding.links().stream()
        .map(link -> new Diagnosis.Link("", link.change(), link.site()))
        .toList();
  }

  /** The lines through which every step of some thread is called. */
  private static Set<Site.Frame> entries(Trace trace) {
    Set<Site.Frame> entries = new HashSet<>();
    for (Trace.Lane lane : trace.lanes()) {
      List<Site.Frame> outermost =
          lane.steps().stream()
              .map(step -> step.site().frames())
              .map(frames -> frames.get(frames.size() - 1))
              .distinct()
              .toList();
      if (outermost.size() == 1 && lane.steps().size() > 2) {
        entries.addAll(outermost);
      }
    }
    return entries;
  }

  private static Trace inOrderOfAppearance(Trace trace) {
    Comparator<Trace.Lane> byFirstShown =
        Comparator.comparingInt(
            lane ->
                lane.steps().stream()
                    .filter(Trace.Step::matters)
                    .mapToInt(Trace.Step::id)
                    .min()
                    .orElse(0));
    return new Trace(trace.lanes().stream().sorted(byFirstShown).toList());
  }

  /** Says which of some assumptions real hardware has been seen to break. */
  public static void warn(TerminalPage page, List<String> assumptions) {
    List<String> untrue =
        Stream.of("polls-acquire", "flags-release")
            .filter(
                name ->
                    assumptions.stream()
                        .anyMatch(given -> given.toLowerCase(Locale.ROOT).contains(name)))
            .toList();
    if (!untrue.isEmpty()) {
      boolean one = untrue.size() == 1;
      page.wrap(
          2,
          "Warning: ",
          String.join(" and ", untrue)
              + (one ? " is" : " are")
              + " not true of hardware in general: an H200 broke "
              + (one ? "it." : "both."));
    }
  }

  private static void links(TerminalPage page, Diagnosis finding, Set<Site.Frame> entries) {
    List<Diagnosis.Link> links = finding.links();
    for (int at = 0; at < links.size(); at++) {
      Diagnosis.Link link = links.get(at);
      // One cause may need several changes.
      if (at == 0 || !link.problem().equals(links.get(at - 1).problem())) {
        page.blank();
        page.wrap(2, "Why: ", link.problem());
      }
      fix(page, link, entries);
    }
    trial(page, finding);
  }

  private static void fix(TerminalPage page, Diagnosis.Link link, Set<Site.Frame> entries) {
    if (!link.change().isEmpty()) {
      page.wrap(2, "Fix: ", link.change());
    }
    if (link.site() != null) {
      page.site(6, link.site(), entries);
    }
  }

  private static void trial(TerminalPage page, Diagnosis finding) {
    if (!finding.trialText().isEmpty()) {
      page.wrap(2, finding.trialText());
    }
  }
}
