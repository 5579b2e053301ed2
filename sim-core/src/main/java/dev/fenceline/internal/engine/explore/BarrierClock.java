package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.model.Fabric;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.ClockBuilder;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.order.RestrictedClocks;
import java.util.List;
import java.util.function.Function;

/** The joined clocks of a meeting's arrivals, which all its waits share. */
final class BarrierClock {
  final Node[] arrivals;
  final Clock porf;
  final Past past;

  BarrierClock(Graph graph, SyncPoint meeting, List<Node> arrived, JoinCache cache) {
    arrivals = arrived.toArray(Node.NONE);
    ClockBuilder prefix = new ClockBuilder(cache);
    for (Node arrival : arrivals) {
      prefix.add(arrival.porf);
      prefix.add(arrival.thread(), arrival.event.index() + 1);
    }
    porf = prefix.build();
    boolean fabric = graph.threads.usesFabric();
    past =
        new Past(
            join(graph, meeting, Past::base, cache),
            fabric ? join(graph, meeting, Past::links, cache) : Clock.ZERO,
            fabric ? join(graph, meeting, Past::patterns, cache) : Clock.ZERO);
  }

  /** Whether it is the clock of the first of these arrivals. */
  boolean isOf(List<Node> arrived) {
    for (int i = 0; i < arrivals.length; i++) {
      if (arrivals[i] != arrived.get(i)) {
        return false;
      }
    }
    return true;
  }

  private Clock join(Graph graph, SyncPoint meeting, Function<Past, Clock> part, JoinCache cache) {
    ClockBuilder joined = new ClockBuilder(cache);
    for (Node arrival : arrivals) {
      if (arrival.event.meets(SyncPoint.Kind.DEPARTURE)) {
        continue;
      } else if (arrival.event.isRelaxedArrival()) {
        arrival.patterns.forEachClusterFence(
            fence ->
                joined.add(
                    RestrictedClocks.released(graph.threads, fence.event, part.apply(fence.past))));
        continue;
      }
      // A transfer's completion orders its own accesses, and nothing that came before them.
      if (meeting.kind() != SyncPoint.Kind.COMPLETION || !standsApart(graph, arrival)) {
        joined.add(part.apply(arrival.past));
      }
      joined.add(arrival.thread(), arrival.event.step());
    }
    return joined.build();
  }

  private static boolean standsApart(Graph graph, Node arrival) {
    Node first = arrival;
    while (first.event.index() > 1) {
      first = requireNonNull(first.previous);
    }
    return Fabric.standsApart(graph.threads, first.event);
  }
}
