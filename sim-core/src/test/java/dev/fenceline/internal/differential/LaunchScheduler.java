package dev.fenceline.internal.differential;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.differential.LaunchGraph.Grid;
import dev.fenceline.internal.differential.LaunchGraph.Kind;
import dev.fenceline.internal.differential.LaunchGraph.Op;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Says how a {@link LaunchGraph} can fail, by starting its blocks in every order that CUDA allows.
 * It shares no code with the engines. What is done, and what is before a step, are sets of steps.
 */
final class LaunchScheduler {
  /** A thread's step; each thread also has one for its start and one for its end. */
  private record Step(int id, int launch, int block, Op op, boolean first, boolean last) {
    boolean is(Kind kind) {
      return !first && !last && op.kind() == kind;
    }
  }

  private final LaunchGraph graph;
  private final List<Grid> grids;
  private final List<Step> steps = new ArrayList<>();
  private final Set<FindingKind> found = EnumSet.noneOf(FindingKind.class);
  private final Map<Integer, BitSet> direct = new HashMap<>();
  private final Set<BitSet> visited = new HashSet<>();

  private LaunchScheduler(LaunchGraph graph) {
    this.graph = graph;
    grids = graph.grids();
    Op none = new Op(Kind.READ, -1);
    for (int launch = 0, block = 0; launch < grids.size(); launch++) {
      for (List<List<Op>> threads : grids.get(launch).blocks()) {
        for (List<Op> ops : threads) {
          steps.add(new Step(steps.size(), launch, block, none, true, false));
          for (Op op : ops) {
            steps.add(new Step(steps.size(), launch, block, op, false, false));
          }
          steps.add(new Step(steps.size(), launch, block, none, false, true));
        }
        block++;
      }
    }
  }

  static Set<FindingKind> failures(LaunchGraph graph) {
    LaunchScheduler scheduler = new LaunchScheduler(graph);
    scheduler.schedule(new BitSet());
    scheduler.steps.stream().filter(step -> step.is(Kind.NOT_YET)).forEach(scheduler::delay);
    return scheduler.found;
  }

  private void schedule(BitSet done) {
    run(done, -1);
    if (!visited.add(done)) {
      return;
    }
    findRaces(done);
    boolean stuck = done.cardinality() < steps.size();
    for (Step start : steps) {
      if (canStart(start, done)) {
        stuck &= mayBeHeld(start.launch(), done);
        BitSet next = (BitSet) done.clone();
        next.or(where(step -> step.first() && step.block() == start.block()));
        schedule(next);
      }
    }
    if (stuck) {
      found.add(FindingKind.HANG);
    }
  }

  /** Lets all else run before an assertion. */
  private void delay(Step assertion) {
    BitSet done = new BitSet();
    for (int size = -1; size != done.cardinality(); ) {
      size = done.cardinality();
      done.or(where(start -> canStart(start, done)));
      run(done, assertion.id());
    }
    if (done.get(assertion.id() - 1) && done.intersects(setters(assertion))) {
      found.add(FindingKind.ASSERTION);
    }
  }

  private void run(BitSet done, int delayed) {
    for (int size = -1; size != done.cardinality(); ) {
      size = done.cardinality();
      done.or(where(step -> !step.first() && step.id() != delayed && covers(done, sources(step))));
    }
  }

  private boolean canStart(Step start, BitSet done) {
    int primary = primary(start.launch());
    Grid grid = grids.get(start.launch());
    return start.first()
        && !done.get(start.id())
        && covers(done, sources(start))
        && (primary < 0
            || steps.stream()
                .allMatch(step -> step.launch() != primary || hasTriggered(step.block(), done)))
        && (grid.host() || graph.slots() == 0 || residents(grid.gpu(), done) < graph.slots());
  }

  private boolean hasTriggered(int block, BitSet done) {
    return covers(done, where(step -> step.block() == block))
        || done.intersects(where(step -> step.block() == block && step.is(Kind.TRIGGER)));
  }

  private boolean mayBeHeld(int launch, BitSet done) {
    Grid grid = grids.get(launch);
    return !grid.host()
        && !done.intersects(where(step -> step.launch() == launch))
        && ((primary(launch) >= 0 && !covers(done, ends(primary(launch))))
            || (!graph.concurrent() && residents(grid.gpu(), done) > 0));
  }

