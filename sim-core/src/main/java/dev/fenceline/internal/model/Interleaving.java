package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import java.util.function.IntUnaryOperator;

/** Sequential consistency as an ordering problem over instructions. */
final class Interleaving {
  private Interleaving() {}

  /**
   * For each event, the first event of its instruction.
   *
   * @param spanning whether to join the cells of one access too, and not just an atomic's halves
   */
  static int[] instructions(Execution execution, boolean spanning) {
    int[] first = new int[execution.size()];
    for (int id = 0; id < first.length; id++) {
      Event event = execution.event(id);
      int previous = event.index() == 0 ? -1 : execution.id(event.thread(), event.index() - 1);
      boolean continues =
          previous >= 0
              && (execution.event(previous).step() == event.step() || execution.readHalf(id) >= 0);
      first[id] = continues && (spanning || event.access().parts() == 1) ? first[previous] : id;
    }
    return first;
  }

  /** Requires that each read takes the latest write; {@code node} maps events to the problem's. */
  static void constrain(OrderProblem problem, Execution execution, IntUnaryOperator node) {
    Execution unchained =
        execution.withSources(
            id -> execution.isUnordered(id) ? Execution.NO_SOURCE : execution.source(id));
    for (Orders.Edge edge : ProgramOrder.withReadsFrom(unchained).edges()) {
      if (node.applyAsInt(edge.from()) != node.applyAsInt(edge.to())) {
        problem.require(node.applyAsInt(edge.from()), node.applyAsInt(edge.to()));
      }
    }
    for (int id = 0; id < execution.size(); id++) {
      if (!execution.event(id).isAccess() || execution.isLoose(id)) {
        continue;
      }
      problem.poll();
      int access = node.applyAsInt(id);
      int source = execution.source(id);
      for (int other : execution.writesAt(id)) {
        int write = node.applyAsInt(other);
        if (write == access || other == source) {
          continue;
        }
        problem.relate(access, write);
        if (source == Execution.INITIAL) {
          problem.require(access, write);
        } else if (source >= 0) {
          problem.forbidBoth(node.applyAsInt(source), write, write, access);
        }
      }
    }
  }
}
