package dev.fenceline.internal.verify;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.*;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.analysis.Spins;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.report.Sizes;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Says in words what a search covered and what it did not. */
final class Summary {
  private final Search.Outcome outcome;
  private final Options options;
  private final Threads threads;
  private final Program program;

  Summary(Search.Outcome outcome, Options options) {
    this.outcome = outcome;
    this.options = options;
    threads = outcome.tally().threads();
    program = threads.program();
  }

  String size() {
    if (!Goal.of(program).hasLaunches()) {
      return count(
          IntStream.range(0, program.launches().size()).map(threads::launchSize).sum(), "thread");
    }
    int perBlock =
        IntStream.range(0, threads.count())
            .map(thread -> threads.place(thread).thread() + 1)
            .max()
            .orElse(0);
    return Sizes.of(program, perBlock);
  }

  List<String> caveats() {
    Set<String> caveats = new LinkedHashSet<>();
    String covered = " after " + count(outcome.tally().executions(), "execution");
    switch (outcome.end()) {
      case COMPLETE -> {}
      case ENOUGH -> caveats.add(Report.STOPPED_AT_FAILURE);
      case OUT_OF_TIME -> {
        caveats.add(
            options.cancelled().getAsBoolean()
                ? "interrupted" + covered
                : "time ran out"
                    + covered
                    + "; try a longer --timeout, a smaller size with --set, or `fenceline simulate`");
        caveats.addAll(BranchHotSpots.of(outcome.tally()));
      }
      case OUT_OF_TIME_IN_DOUBT ->
          caveats.add(
              options.cancelled().getAsBoolean()
                  ? "interrupted" + covered
                  : "time ran out while trying to settle what the search left open; a longer --timeout may decide it");
      case OUT_OF_MEMORY ->
          caveats.add(
              "memory ran out"
                  + covered
                  + "; try a smaller size with --set, or a larger heap with FENCELINE_JAVA_OPTS=-Xmx...");
      case TOO_MANY_AGENTS ->
          caveats.add(
              "a loop starts more asynchronous operations than can be explored; try a smaller size with --set");
    }
    outcome.tally().gaps().forEach((point, reason) -> caveats.add(line(point) + ": " + reason));
    // A failing kernel fails whatever else it might do.
    if (Goal.of(program).needsEveryOutcome() || outcome.tally().findings().isEmpty()) {
      for (SearchResults.Doubt doubt : outcome.doubts()) {
        caveats.add(
            "load buffering is not settled: the read at "
                + line(Point.of(doubt.read()))
                + " might take the later write at "
                + line(Point.of(doubt.write()))
                + "; order the two with a release and an acquire, or check a smaller size");
      }
    }
    caveats.addAll(threads.warnings());
    return outcome.tally().findings().isEmpty()
        ? Gaps.before(List.copyOf(caveats), program)
        : List.copyOf(caveats);
  }

  List<String> notes() {
    if (Goal.of(program).asksExactModel() && !outcome.exact() && outcome.isExhaustive()) {
      return List.of(
          "too large for the exact model, so judged under NTA+: nothing runs ahead of an acquire, an address or a barrier");
    }
    if (outcome.tally().findings().values().stream().anyMatch(Summary::racesOnVolatileData)) {
      return List.of(
          "`volatile` is no atomic, so a volatile word that no wait, branch or compare-and-swap tests races as plain data does, and so does one that is updated under a lock");
    }
    return Goal.of(program).hasLaunches() && outcome.passes() ? notesOnPass(program) : List.of();
  }

  private static boolean racesOnVolatileData(Counterexample found) {
    return found.kind() == FindingKind.RACE
        && found.culprits().stream()
            .anyMatch(id -> found.execution().event(id).access().mode().equals(Mode.VOLATILE_DATA));
  }

  static List<String> notesOnPass(Program program) {
    return Sizes.rounds(program) == 1 && waitsForMemory(program)
        ? List.of(
            "there was only one launch, and bugs in the reuse of flags and buffers need three; try --sweep repeat=1..3")
        : List.of();
  }

  /** Only a wait can mistake an earlier launch's signal for its own. */
  private static boolean waitsForMemory(Program program) {
    return program.launches().stream()
        .filter(launch -> !launch.isHarness() && !launch.blocks().isEmpty())
        .filter(
            launch ->
                launch.blocks().size() > 1
                    || program.launches().stream().filter(other -> !other.isHarness()).count() > 1)
        .flatMap(
            launch ->
                Stream.of(launch.blocks().get(0), launch.blocks().get(launch.blocks().size() - 1)))
        .flatMap(block -> block.threads().stream().limit(1))
        .anyMatch(
            code ->
                code.instructions().stream()
                        .map(InstructionOrdering::of)
                        .anyMatch(one -> one != null && one.isAccess() && one.order().isStrong())
                    && !Spins.polls(code.instructions()).isEmpty());
  }

  /** The synchronising lines that no thread ran. */
  List<Site> unreached() {
    Set<Site> unreached = new LinkedHashSet<>();
    List<Point> reached = new ArrayList<>();
    for (int thread = 0; thread < threads.count(); thread += threads.place(thread).agents() + 1) {
      List<Instruction> code = threads.place(thread).code().instructions();
      for (int pc = 0; pc < code.size(); pc++) {
        if (!Operands.synchronises(code.get(pc))) {
          continue;
        }
        if (wasReached(thread, pc)) {
          reached.add(new Point(thread, pc));
        } else {
          unreached.add(threads.site(thread, pc));
        }
      }
    }
    for (int i = 0; i < reached.size() && !unreached.isEmpty(); i++) {
      unreached.remove(threads.site(reached.get(i).thread(), reached.get(i).pc()));
    }
    return List.copyOf(unreached);
  }

  private boolean wasReached(int thread, int pc) {
    return IntStream.rangeClosed(thread, thread + threads.place(thread).agents())
        .anyMatch(runner -> outcome.tally().wasReached(runner, pc));
  }

  private String line(Point point) {
    Site site = threads.site(point.thread(), point.pc());
    return site.file() + ":" + site.line();
  }

  private static String count(long count, String noun) {
    return count + " " + noun + (count == 1 ? "" : "s");
  }
}
