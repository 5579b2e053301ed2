package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Removes the computations that nothing needs, such as the back-off of a spin. */
final class Pruner {
  private final Graph graph;
  private final Map<Integer, List<Node>> definitions;
  private final BitSet needed = new BitSet();
  private final BitSet read = new BitSet();
  private final Deque<Node> unfollowed = new ArrayDeque<>();

  private Pruner(Graph graph) {
    this.graph = graph;
    definitions = graph.definitions();
  }

  /** Has an instruction write straight to the register into which its result is only copied. */
  static void mergeCopies(Graph graph) {
    int[] mentions = new int[graph.registers()];
    graph
        .nodes()
        .forEach(
            node ->
                Stream.concat(node.reads().stream(), node.writes().stream())
                    .forEach(register -> mentions[register]++));
    List<List<Node>> predecessors = graph.predecessors();
    for (Node node : graph.nodes()) {
      Node copy = node.next;
      if (node.writes().size() == 1
          && !(node.instruction instanceof Fork)
          && mentions[node.writes().get(0)] == 2
          && copy.isPure()
          && predecessors.get(copy.index).size() == 1
          && copy.instruction.equals(
              Node.moving(copy.writes().get(0), new Operand.Register(node.writes().get(0))))) {
        int target = copy.writes().get(0);
        node.instruction = Operands.replace(node.instruction, operand -> operand, unused -> target);
        copy.jumpTo(copy.next);
      }
    }
    graph.compact();
  }

  /** Keeps every branch that has two ways to go. */
  static void dropValues(Graph graph) {
    Pruner pruner = new Pruner(graph);
    Set<PrivateMemory.Slab> slabs = new LinkedHashSet<>();
    for (Node node : graph.nodes()) {
      if (node.isBranch() && node.taken.equals(node.next) && !node.isEndless()) {
        node.jumpTo(node.next);
      } else if (!node.isPure() || Sleeps.isOne(node)) {
        pruner.keep(node);
      }
      slabs.addAll(node.slabs);
    }
    // A load that is not yet resolved may read any part of the variables that it can touch.
    slabs.stream()
        .flatMapToInt(PrivateMemory.Slab::registers)
        .forEach(slot -> pruner.definitions.getOrDefault(slot, List.of()).forEach(pruner::keep));
    pruner.sweep(node -> node.next);
  }

  /**
   * Also drops the branches that steer nothing that is kept, and returns whether there were any.
   */
  static boolean dropValuesAndBranches(Graph graph) {
    Pruner pruner = new Pruner(graph);
    Dominators after = Dominators.after(graph);
    List<Node> open = new ArrayList<>();
    for (Node node : graph.nodes()) {
      if (node.isBranch() && after.join(node).isPresent()) {
        open.add(node);
      } else if (!node.isPure()) {
        pruner.keep(node);
      }
    }
    Collections.reverse(open);
    pruner.keepThoseThatSteer(open, after);
    Sleeps.thatMatter(graph, node -> pruner.needed.get(node.index)).forEach(pruner::keep);
    pruner.keepThoseThatSteer(open, after);
    pruner.sweep(node -> node.isBranch() ? after.join(node).orElseThrow() : node.next);
    if (!open.isEmpty()) {
      graph.reorder();
    }
    return !open.isEmpty();
  }

  private void keepThoseThatSteer(List<Node> branches, Dominators after) {
    while (branches.removeIf(branch -> keepIfItSteers(branch, after))) {
      Cancellation.check();
    }
  }

  private boolean keepIfItSteers(Node branch, Dominators after) {
    Node join = after.join(branch).orElseThrow();
    boolean[] steers = {false};
    Set<Node> steered =
        Graph.reach(
            branch.successors(),
            node -> {
              steers[0] |=
                  !node.equals(join) && (needed.get(node.index) || !after.canExit(node.index));
              return !steers[0] && !node.equals(join);
            });
    if (steers[0] || steered.contains(branch)) {
      keep(branch);
    }
    return needed.get(branch.index);
  }

  private void keep(Node root) {
    for (unfollowed.push(root); !unfollowed.isEmpty(); ) {
      Node node = unfollowed.pop();
      needed.set(node.index);
      for (int register : node.reads()) {
        if (!read.get(register)) {
          read.set(register);
          definitions.getOrDefault(register, List.of()).stream()
              .filter(writer -> !Sleeps.isOne(writer))
              .forEach(unfollowed::add);
        }
      }
    }
  }

  private void sweep(UnaryOperator<Node> instead) {
    graph.nodes().stream()
        .filter(node -> !needed.get(node.index) && !node.isSkip())
        .forEach(node -> node.jumpTo(instead.apply(node)));
    graph.compact();
  }
}
