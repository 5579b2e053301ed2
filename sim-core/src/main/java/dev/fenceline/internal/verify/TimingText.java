package dev.fenceline.internal.verify;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.engine.simulate.Campaign;
import dev.fenceline.internal.engine.simulate.RunResult;
import dev.fenceline.internal.explain.index.Names;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.text.TerminalPage;
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Prints the times and counts of a first run, and what is known about a run that failed. */
final class TimingText {
  private static final int MOST_RANKS = 72;
  private static final int MOST_LAUNCHES = 12;
  private static final int MOST_EXPIRIES = 4;
  private static final int MOST_DELAYS = 8;
  private static final String ROW = "%10s %10s %10s  %s";

  private final TerminalPage page = new TerminalPage();
  private final Program program;
  private final Costs costs;
  private final Campaign campaign;

  TimingText(Program program, Costs costs, Campaign campaign) {
    this.program = program;
    this.costs = costs;
    this.campaign = campaign;
  }

  String print() {
    RunResult shown = Sample.shown(campaign);
    if (!shown.expiries().isEmpty() || !shown.delays().isEmpty()) {
      page.blank();
    }
    shown.expiries().stream()
        .limit(MOST_EXPIRIES)
        .forEach(
            expiry ->
                page.wrap(
                    2,
                    "Time-out: ",
                    "after "
                        + time(expiry.atNs())
                        + " of virtual time, "
                        + new Names(shown.threads()).thread(expiry.thread())
                        + " at "
                        + Words.line(expiry.site())
                        + ": "
                        + expiry.report()));
    if (shown.expiries().size() > MOST_EXPIRIES) {
      page.line(
          2, "... and " + Words.count(shown.expiries().size() - MOST_EXPIRIES, "more time-out"));
    }
    if (!shown.delays().isEmpty()) {
      List<String> delays =
          shown.delays().stream().map(delay -> SampleText.delay(shown.threads(), delay)).toList();
      page.wrap(2, "Delays that bring it about: ", Words.list(delays, MOST_DELAYS));
    }
    if (Goal.of(program).hasLaunches()) {
      times(campaign.first());
    }
    return page.toString();
  }

  private void times(RunResult run) {
    RunResult.Counts counts = run.counts();
    page.blank();
    page.wrap(
        0,
        "Virtual time: ",
        time(run.virtualTimeNs())
            + " (seed "
            + run.schedule().seed()
            + ", "
            + (run.schedule().hunts() ? "with delays added" : "realistic timing")
            + ", "
            + costs
            + ")"
            + (run.end() == RunResult.End.FINISHED ? "" : "; the run did not finish"));
    page.wrap(
        2,
        Words.count(counts.events(), "event")
            + ", "
            + Words.count(counts.messages(), "message")
            + " between GPUs ("
            + Words.count(counts.bytes(), "byte")
            + "), "
            + Words.count(counts.fences(), "fence"));
    page.line(2, ROW.formatted("", "ends", "waiting", ""));
    run.ranks().stream()
        .limit(MOST_RANKS)
        .forEach(
            rank ->
                page.line(
                    2,
                    ROW.formatted(
                        "", time(rank.endNs()), time(rank.waitingNs()), "GPU " + rank.gpu())));
    if (run.ranks().size() > MOST_RANKS) {
      page.line(2, "... and " + Words.count(run.ranks().size() - MOST_RANKS, "more GPU"));
    }
    launches(run);
    page.wrap(2, "Timing is a model for comparing protocols, not a prediction for any machine.");
  }

  /** A row for each launch, from its first start on any GPU to its last end. */
  private void launches(RunResult run) {
    Map<List<Object>, Integer> seen = new HashMap<>();
    Map<List<Object>, RunResult.LaunchTime> rows = new LinkedHashMap<>();
    boolean repeats = program.launches().stream().anyMatch(launch -> launch.round() > 1);
    for (RunResult.LaunchTime time : run.launches()) {
      Launch launch = program.launches().get(time.launch());
      List<Object> name = List.of(launch.name(), launch.stream(), launch.round());
      int namesake = seen.merge(List.of(name, launch.gpu()), 1, Integer::sum);
      rows.merge(
          List.of(name, namesake),
          time,
          (a, b) ->
              new RunResult.LaunchTime(
                  a.launch(),
                  Math.min(a.startNs(), b.startNs()),
                  Math.max(a.endNs(), b.endNs()),
                  Math.max(a.waitingNs(), b.waitingNs())));
    }
    page.line(2, ROW.formatted("starts", "takes", "waiting", ""));
    for (RunResult.LaunchTime row : rows.values().stream().limit(MOST_LAUNCHES).toList()) {
      Launch launch = program.launches().get(row.launch());
      page.line(
          2,
          ROW.formatted(
              time(row.startNs()),
              time(row.endNs() - row.startNs()),
              time(row.waitingNs()),
              "launch " + launch.name() + (repeats ? ", repeat " + launch.round() : "")));
    }
    if (rows.size() > MOST_LAUNCHES) {
      page.line(2, "... and " + Words.count(rows.size() - MOST_LAUNCHES, "more launch"));
    }
  }

  private static String time(long ns) {
    int digits = ns < 1_000_000 ? 3 : ns < 1_000_000_000 ? 6 : 9;
    return BigDecimal.valueOf(ns, digits).setScale(2, RoundingMode.HALF_UP).toPlainString()
        + (digits == 3 ? " us" : digits == 6 ? " ms" : " s");
  }
}
