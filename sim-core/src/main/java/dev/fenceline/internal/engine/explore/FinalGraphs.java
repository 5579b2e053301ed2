package dev.fenceline.internal.engine.explore;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.confirm.Confirmer;
import dev.fenceline.internal.engine.Ending;
import dev.fenceline.internal.engine.FinalState;
import dev.fenceline.internal.engine.Outcomes;
import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.Stall;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.interpreter.admission.Admissions;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.model.Demands;
import dev.fenceline.internal.model.Fabric;
import dev.fenceline.internal.model.Orders;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Judges a graph in which no thread can step: an ending, a hang, or only an unfair wait. */
final class FinalGraphs {
  private final SearchResults tally;
  private final Confirmer confirmer;
  private final @Nullable Outcomes outcomes;

  private final Reductions reductions;
  private final Counters counters;
  private final Consistency consistency;

  FinalGraphs(
      Interpreter interpreter,
      SearchResults tally,
      Reductions reductions,
      Counters counters,
      Consistency consistency) {
    this.reductions = reductions;
    this.counters = counters;
    this.consistency = consistency;
    this.tally = tally;
    confirmer = new Confirmer(interpreter);
    outcomes = Outcomes.of(interpreter);
  }

  static Ending endingOf(Graph graph) {
    List<ThreadState> states = new ArrayList<>(graph.threads.count());
    for (int thread = 0; thread < graph.threads.count(); thread++) {
      ThreadState state = graph.state(thread);
      if (state != null) {
        states.add(state);
      }
    }
    return new Ending(states);
  }

  void judge(Graph graph) {
    if (tally.listener().wantsMemory()) {
      graph.nodes.stream()
          .map(node -> node.event)
          .filter(Event::isAccess)
          .forEach(tally.listener()::accessed);
    }
    Ending ending = endingOf(graph);
    boolean inStep = ending.reportGaps(tally, graph::eventsOf);
    if (ending.kind() == Ending.Kind.CUT || ending.kind() == Ending.Kind.BLOCKED) {
      if (ending.kind() == Ending.Kind.BLOCKED && inStep) {
        judgeBlocked(graph, ending);
      }
      reductions.gpus.stuck(graph, tally);
      return;
    }
    if (consistency.maySpanWrongly(graph)
        && !confirmer.isPossible(Snapshot.of(graph).execution, Demands.NONE)) {
      return;
    }
    tally.ended(ending, () -> Snapshot.of(graph).execution);
    if (ending.kind() == Ending.Kind.FINISHED && graph.threads.usesTransfers()) {
      reportUnawaited(graph);
    }
    if (ending.kind() == Ending.Kind.FINISHED) {
      reductions.gpus.finished(graph, tally);
    }
    if (ending.kind() == Ending.Kind.FINISHED && outcomes != null) {
      recordOutcomes(graph, ending, outcomes);
    }
    if (ending.kind() == Ending.Kind.FINISHED && tally.listener().wantsMemory()) {
      tally.listener().finished(finalState(graph));
    }
  }

  private void reportUnawaited(Graph graph) {
    Execution execution = Snapshot.of(graph).execution;
    for (int start : Fabric.unawaited(execution)) {
      if (tally.isNew(FindingKind.MISUSE, List.of(Point.of(execution.event(start))))) {
        confirm(graph, execution, FindingKind.MISUSE, Demands.NONE, List.of())
            .ifPresent(
                run ->
                    tally.found(
                        new Counterexample(
                            run.kind(), run.execution(), run.orders(), List.of(start), List.of())));
      }
    }
  }

  private void judgeBlocked(Graph graph, Ending ending) {
    if (ending.stalls().stream()
            .anyMatch(stall -> isPlainlyUnfair(graph, stall) || waitsForFullMeeting(graph, stall))
        || Admissions.leavesRoom(graph.threads, ending.stalls())) {
      return;
    }
    Execution execution = Snapshot.of(graph).execution;
    if (Admissions.startsTooEarly(execution)) {
      return;
    }
    confirm(graph, execution, FindingKind.HANG, ending.fairness(execution), ending.stalls())
        .ifPresent(
            hang -> {
              tally.ended(ending, () -> execution);
              tally.found(hang);
            });
  }

