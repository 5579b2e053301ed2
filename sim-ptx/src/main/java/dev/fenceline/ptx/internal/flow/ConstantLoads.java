package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Moves loads from read-only tables out of spins. A thread that picks its flag from a table by its
 * index would otherwise poll two words, which the reductions for one flag do not cover.
 */
final class ConstantLoads {
  private static final int LONGEST_SUM = 8;

  private final List<Region> regions;
  private final Map<Integer, List<Node>> definitions;
  private final List<List<Node>> predecessors;

  private ConstantLoads(Graph graph, List<Region> regions) {
    this.regions = regions;
    definitions = graph.definitions();
    predecessors = graph.predecessors();
  }

  static void hoist(Graph graph, List<Region> regions) {
    ConstantLoads loads = new ConstantLoads(graph, regions);
    if (graph.nodes().stream().noneMatch(loads::readsTable)) {
      return;
    }
    Set<Node> rebuilt = new HashSet<>();
    for (Cycle cycle : Cycle.of(graph)) {
      Set<Node> body = cycle.withoutEffects().map(Cycle::body).orElse(Set.of());
      if (!body.isEmpty()
          && cycle.head().index > 0
          && !rebuilt.contains(cycle.head())
          && Collections.disjoint(rebuilt, body)
          && loads.hoist(cycle.head(), body)) {
        rebuilt.addAll(body);
      }
    }
    if (!rebuilt.isEmpty()) {
      graph.reorder();
    }
  }

  /** Takes only what every pass does before its first branch, so that nothing new is run. */
  private boolean hoist(Node head, Set<Node> body) {
    BitSet changing = new BitSet();
    body.forEach(node -> node.writes().forEach(changing::set));
    BitSet read = new BitSet();
    List<Node> invariant = new ArrayList<>();
    for (Node node = head; node.successors().size() == 1; ) {
      node.reads().forEach(read::set);
      if ((node.isPure() || readsTable(node))
          && node.reads().stream().noneMatch(changing::get)
          && node.writes().stream()
              .allMatch(target -> !read.get(target) && writer(target) != null)) {
        invariant.add(node);
        node.writes().forEach(changing::clear);
      }
      node = node.next;
      if (node.index < 0 || predecessors.get(node.index).size() != 1) {
        break;
      }
    }
    if (invariant.stream().allMatch(Node::isPure)) {
      return false;
    }
    Node first = Node.skip(head.origin);
    Node last = first;
    for (Node node : invariant) {
      last = last.then(new Node(node.instruction, node.origin));
      node.jumpTo(node.next);
    }
    last.then(head);
    predecessors.get(head.index).stream()
        .filter(node -> !body.contains(node))
        .forEach(node -> node.redirect(head, first));
    return true;
  }

  private boolean readsTable(Node node) {
    return node.instruction instanceof Load load
        && !load.mode().order().isStrong()
        && isInTable(load.address(), 0);
  }

  private boolean isInTable(Operand address, int depth) {
    if (address instanceof Operand.Constant constant) {
      long region = Region.regionOf(constant.bits());
      return region >= 0
          && region < regions.size()
          && regions.get((int) region).space() == Region.Space.CONSTANT;
    }
    Node writer = address instanceof Operand.Register register ? writer(register.index()) : null;
    return depth < LONGEST_SUM
        && writer != null
        && writer.instruction instanceof Compute sum
        && (sum.operator() == Operator.ADD || sum.operator() == Operator.MOVE)
        && (isInTable(sum.a(), depth + 1) || isInTable(sum.b(), depth + 1));
  }

  private @Nullable Node writer(int register) {
    List<Node> writers = definitions.getOrDefault(register, List.of());
    return writers.size() == 1 ? writers.get(0) : null;
  }
}
