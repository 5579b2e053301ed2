package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.TestPhase;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.kernel.Scope;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the weak loads at which threads can take turns, as they do under a lock. Only there can two
 * of them find different values at one address with no race: one loads and then signals, and the
 * other waits and then loads, with no meeting of them all in between.
 */
final class HandedOverLoads {
  private final int width;
  private final int blockSize;

  private HandedOverLoads(int width, int blockSize) {
    this.width = width;
    this.blockSize = blockSize;
  }

  /** Among so many neighbouring threads: a warp, or the block. */
  static Set<Node> of(Graph graph, int width, int blockSize) {
    return new HandedOverLoads(width, blockSize).in(graph);
  }

  private Set<Node> in(Graph graph) {
    Set<Node> afterWait =
        Graph.reach(graph.nodes().stream().filter(this::waits).toList(), node -> !gathers(node));
    List<List<Node>> predecessors = afterWait.isEmpty() ? List.of() : graph.predecessors();
    Set<Node> between = new HashSet<>();
    Deque<Node> pending = new ArrayDeque<>(afterWait.stream().filter(this::signals).toList());
    while (!pending.isEmpty()) {
      Node node = pending.pop();
      if (afterWait.contains(node) && between.add(node)) {
        pending.addAll(predecessors.get(node.index));
      }
    }
    between.removeIf(node -> !(node.instruction instanceof Load));
    return between;
  }

  private boolean waits(Node node) {
    return node.instruction instanceof Atomic
        || node.instruction instanceof TestPhase
        || node.instruction instanceof Barrier
        || (node.instruction instanceof Load load && load.mode().order().isStrong());
  }

  private boolean signals(Node node) {
    return node.instruction instanceof Atomic
        || node.instruction instanceof Mbarrier
        || node.instruction instanceof Barrier
        || (node.instruction instanceof Store store && store.mode().order().isStrong());
  }

  /** Whether none of the threads gets past a node until all have come to it. */
  private boolean gathers(Node node) {
    boolean ofOneWarp = width <= Machine.WARP;
    if (node.instruction instanceof Barrier barrier) {
      return barrier.level() != Scope.CTA
          || barrier.members().equals(new Operand.Constant(blockSize))
          || (ofOneWarp
              && (!barrier.ofWarp()
                  || barrier.members().equals(new Operand.Constant(Machine.WARP))));
    }
    return ofOneWarp
        && node.instruction instanceof Exchange exchange
        && exchange.lanes() instanceof Operand.Constant mask
        && (int) mask.bits() == -1;
  }
}