  private Optional<Counterexample> confirm(
      Graph graph, Execution execution, FindingKind kind, Demands demands, List<Stall> stalls) {
    Optional<Orders> found = confirmer.orders(execution, demands);
    if (found.isEmpty() && confirmer.needsOtherSources(execution, demands)) {
      throw reductions.giveUp(graph);
    }
    return found.map(
        orders -> new Counterexample(kind, execution.exact(), orders, List.of(), stalls));
  }

  /** Whether a spin has read a value that a plain store has overwritten. */
  private static boolean isPlainlyUnfair(Graph graph, Stall stall) {
    boolean inGroup = false;
    for (Node node = graph.last(stall.thread());
        node != null && node.event.index() >= stall.iteration() && !inGroup;
        node = node.previous) {
      inGroup = Ending.isRollCall(node.event);
    }
    for (Node node = graph.last(stall.thread());
        node != null && node.event.index() >= stall.iteration();
        node = node.previous) {
      if (Ending.mustBeFair(node.event, inGroup) && !graph.isReadHalf(node)) {
        List<Node> stores =
            graph.location(node.event).writes.stream()
                .filter(write -> write.readHalf() == null)
                .toList();
        if (graph.cause.isOverwritten(node.source, stores)) {
          return true;
        }
      }
    }
    return false;
  }

  /** True only of the litmus barriers that the scheduler has given up on. */
  private static boolean waitsForFullMeeting(Graph graph, Stall stall) {
    SyncPoint meeting = stall.meeting();
    return meeting != null
        && (meeting.quorum() > 0 || graph.attendance(meeting).size() >= meeting.members());
  }

  private void recordOutcomes(Graph graph, Ending ending, Outcomes columns) {
    boolean[] open = {!consistency.allowsExactReads(graph)};
    columns.forEach(
        ending,
        cell -> {
          List<Event> last = lastWrites(graph, cell);
          open[0] |= last.size() > 1;
          return last;
        },
        (values, picked) -> {
          if (!tally.outcomes().contains(values)
              && (!open[0] || witness(graph, picked).isPresent())) {
            tally.outcome(columns.question(), values, () -> witness(graph, picked).orElseThrow());
          }
        });
  }

  private FinalState finalState(Graph graph) {
    List<List<Event>> last =
        graph.nodes.stream()
            .map(node -> node.event)
            .filter(
                event ->
                    event.isWrite()
                        && graph.threads.program().regions().get(event.access().region()).image()
                            != null)
            .map(event -> event.access().cell())
            .distinct()
            .map(cell -> lastWrites(graph, cell))
            .toList();
    boolean open =
        !consistency.allowsExactReads(graph) || last.stream().anyMatch(writes -> writes.size() > 1);
    return new FinalState(last, picked -> !open || witness(graph, picked).isPresent());
  }

  /** The writes of a cell that may be its last. */
  private List<Event> lastWrites(Graph graph, long cell) {
    Location location = graph.location(cell);
    if (location.isCounter()) {
      return List.of(counters.last(location));
    }
    List<Node> writes = location.writes;
    if (location.isChain()) {
      return writes.isEmpty() ? List.of() : List.of(writes.get(writes.size() - 1).event);
    }
    return writes.stream()
        .filter(write -> !graph.cause.isOverwritten(write, writes))
        .map(write -> write.event)
        .toList();
  }

  /** The execution with orders under which each picked write is last. */
  private Optional<Counterexample> witness(Graph graph, List<Event> picked) {
    Execution execution = Snapshot.of(graph).execution;
    List<Orders.Edge> notBefore = new ArrayList<>();
    for (Event write : picked) {
      int id = execution.id(write.thread(), write.index());
      Arrays.stream(execution.writesAt(id))
          .filter(other -> other != id)
          .forEach(other -> notBefore.add(new Orders.Edge(id, other)));
    }
    return confirm(
        graph, execution, FindingKind.ASSERTION, Demands.notBefore(notBefore), List.of());
  }
}
