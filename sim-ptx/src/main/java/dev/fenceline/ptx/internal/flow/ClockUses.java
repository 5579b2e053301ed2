package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.TestPhase;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.ptx.internal.module.Origin;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Marks what is made from the clock as unspecified, but for the tests of time-outs and delays,
 * whose outcomes the engines work out. A value is marked only as it leaves the arithmetic, so that
 * one reading can serve both ends.
 */
final class ClockUses {
  private final Graph graph;
  private final int scratch;

  private ClockUses(Graph graph, int scratch) {
    this.graph = graph;
    this.scratch = scratch;
  }

  static void mark(Graph graph, PrivateMemory memory, int blockSize) {
    List<Node> readings = graph.nodes().stream().filter(node -> is(node, Operator.CLOCK)).toList();
    if (readings.isEmpty()) {
      return;
    }
    ClockUses uses = new ClockUses(graph, memory.scratch());
    Set<Node> tests = uses.timeOutTests(readings);
    if (blockSize > 1 && graph.nodes().stream().anyMatch(ClockUses::isBlockBarrier)) {
      Dominators after = Dominators.after(graph);
      tests.removeIf(test -> uses.choosesBarrier(test, after));
    }
    BitSet derived = uses.follow(new HashSet<>(readings), tests::contains, new HashSet<>());
    for (Node node : graph.nodes()) {
      if (!node.isPure()) {
        node.reads().stream()
            .distinct()
            .filter(derived::get)
            .forEach(read -> uses.mark(node, read));
      }
    }
    graph.reorder();
  }

  private Set<Node> timeOutTests(List<Node> readings) {
    List<List<Node>> predecessors = graph.predecessors();
    Set<Node> tests = new HashSet<>();
    Set<Origin> lines = new HashSet<>();
    for (Node reading : readings) {
      Set<Node> wait = waitAround(reading, predecessors);
      Set<Node> fed = new HashSet<>();
      if (!wait.isEmpty()) {
        follow(Set.of(reading), ClockUses::compares, fed);
      }
      fed.removeIf(node -> !compares(node) || !wait.contains(node));
      if (!fed.isEmpty()) {
        tests.addAll(fed);
        lines.add(reading.origin);
      }
    }
    // nvcc peels the first try off a loop, and code asks again after it whether time had run out.
    Set<Origin> testLines = tests.stream().map(test -> test.origin).collect(Collectors.toSet());
    graph.nodes().stream()
        .filter(node -> compares(node) && testLines.contains(node.origin))
        .forEach(tests::add);
    Set<Node> timing = new HashSet<>(readings);
    timing.removeIf(reading -> !lines.contains(reading.origin));
    Set<Node> fed = new HashSet<>();
    follow(timing, ClockUses::compares, fed);
    fed.stream()
        .filter(node -> compares(node) && !is(node, Operator.EQ) && !is(node, Operator.NE))
        .forEach(tests::add);
    for (Cycle earlier : Cycle.of(graph)) {
      if (earlier.body().stream().anyMatch(ClockUses::polls)) {
        tests.removeAll(testsOfTimeSpentIn(earlier, readings, tests, predecessors));
      }
    }
    return tests;
  }

  /**
   * The tests whose deadline was set before a wait, and that follow it with no poll in between. The
   * engines do not count that wait's time, so only a poll that fails could bring the deadline on.
   */
  private Set<Node> testsOfTimeSpentIn(
      Cycle wait, List<Node> readings, Set<Node> tests, List<List<Node>> predecessors) {
    Set<Node> after = Graph.reach(wait.exits(), node -> !polls(node));
    Set<Node> late = new HashSet<>(tests);
    late.removeIf(test -> !after.contains(test) || wait.body().contains(test));
    if (late.isEmpty()) {
      return late;
    }
    Set<Node> later = new HashSet<>(readings);
    later.removeIf(reading -> !after.contains(reading) || wait.body().contains(reading));
    Set<Node> starts = new HashSet<>(readings);
    starts.removeIf(later::contains);
    BitSet setAgain = new BitSet();
    after.forEach(node -> node.writes().forEach(setAgain::set));
    setAgain.clear(scratch);
    late.retainAll(fedBy(later, ClockUses::compares));
    late.retainAll(
        fedBy(
            starts,
            node ->
                compares(node) || (!after.contains(node) && setAgain.get(node.writes().get(0)))));
    late.removeIf(test -> waitAround(test, predecessors).contains(wait.head()) || onlyTraps(test));
    return fedBy(late, node -> false);
  }

  private Set<Node> fedBy(Set<Node> sources, Predicate<Node> stops) {
    Set<Node> fed = new HashSet<>();
    follow(sources, stops, fed);
    return fed;
  }

