package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.confirm.Confirmer;
import dev.fenceline.internal.engine.InconclusiveReasons;
import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.model.Demands;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.model.Orders;
import dev.fenceline.internal.model.StartConditions;
import dev.fenceline.internal.program.Threads;
import java.util.List;
import java.util.Optional;
import java.util.function.LongConsumer;

/** Spots races and faults as events are added, and has the axioms confirm them when a path ends. */
final class RaceDetector {
  /** Up to this size a finding is shown in its whole run, which explains it better. */
  private static final int WHOLE_RUN = 3000;

  /** Nor is the end of a run waited for after this much work, in events. */
  private static final int WHOLE_RUN_WORK = 200_000;

  private final Interpreter interpreter;
  private final SearchResults tally;
  private final Semantics semantics;
  private final Consistency consistency;
  private final Confirmer confirmer;
  private final Reductions reductions;
  private final LoadBufferingCheck loadBuffering;

  RaceDetector(
      Interpreter interpreter,
      SearchResults tally,
      Consistency consistency,
      Reductions reductions,
      LongConsumer work) {
    this.interpreter = interpreter;
    this.reductions = reductions;
    loadBuffering = new LoadBufferingCheck(interpreter, tally, reductions, work);
    this.tally = tally;
    this.consistency = consistency;
    semantics = interpreter.semantics();
    confirmer = new Confirmer(interpreter);
  }

  /** Looks at a node that has joined an allowed graph, and that nothing follows. */
  void added(Graph graph, Node node) {
    tally.reached(node.event);

    if (node.event.isAccess()) {
      reductions.gpus.accessed(graph.threads, node);
      if (graph.spansCells() && !reductions.keepsTears() && TornReads.mayMend(graph, node)) {
        reductions.notePartialWrite();
      }
      accessed(graph, node);
      if (node.event.isRead()
          && node.source == null
          && node.counted == null
          && Misuses.failsUnwritten(graph.threads, node.event)) {
        suspect(graph, FindingKind.MISUSE, List.of(node));
      }
    } else if (node.event.action() instanceof Action.Fault fault) {
      suspect(graph, fault.kind(), List.of(node));
    } else if (node.event.action() instanceof Action.Arrive arrive
        && !Misuses.isMatchedByOrder(graph.threads, arrive.meeting())
        && graph.arrivals(arrive.meeting()).size() > arrive.meeting().members()) {
      tally.gap(Point.of(node.event), InconclusiveReasons.SURPLUS_ARRIVAL);
    }
  }

  /** Notes that a path is given up at two arrivals, which if {@code surely} break a rule. */
  void clashed(Graph graph, Node first, Node second, boolean surely) {
    if (surely) {
      suspect(graph, FindingKind.MISUSE, List.of(first, second));
    }
    tally.gap(
        Point.of(second.event),
        "this arrival does not fit the others at its barrier or vote, so what follows is not explored");
  }

  /**
   * Confirms a graph's suspects as a path ends. Part of a run may hold only part of an access that
   * must not tear, so where there are any, suspects stay with the graph and only whole runs count.
   */
  void settle(Graph graph, boolean wholeRun) {
    if (graph.suspects.isEmpty()) {
      return;
    }
    graph.suspects.removeIf(suspect -> !tally.isNew(suspect.kind(), suspect.points()));
    if (graph.suspects.isEmpty() || (graph.spansCells() && !wholeRun)) {
      return;
    }
    Snapshot whole = graph.spansCells() || graph.size() <= WHOLE_RUN ? Snapshot.of(graph) : null;
    if (whole != null
        && graph.spansCells()
        && !confirmer.isPossible(whole.execution, Demands.NONE)) {
      return;
    }
    List<Suspect> early = tooEarly(graph, wholeRun);
    for (Suspect suspect : graph.suspects) {
      if (!tally.isNew(suspect.kind(), suspect.points()) || early.contains(suspect)) {
        continue;
      }
      if (whole != null && confirm(whole, suspect)) {
        continue;
      }
      Snapshot least =
          whole != null && graph.spansCells()
              ? whole
              : new Snapshot(graph, node -> isInSlice(node, suspect));
      if (least != whole && confirm(least, suspect)) {
        continue;
      }
      if (confirmer.needsOtherSources(least.execution, demands(least, suspect))) {
        throw reductions.giveUp(graph);
      }
      if (!graph.spansCells() && !consistency.needsWholeGraph(graph)) {
        throw new IllegalStateException(
            "the axioms reject a " + suspect.kind() + " that the explorer found");
      }
    }
    if (!graph.spansCells()) {
      graph.suspects.retainAll(early);
    }
  }

