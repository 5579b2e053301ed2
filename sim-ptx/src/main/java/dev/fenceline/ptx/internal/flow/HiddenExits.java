package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Turns a selection back into the loop exit that it was. The compiler writes {@code while (!poll()
 * && ++tries < N)} as {@code tries += poll ? 0 : 1}, and then the counter seems to depend on reads.
 */
final class HiddenExits {
  private static final int LONGEST_TAIL = 64;

  private HiddenExits() {}

  /** Returns whether it changed anything. */
  static boolean expose(Graph graph) {
    if (graph.nodes().stream().noneMatch(HiddenExits::selects)) {
      return false;
    }
    Terms terms = new Terms(graph);
    Uses uses = new Uses(graph.nodes());
    Set<Node> done = new HashSet<>();
    for (Cycle cycle : Cycle.of(graph)) {
      Set<Node> body = cycle.withoutEffects().map(Cycle::body).orElse(Set.of());
      for (Node branch : body) {
        if (!branch.isBranch() || body.containsAll(branch.successors()) || done.contains(branch)) {
          continue;
        }
        List<Node> tail = new ArrayList<>();
        for (Node at = branch;
            tail.size() < LONGEST_TAIL
                && uses.predecessors(at).size() == 1
                && uses.predecessors(at).get(0).isPure(); ) {
          at = uses.predecessors(at).get(0);
          tail.add(0, at);
        }
        if (split(terms, uses, tail, branch, !body.contains(branch.taken))) {
          done.add(branch);
        }
      }
    }
    if (!done.isEmpty()) {
      graph.reorder();
    }
    return !done.isEmpty();
  }

  private static boolean split(
      Terms terms, Uses uses, List<Node> tail, Node branch, boolean leavesIf) {
    Map<Integer, Term> registers = new HashMap<>();
    Map<Node, Term> conditions = new LinkedHashMap<>();
    for (Node node : tail) {
      if (selects(node)) {
        conditions.put(node, terms.of(((Instruction.Compute) node.instruction).c(), registers));
      }
      terms.run(node, registers);
    }
    for (Map.Entry<Node, Term> select : conditions.entrySet()) {
      for (boolean holds : List.of(true, false)) {
        Facts facts = new Facts(new Trail());
        facts.assume(select.getValue(), holds);
        List<Node> rest = tail.subList(tail.indexOf(select.getKey()), tail.size());
        if (feedsSum(rest)
            && Boolean.valueOf(leavesIf)
                .equals(facts.truthOf(terms.of(branch.condition(), registers)))) {
          leaveAt(uses, rest, holds, leavesIf ? branch.taken : branch.next);
          return true;
        }
      }
    }
    return false;
  }

  private static boolean selects(Node node) {
    return node.instruction instanceof Instruction.Compute select
        && select.operator() == Operator.SELECT
        && select.type() == Type.U64;
  }

  /** Whether a selection picks a counter's step, or between a counter and its next value. */
  private static boolean feedsSum(List<Node> rest) {
    Instruction.Compute select = (Instruction.Compute) rest.get(0).instruction;
    return select.a() instanceof Operand.Register
        || select.b() instanceof Operand.Register
        || rest.stream()
            .anyMatch(
                node ->
                    node.instruction instanceof Instruction.Compute sum
                        && (sum.operator() == Operator.ADD || sum.operator() == Operator.SUB)
                        && node.reads().contains(select.target()));
  }

  private static void leaveAt(Uses uses, List<Node> rest, boolean holds, Node exit) {
    Node node = rest.get(0);
    Instruction.Compute select = (Instruction.Compute) node.instruction;
    Node leaving = Node.move(select.target(), holds ? select.a() : select.b(), node.origin);
    Node staying = Node.move(select.target(), holds ? select.b() : select.a(), node.origin);
    Node following = exit;
    for (int at = rest.size() - 1; at > 0; at--) {
      if (uses.isLive(following, rest.get(at).writes().get(0))) {
        Node copy = new Node(rest.get(at).instruction, rest.get(at).origin);
        copy.then(following);
        following = copy;
      }
    }
    leaving.then(following);
    staying.then(node.next);
    node.instruction = new Instruction.Branch(select.c(), 0);
    node.taking(holds ? leaving : staying).then(holds ? staying : leaving);
  }
}
