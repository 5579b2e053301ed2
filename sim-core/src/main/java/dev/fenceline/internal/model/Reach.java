package dev.fenceline.internal.model;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Remembers what the nodes of a finished graph reach. Along a path, such as a thread, each node
 * reaches all that the next does, so one search answers for the whole path.
 */
final class Reach {
  /** From this length, a path's one table is no larger than a set for each of its nodes. */
  private static final int LONG_PATH = Integer.SIZE;

  private static final int MOST_EDGES = 4;

  private static final class Path {
    final IntArrayList nodes = new IntArrayList();

    /** For each node of the graph, how many of this path's nodes reach it. */
    int @Nullable [] reachedBy;
  }

  private final IntArrayList[] successors;
  private final @Nullable BitSet[] reached;
  private final @Nullable Path[] paths;
  private final int[] positions;

  Reach(IntArrayList[] edges) {
    successors = withHubs(edges);
    reached = new BitSet[successors.length];
    paths = new Path[successors.length];
    positions = new int[successors.length];
    for (int first = 0; successors.length >= LONG_PATH && first < successors.length; first++) {
      if (paths[first] == null) {
        cover(first);
      }
    }
  }

  /**
   * Every arrival at a barrier leads to the same waits. Such lists are kept once, behind a node of
   * their own, so that a search costs as much as the barrier has threads and not the square of it.
   */
  private static IntArrayList[] withHubs(IntArrayList[] edges) {
    List<IntArrayList> all = new ArrayList<>(Arrays.asList(edges));
    Map<IntArrayList, Integer> hubs = new HashMap<>();
    for (int node = 0; node < edges.length; node++) {
      IntArrayList own = edges[node];
      if (own.size() > MOST_EDGES) {
        IntArrayList rest = new IntArrayList(own.elements(), 1, own.size() - 1);
        int hub = hubs.computeIfAbsent(rest, unused -> all.size());
        if (hub == all.size()) {
          all.add(rest);
        }
        all.set(node, IntArrayList.of(own.getInt(0), hub));
      }
    }
    return hubs.isEmpty() ? edges : all.toArray(IntArrayList[]::new);
  }

  boolean test(int from, int to) {
    Path path = paths[from];
    if (path != null && path.nodes.size() >= LONG_PATH) {
      return reachedBy(path)[to] > positions[from];
    }
    BitSet known = reached[from];
    if (known == null) {
      BitSet seen = new BitSet();
      search(
          from,
          node -> {
            boolean isNew = !seen.get(node);
            seen.set(node);
            return isNew;
          });
      known = reached[from] = seen;
    }
    return known.get(to);
  }

  /** Follows first edges, which are program order where there is any. */
  private void cover(int first) {
    Path path = new Path();
    for (int node = first; paths[node] == null; ) {
      paths[node] = path;
      positions[node] = path.nodes.size();
      path.nodes.add(node);
      node = successors[node].isEmpty() ? node : successors[node].getInt(0);
    }
  }

  private int[] reachedBy(Path path) {
    if (path.reachedBy != null) {
      return path.reachedBy;
    }
    int[] counts = new int[successors.length];
    for (int length = path.nodes.size(); length > 0; length--) {
      int count = length;
      search(
          path.nodes.getInt(length - 1),
          node -> {
            boolean isNew = counts[node] == 0;
            counts[node] = Math.max(counts[node], count);
            return isNew;
          });
    }
    path.reachedBy = counts;
    return counts;
  }

  /** Visits what one or more edges lead to, and goes on from where the visitor says to. */
  private void search(int from, IntPredicate visitor) {
    IntArrayList pending = IntArrayList.of(from);
    while (!pending.isEmpty()) {
      IntArrayList next = successors[pending.popInt()];
      for (int i = 0; i < next.size(); i++) {
        if (visitor.test(next.getInt(i))) {
          pending.add(next.getInt(i));
        }
      }
    }
  }
}