  /**
   * The suspects that need a dependent launch which cannot have started. Another branch may start
   * it.
   */
  private static List<Suspect> tooEarly(Graph graph, boolean wholeRun) {
    if (!graph.threads.order().hasDependents()) {
      return List.of();
    }
    Snapshot all = Snapshot.of(graph);
    StartConditions starts = new StartConditions(all.execution, wholeRun);
    return graph.suspects.stream()
        .filter(suspect -> suspect.culprits().stream().map(all::id).anyMatch(starts::rulesOut))
        .toList();
  }

  /** Settles at once in a run too long to be shown whole, which might not end in time. */
  boolean settleEarly(Graph graph, long work) {
    boolean due =
        !graph.suspects.isEmpty()
            && (graph.size() > WHOLE_RUN || work > WHOLE_RUN_WORK)
            && !graph.spansCells()
            && !mayStartTooEarly(graph);
    if (due) {
      settle(graph, false);
    }
    return due;
  }

  /**
   * Only the rest of a run tells whether a primary that took another launch's write triggers
   * anyway.
   */
  private static boolean mayStartTooEarly(Graph graph) {
    Threads threads = graph.threads;
    if (!threads.order().hasDependents()) {
      return false;
    }
    for (Node read : graph.unorderedReads) {
      int dependent = threads.order().dependent(threads.place(read.thread()).launch());
      if (dependent >= 0
          && !read.isReduced()
          && threads.place(requireNonNull(read.source).thread()).launch()
              != threads.place(read.thread()).launch()) {
        return true;
      }
    }
    return false;
  }

  /** Whether a suspect in a thread's failed try of a wait would be lost if the path ended here. */
  boolean awaitWholeRun(Graph graph, ThreadState spinner) {
    return graph.spansCells()
        && graph.suspects.stream()
            .flatMap(suspect -> suspect.culprits().stream())
            .anyMatch(
                node ->
                    node.thread() == spinner.thread()
                        && node.event.index() >= spinner.waitingSince());
  }

  private static boolean isInSlice(Node node, Suspect suspect) {
    return suspect.culprits().stream().anyMatch(node::isInPrefixOf);
  }

  private boolean confirm(Snapshot snapshot, Suspect suspect) {
    List<Integer> culprits = suspect.culprits().stream().map(snapshot::id).sorted().toList();
    Optional<Orders> found = confirmer.orders(snapshot.execution, demands(snapshot, suspect));
    found.ifPresent(
        orders ->
            tally.found(
                new Counterexample(
                    suspect.kind(), snapshot.execution.exact(), orders, culprits, List.of())));
    return found.isPresent();
  }

  private static Demands demands(Snapshot snapshot, Suspect suspect) {
    List<Node> culprits = suspect.culprits();
    return suspect.kind() == FindingKind.RACE
        ? Demands.race(snapshot.id(culprits.get(0)), snapshot.id(culprits.get(1)))
        : Demands.NONE;
  }

  private void suspect(Graph graph, FindingKind kind, List<Node> culprits) {
    Suspect suspect = new Suspect(kind, culprits, graph.size());
    if (tally.isNew(kind, suspect.points())) {
      graph.suspects.add(suspect);
    }
  }

  private void accessed(Graph graph, Node access) {
    if (graph.isReadHalf(access)) {
      return;
    }
    // Only its last cell tells that a cas has failed. It could have written, so it counts as a
    // write.
    boolean failedCas = access.event.isRead() && access.event.access().role() != Action.Role.PLAIN;
    Node part = access;
    do {
      findRaces(graph, part);
      if (semantics.model() == MemoryModel.PTX && (failedCas || access.event.isWrite())) {
        loadBuffering.added(graph, part);
      }
      part = part.previous;
    } while (failedCas && part != null && part.event.step() == access.event.step());
  }

  private void findRaces(Graph graph, Node access) {
    Location location = graph.location(access.event);
    for (Node write : location.writes) {
      testRace(graph, write, access);
    }
    if (access.event.isWrite()) {
      for (Node read : location.reads) {
        if (!graph.isReadHalf(read)) {
          testRace(graph, read, access);
        }
      }
    }
  }

  private void testRace(Graph graph, Node other, Node access) {
    if (other == access
        || MoralStrength.cannotRace(graph.threads, other.event, access.event)
        || graph.cause.keepsFromRacing(other, access)
        || graph.cause.keepsFromRacing(access, other)) {
      return;
    }
    if (!semantics.excuses(other.event, access.event)) {
      suspect(graph, FindingKind.RACE, List.of(other, access));
    } else if (!reductions.keepsFailedTries() && (isInLoop(other) || isInLoop(access))) {
      reductions.noteExcusedPoll();
    }
  }

  private boolean isInLoop(Node access) {
    return access.event.isRead() && interpreter.isInLoop(access.event);
  }
}
