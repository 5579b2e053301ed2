package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.Predicate;

/**
 * Program order, some meetings and any further edges, in which a transfer's accesses stand only at
 * the ends of a path. So completion orders a transfer's own accesses, and not what its issuer did.
 */
final class CausalGraph {
  private final Execution execution;
  private final Digraph graph;

  /** For each thread that is a transfer, its first event; paths into it end there. */
  private final int[] starts;

  /** Takes the meetings of the waits that pass a test. */
  CausalGraph(Execution execution, Predicate<Event> counts) {
    this.execution = execution;
    graph = ProgramOrder.withMeetings(execution, counts);
    starts = new int[execution.threads().usesTransfers() ? execution.threads().count() : 0];
    for (int thread = 0; thread < starts.length; thread++) {
      IntList own = execution.ofThread(thread);
      boolean transfers =
          own.size() > 1 && Fabric.standsApart(execution.threads(), execution.event(own.getInt(1)));
      starts[thread] = transfers ? own.getInt(0) : -1;
      if (transfers) {
        graph.removeEdgesFrom(starts[thread]);
      }
    }
  }

  private CausalGraph(CausalGraph other) {
    execution = other.execution;
    graph = other.graph.copy();
    starts = other.starts;
  }

  CausalGraph with(List<Orders.Edge> edges) {
    CausalGraph more = new CausalGraph(this);
    edges.forEach(edge -> more.add(edge.from(), edge.to()));
    return more;
  }

  /** Adds an edge. All edges come before the first question. */
  void add(int from, int to) {
    graph.add(from, to);
  }

  boolean reaches(int from, int to) {
    int start = starts.length == 0 ? -1 : starts[execution.event(to).thread()];
    return graph.reaches(from, to) || (start >= 0 && start != to && graph.reaches(from, start));
  }

  /** A path that shows why {@link #reaches} holds, or none. */
  IntList path(int from, int to) {
    if (graph.reaches(from, to) || !reaches(from, to)) {
      return graph.path(from, to);
    }
    IntList path = graph.path(from, starts[execution.event(to).thread()]);
    path.add(to);
    return path;
  }

  List<Orders.Edge> edges() {
    return graph.edges();
  }

  IntList sorted(IntUnaryOperator rank) {
    return graph.sorted(rank);
  }
}
