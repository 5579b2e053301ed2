package dev.fenceline.cli.internal.command;

import dev.fenceline.check.Verdict;
import dev.fenceline.cli.internal.result.ExitCode;
import dev.fenceline.cli.internal.result.JobResult;
import dev.fenceline.cli.internal.result.Outcome;
import dev.fenceline.cli.internal.scenario.Setting;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.text.TerminalPage;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** What the sizes of a sweep come to, for each input. */
final class SweepSummary {
  private static final class Sizes {
    int passed;
    int failed;
    int open;
    @Nullable Size smallestFailing;
    @Nullable Size smallestOpen;

    /** What every size that was covered has left out; null until one is. */
    @Nullable Set<Site> unreached;
  }

  private record Size(double weight, String options) {
    static Size smaller(@Nullable Size known, Size other) {
      return known == null || other.weight < known.weight ? other : known;
    }
  }

  private final Map<String, Sizes> inputs = new LinkedHashMap<>();

  void add(JobResult result) {
    if (result.job().swept().isEmpty() || result.outcome() instanceof Outcome.Skipped) {
      return;
    }
    Sizes sizes = inputs.computeIfAbsent(result.outcome().file(), unused -> new Sizes());
    Size size = new Size(weight(result.job().swept()), String.join(" ", result.job().size()));
    ExitCode code = result.outcome().exitCode();
    if (code == ExitCode.OK) {
      sizes.passed++;
    } else if (code == ExitCode.FAILED) {
      sizes.failed++;
      sizes.smallestFailing = Size.smaller(sizes.smallestFailing, size);
    } else {
      sizes.open++;
      sizes.smallestOpen = Size.smaller(sizes.smallestOpen, size);
    }
    if (result.outcome() instanceof Outcome.Judged judged
        && judged.report().verdict() == Verdict.PASS
        && judged.report().coverage() == Report.Coverage.EXHAUSTIVE) {
      Set<Site> own = new LinkedHashSet<>(judged.report().unreached());
      if (sizes.unreached == null) {
        sizes.unreached = own;
      } else {
        sizes.unreached.retainAll(own);
      }
    }
  }

  /** Empty if there was no sweep. */
  String text() {
    TerminalPage page = new TerminalPage();
    inputs.forEach((file, sizes) -> print(page, file, sizes));
    return page.toString();
  }

  private static void print(TerminalPage page, String file, Sizes sizes) {
    List<String> counts =
        new ArrayList<>(List.of(sizes.passed + " passed", sizes.failed + " failed"));
    if (sizes.open > 0) {
      counts.add(sizes.open + " undecided");
    }
    page.blank();
    page.line(
        0,
        "Sweep of %s over %s: %s"
            .formatted(
                file,
                Words.count(sizes.passed + sizes.failed + sizes.open, "size"),
                String.join(", ", counts)));
    if (sizes.smallestOpen != null) {
      page.line(2, "The smallest undecided size: " + sizes.smallestOpen.options());
    }
    if (sizes.smallestFailing != null) {
      page.line(2, "The smallest failing size: " + sizes.smallestFailing.options());
    }
    if (sizes.unreached != null && !sizes.unreached.isEmpty()) {
      page.line(2, "Synchronising lines that never ran at any size that passed:");
      Set<List<Site.Frame>> shown = new HashSet<>();
      sizes.unreached.stream()
          .filter(site -> shown.add(site.frames().subList(site.main(), site.frames().size())))
          .forEach(site -> page.site(6, site));
    }
  }

  /** The product of the numbers. Among equals, and among words, the first that was given wins. */
  private static double weight(List<Setting> size) {
    return size.stream()
        .map(setting -> setting.value().text())
        .filter(value -> value.matches("\\d+"))
        .mapToDouble(value -> Math.max(0.5, Double.parseDouble(value)))
        .reduce(1, (a, b) -> a * b);
  }
}
