package dev.fenceline.ptx.internal.flow;

import static dev.fenceline.internal.program.Operator.EQ;
import static dev.fenceline.internal.program.Operator.NE;
import static dev.fenceline.internal.program.Operator.SELECT;
import static dev.fenceline.kernel.Type.U64;
import static dev.fenceline.kernel.Type.U8;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.ptx.internal.module.Origin;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Puts a check before each branch that guards an {@code assert} or a trap, so that a pass can count
 * them, and a failure can show the values and the reads behind them.
 */
final class Assertions {
  private final Graph graph;
  private final Map<Integer, List<Node>> definitions;
  private final BitSet loaded = new BitSet();

  private Assertions(Graph graph) {
    this.graph = graph;
    definitions = graph.definitions();
  }

  static void addChecks(Graph graph) {
    if (graph.nodes().stream().noneMatch(node -> node.instruction instanceof Trap)) {
      return;
    }
    Assertions assertions = new Assertions(graph);
    for (Node node : graph.nodes()) {
      if (!node.isPure() || node.reads().stream().anyMatch(assertions.loaded::get)) {
        node.writes().forEach(assertions.loaded::set);
      }
    }
    for (Node node : graph.nodes()) {
      for (Node side : node.isBranch() ? node.successors() : List.<Node>of()) {
        Node end = Graph.pastValues(side);
        if (end.instruction instanceof Trap trap && trap.kind() == FindingKind.ASSERTION) {
          assertions.check(node, side.equals(node.taken), trap.message(), end.origin);
          break;
        }
      }
    }
    graph.reorder();
  }

  private void check(Node branch, boolean trapsIfTrue, String message, Origin origin) {
    Operand condition = branch.condition();
    Operand fine = trapsIfTrue ? Operand.ZERO : Operand.ONE;
    Compute comparison = comparisonOf(condition, trapsIfTrue ? NE : EQ);
    List<Instruction> steps = new ArrayList<>();
    if (comparison == null) {
      steps.add(new Check(U8, condition, fine, false, message));
    } else {
      boolean swaps = isLoaded(comparison.b()) && !isLoaded(comparison.a());
      Operand actual = swaps ? comparison.b() : comparison.a();
      Operand expected = swaps ? comparison.a() : comparison.b();
      if (comparison.type().isFloat()) {
        // Floats can be equal and yet differ in their bits.
        int shown = graph.newRegister();
        steps.add(
            new Compute(
                shown,
                SELECT,
                U64,
                trapsIfTrue ? actual : expected,
                trapsIfTrue ? expected : actual,
                condition));
        actual = new Operand.Register(shown);
      }
      steps.add(new Check(comparison.type(), actual, expected, true, message));
    }
    Node moved = new Node(branch.instruction, branch.origin).taking(branch.taken);
    moved.then(branch.next);
    Node last = branch;
    last.jumpTo(moved);
    for (Instruction step : steps) {
      last = last.then(new Node(step, origin));
    }
    last.then(moved);
  }

  /** The comparison behind a condition, if its operands still hold what it compared. */
  private @Nullable Compute comparisonOf(Operand condition, Operator operator) {
    List<Node> writers =
        condition instanceof Operand.Register register
            ? definitions.getOrDefault(register.index(), List.of())
            : List.of();
    if (writers.size() != 1
        || !(writers.get(0).instruction instanceof Compute compute)
        || compute.operator() != operator
        || compute.type() == U8) {
      return null;
    }
    Node test = writers.get(0);
    boolean adjacent =
        test.next.isBranch()
            && test.next.condition().equals(condition)
            && test.next.index == test.index + 1;
    return adjacent
            || test.reads().stream()
                .allMatch(input -> definitions.getOrDefault(input, List.of()).size() <= 1)
        ? compute
        : null;
  }

  private boolean isLoaded(Operand operand) {
    return operand instanceof Operand.Register register && loaded.get(register.index());
  }
}
