package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Multiply;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.kernel.Scope;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Tells whether the threads of a block, or the lanes of a warp, may part ways before they meet.
 * Only then must a meeting find out who has exited, and whether the rest are at one instruction.
 */
final class Divergence {
  private final Graph graph;
  private final List<Node> prologue;
  private final int blockSize;
  private @Nullable IndexValues indexValues;

  Divergence(Graph graph, List<Node> prologue, int blockSize) {
    this.graph = graph;
    this.prologue = prologue;
    this.blockSize = blockSize;
  }

  boolean inBlock() {
    return mayPart(
        blockSize,
        node ->
            node.instruction instanceof Barrier barrier
                && barrier.level() == Scope.CTA
                && !barrier.ofWarp()
                && barrier.members().equals(new Operand.Constant(blockSize)));
  }

  boolean inWarp() {
    return mayPart(
        Machine.WARP,
        node ->
            node.instruction instanceof Barrier
                || node.instruction instanceof Exchange
                || node.instruction instanceof Multiply);
  }

  /** Whether some meeting depends on a branch that differs within a run of so many threads. */
  private boolean mayPart(int width, Predicate<Node> meets) {
    if (blockSize == 1
        || graph.nodes().stream().noneMatch(meets)
        || graph.nodes().stream().noneMatch(Node::isBranch)) {
      return false;
    }
    List<Node> nodes = Stream.concat(prologue.stream(), graph.nodes().stream()).toList();
    IndexValues values = indexValues == null ? new IndexValues(nodes, blockSize) : indexValues;
    indexValues = values;
    BitSet uniform = values.uniformWithin(width);
    Set<Node> handedOver = HandedOverLoads.of(graph, width, blockSize);
    BitSet varies = new BitSet();
    Predicate<Operand> differs =
        operand ->
            operand == Operand.Special.THREAD_INDEX
                || (operand instanceof Operand.Register register && varies.get(register.index()));
    Dominators after = Dominators.after(graph);
    Map<Optional<Node>, Set<Node>> before = new HashMap<>();
    Set<Node> divergent = new HashSet<>();
    for (int known = -1; known < varies.cardinality(); ) {
      Cancellation.check();
      known = varies.cardinality();
      for (Node node : nodes) {
        if (handedOver.contains(node) || !isAlike(node, width, differs)) {
          node.writes().stream().filter(register -> !uniform.get(register)).forEach(varies::set);
        }
        if (node.isBranch() && differs.test(node.condition()) && divergent.add(node)) {
          // Many branches may lead to one far join, and what lies before it is read only once.
          Optional<Node> join = after.join(node);
          Set<Node> seen =
              before.computeIfAbsent(join, unused -> new HashSet<>(join.stream().toList()));
          Set<Node> steered = Graph.reach(node.successors(), other -> !seen.contains(other));
          seen.addAll(steered);
          if (steered.stream().anyMatch(meets)) {
            return true;
          }
          steered.forEach(
              other ->
                  other.writes().stream()
                      .filter(register -> !uniform.get(register))
                      .forEach(varies::set));
        }
      }
    }
    return false;
  }

  /** Whether the threads that run an instruction together all get the same from it. */
  private static boolean isAlike(Node node, int width, Predicate<Operand> differs) {
    if (node.instruction instanceof Exchange exchange) {
      return (exchange.kind() == Exchange.Kind.SUM || width <= Machine.WARP)
          && !differs.test(exchange.lanes())
          && !differs.test(exchange.lane())
          && (width <= Machine.WARP || exchange.lane().equals(Operand.ZERO));
    }
    return (node.isPure()
            || (node.instruction instanceof Load load && !load.mode().order().isStrong()))
        && Operands.of(node.instruction).stream().noneMatch(differs);
  }
}
