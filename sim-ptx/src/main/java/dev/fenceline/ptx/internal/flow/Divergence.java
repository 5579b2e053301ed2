package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.kernel.Scope;
import java.util.BitSet;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;

/** Tells whether some threads of a block may exit while others still come to a block barrier. */
final class Divergence {
  private Divergence() {}

  /** A wrong "no" shows as a hang at the barrier, never as a pass. */
  static boolean mayLeaveEarly(Graph graph, Collection<Integer> perThread, int blockSize) {
    Predicate<Node> isBlockBarrier =
        node ->
            node.instruction instanceof Barrier barrier
                && barrier.level() == Scope.CTA
                && barrier.id() instanceof Operand.Constant id
                && id.bits() < Kernel.NAMED_BARRIERS
                && barrier.members().equals(new Operand.Constant(blockSize));
    if (blockSize == 1 || graph.nodes().stream().noneMatch(isBlockBarrier)) {
      return false;
    }
    Dominators after = Dominators.after(graph);
    BitSet varies = new BitSet();
    perThread.forEach(varies::set);
    Map<Optional<Node>, Set<Node>> before = new HashMap<>();
    Set<Node> divergent = new HashSet<>();
    for (int known = -1; known < varies.cardinality(); ) {
      Cancellation.check();
      known = varies.cardinality();
      for (Node node : graph.nodes()) {
        boolean fed = node.reads().stream().anyMatch(varies::get);
        boolean blockWide =
            node.instruction instanceof Exchange exchange && exchange.kind() == Exchange.Kind.SUM;
        boolean alike =
            node.isPure()
                || (node.instruction instanceof Load load && !load.mode().order().isStrong());
        if (!blockWide && (fed || !alike)) {
          node.writes().forEach(varies::set);
        }
        if (fed && node.isBranch() && divergent.add(node)) {
          // Many branches may lead to one far join, and what lies before it is read only once.
          Optional<Node> join = after.join(node);
          Set<Node> seen =
              before.computeIfAbsent(join, unused -> new HashSet<>(join.stream().toList()));
          Set<Node> steered = Graph.reach(node.successors(), other -> !seen.contains(other));
          seen.addAll(steered);
          if (steered.stream().anyMatch(isBlockBarrier)) {
            return true;
          }
          steered.forEach(other -> other.writes().forEach(varies::set));
        }
      }
    }
    return false;
  }
}
