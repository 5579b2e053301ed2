package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.TestPhase;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Undoes the peeling and unrolling of spins. A poll that is simply made again when it fails adds
 * executions and no behaviour, and hides the wait from the reductions.
 */
final class RepeatedPolls {
  private static final int LONGEST_PASS = 400;

  /** What the poll at a position of a pass read; {@code stale} for a poll that is to go. */
  private record Result(int position, int element, boolean stale) {}

  /** A node, the registers on reaching it, and the nodes passed. */
  private record Point(Node node, Map<Integer, Term> registers, List<Node> passed) {}

  /** The accesses and fences up to a branch, with their operands. */
  private record Pass(List<Object> polls, Term condition, Point end) {}

  private final Terms terms;
  private final Uses uses;
  private boolean changed;

  /** Whether a loop was closed, after which more may be live than {@link #uses} knows. */
  private boolean closedLoop;

  private RepeatedPolls(Graph graph) {
    terms = new Terms(graph);
    uses = new Uses(graph.nodes());
  }

  /** Returns whether it changed anything. */
  static boolean merge(Graph graph) {
    RepeatedPolls polls = null;
    for (Node node : graph.nodes()) {
      if (isPoll(node) && mayRepeat(node)) {
        Cancellation.check();
        polls = polls == null ? new RepeatedPolls(graph) : polls;
        polls.dropIfRepeated(node);
      }
    }
    if (polls == null || !polls.changed) {
      return false;
    }
    graph.reorder();
    return true;
  }

  /** A quick test that the next branch leads straight to another poll of the same kind. */
  private static boolean mayRepeat(Node start) {
    Node branch = past(start, node -> node.isPure() || isPoll(node));
    return branch.isBranch()
        && branch.successors().stream()
            .flatMap(
                side ->
                    Stream.of(
                        past(side, Node::isPure),
                        past(side, node -> node.isPure() || node.instruction instanceof Fence)))
            .anyMatch(
                retry -> !retry.equals(start) && isPoll(retry) && form(retry).equals(form(start)));
  }

  private static Node past(Node start, Predicate<Node> passes) {
    Node node = start;
    for (int steps = 0; steps < 2 * LONGEST_PASS && (node.isSkip() || passes.test(node)); steps++) {
      node = node.next;
    }
    return node;
  }

  private static Instruction form(Node poll) {
    return Operands.replace(poll.instruction, operand -> Operand.ZERO, target -> 0);
  }

  private boolean isLive(Node start, int register) {
    return closedLoop ? Graph.isLive(start, register, node -> null) : uses.isLive(start, register);
  }

  private void dropIfRepeated(Node start) {
    Pass first = pass(new Point(start, Map.of(), List.of()), false);
    if (first == null || !first.condition().mentions(Result.class::isInstance)) {
      return;
    }
    Pass stale = Objects.requireNonNull(pass(new Point(start, Map.of(), List.of()), true));
    for (boolean fails : List.of(true, false)) {
      for (boolean overFences : List.of(false, true)) {
        Point retry = side(stale, fails, overFences);
        Pass second = retry.node().equals(start) ? null : pass(retry, false);
        if (second == null
            || !second.polls().equals(first.polls())
            || second.end().node().equals(first.end().node())) {
          continue;
        }
        boolean alike = second.condition().equals(first.condition());
        if ((alike || second.condition().equals(terms.not(first.condition())))
            && repeats(first, fails, retry, second, alike == fails)) {
          boolean looped = loopIfItTraps(start, retry.node(), second, alike == fails);
          changed = true;
          closedLoop |= looped;
          bypass(
              start,
              retry,
              looped ? new Node(TimeOuts.TRAPS_SOON, start.origin) : Node.skip(start.origin));
          return;
        }
      }
    }
  }