  /** Whether each branch on a test has a side from which the thread is sure to trap. */
  private boolean onlyTraps(Node test) {
    BitSet derived = follow(Set.of(test), node -> false, new HashSet<>());
    return graph.nodes().stream()
        .filter(node -> !node.isPure() && node.reads().stream().anyMatch(derived::get))
        .allMatch(use -> use.isBranch() && use.successors().stream().anyMatch(ClockUses::mustTrap));
  }

  /**
   * Whether each thread decides by its own clock which barrier it comes to next. The engines give
   * those who meet one time, and real clocks differ.
   */
  private boolean choosesBarrier(Node test, Dominators after) {
    BitSet derived = follow(Set.of(test), node -> false, new HashSet<>());
    return graph.nodes().stream()
        .filter(node -> node.isBranch() && node.reads().stream().anyMatch(derived::get))
        .anyMatch(
            branch -> {
              Node join = after.join(branch).orElse(null);
              return meetsBlock(branch.successors(), join)
                  && branch.successors().stream().allMatch(side -> meetsBlock(List.of(side), null));
            });
  }

  private static boolean meetsBlock(List<Node> from, @Nullable Node until) {
    return Graph.reach(from, node -> !node.equals(until)).stream()
        .anyMatch(ClockUses::isBlockBarrier);
  }

  /** One of the kernel's own, and not the meeting of those that exit. */
  private static boolean isBlockBarrier(Node node) {
    return node.instruction instanceof Barrier barrier
        && !barrier.ofWarp()
        && !(barrier.id() instanceof Operand.Constant id && id.bits() >= Kernel.NAMED_BARRIERS);
  }

  private static boolean mustTrap(Node from) {
    return Graph.reach(List.of(from), node -> true).stream()
        .noneMatch(node -> node.instruction instanceof Exit);
  }

  /** The nodes on the ways from a node back to itself that only poll or let time pass. */
  private static Set<Node> waitAround(Node start, List<List<Node>> predecessors) {
    Set<Node> ahead =
        Graph.reach(
            start.successors(),
            node ->
                node.instruction instanceof Barrier || !Operands.alwaysHasEffect(node.instruction));
    Set<Node> body = new HashSet<>();
    BitSet written = new BitSet();
    for (Deque<Node> pending = new ArrayDeque<>(List.of(start)); !pending.isEmpty(); ) {
      Node node = pending.pop();
      if (ahead.contains(node) && body.add(node)) {
        pending.addAll(predecessors.get(node.index));
        node.writes().forEach(written::set);
      }
    }
    boolean walksMemory =
        body.stream()
            .anyMatch(
                node ->
                    node.instruction instanceof Load
                        && node.reads().stream().anyMatch(written::get));
    return walksMemory && body.stream().noneMatch(ClockUses::polls) ? Set.of() : body;
  }

  /**
   * The registers that are computed from some readings, other than through the nodes at which it
   * stops. The nodes that compute with one are added to {@code fed}.
   */
  private BitSet follow(Set<Node> readings, Predicate<Node> stops, Set<Node> fed) {
    BitSet derived = new BitSet();
    for (int known = -1; known < fed.size(); ) {
      Cancellation.check();
      known = fed.size();
      for (Node node : graph.nodes()) {
        if (node.isPure() && !is(node, Operator.SLEEP)) {
          boolean isFed = readings.contains(node) || node.reads().stream().anyMatch(derived::get);
          int target = node.writes().get(0);
          if (isFed) {
            fed.add(node);
          }
          // Every access to a local variable borrows one register, for a few steps.
          if (target == scratch || (isFed && !stops.test(node))) {
            derived.set(target, isFed);
          }
        }
      }
    }
    return derived;
  }

  private void mark(Node user, int register) {
    Node node = user;
    while (node.isPure()) {
      node = node.next;
    }
    Operand value = new Operand.Register(register);
    Operand.Register marked = new Operand.Register(graph.newRegister());
    node.instruction =
        Operands.replace(
            node.instruction, operand -> operand.equals(value) ? marked : operand, own -> own);
    node.prepend(Taint.marking(marked.index(), value, Taint.Origin.CLOCK, Operand.ONE));
  }

  private static boolean polls(Node node) {
    return node.instruction instanceof Atomic
        || node.instruction instanceof TestPhase
        || (node.instruction instanceof Load load && load.mode().order().isStrong());
  }

  private static boolean compares(Node node) {
    return node.instruction instanceof Compute compute && compute.operator().isComparison();
  }

  private static boolean is(Node node, Operator operator) {
    return node.instruction instanceof Compute compute && compute.operator() == operator;
  }
}
