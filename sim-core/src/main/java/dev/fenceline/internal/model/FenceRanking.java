package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Execution;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.Collection;
import java.util.function.IntUnaryOperator;

/**
 * Guesses an order of the {@code fence.sc} under which a coherence order still holds. One access
 * does not come to cause another if the fences before the second all precede those after the first.
 * Where all fences are morally strong and some order meets those wishes, this is such an order.
 */
final class FenceRanking {
  private final Causality causality;
  private final Execution execution;

  /**
   * Leads from each node to those that should precede it. An event has two nodes: one follows the
   * fences before it, and one precedes the fences after it. A fence is both.
   */
  private final Digraph follows;

  private FenceRanking(Causality causality) {
    this.causality = causality;
    execution = causality.execution();
    follows = new Digraph(2 * execution.size());
    for (Orders.Edge edge : causality.edges()) {
      follows.add(edge.to(), edge.from());
      follows.add(onward(edge.to()), onward(edge.from()));
    }
  }

  /** Ranks the events in an order that base causality agrees with. */
  static IntUnaryOperator of(
      Causality causality, Collection<IntList> cells, Orders orders, Demands demands) {
    FenceRanking ranking = new FenceRanking(causality);
    cells.forEach(cell -> ranking.keepCoherent(cell, orders));
    demands.notBefore().forEach(pair -> ranking.keepApart(pair.from(), pair.to()));
    if (!demands.racing().isEmpty()) {
      ranking.keepApart(demands.racing().get(0), demands.racing().get(1));
      ranking.keepApart(demands.racing().get(1), demands.racing().get(0));
    }
    return ranking.ranks();
  }

  private void keepCoherent(IntList cell, Orders orders) {
    for (int access : cell) {
      boolean writes = causality.isWrite(access);
      int seen = writes ? access : causality.source(access);
      if (!writes && seen >= 0) {
        keepApart(access, seen);
      }
      for (int later : execution.writesAt(access)) {
        if (orders.co(seen, later)) {
          keepApart(later, access);
        }
      }
    }
  }

  /** Wishes that one access does not cause another. */
  private void keepApart(int first, int second) {
    if (first < 0) {
      return;
    }
    follows.add(onward(first), second);
    if (causality.isWrite(first)) {
      causality.observersOf(first).forEach((int read) -> follows.add(onward(read), second));
    }
  }

  private int onward(int id) {
    return FenceOrder.isScFence(execution.event(id)) ? id : execution.size() + id;
  }

  /** Wishes that form a cycle give way to causality. */
  private IntUnaryOperator ranks() {
    int[] wished = positions(follows.postorder(), 2 * execution.size());
    IntList order = causality.linearised(id -> onward(id) == id ? wished[id] : -1);
    int[] ranks = positions(order, execution.size());
    return id -> ranks[id];
  }

  private static int[] positions(IntList order, int nodes) {
    int[] positions = new int[nodes];
    for (int position = 0; position < order.size(); position++) {
      positions[order.getInt(position)] = position;
    }
    return positions;
  }
}
