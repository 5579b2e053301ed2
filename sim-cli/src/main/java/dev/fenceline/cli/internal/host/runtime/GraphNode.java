package dev.fenceline.cli.internal.host.runtime;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A node of a graph. */
final class GraphNode {
  final CudaGraph graph;

  /** The nodes that it follows, each with whether the edge is a programmatic one. */
  final Map<GraphNode, Boolean> edges = new LinkedHashMap<>();

  NodeAction action;
  boolean isEnabled = true;

  GraphNode(CudaGraph graph, NodeAction action) {
    this.graph = graph;
    this.action = action;
  }

  static Set<GraphNode> withAncestors(List<GraphNode> nodes) {
    Set<GraphNode> found = new HashSet<>(nodes);
    for (Deque<GraphNode> open = new ArrayDeque<>(nodes); !open.isEmpty(); ) {
      open.remove().edges.keySet().stream().filter(found::add).forEach(open::add);
    }
    return found;
  }
}
