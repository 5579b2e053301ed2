package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Operand;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Runs a lane as far as its indices decide, to tell whether it comes to a meeting of its warp. That
 * settles most lanes at a small part of the cost of folding the graph for each.
 */
final class LanePaths {
  /** What a lane comes to. */
  enum Fate {
    MEETS,
    /** It exits with no meeting, no barrier and no poll. */
    LEAVES,
    /** It never meets, but may wait for others. */
    AVOIDS,
    UNKNOWN
  }

  /** The nodes between a branch and the place where its ways join. */
  private record Detour(int[] written, boolean meets, boolean waits) {}

  private final Graph graph;
  private final Dominators after;
  private final BitSet surelyMeets = new BitSet();
  private final BitSet mayMeet;
  private final BitSet mayWait;
  private final Map<Node, Detour> detours = new HashMap<>();
  private final long[] values;
  private final BitSet known = new BitSet();
  private final BitSet passed = new BitSet();
  private int thread;
  private int block;

  LanePaths(Graph graph) {
    this.graph = graph;
    after = Dominators.after(graph);
    values = new long[graph.registers()];
    for (int at = graph.size() - 1; at >= 0; at--) {
      Node node = graph.nodes().get(at);
      surelyMeets.set(
          at,
          Lanes.isMeeting(node)
              || after.join(node).filter(join -> surelyMeets.get(join.index)).isPresent());
    }
    mayMeet = leadingTo(Lanes::isMeeting);
    mayWait = leadingTo(LanePaths::waits);
  }

  /** Whether every lane meets, or none does, whatever its indices. */
  boolean areAlike() {
    return surelyMeets.get(0) || !mayMeet.get(0);
  }

  Fate follow(int block, int thread) {
    this.block = block;
    this.thread = thread;
    known.clear();
    passed.clear();
    boolean waited = false;
    Node node = graph.entry();
    while (!surelyMeets.get(node.index)) {
      if (!mayMeet.get(node.index)) {
        return waited || mayWait.get(node.index) ? Fate.AVOIDS : Fate.LEAVES;
      }
      boolean again = passed.get(node.index);
      passed.set(node.index);
      if (!node.isBranch()) {
        waited |= !node.isPure() && waits(node);
        run(node);
        node = node.next;
      } else if (!again && isKnown(node.condition())) {
        node = valueOf(node.condition()) != 0 ? node.taken : node.next;
      } else if (!again
          && (surelyMeets.get(node.taken.index) || surelyMeets.get(node.next.index))) {
        return Fate.MEETS;
      } else {
        Detour detour = detours.computeIfAbsent(node, this::detour);
        if (detour.meets() || after.join(node).isEmpty()) {
          return Fate.UNKNOWN;
        }
        Arrays.stream(detour.written()).forEach(known::clear);
        waited |= detour.waits();
        node = after.join(node).orElseThrow();
      }
    }
    return Fate.MEETS;
  }

  private void run(Node node) {
    if (node.instruction instanceof Compute step
        && isKnown(step.a())
        && isKnown(step.b())
        && isKnown(step.c())) {
      values[step.target()] =
          Arithmetic.apply(
              step.operator(),
              step.type(),
              valueOf(step.a()),
              valueOf(step.b()),
              valueOf(step.c()));
      known.set(step.target());
    } else if (node.instruction instanceof Convert step && isKnown(step.value())) {
      values[step.target()] = Arithmetic.convert(step.to(), step.from(), valueOf(step.value()));
      known.set(step.target());
    } else {
      node.writes().forEach(known::clear);
    }
  }

  private boolean isKnown(Operand operand) {
    return !(operand instanceof Operand.Register register) || known.get(register.index());
  }

  private long valueOf(Operand operand) {
    if (operand instanceof Operand.Register register) {
      return values[register.index()];
    }
    return operand instanceof Operand.Constant constant
        ? constant.bits()
        : operand == Operand.Special.THREAD_INDEX ? thread : block;
  }

  private Detour detour(Node branch) {
    Set<Node> nodes = after.steeredBy(branch);
    return new Detour(
        nodes.stream().flatMap(node -> node.writes().stream()).mapToInt(index -> index).toArray(),
        nodes.stream().anyMatch(Lanes::isMeeting),
        nodes.stream().anyMatch(LanePaths::waits));
  }

  private BitSet leadingTo(Predicate<Node> goal) {
    List<List<Node>> predecessors = graph.predecessors();
    BitSet found = new BitSet();
    Deque<Node> pending = new ArrayDeque<>(graph.nodes().stream().filter(goal).toList());
    while (!pending.isEmpty()) {
      Node node = pending.pop();
      if (!found.get(node.index)) {
        found.set(node.index);
        pending.addAll(predecessors.get(node.index));
      }
    }
    return found;
  }

  private static boolean waits(Node node) {
    return node.instruction instanceof Barrier || node.polls();
  }
}
