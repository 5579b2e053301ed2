package dev.fenceline.ptx.internal.flow;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Finds the registers of a loop that depend on what it reads: through their inputs, or because a
 * branch on such a register decides whether a pass that goes on writes them.
 */
final class PolledRegisters {
  private final List<Node> body;
  private final Uses uses;
  private final int clock;
  private final Map<Node, Integer> positions = new HashMap<>();
  private final Set<Integer> polled = new LinkedHashSet<>();
  private final Deque<Integer> pending = new ArrayDeque<>();

  /** The branches on polled registers that stay in the loop either way. */
  private final BitSet steering = new BitSet();

  private PolledRegisters(List<Node> body, Uses uses, int clock) {
    this.body = body;
    this.uses = uses;
    this.clock = clock;
    body.forEach(node -> positions.put(node, positions.size()));
  }

  static Set<Integer> of(Node head, Set<Node> body, Uses uses, int clock) {
    PolledRegisters finder = new PolledRegisters(List.copyOf(body), uses, clock);
    body.stream().filter(node -> !node.isPure()).forEach(finder::add);
    for (int known = 0; finder.followData() > known; ) {
      known = finder.steering.cardinality();
      finder.followControl(head);
    }
    return finder.polled;
  }

  private void add(Node writer) {
    for (int register : writer.writes()) {
      if (register != clock && polled.add(register)) {
        pending.push(register);
      }
    }
  }

  /** Returns how many branches are known to steer. */
  private int followData() {
    while (!pending.isEmpty()) {
      for (Node reader : uses.readers(pending.pop())) {
        add(reader);
        if (reader.isBranch() && positions.keySet().containsAll(reader.successors())) {
          steering.set(Objects.requireNonNull(positions.get(reader)));
        }
      }
    }
    return steering.cardinality();
  }

  /** A node is steered unless it lies on every way back to the head from each branch before it. */
  private void followControl(Node head) {
    int end = body.size();
    int[][] successors = new int[end][];
    for (int at = 0; at < end; at++) {
      successors[at] =
          body.get(at).successors().stream()
              .filter(positions::containsKey)
              .mapToInt(next -> next.equals(head) ? end : positions.getOrDefault(next, end))
              .toArray();
    }
    Dominators after = Dominators.after(body, successors);
    // For each node, the nearest one that all the steering branches which lead to it must pass.
    int[] joins = new int[end + 1];
    Arrays.fill(joins, -1);
    BitSet changed = (BitSet) steering.clone();
    for (int at = changed.nextSetBit(0); at >= 0; at = next(changed, at)) {
      changed.clear(at);
      if (!after.canExit(at)) {
        continue;
      }
      int join = steering.get(at) ? after.meet(at, joins[at]) : joins[at];
      for (int next : successors[at]) {
        if (next < end && after.meet(join, joins[next]) != joins[next]) {
          joins[next] = after.meet(join, joins[next]);
          changed.set(next);
        }
      }
    }
    for (int at = 0; at < end; at++) {
      if (joins[at] >= 0 && !after.dominates(at, joins[at])) {
        add(body.get(at));
      }
    }
  }

  private static int next(BitSet positions, int from) {
    int next = positions.nextSetBit(from);
    return next >= 0 ? next : positions.nextSetBit(0);
  }
}