  private boolean repeats(
      Pass first, boolean firstFails, Point retry, Pass second, boolean secondFails) {
    Point again = side(second, secondFails, true);
    boolean isLoop = agree(again, retry);
    boolean onlyReads =
        first.end().passed().stream().noneMatch(node -> node.instruction instanceof Atomic);
    boolean skipsNothing =
        retry.passed().stream().skip(first.end().passed().size()).allMatch(Node::isPure);
    return (isLoop || (onlyReads && skipsNothing))
        && agree(side(first, !firstFails, false), side(second, !secondFails, false))
        && again.registers().entrySet().stream()
            .noneMatch(
                entry ->
                    entry
                            .getValue()
                            .mentions(name -> name instanceof Result result && result.stale())
                        && isLive(again.node(), entry.getKey()));
  }

  /** Copies of one line's poll that end in a trap are a spin with a limit, unrolled whole. */
  private boolean loopIfItTraps(Node start, Node retry, Pass second, boolean fails) {
    Node branch = second.end().node();
    if (start.origin.equals(retry.origin)
        && side(second, fails, false).node().instruction instanceof Trap) {
      branch.redirect(fails ? branch.taken : branch.next, retry);
      return true;
    }
    return false;
  }

  private static void bypass(Node start, Point retry, Node first) {
    Node last = first;
    for (Node node : retry.passed()) {
      if (node.isPure()) {
        last = last.then(new Node(node.instruction, node.origin));
      } else {
        for (int target : node.writes()) {
          last = last.then(Node.move(target, Operand.ZERO, node.origin));
        }
      }
    }
    last.then(retry.node());
    start.jumpTo(first);
  }

  private boolean agree(Point a, Point b) {
    return a.node().equals(b.node())
        && Stream.concat(a.registers().keySet().stream(), b.registers().keySet().stream())
            .distinct()
            .map(Operand.Register::new)
            .noneMatch(
                register ->
                    !terms.of(register, a.registers()).equals(terms.of(register, b.registers()))
                        && isLive(a.node(), register.index()));
  }

  private @Nullable Pass pass(Point from, boolean stale) {
    List<Object> polls = new ArrayList<>();
    Point at = over(from, Node::isPure);
    while (isPoll(at.node()) && at.passed().size() < LONGEST_PASS) {
      Node poll = at.node();
      Map<Integer, Term> registers = at.registers();
      polls.add(form(poll));
      Operands.of(poll.instruction).forEach(operand -> polls.add(terms.of(operand, registers)));
      List<Integer> targets = poll.writes();
      for (int element = 0; element < targets.size(); element++) {
        registers.put(
            targets.get(element), terms.unknown(new Result(polls.size(), element, stale)));
      }
      at.passed().add(poll);
      at = advance(new Point(poll.next, registers, at.passed()), Node::isPure);
    }
    return at.node().isBranch()
        ? new Pass(polls, terms.of(at.node().condition(), at.registers()), at)
        : null;
  }

  private Point side(Pass pass, boolean taken, boolean overFences) {
    Point end = pass.end();
    return over(
        new Point(taken ? end.node().taken : end.node().next, end.registers(), end.passed()),
        node -> node.isPure() || (overFences && node.instruction instanceof Fence));
  }

  private Point over(Point from, Predicate<Node> passes) {
    return advance(
        new Point(from.node(), new HashMap<>(from.registers()), new ArrayList<>(from.passed())),
        passes);
  }

  /** As {@link #over}, but it uses up the point. */
  private Point advance(Point from, Predicate<Node> passes) {
    Map<Integer, Term> registers = from.registers();
    List<Node> passed = from.passed();
    Node node = from.node();
    for (int steps = 0; steps < LONGEST_PASS && (node.isSkip() || passes.test(node)); steps++) {
      if (node.isPure()) {
        terms.run(node, registers);
      }
      if (!node.isSkip()) {
        passed.add(node);
      }
      node = node.next;
    }
    return new Point(node, registers, passed);
  }

  private static boolean isPoll(Node node) {
    Instruction instruction = node.instruction;
    return instruction instanceof Load
        || instruction instanceof Fence
        || instruction instanceof TestPhase
        || instruction instanceof Atomic;
  }
}