  private long residents(int gpu, BitSet done) {
    return steps.stream()
        .filter(step -> !grids.get(step.launch()).host() && grids.get(step.launch()).gpu() == gpu)
        .filter(step -> !step.first() && !done.get(step.id()) && done.get(step.id() - 1))
        .map(Step::block)
        .distinct()
        .count();
  }

  /** What a step directly follows. */
  private BitSet sources(Step step) {
    return (BitSet) direct.computeIfAbsent(step.id(), id -> findSources(step)).clone();
  }

  private BitSet findSources(Step step) {
    if (step.first()) {
      return awaited(step.launch());
    }
    BitSet sources = new BitSet();
    sources.set(step.id() - 1);
    if (step.is(Kind.AWAIT)) {
      sources.or(setters(step));
    } else if (step.is(Kind.WAIT)) {
      sources.or(where(other -> other.launch() == primary(step.launch())));
    } else if (step.is(Kind.BARRIER)) {
      where(other -> other.block() == step.block() && other.is(Kind.BARRIER)).stream()
          .forEach(id -> sources.set(id - 1));
    }
    return sources;
  }

  private BitSet awaited(int launch) {
    int previous = previous(launch);
    BitSet awaited =
        previous < 0 ? new BitSet() : primary(launch) < 0 ? ends(previous) : awaited(previous);
    grids.get(launch).after().forEach(other -> awaited.or(ends(other)));
    return awaited;
  }

  /** All that is over for whoever follows a launch. */
  private BitSet ends(int launch) {
    BitSet ends = where(step -> step.launch() == launch);
    ends.or(awaited(launch));
    if (primary(launch) >= 0) {
      ends.or(ends(primary(launch)));
    }
    return ends;
  }

  private int previous(int launch) {
    int at = launch - 1;
    while (at >= 0
        && (grids.get(at).gpu() != grids.get(launch).gpu()
            || grids.get(at).stream() != grids.get(launch).stream())) {
      at--;
    }
    return at;
  }

  private int primary(int launch) {
    int previous = previous(launch);
    return grids.get(launch).dependent() && previous >= 0 && isKernel(previous) && isKernel(launch)
        ? previous
        : -1;
  }

  private boolean isKernel(int launch) {
    return !grids.get(launch).host() && !grids.get(launch).blocks().isEmpty();
  }

  private void findRaces(BitSet done) {
    for (Step write : steps) {
      for (Step other : steps) {
        if (write.is(Kind.WRITE)
            && (other.is(Kind.WRITE) || other.is(Kind.READ) || other.is(Kind.READ_NC))
            && write.id() != other.id()
            && write.op().word() == other.op().word()
            && done.get(write.id())
            && done.get(other.id())
            && !areOrdered(write, other)) {
          found.add(FindingKind.RACE);
        }
      }
    }
  }

  private boolean areOrdered(Step write, Step other) {
    if (!other.is(Kind.READ_NC)) {
      return past(write).get(other.id()) || past(other).get(write.id());
    }
    // Only a launch boundary in its own block orders a non-coherent load.
    BitSet before = past(other);
    return covers(past(write), where(step -> step.launch() == other.launch()))
        || steps.stream()
            .filter(step -> step.block() == other.block() && before.get(step.id()))
            .filter(step -> step.first() || step.is(Kind.WAIT))
            .anyMatch(step -> passedEnd(step).get(write.id()));
  }

  /** What is before the ends of the launches that a start or a wait awaits. */
  private BitSet passedEnd(Step boundary) {
    return closure(
        boundary.first()
            ? sources(boundary)
            : where(step -> step.launch() == primary(boundary.launch())));
  }

  private BitSet past(Step step) {
    return closure(sources(step));
  }

  private BitSet closure(BitSet some) {
    for (int size = -1; size != some.cardinality(); ) {
      size = some.cardinality();
      for (int id : some.stream().toArray()) {
        some.or(sources(steps.get(id)));
      }
    }
    return some;
  }

  private BitSet setters(Step reader) {
    return where(step -> step.is(Kind.SET) && step.op().word() == reader.op().word());
  }

  private BitSet where(Predicate<Step> test) {
    BitSet some = new BitSet();
    for (Step step : steps) {
      some.set(step.id(), test.test(step));
    }
    return some;
  }

  private static boolean covers(BitSet all, BitSet some) {
    BitSet missing = (BitSet) some.clone();
    missing.andNot(all);
    return missing.isEmpty();
  }
}
