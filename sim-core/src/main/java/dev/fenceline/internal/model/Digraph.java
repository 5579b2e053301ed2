package dev.fenceline.internal.model;

import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntHeapPriorityQueue;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A directed graph on numbered nodes, which answers questions by searching. */
public final class Digraph {
  private final IntArrayList[] successors;
  private @Nullable Reach reach;

  public Digraph(int nodes) {
    successors = new IntArrayList[nodes];
    Arrays.setAll(successors, unused -> new IntArrayList());
  }

  /** A graph with the same edges, to which more can be added. */
  public Digraph copy() {
    Digraph copy = new Digraph(successors.length);
    Arrays.setAll(copy.successors, node -> successors[node].clone());
    return copy;
  }

  /** Adds an edge. All edges come before the first question. */
  public void add(int from, int to) {
    successors[from].add(to);
  }

  void removeEdgesFrom(int from) {
    successors[from].clear();
  }

  /** Whether a path of one or more edges leads from one node to another. */
  public boolean reaches(int from, int to) {
    if (reach == null) {
      reach = new Reach(successors);
    }
    return reach.test(from, to);
  }

  /**
   * The nodes of a shortest path of one or more edges, with both its ends; none if there is none.
   */
  public IntList path(int from, int to) {
    int[] previous = new int[successors.length];
    Arrays.fill(previous, -1);
    IntArrayList queue = IntArrayList.of(from);
    for (int at = 0; at < queue.size() && previous[to] < 0; at++) {
      for (int next : successors[queue.getInt(at)]) {
        if (previous[next] < 0) {
          previous[next] = queue.getInt(at);
          queue.add(next);
        }
      }
    }
    IntList path = new IntArrayList();
    if (previous[to] >= 0) {
      path.add(to);
      do {
        path.add(0, previous[path.getInt(0)]);
      } while (path.getInt(0) != from);
    }
    return path;
  }

  /** Some nodes, and all that they lead to. */
  BitSet reachedFrom(IntList roots) {
    BitSet reached = new BitSet();
    IntArrayList pending = new IntArrayList(roots);
    while (!pending.isEmpty()) {
      int node = pending.popInt();
      if (!reached.get(node)) {
        reached.set(node);
        pending.addAll(successors[node]);
      }
    }
    return reached;
  }

  public List<Orders.Edge> edges() {
    List<Orders.Edge> edges = new ArrayList<>();
    for (int from = 0; from < successors.length; from++) {
      for (int to : successors[from]) {
        edges.add(new Orders.Edge(from, to));
      }
    }
    return edges;
  }

  /** Each node after those that it leads to, unless they share a cycle. */
  IntList postorder() {
    IntList order = new IntArrayList(successors.length);
    int[] taken = new int[successors.length];
    boolean[] seen = new boolean[successors.length];
    IntArrayList path = new IntArrayList();
    for (int root = 0; root < successors.length; root++) {
      if (!seen[root]) {
        seen[root] = true;
        path.push(root);
      }
      while (!path.isEmpty()) {
        int node = path.topInt();
        if (taken[node] == successors[node].size()) {
          order.add(path.popInt());
        } else {
          int next = successors[node].getInt(taken[node]++);
          if (!seen[next]) {
            seen[next] = true;
            path.push(next);
          }
        }
      }
    }
    return order;
  }

  public boolean isAcyclic() {
    return sorted(node -> node).size() == successors.length;
  }

  /**
   * The nodes that no cycle leads to, each after its predecessors, and otherwise those of low rank
   * first.
   */
  public IntList sorted(IntUnaryOperator rank) {
    int[] waiting = new int[successors.length];
    for (IntArrayList targets : successors) {
      targets.forEach((int target) -> waiting[target]++);
    }
    IntHeapPriorityQueue ready =
        new IntHeapPriorityQueue((a, b) -> Integer.compare(rank.applyAsInt(a), rank.applyAsInt(b)));
    IntStream.range(0, waiting.length).filter(node -> waiting[node] == 0).forEach(ready::enqueue);
    IntList order = new IntArrayList(waiting.length);
    while (!ready.isEmpty()) {
      int node = ready.dequeueInt();
      order.add(node);
      for (int i = 0; i < successors[node].size(); i++) {
        if (--waiting[successors[node].getInt(i)] == 0) {
          ready.enqueue(successors[node].getInt(i));
        }
      }
    }
    return order;
  }
}
