package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Operand;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;

/** A kernel's nodes, in an order in which each loop is one range that starts with its head. */
public final class Graph {
  public static final int MOST_NODES = 1_000_000;
  private static final int LONGEST_DETOUR = 1_000;

  private List<Node> nodes = List.of();
  private Node entry;
  private int registers;

  public Graph(Node entry, int registers) {
    this.entry = entry;
    this.registers = registers;
    reorder();
  }

  /** A graph of nodes that are in order already. */
  Graph(List<Node> ordered, int registers) {
    entry = ordered.get(0);
    nodes = ordered;
    this.registers = registers;
    compact();
  }

  Node entry() {
    return entry;
  }

  List<Node> nodes() {
    return nodes;
  }

  int size() {
    return nodes.size();
  }

  int registers() {
    return registers;
  }

  int newRegister() {
    return registers++;
  }

  /** Has every thread run some nodes first, in their order. */
  void startWith(List<Node> first) {
    if (!first.isEmpty()) {
      List<Node> all = new ArrayList<>(first);
      for (int at = first.size() - 1; at >= 0; at--) {
        first.get(at).then(entry);
        entry = first.get(at);
      }
      all.addAll(nodes);
      number(all);
    }
  }

  /** Drops the nodes that do nothing or are never reached, after changes that added none. */
  void compact() {
    postorder(Map.of());
    Object search = entry.visitor;
    List<Node> reached = new ArrayList<>(nodes.size());
    for (Node node : nodes) {
      if (Objects.equals(node.visitor, search)) {
        reached.add(node);
      }
    }
    number(reached);
  }

  /** Finds the order afresh, after any change. */
  void reorder() {
    number(reversed(postorder(Map.of())));
    Map<Node, List<Node>> exits = new HashMap<>();
    for (Cycle cycle : Cycle.of(this)) {
      exits.put(cycle.head(), cycle.exits());
    }
    // What a search finishes first comes last, so a loop's exits go before its body.
    if (!exits.isEmpty()) {
      number(reversed(postorder(exits)));
    }
  }

  List<List<Node>> predecessors() {
    List<List<Node>> all = new ArrayList<>();
    nodes.forEach(node -> all.add(new ArrayList<>(1)));
    nodes.forEach(node -> node.successors().forEach(next -> all.get(next.index).add(node)));
    return all;
  }

  int[][] predecessorPositions() {
    int[][] successors = new int[nodes.size()][];
    for (Node node : nodes) {
      successors[node.index] =
          node.ends()
              ? new int[0]
              : node.forks()
                  ? new int[] {node.taken.index, node.next.index}
                  : new int[] {node.next.index};
    }
    return inverse(successors);
  }

  /** Turns edges between positions round. They may lead to one position more than they leave. */
  static int[][] inverse(int[][] edges) {
    int[] counts = new int[edges.length + 1];
    for (int[] targets : edges) {
      for (int target : targets) {
        counts[target]++;
      }
    }
    int[][] inverse = new int[counts.length][];
    Arrays.setAll(inverse, at -> new int[counts[at]]);
    for (int source = edges.length - 1; source >= 0; source--) {
      for (int target : edges[source]) {
        inverse[target][--counts[target]] = source;
      }
    }
    return inverse;
  }

  /** For each register, the nodes that write it. */
  Map<Integer, List<Node>> definitions() {
    Map<Integer, List<Node>> all = new HashMap<>();
    for (Node node : nodes) {
      node.writes()
          .forEach(
              register -> all.computeIfAbsent(register, unused -> new ArrayList<>(1)).add(node));
    }
    return all;
  }

  /** The nodes on the paths from some starts, where a path ends before a node that is not open. */
  static Set<Node> reach(List<Node> starts, Predicate<Node> open) {
    Set<Node> reached = new LinkedHashSet<>();
    Deque<Node> pending = new ArrayDeque<>(starts);
    while (!pending.isEmpty()) {
      Cancellation.check();
      Node node = pending.pop();
      if (open.test(node) && reached.add(node)) {
        node.successors().forEach(pending::push);
      }
    }
    return reached;
  }

  /** The first node from here on that does more than compute. */
  static Node pastValues(Node start) {
    Node node = start;
    for (int steps = 0; steps < LONGEST_DETOUR && (node.isPure() || node.isSkip()); steps++) {
      node = node.next;
    }
    return node;
  }

  /** Whether some path from a node reads a register before writing it. */
  static boolean isLive(Node start, int register) {
    boolean[] read = {false};
    reach(
        List.of(start),
        node -> {
          read[0] |= node.reads().contains(register);
          return !read[0] && !node.writes().contains(register);
        });
    return read[0];
  }

  private void number(List<Node> ordered) {
    nodes = ordered;
    for (int i = 0; i < ordered.size(); i++) {
      ordered.get(i).index = i;
    }
  }

  private static List<Node> reversed(List<Node> list) {
    Collections.reverse(list);
    return list;
  }

  /** Goes to the nodes that {@code first} has for a node before it goes to its successors. */
  private List<Node> postorder(Map<Node, List<Node>> first) {
    List<Node> finished = new ArrayList<>(nodes.size());
    Object search = new Object();
    Deque<Node> path = new ArrayDeque<>();
    int[] tried = new int[64];
    entry = pastSkips(entry);
    for (Node found = entry; found != null || !path.isEmpty(); ) {
      if (found != null && !search.equals(found.visitor)) {
        Cancellation.check();
        found.visitor = search;
        found.next = found.ends() ? found : pastSkips(found.next);
        found.taken = found.forks() ? pastSkips(found.taken) : found;
        path.push(found);
        tried = path.size() < tried.length ? tried : Arrays.copyOf(tried, 2 * tried.length);
        tried[path.size()] = 0;
      }
      Node node = path.element();
      List<Node> early = first.isEmpty() ? List.of() : first.getOrDefault(node, List.of());
      int child = tried[path.size()]++;
      found = child < early.size() ? early.get(child) : node.successor(child - early.size());
      if (found == null) {
        finished.add(path.pop());
      }
    }
    return finished;
  }

  /** The first node from here on that does something. A circle of skips becomes an endless jump. */
  private static Node pastSkips(Node start) {
    if (!start.isSkip()) {
      return start;
    }
    if (!start.next.isSkip()) {
      return start.next;
    }
    Set<Node> passed = new HashSet<>();
    Node node = start;
    while (node.isSkip() && passed.add(node)) {
      node = node.next;
    }
    Node end = node;
    passed.forEach(skip -> skip.next = end);
    if (end.isSkip()) {
      end.instruction = new Branch(Operand.ONE, 0);
      end.taken = end;
    }
    return end;
  }
}
