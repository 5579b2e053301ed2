package dev.fenceline.cli.internal.host.runtime;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** Nodes, in the order of their making. */
final class CudaGraph {
  final List<GraphNode> nodes = new ArrayList<>();

  /** For a copy, its node for each of the original's. */
  private final Map<GraphNode, GraphNode> copies = new HashMap<>();

  GraphNode add(NodeAction action) {
    GraphNode node = new GraphNode(this, action);
    nodes.add(node);
    return node;
  }

  void remove(GraphNode node) {
    nodes.remove(node);
    nodes.forEach(other -> other.edges.remove(node));
  }

  CudaGraph copy() {
    CudaGraph copy = new CudaGraph();
    for (GraphNode node : nodes) {
      NodeAction action = node.action;
      if (action instanceof NodeAction.Child child) {
        action = new NodeAction.Child(child.graph().copy());
      }
      copy.copies.put(node, copy.add(action));
    }
    for (GraphNode node : nodes) {
      node.edges.forEach((from, kind) -> copy.copyOf(node).edges.put(copy.copyOf(from), kind));
    }
    return copy;
  }

  GraphNode copyOf(GraphNode original) {
    return findCopy(original)
        .orElseThrow(
            () ->
                CudaError.INVALID_VALUE.misuse(
                    "the node is not of the graph that this one was made from"));
  }

  private Optional<GraphNode> findCopy(GraphNode original) {
    return Optional.ofNullable(copies.get(original))
        .or(
            () ->
                nodes.stream()
                    .flatMap(
                        node ->
                            node.action instanceof NodeAction.Child child
                                ? child.graph().findCopy(original).stream()
                                : Stream.empty())
                    .findFirst());
  }

  /** The nodes, each after those that it follows. */
  List<GraphNode> inOrder() {
    Set<GraphNode> placed = new LinkedHashSet<>();
    while (placed.size() < nodes.size()) {
      int before = placed.size();
      for (GraphNode node : nodes) {
        if (placed.containsAll(node.edges.keySet())) {
          placed.add(node);
        }
      }
      if (placed.size() == before) {
        throw CudaError.INVALID_VALUE.misuse("the graph has a cycle");
      }
    }
    return List.copyOf(placed);
  }
}
