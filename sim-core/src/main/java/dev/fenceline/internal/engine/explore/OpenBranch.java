package dev.fenceline.internal.engine.explore;

import org.jspecify.annotations.Nullable;

/**
 * A choice not yet taken: cut the graph back to {@code size}, then add {@code node}.
 *
 * @param revisited the read that is to take the node, a write, or null for a forward step
 */
record OpenBranch(Graph graph, int size, Node node, @Nullable Node revisited, BranchPath trail) {
  /** The same choice on a graph of its own. */
  OpenBranch detached() {
    int stamp = size == 0 ? -1 : graph.nodes.get(size - 1).stamp;
    return new OpenBranch(graph.keeping(kept -> kept.stamp <= stamp), size, node, revisited, trail);
  }
}
