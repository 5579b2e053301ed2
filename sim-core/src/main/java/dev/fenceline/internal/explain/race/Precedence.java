package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.Signals;
import dev.fenceline.internal.model.Digraph;
import dev.fenceline.internal.model.Fabric;
import dev.fenceline.internal.model.ProgramOrder;

/** What came before what in an execution, by meetings and signals, however weakly they order. */
final class Precedence {

  /** The ways that a path may take; each includes those before it. */
  enum Reach {
    PLAIN,
    MBARRIERS,
    FABRIC
  }

  private final Digraph graph;

  /** Leaves out what the instructions of two accesses read, since their order is in question. */
  Precedence(ExecutionIndex run, Signals signals, Reach reach, int one, int other) {
    Execution execution = run.execution();
    graph = ProgramOrder.withMeetings(execution, wait -> passes(wait, reach));
    run.orders().fenceOrder().forEach(edge -> graph.add(edge.from(), edge.to()));
    for (int read = 0; read < execution.size(); read++) {
      int write = execution.source(read);
      if (write >= 0
          && signals.listens(read)
          && run.step(read) != run.step(one)
          && run.step(read) != run.step(other)
          && way(run, write, read).compareTo(reach) <= 0) {
        graph.add(write, read);
      }
    }
  }

  /** The kind of signal that a reads-from edge is. */
  static Reach way(ExecutionIndex run, int write, int read) {
    if (Fabric.isFabricAccess(run.event(write)) || Fabric.isFabricAccess(run.event(read))) {
      return Reach.FABRIC;
    }
    return run.isMbarrier(read) ? Reach.MBARRIERS : Reach.PLAIN;
  }

  private static boolean passes(Event wait, Reach reach) {
    SyncPoint meeting = ((Action.Wait) wait.action()).meeting();
    return meeting.ordersMemory()
        && (reach != Reach.PLAIN || meeting.kind() != SyncPoint.Kind.COMPLETION);
  }

  boolean leads(int from, int to) {
    return graph.reaches(from, to);
  }
}
