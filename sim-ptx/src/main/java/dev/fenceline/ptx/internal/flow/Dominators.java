package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction.Exit;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;

/** The nearest node through which every path passes, by Cooper, Harvey and Kennedy's iteration. */
final class Dominators {
  private static final int NONE = -1;

  private final List<Node> nodes;

  /** By position, with one more for the end of the paths. */
  private final int[] parent;

  private final int[] rank;

  /** The tree in preorder: where each subtree starts, and its size. */
  private final int[] first;

  private final int[] size;

  /**
   * @param order the positions that count, the root first and each other after one of its sources
   * @param sources by position, those that are next to it on the way to the root
   */
  private Dominators(List<Node> nodes, int[] order, int[][] sources) {
    this.nodes = nodes;
    parent = new int[nodes.size() + 1];
    rank = new int[parent.length];
    first = new int[parent.length];
    size = new int[parent.length];
    Arrays.fill(parent, NONE);
    for (int i = 0; i < order.length; i++) {
      rank[order[i]] = i;
    }
    parent[order[0]] = order[0];
    for (boolean changed = true; changed; ) {
      Cancellation.check();
      changed = false;
      for (int i = 1; i < order.length; i++) {
        int[] others = sources[order[i]];
        int common = NONE;
        // The deepest first, so that many jumps to one place climb the tree only once.
        for (int at = others.length - 1; at >= 0; at--) {
          common = parent[others[at]] == NONE ? common : meet(others[at], common);
        }
        changed |= parent[order[i]] != common;
        parent[order[i]] = common;
      }
    }
    for (int i = order.length - 1; i >= 0; i--) {
      size[order[i]]++;
      if (i > 0) {
        first[order[i]] = 1 + size[parent[order[i]]];
        size[parent[order[i]]] += size[order[i]];
      }
    }
    for (int i = 1; i < order.length; i++) {
      first[order[i]] += first[parent[order[i]]];
    }
  }

  /** Over the paths from the entry. */
  static Dominators before(Graph graph, int[][] predecessors) {
    return new Dominators(graph.nodes(), IntStream.range(0, graph.size()).toArray(), predecessors);
  }

  /** Over the paths to an exit; those that trap or never end do not count. */
  static Dominators after(Graph graph) {
    int[][] successors = new int[graph.size()][];
    for (Node node : graph.nodes()) {
      successors[node.index] =
          node.instruction instanceof Exit
              ? new int[] {graph.size()}
              : node.ends()
                  ? new int[0]
                  : node.isBranch()
                      ? new int[] {node.taken.index, node.next.index}
                      : new int[] {node.next.index};
    }
    return after(graph.nodes(), successors);
  }

  /** Over some paths to the position after the last node's. */
  static Dominators after(List<Node> nodes, int[][] successors) {
    int[][] predecessors = Graph.inverse(successors);
    int[] order = new int[nodes.size() + 1];
    order[0] = nodes.size();
    BitSet seen = new BitSet();
    int found = 1;
    for (int at = 0; at < found; at++) {
      for (int earlier : predecessors[order[at]]) {
        if (!seen.get(earlier)) {
          seen.set(earlier);
          order[found++] = earlier;
        }
      }
    }
    return new Dominators(nodes, Arrays.copyOf(order, found), successors);
  }

  boolean dominates(int above, int below) {
    return first[above] <= first[below] && first[below] < first[above] + size[above];
  }

  /** The nearest position that dominates two; the second may be -1, for none. */
  int meet(int one, int other) {
    int a = one;
    int b = other == NONE ? one : other;
    while (a != b) {
      if (rank[a] > rank[b]) {
        a = parent[a];
      } else {
        b = parent[b];
      }
    }
    return a;
  }

  /** For {@link #after}: the node at which a branch's ways join, if they do. */
  Optional<Node> join(Node branch) {
    int at = parent[branch.index];
    return at == NONE || at == nodes.size() ? Optional.empty() : Optional.of(nodes.get(at));
  }

  /** For {@link #after}: whether some path from a position leads to the end. */
  boolean canExit(int position) {
    return parent[position] != NONE;
  }
}
