package dev.fenceline.internal.report.text;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.report.Trace;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** Prints a trace thread by thread, with its steps numbered in the order that they ran. */
final class TraceText {
  /** The limit under which nothing is left out. */
  static final int ALL = Integer.MAX_VALUE;

  private static final int MOST_SOURCES = 3;
  private static final int TEXT_COLUMN = 68;

  private TraceText() {}

  /** Prints the culprits, and as many of the other steps that matter as {@code most} allows. */
  static void print(TerminalPage page, String title, Trace trace, int most) {
    List<Trace.Step> all = trace.lanes().stream().flatMap(lane -> lane.steps().stream()).toList();
    List<Trace.Step> shown =
        all.stream()
            .filter(step -> most == ALL || step.culprit() || step.matters())
            .sorted(
                Comparator.comparing((Trace.Step step) -> !step.culprit())
                    .thenComparing(Trace.Step::id))
            .limit(most)
            .sorted(Comparator.comparing(Trace.Step::id))
            .toList();
    if (shown.isEmpty()) {
      return;
    }
    Map<Integer, Integer> numbers = new HashMap<>();
    shown.forEach(step -> numbers.putIfAbsent(step.id(), numbers.size() + 1));
    int digits = String.valueOf(shown.size()).length();
    int longest = shown.stream().mapToInt(step -> describe(step, numbers).length()).max().orElse(0);
    int column = Math.min(TEXT_COLUMN, longest);

    page.blank();
    String cut =
        shown.size() < all.size()
            ? ", " + shown.size() + " of " + Words.count(all.size(), "step")
            : "";
    boolean linked = shown.stream().anyMatch(step -> !sources(step, numbers).isEmpty());
    page.line(2, title + cut + (linked ? " (\"<- 2\" reads from or waits for step 2):" : ":"));
    for (Trace.Lane lane : trace.lanes()) {
      List<Trace.Step> steps =
          lane.steps().stream().filter(step -> numbers.containsKey(step.id())).toList();
      if (!steps.isEmpty()) {
        page.line(4, lane.thread());
      }
      for (Trace.Step step : steps) {
        String number = String.valueOf(numbers.get(step.id()));
        String text = describe(step, numbers);
        page.wrap(
            4,
            (step.culprit() ? "> " : "  ") + " ".repeat(digits - number.length()) + number + "  ",
            text + " ".repeat(Math.max(0, column - text.length()) + 2) + Words.line(step.site()));
      }
    }
  }

  private static String describe(Trace.Step step, Map<Integer, Integer> numbers) {
    List<String> sources = sources(step, numbers);
    return sources.isEmpty()
        ? step.text()
        : step.text() + " <- " + Words.list(sources, MOST_SOURCES);
  }

  private static List<String> sources(Trace.Step step, Map<Integer, Integer> numbers) {
    return step.sources().stream()
        .map(numbers::get)
        .filter(Objects::nonNull)
        .map(String::valueOf)
        .toList();
  }
}
