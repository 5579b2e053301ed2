package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;

/**
 * Which nodes read and write each register, and where it is live, as some nodes were when this was
 * made. Each answer costs only the part of the graph that it is about. A pass may go on asking
 * while it edits, so long as no edit makes a register live at a node that was there.
 */
final class Uses {
  private final Map<Integer, List<Node>> readers = new HashMap<>();
  private final Map<Integer, List<Node>> writers = new HashMap<>();
  private final Map<Node, List<Node>> predecessors = new HashMap<>();
  private final Map<Node, List<Integer>> written = new HashMap<>();
  private final Map<Integer, Set<Node>> live = new HashMap<>();

  /** Paths count only while they stay among the nodes. */
  Uses(Collection<Node> nodes) {
    for (Node node : nodes) {
      written.put(node, node.writes());
      node.reads().forEach(register -> add(readers, register, node));
      node.writes().forEach(register -> add(writers, register, node));
      node.successors().forEach(next -> add(predecessors, next, node));
    }
  }

  /** In the order of the nodes. */
  List<Node> readers(int register) {
    return readers.getOrDefault(register, List.of());
  }

  List<Node> writers(int register) {
    return writers.getOrDefault(register, List.of());
  }

  List<Node> predecessors(Node node) {
    return predecessors.getOrDefault(node, List.of());
  }

  /**
   * Some registers, and those that they feed through nodes; {@code inputs} tells what feeds one.
   */
  Set<Integer> fedBy(Collection<Integer> sources, Function<Node, List<Integer>> inputs) {
    Set<Integer> fed = new LinkedHashSet<>(sources);
    for (Deque<Integer> pending = new ArrayDeque<>(fed); !pending.isEmpty(); ) {
      int register = pending.pop();
      for (Node reader : readers(register)) {
        if (inputs.apply(reader).contains(register)) {
          reader.writes().stream().filter(fed::add).forEach(pending::push);
        }
      }
    }
    return fed;
  }

  /** Some registers, and those that are computed from them. */
  Set<Integer> computedFrom(Collection<Integer> sources) {
    return fedBy(sources, node -> node.isPure() ? node.reads() : List.of());
  }

  /** The nodes that lead to a register's value; {@code inputs} is as for {@link #fedBy}. */
  Set<Node> feeding(int target, Predicate<Node> kind, Function<Node, List<Integer>> inputs) {
    Set<Node> nodes = new LinkedHashSet<>();
    Set<Integer> seen = new HashSet<>(List.of(target));
    for (Deque<Integer> pending = new ArrayDeque<>(seen); !pending.isEmpty(); ) {
      for (Node writer : writers(pending.pop())) {
        if (kind.test(writer) && nodes.add(writer)) {
          inputs.apply(writer).stream().filter(seen::add).forEach(pending::push);
        }
      }
    }
    return nodes;
  }

  /** Whether some path from one of the nodes reads a register before writing it. */
  boolean wasLive(Node start, int register) {
    return live.computeIfAbsent(register, this::findLive).contains(start);
  }

  /** As {@link #wasLive}, also from a node that was added since. */
  boolean isLive(Node start, int register) {
    return Graph.isLive(
        start, register, node -> written.containsKey(node) ? wasLive(node, register) : null);
  }

  private Set<Node> findLive(int register) {
    Set<Node> nodes = new HashSet<>(readers(register));
    for (Deque<Node> pending = new ArrayDeque<>(readers(register)); !pending.isEmpty(); ) {
      Cancellation.check();
      for (Node earlier : predecessors(pending.pop())) {
        if (!written.getOrDefault(earlier, List.of()).contains(register) && nodes.add(earlier)) {
          pending.push(earlier);
        }
      }
    }
    return nodes;
  }

  private static <K> void add(Map<K, List<Node>> lists, K key, Node node) {
    lists.computeIfAbsent(key, unused -> new ArrayList<>(2)).add(node);
  }
}
