package dev.fenceline.internal.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Checker;
import dev.fenceline.check.Finding;
import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Result;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.engine.simulate.Campaign;
import dev.fenceline.internal.engine.simulate.Hardware;
import dev.fenceline.internal.engine.simulate.SampledFinding;
import dev.fenceline.internal.engine.simulate.Setup;
import dev.fenceline.internal.engine.simulate.Simulator;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.kernel.Kernel;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.Tuple;
import net.jqwik.api.statistics.Statistics;

/**
 * Holds the explorer's and the simulator's matching of arrivals against every interleaving of them.
 */
class BarrierMatchingTest {
  private static final int THREADS = 3;
  private static final String CLASH = "clash";

  /** One use of a barrier, by the threads of a mask; those of {@code passing} only arrive. */
  record Use(int id, int members, int passing) {}

  private record Step(int id, int count, boolean waits) {}

  @Provide
  Arbitrary<List<Use>> uses() {
    return Combinators.combine(
            Arbitraries.of(1, 2),
            Arbitraries.of(3, 5, 6, 7),
            Arbitraries.frequency(Tuple.of(4, 0), Tuple.of(1, 1), Tuple.of(1, 2)))
        .as(Use::new)
        .list()
        .ofMinSize(2)
        .ofMaxSize(4);
  }

  @Property(seed = "1", tries = 120)
  void barriersAreMisusedExactlyWhenTimingDecidesWhoMeets(@ForAll("uses") List<Use> uses) {
    List<List<Step>> code =
        IntStream.range(0, THREADS).mapToObj(thread -> stepsOf(thread, uses)).toList();
    Set<Set<String>> endings = new HashSet<>();
    interleave(code, new int[THREADS], List.of(), Set.of(), endings);
    boolean misused = endings.size() > 1 || endings.iterator().next().contains(CLASH);

    Kernel kernel =
        host ->
            host.launch(
                "test",
                t -> {
                  for (Step step : code.get(t.threadIdx())) {
                    if (step.waits()) {
                      t.barrierSync(step.id(), step.count());
                    } else {
                      t.barrierArrive(step.id(), step.count());
                    }
                  }
                });
    Result result = Checker.create().gpus(1).threads(THREADS).check(kernel);
    Campaign simulated =
        Simulator.runMany(
            Stager.stage(
                kernel, new Settings(Map.of("gpus", 1, "blocks", 1, "threads", THREADS), Map.of())),
            Setup.of(Hardware.GENERIC, MemoryModel.PTX),
            1,
            10,
            1);

    assertThat(simulated.findings().stream().map(SampledFinding::kind).distinct())
        .isEqualTo(misused ? List.of(FindingKind.MISUSE) : List.of());
    assertThat(result.findings().stream().map(Finding::kind).distinct())
        .isEqualTo(misused ? List.of(FindingKind.MISUSE) : List.of());
    assertThat(result.verdict()).isEqualTo(misused ? Verdict.FAIL : Verdict.PASS);
    Statistics.collect(misused);
    Statistics.coverage(
        covered ->
            List.of(true, false)
                .forEach(seen -> covered.check(seen).percentage(percent -> percent >= 20)));
  }

  private static List<Step> stepsOf(int thread, List<Use> uses) {
    return uses.stream()
        .filter(use -> (use.members() >> thread & 1) != 0)
        .map(
            use ->
                new Step(
                    use.id(), Integer.bitCount(use.members()), (use.passing() >> thread & 1) == 0))
        .toList();
  }

  private record Arrival(int thread, int position, Step step) {}

  /** Runs the barriers as hardware does, and collects the meetings that each timing gives. */
  private static void interleave(
      List<List<Step>> code,
      int[] done,
      List<Arrival> pending,
      Set<String> met,
      Set<Set<String>> endings) {
    boolean moved = false;
    for (int thread = 0; thread < THREADS; thread++) {
      int own = thread;
      if (done[own] == code.get(own).size()
          || pending.stream().anyMatch(other -> other.thread() == own && other.step().waits())) {
        continue;
      }
      moved = true;
      Step step = code.get(own).get(done[own]);
      List<Arrival> here =
          new ArrayList<>(
              pending.stream().filter(other -> other.step().id() == step.id()).toList());
      if (here.stream()
          .anyMatch(other -> other.thread() == own || other.step().count() != step.count())) {
        endings.add(Set.of(CLASH));
        continue;
      }
      Arrival arrival = new Arrival(own, done[own], step);
      here.add(arrival);
      List<Arrival> left = new ArrayList<>(pending);
      left.add(arrival);
      Set<String> meetings = new HashSet<>(met);
      if (here.size() == step.count()) {
        left.removeAll(here);
        here.sort(Comparator.comparingInt(Arrival::thread));
        meetings.add(here.toString());
      }
      done[own]++;
      interleave(code, done, left, meetings, endings);
      done[own]--;
    }
    if (!moved) {
      endings.add(met);
    }
  }
}
