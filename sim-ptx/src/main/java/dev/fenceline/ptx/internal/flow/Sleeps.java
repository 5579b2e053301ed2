package dev.fenceline.ptx.internal.flow;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Finds the sleeps whose length can matter: those between the tries of a wait that may trap, since
 * they tell a watchdog from a limit that a healthy run reaches.
 */
final class Sleeps {
  private Sleeps() {}

  static boolean isOne(Node node) {
    return is(node, Operator.SLEEP);
  }

  /** Given the nodes that are needed for other reasons. */
  static List<Node> thatMatter(Graph graph, Predicate<Node> needed) {
    Set<Node> sleeps = new LinkedHashSet<>();
    Set<Operand> times = new HashSet<>();
    boolean traps = false;
    for (Node node : graph.nodes()) {
      traps |= node.instruction instanceof Trap trap && trap.kind() == FindingKind.ASSERTION;
      if (isOne(node)) {
        sleeps.add(node);
      } else if (is(node, Operator.CLOCK) && needed.test(node)) {
        times.add(new Operand.Register(node.writes().get(0)));
      }
    }
    // Reading the clock takes time too.
    List<Node> kept =
        new ArrayList<>(
            sleeps.stream()
                .filter(node -> times.contains(((Compute) node.instruction).a()))
                .toList());
    sleeps.removeIf(node -> !node.reads().contains(node.writes().get(0)) && isReading(graph, node));
    if (!traps || sleeps.isEmpty()) {
      return kept;
    }
    for (Cycle cycle : Cycle.of(graph)) {
      if (cycle.body().stream().anyMatch(Node::polls)) {
        if (counts(cycle, needed)) {
          sleeps.stream().filter(cycle.body()::contains).forEach(kept::add);
        }
        sleeps.removeAll(cycle.body());
      }
    }
    sleeps.stream().filter(Sleeps::precedesTrap).forEach(kept::add);
    return kept;
  }

  private static boolean isReading(Graph graph, Node sleep) {
    return sleep.index > 0 && is(graph.nodes().get(sleep.index - 1), Operator.CLOCK);
  }

  /** Whether a pass of a loop reads the clock, or a value that the pass before has computed. */
  private static boolean counts(Cycle cycle, Predicate<Node> needed) {
    BitSet written = new BitSet();
    BitSet carried = new BitSet();
    for (Node node : cycle.body()) {
      if (needed.test(node)) {
        node.reads().stream().filter(register -> !written.get(register)).forEach(carried::set);
        node.writes().forEach(written::set);
      }
    }
    return written.intersects(carried)
        || cycle.body().stream().anyMatch(node -> is(node, Operator.CLOCK) && needed.test(node));
  }

  /** A wait with few tries may have been unrolled whole. */
  private static boolean precedesTrap(Node sleep) {
    return Graph.reach(
            List.of(sleep),
            node ->
                node.index >= sleep.index
                    && (node.isPure()
                        || node.isBranch()
                        || node.polls()
                        || node.ends()
                        || node.instruction instanceof Fence
                        || node.instruction instanceof Store))
        .stream()
        .anyMatch(
            node -> node.instruction instanceof Trap trap && trap.kind() == FindingKind.ASSERTION);
  }

  private static boolean is(Node node, Operator operator) {
    return node.instruction instanceof Compute compute && compute.operator() == operator;
  }
}
