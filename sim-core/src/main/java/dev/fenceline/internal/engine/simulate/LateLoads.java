package dev.fenceline.internal.engine.simulate;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.Indivisibility;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.kernel.Order;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Load buffering. A pending load takes a write as usual, and its thread runs on through whatever
 * does not depend on it. When the value is needed the load takes a later write instead, if that
 * changes nothing that has happened since, and the thread is run again from its snapshot.
 */
final class LateLoads {
  private static final int MOST_PASSED = 16;

  /** A load whose value is not final. */
  static final class Pending {
    final ThreadState before;
    final Cell cell;
    final ClockedEvent read;
    final @Nullable Write source;
    final int logged;
    final int readCount;

    /** The steps since the snapshot, the load's own first. */
    final List<Event[]> passed = new ArrayList<>();

    long delay;

    Pending(ThreadState before, Cell cell, ClockedEvent read, @Nullable Write source, int logged) {
      this.before = before;
      this.cell = cell;
      this.read = read;
      this.source = source;
      this.logged = logged;
      readCount = cell.readCount;
    }
  }

  private final World world;
  private final boolean possible;

  /** As in {@code check}, only in a litmus test does anything run ahead of an acquire fence. */
  private final boolean passesFences;

  LateLoads(World world) {
    this.world = world;
    // A load is tested for races at once, so where its value can excuse one that value must be
    // final.
    possible =
        !world.interpreter.semantics().grants(Assumption.SAME_VALUE_RACES)
            && world.interpreter.semantics().model() == MemoryModel.PTX
            && !world.layout.threads.usesFabric();
    passesFences = Goal.of(world.layout.program).asksExactModel();
  }

  /** Perhaps leaves a load pending. The thread has not moved past it yet. */
  void offer(
      SimulatedThread runner, Cell cell, ClockedEvent read, @Nullable Write source, int logged) {
    Action.Access access = read.event.access();
    if (possible
        && runner.pending == null
        && (source != null
            || (cell.home != Cell.SHARED && !Misuses.needsWrite(world.layout.threads, read.event)))
        && !runner.isAgent
        && access.parts() == 1
        && !access.spansCells()
        && !access.mode().order().acquires()
        && runner.state.loopHead() < 0) {
      long delay = world.delays.of(Delay.Kind.LATE_LOAD, runner, read.event);
      if (delay > 0) {
        runner.pending = new Pending(runner.state, cell, read, source, logged);
        runner.pending.delay = delay;
      }
    }
  }

  /** Settles a thread's pending load if its next step needs that; false if it must first wait. */
  boolean settle(SimulatedThread runner) {
    Pending pending = runner.pending;
    if (pending == null || canPass(pending, runner.state)) {
      return true;
    }
    if (pending.delay > 0 && pending.passed.size() > 1) {
      runner.time += pending.delay;
      pending.delay = 0;
      return false;
    }
    runner.pending = null;
    int position = world.timing.visible(runner, pending.cell);
    if (position > pending.cell.positionOf(pending.source)
        && canTake(pending, pending.cell.get(position))) {
      retake(runner, pending, pending.cell.get(position));
    }
    return true;
  }

  private boolean canPass(Pending pending, ThreadState state) {
    if (!state.isRunning()
        || state.checks() != pending.before.checks()
        || state.loopHead() >= 0
        || pending.passed.size() > MOST_PASSED) {
      return false;
    }
    Event load = pending.read.event;
    for (Event event : state.step()) {
      boolean independent =
          event.isAccess()
              ? event.access().role() == Action.Role.PLAIN
                  && event.access().cell() != load.access().cell()
                  && event.access().unit() != Indivisibility.LINE
              : passesFences && event.action() instanceof Action.Fence;
      if (!independent || dependsOn(event, load)) {
        return false;
      }
    }
    return true;
  }

  private boolean canTake(Pending pending, Write write) {
    for (Event[] step : pending.passed) {
      Order order = MoralStrength.order(step[0]);
      // After a release, another thread's read may have had to follow the load's source.
      if (order.releases() && pending.cell.readCount != pending.readCount) {
        return false;
      }
      if (order.acquires()
          && !step[0].isAccess()
          && world.ordering.synchronises(write.heads, step[0])) {
        return false;
      }
    }
    return Stream.concat(pending.cell.recent().stream(), pending.cell.old.stream())
        .noneMatch(pending.read::isBefore);
  }

  private void retake(SimulatedThread runner, Pending pending, Write source) {
    Event load = pending.read.event.withValue(source.event.value()).withTaint(source.event.taint());
    world.log.retake(pending.logged, load, source);
    world.ordering.read(
        runner, new ClockedEvent(load, pending.read.clock, pending.read.kind()), source);
    ThreadState state = world.interpreter.resume(pending.before, load);
    for (Event[] step : pending.passed.subList(1, pending.passed.size())) {
      state = world.interpreter.resumeStep(state, step);
    }
    runner.state = state;
  }

  static boolean dependsOn(Event event, Event load) {
    return holds(event.data(), load)
        || holds(event.address(), load)
        || holds(event.control(), load);
  }

  private static boolean holds(Sources sources, Event event) {
    return IntStream.range(0, sources.size()).anyMatch(i -> sources.get(i) == event.index());
  }
}
