package dev.fenceline.internal.explain.picture;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.model.Digraph;
import dev.fenceline.internal.model.Orders;
import dev.fenceline.internal.model.ProgramOrder;
import dev.fenceline.internal.report.Picture;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.List;

/** Puts an execution's events in the order in which a reader would like to meet them. */
final class DisplayOrder {
  private DisplayOrder() {}

  /**
   * Each event's position. Program order and meetings always hold; the rest as far as it forms no
   * cycle.
   */
  static int[] of(Execution execution, Orders orders, MemoryModel model, List<Marks.Arrow> arrows) {
    List<Orders.Edge> readsFrom = new ArrayList<>();
    List<Orders.Edge> coherence = new ArrayList<>(orders.fenceOrder());
    for (int id = 0; id < execution.size(); id++) {
      if (execution.source(id) >= 0) {
        readsFrom.add(new Orders.Edge(execution.source(id), id));
      }
      boolean writes = execution.event(id).isWrite();
      // Under sequential consistency a read also comes before the write that replaces its source.
      if (writes || (model == MemoryModel.SC && execution.event(id).isRead())) {
        for (int later : execution.writesAt(id)) {
          if (orders.co(writes ? id : execution.source(id), later)) {
            coherence.add(new Orders.Edge(id, later));
          }
        }
      }
    }
    List<List<Orders.Edge>> wishes = new ArrayList<>(List.of(readsFrom, coherence));
    arrows.stream()
        .filter(arrow -> arrow.relation() != Picture.Relation.WAITS_FOR)
        .forEach(arrow -> wishes.add(List.of(new Orders.Edge(arrow.from(), arrow.to()))));
    Digraph graph = ProgramOrder.withMeetings(execution, wait -> true);
    for (List<Orders.Edge> wish : wishes) {
      Digraph more = graph.copy();
      wish.forEach(edge -> more.add(edge.from(), edge.to()));
      graph = more.isAcyclic() ? more : graph;
    }
    // Threads leave a barrier together, and the parts of an instruction stay together.
    IntList order = graph.sorted(id -> goesAtOnce(execution, id) ? id - execution.size() : id);
    int[] positions = new int[execution.size()];
    for (int at = 0; at < order.size(); at++) {
      positions[order.getInt(at)] = at;
    }
    return positions;
  }

  private static boolean goesAtOnce(Execution execution, int id) {
    Event event = execution.event(id);
    return execution.readHalf(id) >= 0
        || (event.action() instanceof Action.Wait
            && (event.meets(SyncPoint.Kind.BARRIER)
                || event.meets(SyncPoint.Kind.CLUSTER_BARRIER)));
  }
}
