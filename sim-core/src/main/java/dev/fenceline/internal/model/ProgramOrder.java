package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.function.Predicate;

/** Program order and meetings as a graph, whose first nodes are an execution's events. */
public final class ProgramOrder {
  private ProgramOrder() {}

  /**
   * Program order, with an edge from each arrival that is not relaxed to those of its waits that
   * count.
   */
  public static Digraph withMeetings(Execution execution, Predicate<Event> counts) {
    return withMeetings(execution, counts, arrival -> !arrival.isRelaxedArrival());
  }

  private static Digraph withMeetings(
      Execution execution, Predicate<Event> counts, Predicate<Event> leads) {
    Digraph graph = new Digraph(execution.size());
    for (int thread = 0; thread < execution.threads().count(); thread++) {
      IntList own = execution.ofThread(thread);
      int previousStep = 0;
      int thisStep = 0;
      for (int index = 1; index < own.size(); index++) {
        if (execution.event(own.getInt(index)).step()
            != execution.event(own.getInt(thisStep)).step()) {
          previousStep = thisStep;
          thisStep = index;
        }
        for (int earlier = previousStep; earlier < thisStep; earlier++) {
          graph.add(own.getInt(earlier), own.getInt(index));
        }
      }
    }
    for (int id = 0; id < execution.size(); id++) {
      if (execution.event(id).action() instanceof Action.Wait && counts.test(execution.event(id))) {
        for (int arrival : execution.arrivals(id)) {
          if (leads.test(execution.event(arrival))) {
            graph.add(arrival, id);
          }
        }
      }
    }
    return graph;
  }

  /** Program order, meetings and reads-from: porf. A cycle in it is load buffering. */
  public static Digraph withReadsFrom(Execution execution) {
    Digraph graph = withMeetings(execution, wait -> true, arrival -> true);
    for (int id = 0; id < execution.size(); id++) {
      if (execution.source(id) >= 0) {
        graph.add(execution.source(id), id);
      }
    }
    return graph;
  }
}
