package dev.fenceline.internal.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.engine.enumerate.Enumerator;
import dev.fenceline.internal.engine.explore.Reductions;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.engine.prove.Prover;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Sizes;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Sampler;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Holds every engine against a plain scheduler, on launches with events and dependent edges. */
class LaunchGraphTest {
  private static final int PROGRAMS = Integer.getInteger("fenceline.programs", 100);
  private static final long FIRST = Long.getLong("fenceline.seed", 0);
  private static final int MOST_ENUMERATED = 3;

  private final Map<String, Integer> counts = new TreeMap<>();

  @Test
  void theEnginesFindWhatSomeSchedulerReaches() {
    for (long seed = FIRST; seed < FIRST + PROGRAMS; seed++) {
      LaunchGraph graph = LaunchGraph.draw(seed * 7919);
      compare(graph, graph.program(), "seed " + seed + ": " + graph);
    }
    for (String kind :
        List.of("proved", "RACE", "HANG", "ASSERTION", "enumerated", "simulated HANG")) {
      assertThat(counts.getOrDefault(kind, 0))
          .as("%s of %s", kind, counts)
          .isGreaterThan(PROGRAMS / 50);
    }
    if (Boolean.getBoolean("fenceline.thorough")) {
      System.out.println(counts);
    }
  }

  private void compare(LaunchGraph graph, Program program, String text) {
    Set<FindingKind> expected = LaunchScheduler.failures(graph);
    expected.forEach(kind -> count(kind.name()));
    Engines engines = new Engines(program);
    List<Engines.Seen> searches = new ArrayList<>();
    if (Sizes.threads(program) <= MOST_ENUMERATED) {
      engines.reference(Enumerator::ntaPlus).ifPresent(searches::add);
    }
    searches.forEach(reference -> count("enumerated"));
    engines.explorer(new Reductions(false)).ifPresent(searches::add);
    engines.explorer(new Reductions(true)).ifPresent(searches::add);
    for (Engines.Seen seen : searches) {
      Set<FindingKind> kinds = kinds(seen.findings());
      // With few slots a search lets a dependent launch overlap where there would be no room.
      assertThat(kinds.contains(FindingKind.HANG))
          .as(text)
          .isEqualTo(expected.contains(FindingKind.HANG));
      assertThat(kinds).as(text).containsAll(expected);
      if (graph.slots() == 0 || expected.isEmpty()) {
        assertThat(kinds).as(text).isEqualTo(expected);
      }
    }
    Attempt attempt =
        new Prover(MemoryModel.PTX, List.of(), Budget.unlimited(), done -> {}).prove(program);
    if (attempt instanceof Attempt.Proved) {
      assertThat(expected).as(text).isEmpty();
      count("proved");
    } else if (expected.isEmpty()) {
      count("left to the search");
    }
    Options options =
        Options.DEFAULT
            .withEnough(Options.ALL_FAILURES)
            .withAssumptions(graph.concurrent() ? List.of("concurrent-streams") : List.of());
    Set<FindingKind> simulated =
        Sampler.sample(program, options, 8).findings().stream()
            .map(Diagnosis::kind)
            .collect(Collectors.toSet());
    assertThat(expected).as(text).containsAll(simulated);
    simulated.forEach(kind -> count("simulated " + kind.name()));
  }

  private static Set<FindingKind> kinds(Collection<FindingKey> keys) {
    return keys.stream().map(FindingKey::kind).collect(Collectors.toSet());
  }

  private void count(String what) {
    counts.merge(what, 1, Integer::sum);
  }
}
