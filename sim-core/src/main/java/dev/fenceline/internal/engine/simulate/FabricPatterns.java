package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.model.Fabric;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Release and acquire patterns through the fabric, which can run into and out of transfers and
 * across barriers. Those edges never leave a block, so each block keeps its own ends of patterns.
 */
final class FabricPatterns {
  /** The heads of the patterns that end in a write, then in those that it observes as an atomic. */
  record Ends(Event write, List<ClockedEvent> heads, @Nullable Ends older) {}

  /** A strong read, and the patterns that it observes. */
  record Sighting(Event read, Ends ends) {}

  private final Threads threads;

  private final @Nullable JoinCache cache;

  FabricPatterns(Threads threads, @Nullable JoinCache cache) {
    this.cache = cache;
    this.threads = threads;
  }

  /** Gives a strong write its ends; {@code own} are the heads that plain PTX gives it. */
  void write(
      SimulatedThread runner,
      Write write,
      @Nullable ReleaseHeads<ClockedEvent> own,
      @Nullable Write observed) {
    List<ClockedEvent> heads = new ArrayList<>();
    for (ReleaseHeads<ClockedEvent> at = own; at != null; at = at.older()) {
      heads.add(at.head());
    }
    List<ClockedEvent> fences = runner.block.releaseFences;
    for (int i = fences.size() - 1; i >= 0; i--) {
      if (carries(fences.get(i).event, runner)) {
        heads.add(fences.get(i));
      }
    }
    Ends older = observed == null ? null : observed.ends;
    write.ends = heads.isEmpty() ? older : new Ends(write.event, heads, older);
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
        synchronise(runner, sightings.get(i), point);
      }
    }
  }

  private void synchronise(SimulatedThread runner, Sighting sighting, Event point) {
    for (Ends ends = sighting.ends(); ends != null; ends = ends.older()) {
      for (ClockedEvent head : ends.heads()) {
        int step = Ordering.stepNamed(head);
        if (head.thread == runner.thread || runner.clock.knows(head.thread, step)) {
          continue;
        }
        switch (Fabric.synchronisation(threads, head.event, ends.write(), sighting.read(), point)) {
          case BASE -> runner.clock = runner.clock.after(head.clock, head.thread, step, cache);
          case LINK ->
              runner.clock = runner.clock.linkedAfter(head.clock, head.thread, step, cache);
          case NONE -> {}
        }
      }
    }
  }

  private static boolean carries(Event earlier, SimulatedThread runner) {
    return earlier.thread() == runner.thread
        || earlier.step() <= runner.carried.get(earlier.thread());
  }
}
