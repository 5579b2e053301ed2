package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.confirm.Confirmer;
import dev.fenceline.internal.engine.Ending;
import dev.fenceline.internal.engine.Inspector;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.Demands;
import dev.fenceline.internal.model.Dependencies;

/**
 * Tries to build a load-buffering execution. One read is handed the value of a write that follows
 * it, and each run that results is searched for a write that keeps the promise. Whatever this finds
 * is real, but finding nothing proves nothing.
 */
final class LoadBufferingAttempt {
  private final SearchResults.Doubt doubt;
  private final Interpreter interpreter;
  private final Inspector inspector;

  LoadBufferingAttempt(SearchResults.Doubt doubt, Interpreter interpreter, SearchResults tally) {
    this.doubt = doubt;
    this.interpreter = interpreter;
    inspector = new Inspector(interpreter, tally);
  }

  boolean isFor(Event read) {
    Event doubted = doubt.read();
    return read.thread() == doubted.thread()
        && read.index() == doubted.index()
        && read.access().cell() == doubted.access().cell();
  }

  long value() {
    return doubt.write().value();
  }

  void judge(Graph graph) {
    Node promised = graph.nodes.stream().filter(node -> node.promised).findFirst().orElse(null);
    if (promised == null) {
      return;
    }
    Snapshot snapshot = Snapshot.of(graph);
    int read = snapshot.id(promised);
    Ending ending = FinalGraphs.endingOf(graph);
    for (int write : snapshot.execution.writesAt(read)) {
      Execution built =
          snapshot.execution.withSources(id -> id == read ? write : snapshot.execution.source(id));
      Causality unordered = new Causality(built, interpreter.budget());
      if (built.event(write).value() == value() && Dependencies.plus(unordered).isAcyclic()) {
        Confirmer confirmer = new Confirmer(interpreter);
        confirmer
            .orders(
                built, ending.kind() == Ending.Kind.BLOCKED ? ending.fairness(built) : Demands.NONE)
            .or(() -> confirmer.orders(built, Demands.NONE))
            .ifPresent(
                orders ->
                    inspector.inspect(
                        unordered.withFenceOrder(orders.fenceOrder()), orders, ending));
      }
    }
  }
}
