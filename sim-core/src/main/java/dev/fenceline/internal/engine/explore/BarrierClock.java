package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.model.Fabric;
import java.util.List;

/** The joined clocks of a meeting's arrivals, which all its waits share. */
final class BarrierClock {
  final Node[] arrivals;
  final int[] porf;
  final int[] base;

  BarrierClock(Graph graph, SyncPoint meeting, List<Node> arrived, Clocks clocks) {
    arrivals = arrived.toArray(Node.NONE);
    porf = clocks.emptyPorf.clone();
    base = clocks.emptyBase.clone();
    Node last = null;
    for (Node arrival : arrivals) {
      // Threads that met before still share their clocks.
      clocks.raise(
          porf,
          last != null && last.porf == arrival.porf ? porf : arrival.porf,
          arrival.thread(),
          arrival.event.index() + 1);
      // A transfer's completion orders its own accesses, and nothing that came before them.
      boolean apart = meeting.kind() == SyncPoint.Kind.COMPLETION && standsApart(graph, arrival);
      clocks.raise(
          base,
          apart || (last != null && last.base == arrival.base) ? base : arrival.base,
          arrival.thread(),
          arrival.event.step());
      last = apart ? null : arrival;
    }
  }

  boolean isOf(List<Node> arrived) {
    for (int i = 0; i < arrivals.length; i++) {
      if (arrivals[i] != arrived.get(i)) {
        return false;
      }
    }
    return true;
  }

  private static boolean standsApart(Graph graph, Node arrival) {
    Node first = arrival;
    while (first.event.index() > 1) {
      first = requireNonNull(first.previous);
    }
    return Fabric.standsApart(graph.threads, first.event);
  }
}
