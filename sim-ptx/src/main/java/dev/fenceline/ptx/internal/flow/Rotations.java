package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Unrolls a spin that polls some places in turn, so that one pass polls them all and ends as it
 * began. Unrolling changes no behaviour, so a wrong guess of the period costs only time.
 */
final class Rotations {
  private static final int LONGEST_PERIOD = 16;
  private static final int LARGEST_BODY = 200;

  private Rotations() {}

  static void unroll(Graph graph, int clock) {
    Set<Node> done = new HashSet<>();
    for (Cycle cycle : Cycle.of(graph)) {
      Spin spin =
          cycle
              .withoutEffects()
              .filter(quiet -> quiet.body().size() <= LARGEST_BODY)
              .filter(quiet -> quiet.body().stream().anyMatch(node -> periodOf(node) > 1))
              .filter(quiet -> Collections.disjoint(done, quiet.body()))
              .map(quiet -> new Spin(quiet, new Uses(quiet.body()), clock))
              .orElse(null);
      if (spin != null && spin.endsByPolling() && spin.counters().size() == 1) {
        long period =
            spin.feeding(spin.counters().get(0)).stream()
                .mapToLong(Rotations::periodOf)
                .max()
                .orElse(0);
        if (period > 1 && period <= LONGEST_PERIOD) {
          done.addAll(spin.body);
          unroll(spin, (int) period);
        }
      }
    }
    if (!done.isEmpty()) {
      graph.reorder();
    }
  }

  private static long periodOf(Node node) {
    if (!(node.instruction instanceof Instruction.Compute step
        && step.b() instanceof Operand.Constant by)) {
      return 0;
    }
    return switch (step.operator()) {
      case REM -> by.bits();
      case AND -> by.bits() + 1;
      case XOR -> 2;
      default -> 0;
    };
  }

  private static void unroll(Spin spin, int times) {
    Node following = spin.head;
    for (int copy = 1; copy < times; copy++) {
      Map<Node, Node> copies = new HashMap<>();
      spin.body.forEach(node -> copies.put(node, new Node(node.instruction, node.origin)));
      Node head = Objects.requireNonNull(copies.put(spin.head, following));
      for (Node node : spin.body) {
        (node.equals(spin.head) ? head : Objects.requireNonNull(copies.get(node)))
            .taking(copies.getOrDefault(node.taken, node.taken))
            .then(copies.getOrDefault(node.next, node.next));
      }
      following = head;
    }
    for (Node node : spin.body) {
      node.redirect(spin.head, following);
    }
  }
}
