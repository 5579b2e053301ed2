package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.model.ProxyRule;
import java.util.ArrayList;
import java.util.List;

/**
 * What the clocks can tell of the order of a graph's {@code fence.sc}. It spares the search for
 * that order, whose cost grows with every thread that fences.
 */
final class ScFences {
  private ScFences() {}

  /**
   * The fences that precede a new one in every allowed order: those before a write that was
   * observed before it. The other way round, the read would cause that write.
   */
  static List<Node> forcedBefore(Graph graph, Node fence) {
    if (graph.scFences.isEmpty() || graph.threads.usesFabric()) {
      return List.of();
    }
    List<Node> observed = new ArrayList<>();
    for (Node read : graph.unorderedReads) {
      if (read.isBaseBefore(fence) && isOfThread(graph, read)) {
        addObserved(graph, read, observed);
      }
    }
    if (observed.isEmpty()) {
      return List.of();
    }
    return graph.scFences.stream()
        .filter(other -> !other.isBaseBefore(fence) && graph.cause.morallyStrong(other, fence))
        .filter(other -> observed.stream().anyMatch(other::isBaseBefore))
        .toList();
  }

  private static void addObserved(Graph graph, Node read, List<Node> into) {
    if (read.counted instanceof Counted.Reading reading) {
      reading.observed().stream().filter(update -> counts(graph, update, read)).forEach(into::add);
      return;
    }
    for (Node write = graph.cause.observed(read);
        write != null && counts(graph, write, read);
        write = graph.cause.observed(write.readHalf())) {
      into.add(write);
    }
  }

  private static boolean counts(Graph graph, Node write, Node read) {
    return isOfThread(graph, write)
        && graph.cause.morallyStrong(write, read)
        && ProxyRule.needsNoFence(graph.threads, read.event, write.event);
  }

  private static boolean isOfThread(Graph graph, Node access) {
    return graph.threads.place(access.thread()).agent() == 0;
  }

  /** False if no order of the fences leads from any of some events to any of some others. */
  static boolean mayLead(Graph graph, List<Node> from, List<Node> to) {
    if (graph.scFences.stream().noneMatch(fence -> to.stream().anyMatch(fence::isBaseBefore))) {
      return false;
    }
    List<Node> reached = new ArrayList<>();
    List<Node> others = new ArrayList<>();
    for (Node fence : graph.scFences) {
      (from.stream().anyMatch(start -> start.isBaseBefore(fence)) ? reached : others).add(fence);
    }
    for (int i = 0; i < reached.size(); i++) {
      Node fence = reached.get(i);
      if (to.stream().anyMatch(fence::isBaseBefore)) {
        return true;
      }
      others.removeIf(other -> mayPrecede(graph, fence, other) && reached.add(other));
    }
    return false;
  }

  private static boolean mayPrecede(Graph graph, Node first, Node second) {
    return first.isBaseBefore(second)
        || (!second.isBaseBefore(first) && graph.cause.morallyStrong(first, second));
  }
}
