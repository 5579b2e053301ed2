package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.order.FabricPatterns;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.internal.program.Threads;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Release and acquire patterns through the fabric, which can run into and out of transfers and
 * across barriers. Those edges never leave a block, so each block keeps its own ends of patterns.
 */
final class FabricSightings {
  /** A strong read, and the patterns that it observes. */
  record Sighting(Event read, FabricPatterns<ClockedEvent> ends) {}

  private final Threads threads;

  private final @Nullable JoinCache cache;

  FabricSightings(Threads threads, @Nullable JoinCache cache) {
    this.cache = cache;
    this.threads = threads;
  }

  /** Gives a strong write its ends; {@code own} are the heads that plain PTX gives it. */
  void write(
      SimulatedThread runner,
      Write write,
      @Nullable ReleaseHeads<ClockedEvent> own,
      @Nullable Write observed) {
    List<ClockedEvent> fences =
        runner.block.releaseFences.stream().filter(fence -> carries(fence.event, runner)).toList();
    write.ends =
        FabricPatterns.of(write.event, own, fences, observed == null ? null : observed.ends);
  }

  void observe(SimulatedThread runner, Event read, Write source) {
    if (source.ends != null && MoralStrength.startsAcquirePattern(read)) {
      runner.block.sightings.add(new Sighting(read, source.ends));
    }
  }

  /** Synchronises at an acquire load, or at an acquire fence of either kind. */
  void acquire(SimulatedThread runner, Event point) {
    List<Sighting> sightings = runner.block.sightings;
    for (int i = sightings.size() - 1; i >= 0; i--) {
      Event read = sightings.get(i).read();
      if (point.isRead()
          ? read.thread() == point.thread()
              && MoralStrength.sameAddress(read.access(), point.access())
          : carries(read, runner)) {
        sightings.get(i).ends().synchronise(threads, read, point, new Acquire(runner));
      }
    }
  }

  private static boolean carries(Event earlier, SimulatedThread runner) {
    return earlier.thread() == runner.thread
        || earlier.step() <= runner.carried.get(earlier.thread());
  }

  private final class Acquire implements FabricPatterns.Acquirer<ClockedEvent> {
    private final SimulatedThread runner;

    Acquire(SimulatedThread runner) {
      this.runner = runner;
    }

    @Override
    public Event eventOf(ClockedEvent head) {
      return head.event;
    }

    @Override
    public void follow(ClockedEvent head, FabricPatterns.Edge edge) {
      int step = Ordering.stepNamed(head);
      if (head.thread != runner.thread && !runner.clock.knows(head.thread, step)) {
        runner.clock =
            edge == FabricPatterns.Edge.BASE
                ? runner.clock.after(head.clock, head.thread, step, cache)
                : runner.clock.linkedAfter(head.clock, head.thread, step, cache);
      }
    }
  }
}
