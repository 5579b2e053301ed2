package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Instruction;
import java.util.ArrayList;
import java.util.List;

/**
 * Turns {@code v = poll(); while (vote(v)) v = poll();} into a loop that starts with its one poll.
 * A failed first try is then a wasted pass like any other, and multiplies no executions. Only equal
 * instructions with one successor are merged, so nothing changes but the line of the first try.
 */
final class PeeledPolls {
  private PeeledPolls() {}

  static void merge(Graph graph) {
    if (graph.nodes().stream().noneMatch(PeeledPolls::votes)) {
      return;
    }
    List<List<Node>> predecessors = graph.predecessors();
    boolean changed = false;
    for (Cycle cycle : Cycle.of(graph)) {
      if (cycle.body().stream().anyMatch(PeeledPolls::votes)) {
        changed |= merge(cycle, predecessors);
      }
    }
    if (changed) {
      graph.reorder();
    }
  }

  /** Goes back from the head, by the way in and the way round, as far as the first common poll. */
  private static boolean merge(Cycle cycle, List<List<Node>> predecessors) {
    List<Node> pair = new ArrayList<>(predecessors.get(cycle.head().index));
    pair.sort((a, b) -> Boolean.compare(cycle.body().contains(a), cycle.body().contains(b)));
    List<Node> first = List.of();
    while (pair.size() == 2
        && !cycle.body().contains(pair.get(0))
        && cycle.body().contains(pair.get(1))
        && (pair.get(0).isPure() || pair.get(0).instruction instanceof Instruction.Load)
        && pair.get(0).instruction.equals(pair.get(1).instruction)) {
      first = pair.get(0).polls() ? pair : first;
      List<Node> outside = predecessors.get(pair.get(0).index);
      List<Node> inside = predecessors.get(pair.get(1).index);
      pair =
          outside.size() == 1 && inside.size() == 1
              ? List.of(outside.get(0), inside.get(0))
              : List.of();
    }
    if (!first.isEmpty()) {
      first.get(0).jumpTo(first.get(1));
    }
    return !first.isEmpty();
  }

  private static boolean votes(Node node) {
    return node.instruction instanceof Instruction.Exchange;
  }
}
