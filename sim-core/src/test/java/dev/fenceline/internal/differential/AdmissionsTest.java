package dev.fenceline.internal.differential;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Checker;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.differential.Engines.Seen;
import dev.fenceline.internal.engine.enumerate.Enumerator;
import dev.fenceline.internal.engine.explore.Reductions;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Program;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Assume;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.statistics.Statistics;

/**
 * Holds the search under a limit on resident blocks against the reference, and a plain scheduler.
 */
class AdmissionsTest {
  /** A one-thread block that sets the flags with positive numbers and awaits the negative ones. */
  private record Task(int launch, int cluster, List<Integer> steps) {}

  @Provide
  Arbitrary<Sketch> sketches() {
    return Arbitraries.oneOf(Sketches.any(), Sketches.flags());
  }

  @Property(seed = "1", tries = 150, maxDiscardRatio = 20)
  void theEnginesAgreeWhenBlocksTakeTurns(
      @ForAll("sketches") Sketch sketch,
      @ForAll boolean streams,
      @ForAll @IntRange(min = 1, max = 2) int sms) {
    Program program = crowded(sketch.program(), streams, sms);
    Assume.that(!program.crowdedLaunches().isEmpty());
    Engines engines = new Engines(program);
    Optional<Seen> acyclic = engines.reference(Engines::buffersNoLoad);
    Optional<Seen> exact = engines.reference(Enumerator::ntaPlus);
    Assume.that(acyclic.isPresent() && exact.isPresent() && !exact.get().gaps());

    assertThat(engines.explorer().executions()).isEqualTo(acyclic.orElseThrow().executions());
    Seen reduced = engines.explorer(new Reductions(true)).orElseThrow();
    Seen reference = (reduced.doubts() ? acyclic : exact).orElseThrow();
    assertThat(reduced.outcomes()).isEqualTo(reference.outcomes());
    assertThat(reduced.findings()).isEqualTo(reference.findings());
  }

  /** The program with each block a cluster of its own, and perhaps each round on its own stream. */
  private static Program crowded(Program program, boolean streams, int sms) {
    List<Launch> launches = new ArrayList<>();
    for (Launch launch : program.launches()) {
      List<Launch.Block> blocks = new ArrayList<>();
      launch
          .blocks()
          .forEach(block -> blocks.add(new Launch.Block(blocks.size(), block.threads())));
      launches.add(
          new Launch(
              launch.name(),
              launch.gpu(),
              streams ? launch.round() : 0,
              launch.round(),
              false,
              blocks));
    }
    return new Program(
        program.name(),
        new Machine(1, program.machine().gpus(), sms, 1),
        program.regions(),
        launches,
        program.question());
  }

  @Property(seed = "2", tries = 150)
  void aHangIsFoundExactlyIfSomeSchedulerReachesOne(@ForAll long seed) {
    Random random = new Random(seed);
    int slots = 1 + random.nextInt(3);
    List<Task> tasks = new ArrayList<>();
    List<Integer> streams = new ArrayList<>();
    while (tasks.size() < 4) {
      int clusterSize = slots > 1 && random.nextInt(4) == 0 ? 2 : 1;
      int blocks = clusterSize == 2 ? 2 : 1 + random.nextInt(2);
      for (int block = 0; block < blocks; block++) {
        int awaited = -1 - random.nextInt(4);
        int own = tasks.size() + 1;
        List<Integer> steps =
            List.of(List.of(own), List.of(own), List.of(own, awaited), List.of(awaited, own))
                .get(random.nextInt(4));
        tasks.add(new Task(streams.size(), tasks.size() - block % clusterSize, steps));
      }
      streams.add(random.nextInt(3));
    }
    Checker checker = Checker.create().gpus(1).threads(1).assume("concurrent-streams");
    boolean hangs = canHang(tasks, streams, slots, Set.of());

    assertThat(checker.sms(slots).check(kernel(tasks, streams)).verdict())
        .as("%s on streams %s with %d slots", tasks, streams, slots)
        .isEqualTo(hangs ? Verdict.FAIL : Verdict.PASS);
    Statistics.collect(
        !hangs
            ? "passes"
            : canHang(tasks, streams, tasks.size(), Set.of()) ? "always hangs" : "lacks room");
    Statistics.coverage(
        covered ->
            List.of("passes", "lacks room")
                .forEach(kind -> covered.check(kind).percentage(percent -> percent >= 10)));
  }

  private static Kernel kernel(List<Task> tasks, List<Integer> streams) {
    return host -> {
      Buffer flags = host.buffer("flags", Type.U32, 8);
      for (List<Task> own :
          tasks.stream()
              .collect(Collectors.groupingBy(Task::launch, TreeMap::new, Collectors.toList()))
              .values()) {
        host
            .launch(
                "tasks",
                t -> {
                  for (int step : own.get(t.blockIdx()).steps()) {
                    if (step > 0) {
                      t.store(flags.at(step), 1, Order.RELEASE, Scope.GPU);
                    } else {
                      t.await(flags.at(-step), Order.ACQUIRE, Scope.GPU, flag -> flag.is(1));
                    }
                  }
                })
            .blocks(own.size())
            .clusterSize(
                (int) own.stream().filter(task -> task.cluster() == own.get(0).cluster()).count())
            .stream(streams.get(own.get(0).launch()));
      }
    };
  }

  /** Lets the admitted clusters run as far as they can, then tries each that could be next. */
  private static boolean canHang(
      List<Task> tasks, List<Integer> streams, int slots, Set<Integer> admitted) {
    Set<Integer> flags = new HashSet<>();
    Set<Task> done = new HashSet<>();
    List<Task> started = tasks.stream().filter(task -> admitted.contains(task.cluster())).toList();
    for (int pass = 0; pass <= tasks.size(); pass++) {
      for (Task task : started) {
        List<Integer> ran =
            task.steps().stream().takeWhile(step -> step > 0 || flags.contains(-step)).toList();
        flags.addAll(ran);
        if (ran.equals(task.steps())) {
          done.add(task);
        }
      }
    }
    Map<Integer, Long> ready =
        tasks.stream()
            .filter(task -> !admitted.contains(task.cluster()))
            .filter(
                task ->
                    tasks.stream()
                        .allMatch(
                            other ->
                                done.contains(other)
                                    || other.launch() >= task.launch()
                                    || !streams
                                        .get(other.launch())
                                        .equals(streams.get(task.launch()))))
            .collect(Collectors.groupingBy(Task::cluster, Collectors.counting()));
    if (ready.isEmpty()) {
      return done.size() < tasks.size();
    }
    return ready.entrySet().stream()
        .anyMatch(
            next ->
                next.getValue() > slots - started.size() + done.size()
                    || canHang(
                        tasks,
                        streams,
                        slots,
                        Stream.concat(admitted.stream(), Stream.of(next.getKey()))
                            .collect(Collectors.toSet())));
  }
}
