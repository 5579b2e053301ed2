package dev.fenceline.internal.verify;

import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Names the lines that gave a search most of its branches. */
final class BranchHotSpots {
  private static final int MOST_LINES = 3;

  /** Finding a site can stage its thread again, so only the busiest instructions are looked up. */
  private static final int MOST_POINTS = 200;

  private static final int LEAST_BRANCHES = 100;
  private static final int LEAST_PERCENT = 5;

  private BranchHotSpots() {}

  static List<String> of(SearchResults tally) {
    Map<Point, Long> branches = tally.branches();
    long total = branches.values().stream().mapToLong(count -> count).sum();
    if (total < LEAST_BRANCHES) {
      return List.of();
    }
    Map<String, Long> byLine = new LinkedHashMap<>();
    branches.entrySet().stream()
        .sorted(Map.Entry.<Point, Long>comparingByValue().reversed())
        .limit(MOST_POINTS)
        .forEach(
            point ->
                byLine.merge(
                    describe(tally.threads(), point.getKey()), point.getValue(), Long::sum));
    return byLine.entrySet().stream()
        .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
        .limit(MOST_LINES)
        .filter(line -> 100 * line.getValue() >= LEAST_PERCENT * total)
        .map(
            line ->
                line.getKey()
                    + " multiplies the executions ("
                    + 100 * line.getValue() / total
                    + "% of the branches so far)")
        .toList();
  }

  private static String describe(Threads threads, Point point) {
    Instruction instruction = threads.instruction(point.thread(), point.pc());
    String what = "this step, which can go several ways,";
    if (instruction instanceof Instruction.Load || instruction instanceof Instruction.TestPhase) {
      what = "this wait or load, which can take several writes,";
    } else if (instruction instanceof Instruction.Atomic
        || instruction instanceof Instruction.Mbarrier) {
      what = "this atomic, which is tried in every order,";
    }
    Site site = threads.site(point.thread(), point.pc());
    return site.file() + ":" + site.line() + ": " + what;
  }
}
