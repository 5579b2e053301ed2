package dev.fenceline.ptx.internal.flow;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns {@code v = poll(); while (vote(v)) v = poll();} into a loop that starts with its one poll.
 * A failed first try is then a wasted pass like any other, and multiplies no executions. That is
 * done only where the loop's poll makes the same loads and leaves the same live registers on every
 * path, so nothing changes but the line of the first try.
 */
final class PeeledPolls {
  private static final int LONGEST_POLL = 24;

  private final Node head;

  private PeeledPolls(Node head) {
    this.head = head;
  }

  static void merge(Graph graph) {
    boolean changed = graph.nodes().stream().anyMatch(PeeledPolls::votes);
    while (changed) {
      Cancellation.check();
      Dominators dominators = Dominators.before(graph, graph.predecessorPositions());
      changed = Cycle.of(graph).stream().anyMatch(cycle -> merge(graph, dominators, cycle));
      if (changed) {
        graph.reorder();
      }
    }
  }

  private static boolean merge(Graph graph, Dominators dominators, Cycle cycle) {
    Node again = pollAfterVote(cycle);
    int head = cycle.head().index;
    PeeledPolls polls = new PeeledPolls(cycle.head());
    for (int at = head - 1; again != null && at >= Math.max(0, head - LONGEST_POLL); at--) {
      Node first = graph.nodes().get(at);
      if (dominators.dominates(at, head) && polls.areAlike(first, again)) {
        first.jumpTo(polls.withoutLoads(first, new PollPath(), again));
        return true;
      }
    }
    return false;
  }

  /** Where a loop that begins by voting on its exit goes on, past any fence or sleep. */
  private static @Nullable Node pollAfterVote(Cycle cycle) {
    Node node = cycle.head();
    boolean voted = false;
    for (int steps = 0; steps < LONGEST_POLL && (node.isPure() || votes(node)); steps++) {
      voted |= votes(node);
      node = node.next;
    }
    if (!voted || !node.isBranch() || cycle.body().containsAll(node.successors())) {
      return null;
    }
    Node start = cycle.body().contains(node.next) ? node.next : node.taken;
    for (node = start;
        node.isPure() || node.instruction instanceof Instruction.Fence;
        node = node.next) {
      start = PollPath.computes(node) ? start : node.next;
    }
    return start;
  }

  private boolean areAlike(Node first, Node again) {
    List<PollPath> wanted = new ArrayList<>();
    List<PollPath> dropped = new ArrayList<>();
    if (!follow(first, new PollPath(), "kept", 0, wanted)
        || !follow(first, new PollPath(), "dropped", 0, dropped)
        || wanted.stream().allMatch(path -> path.loads.isEmpty())) {
      return false;
    }
    for (int i = 0; i < wanted.size(); i++) {
      PollPath path = wanted.get(i);
      List<PollPath> instead = new ArrayList<>();
      dropped.get(i).loads.clear();
      if (!follow(again, dropped.get(i), "kept", 0, instead)
          || !instead.stream().allMatch(other -> endAlike(path, other))) {
        return false;
      }
    }
    return true;
  }

  private boolean endAlike(PollPath one, PollPath other) {
    return one.loads.equals(other.loads)
        && Stream.concat(one.registers.keySet().stream(), other.registers.keySet().stream())
            .map(Operand.Register::new)
            .filter(register -> !one.valueOf(register).equals(other.valueOf(register)))
            .noneMatch(register -> Graph.isLive(head, register.index()));
  }

  /** Collects the paths to the head; false if one does more, or branches after a load. */
  private boolean follow(Node start, PollPath path, String result, int steps, List<PollPath> into) {
    if (start.equals(head)) {
      return into.add(path) && into.size() <= LONGEST_POLL;
    } else if (steps == LONGEST_POLL) {
      return false;
    } else if (start.isBranch()) {
      return path.loads.isEmpty()
          && Stream.of(true, false)
              .allMatch(
                  taken -> {
                    PollPath side = path.copy();
                    return !side.takes(start, taken)
                        || follow(taken ? start.taken : start.next, side, result, steps + 1, into);
                  });
    } else if (PollPath.computes(start)
        || (start.instruction instanceof Instruction.Load && start.polls())) {
      path.run(start, result);
      return follow(start.next, path, result, steps + 1, into);
    }
    return false;
  }

  /** A copy of the way to the head that loads nothing, and leads to another node instead. */
  private Node withoutLoads(Node node, PollPath path, Node end) {
    if (node.equals(head)) {
      return end;
    }
    Node first = Node.skip(node.origin);
    if (node.isBranch()) {
      PollPath taking = path.copy();
      Node taken = taking.takes(node, true) ? withoutLoads(node.taken, taking, end) : null;
      Node next = path.takes(node, false) ? withoutLoads(node.next, path, end) : null;
      if (taken == null || next == null) {
        return requireNonNull(taken == null ? next : taken);
      }
      first.then(new Node(node.instruction, node.origin).taking(taken)).then(next);
      return first;
    }
    Node last = node.isPure() ? first.then(new Node(node.instruction, node.origin)) : first;
    for (int target : node.isPure() ? List.<Integer>of() : node.writes()) {
      last = last.then(Node.move(target, Operand.ZERO, node.origin));
    }
    path.run(node, "dropped");
    last.then(withoutLoads(node.next, path, end));
    return first;
  }

  private static boolean votes(Node node) {
    return node.instruction instanceof Instruction.Exchange;
  }
}
