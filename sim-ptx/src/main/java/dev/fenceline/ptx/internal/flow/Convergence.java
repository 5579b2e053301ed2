package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.internal.program.Operator.OR;
import static dev.fenceline.internal.program.Operator.SELECT;
import static dev.fenceline.internal.program.Operator.XOR;
import static dev.fenceline.kernel.Type.U32;
import static dev.fenceline.kernel.Type.U64;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Keeps a warp as converged as it can be on the way to each {@code activemask}. Its lanes vote at
 * each branch that decides who gets there, and are together again where the branch's ways join.
 */
public final class Convergence {
  /** No vote of the kernel's own meets these. */
  public static final int QUALIFIER = 31;

  private final Graph graph;
  private final int together;
  private final Operand mask;

  private Convergence(Graph graph, int together) {
    this.graph = graph;
    this.together = together;
    mask = new Operand.Register(together);
  }

  /**
   * Adds the votes to a kernel as it was decoded.
   *
   * @param together starts as the lanes that exist, and is to hold those that are converged
   * @param othersMayJoin is read once at each {@code activemask}, and becomes 1 if lanes could be
   *     there together that took other ways, or are in other passes of a loop
   */
  public static void track(Graph graph, int together, int othersMayJoin) {
    List<Node> sites =
        graph.nodes().stream().filter(node -> node.reads().contains(othersMayJoin)).toList();
    Dominators after = Dominators.after(graph);
    Set<Node> open = new HashSet<>();
    sites.stream()
        .filter(site -> Graph.reach(site.successors(), node -> true).contains(site))
        .forEach(open::add);
    Map<Node, Optional<Node>> deciding = new LinkedHashMap<>();
    int lastSite =
        open.isEmpty() && !sites.isEmpty() ? sites.get(sites.size() - 1).index : graph.size();
    for (Node branch : graph.nodes().subList(0, lastSite)) {
      if (branch.isBranch()) {
        Node join = after.join(branch).orElse(null);
        Set<Node> taken = Graph.reach(List.of(branch.taken), node -> !node.equals(join));
        Set<Node> other = Graph.reach(List.of(branch.next), node -> !node.equals(join));
        if (sites.stream().anyMatch(site -> taken.contains(site) || other.contains(site))) {
          deciding.put(branch, Optional.ofNullable(join));
        }
        sites.stream().filter(taken::contains).filter(other::contains).forEach(open::add);
      }
    }
    for (Node site : sites) {
      Operand known = open.contains(site) ? Operand.ONE : Operand.ZERO;
      site.instruction =
          Operands.replace(
              site.instruction,
              operand -> operand.equals(new Operand.Register(othersMayJoin)) ? known : operand,
              target -> target);
    }
    new Convergence(graph, together).vote(deciding);
  }

  private void vote(Map<Node, Optional<Node>> branches) {
    // By join: the lanes that are to meet there, or 0 while none have parted.
    Map<Node, Integer> expected = new LinkedHashMap<>();
    branches.forEach(
        (branch, join) -> {
          List<Instruction> steps = new ArrayList<>();
          if (join.isPresent()) {
            int all = expected.computeIfAbsent(join.get(), unused -> graph.newRegister());
            steps.add(PrivateMemory.step(all, OR, U32, new Operand.Register(all), mask));
          }
          Operand.Register taking = new Operand.Register(graph.newRegister());
          Operand.Register rest = new Operand.Register(graph.newRegister());
          Operand condition = branch.condition();
          steps.add(
              new Exchange(
                  taking.index(), Exchange.Kind.BALLOT, mask, condition, Operand.ZERO, QUALIFIER));
          steps.add(PrivateMemory.step(rest.index(), XOR, U32, mask, taking));
          steps.add(new Compute(together, SELECT, U64, taking, rest, condition));
          prepend(branch, steps);
        });
    List<Node> starts = new ArrayList<>();
    expected.forEach(
        (join, register) -> {
          Operand all = new Operand.Register(register);
          prepend(
              join,
              List.of(
                  new Compute(together, SELECT, U64, all, mask, all),
                  Node.moving(register, Operand.ZERO)));
          starts.add(Node.move(register, Operand.ZERO, join.origin));
        });
    graph.startWith(starts);
    graph.reorder();
  }

  private static void prepend(Node node, List<Instruction> steps) {
    for (int at = steps.size() - 1; at >= 0; at--) {
      node.prepend(steps.get(at));
    }
  }
}
