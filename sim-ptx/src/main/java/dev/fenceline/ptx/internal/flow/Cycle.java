package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Operands;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * A natural loop.
 *
 * @param rounds for each jump back to the head, the nodes on the way round to it
 * @param body all of those, in the graph's order
 */
record Cycle(Node head, List<Set<Node>> rounds, Set<Node> body) {
  private Cycle(Node head, List<Set<Node>> rounds) {
    this(head, rounds, inOrder(rounds));
  }

  /** The loops of a graph, each before those around it. */
  static List<Cycle> of(Graph graph) {
    int[][] predecessors = graph.predecessorPositions();
    Dominators dominators = Dominators.before(graph, predecessors);
    List<Cycle> cycles = new ArrayList<>();
    for (int head = graph.size() - 1; head >= 0; head--) {
      List<Set<Node>> rounds = new ArrayList<>();
      for (int latch : predecessors[head]) {
        if (latch >= head && dominators.dominates(head, latch)) {
          rounds.add(round(graph.nodes(), predecessors, head, latch));
        }
      }
      if (!rounds.isEmpty()) {
        cycles.add(new Cycle(graph.nodes().get(head), rounds));
      }
    }
    return cycles;
  }

  private static Set<Node> round(List<Node> nodes, int[][] predecessors, int head, int latch) {
    Cancellation.check();
    BitSet found = new BitSet();
    found.set(0);
    for (Deque<Integer> pending = new ArrayDeque<>(List.of(latch)); !pending.isEmpty(); ) {
      int at = pending.pop();
      if (!found.get(at - head)) {
        found.set(at - head);
        for (int earlier : predecessors[at]) {
          pending.push(earlier);
        }
      }
    }
    Set<Node> round = new LinkedHashSet<>(2 * found.cardinality());
    found.stream().forEach(at -> round.add(nodes.get(head + at)));
    return round;
  }

  private static Set<Node> inOrder(List<Set<Node>> rounds) {
    return rounds.size() == 1
        ? rounds.get(0)
        : rounds.stream()
            .flatMap(Set::stream)
            .sorted(Comparator.comparingInt(node -> node.index))
            .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  List<Node> exits() {
    List<Node> exits = new ArrayList<>();
    for (Node node : body) {
      // Only a node with a choice can leave: every other leads on to the head.
      if (node.forks()) {
        node.successors().stream().filter(next -> !body.contains(next)).forEach(exits::add);
      }
    }
    return exits;
  }

  /** The part that can be a wait; one at the top of another loop shares that loop's head. */
  Optional<Cycle> withoutEffects() {
    List<Set<Node>> quiet =
        rounds.stream()
            .filter(
                round ->
                    round.stream().noneMatch(node -> Operands.alwaysHasEffect(node.instruction)))
            .toList();
    return quiet.isEmpty() ? Optional.empty() : Optional.of(new Cycle(head, quiet));
  }
}
