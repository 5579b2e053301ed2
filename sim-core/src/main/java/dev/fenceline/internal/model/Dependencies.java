package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.Optional;
import java.util.function.IntPredicate;

/**
 * Reads-from and dependencies as a graph. After the events come gate nodes, one for each: an edge
 * into a gate reaches that event and the rest of its thread.
 */
public final class Dependencies {
  private final Execution execution;
  private final Digraph graph;

  private Dependencies(Execution execution, IntPredicate skipsSource) {
    this.execution = execution;
    graph = new Digraph(2 * execution.size());
    for (int id = 0; id < execution.size(); id++) {
      Event event = execution.event(id);
      graph.add(gate(id), id);
      if (event.index() > 0) {
        graph.add(gate(execution.id(event.thread(), event.index() - 1)), gate(id));
      }
      if (execution.source(id) >= 0 && !skipsSource.test(id)) {
        graph.add(execution.source(id), id);
      }
      add(event, event.data(), id);
      add(event, event.address(), id);
      add(event, event.control(), gate(id));
      if (event.action() instanceof Action.Wait wait) {
        SyncPoint.Kind kind = wait.meeting().kind();
        if (wait.meeting().passesValue() || kind == SyncPoint.Kind.FORK) {
          addArrivals(id, kind == SyncPoint.Kind.FORK ? gate(id) : id);
        }
      }
    }
  }

  /** What PTX's no-thin-air axiom needs to be acyclic. */
  public static Digraph of(Execution execution) {
    return new Dependencies(execution, id -> false).graph;
  }

  /** NTA+: also, nothing runs ahead of an acquire, an address, a barrier or a launch boundary. */
  public static Digraph plus(Causality causality) {
    return plus(causality, id -> false);
  }

  /** NTA+ without the reads-from edges into some reads. */
  static Digraph plus(Causality causality, IntPredicate skipsSource) {
    Dependencies dependencies = new Dependencies(causality.execution(), skipsSource);
    for (int id = 0; id < causality.execution().size(); id++) {
      dependencies.addPlus(id, causality);
    }
    return dependencies.graph;
  }

  private void addPlus(int id, Causality causality) {
    Event event = execution.event(id);
    for (int point : causality.acquirePoints(id)) {
      gateAfter(point).ifPresent(after -> graph.add(id, after));
    }
    gateAfter(id).ifPresent(after -> add(event, event.address(), after));
    if (event.action() instanceof Action.Wait wait
        && (wait.meeting().ordersMemory() || event.meets(SyncPoint.Kind.ADMISSION))) {
      addArrivals(id, gate(id));
    }
    if (event.action() instanceof Action.Arrive
        && (event.meets(SyncPoint.Kind.LAUNCH) || event.meets(SyncPoint.Kind.ADMISSION))) {
      for (int earlier : execution.ofThread(event.thread())) {
        if (execution.event(earlier).isRead()) {
          graph.add(earlier, id);
        }
      }
    }
  }

  private void addArrivals(int wait, int to) {
    for (int arrival : execution.arrivals(wait)) {
      graph.add(arrival, to);
    }
  }

  private void add(Event event, Sources sources, int to) {
    for (int i = 0; i < sources.size(); i++) {
      graph.add(execution.id(event.thread(), sources.get(i)), to);
    }
  }

  private int gate(int id) {
    return gate(execution, id);
  }

  static int gate(Execution execution, int id) {
    return execution.size() + id;
  }

  private Optional<Integer> gateAfter(int id) {
    Event event = execution.event(id);
    IntList own = execution.ofThread(event.thread());
    for (int index = event.index() + 1; index < own.size(); index++) {
      if (event.precedes(execution.event(own.getInt(index)))) {
        return Optional.of(gate(own.getInt(index)));
      }
    }
    return Optional.empty();
  }
}
