package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Operand;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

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

  /** Drops the nodes that do nothing or are never reached, after changes that added none. */
  void compact() {
    Set<Node> reached = new HashSet<>(postorder(Node::successors));
    number(nodes.stream().filter(reached::contains).toList());
  }

  /** Finds the order afresh, after any change. */
  void reorder() {
    number(reversed(postorder(Node::successors)));
    Map<Node, List<Node>> exits = new HashMap<>();
    for (Cycle cycle : Cycle.of(this)) {
      exits.put(cycle.head(), cycle.exits());
    }
    // What a search finishes first comes last, so a loop's exits go before its body.
    number(
        reversed(
            postorder(
                node ->
                    Stream.concat(
                            exits.getOrDefault(node, List.of()).stream(),
                            node.successors().stream())
                        .toList())));
  }

  List<List<Node>> predecessors() {
    List<List<Node>> all = new ArrayList<>();
    nodes.forEach(node -> all.add(new ArrayList<>(1)));
    nodes.forEach(node -> node.successors().forEach(next -> all.get(next.index).add(node)));
    return all;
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

  /** Adds to some registers those that they feed through nodes of a kind. */
  void spread(BitSet fed, Predicate<Node> carries) {
    for (int known = 0; known < fed.cardinality(); ) {
      known = fed.cardinality();
      for (Node node : nodes) {
        if (carries.test(node) && node.reads().stream().anyMatch(fed::get)) {
          node.writes().forEach(fed::set);
        }
      }
    }
  }

  /** The nodes on the paths from some starts, where a path ends before a node that is not open. */
  static Set<Node> reach(List<Node> starts, Predicate<Node> open) {
    Set<Node> reached = new LinkedHashSet<>();
    Deque<Node> pending = new ArrayDeque<>(starts);
    while (!pending.isEmpty()) {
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

  private List<Node> postorder(Function<Node, List<Node>> children) {
    record Visit(Node node, Iterator<Node> rest) {}
    List<Node> finished = new ArrayList<>();
    Set<Node> seen = new HashSet<>();
    Deque<Visit> stack = new ArrayDeque<>();
    entry = pastSkips(entry);
    for (Node found = entry; found != null || !stack.isEmpty(); ) {
      if (found != null && seen.add(found)) {
        found.next = found.ends() ? found : pastSkips(found.next);
        found.taken = found.successors().size() == 2 ? pastSkips(found.taken) : found;
        stack.push(new Visit(found, children.apply(found).iterator()));
      }
      found = stack.element().rest().hasNext() ? stack.element().rest().next() : null;
      if (found == null) {
        finished.add(stack.pop().node());
      }
    }
    return finished;
  }

  /** The first node from here on that does something. A circle of skips becomes an endless jump. */
  private static Node pastSkips(Node start) {
    if (!start.isSkip()) {
      return start;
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
