package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.interpreter.SyncInstructions;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.program.Threads;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Decides who meets whom. An arrival at a barrier joins the first phase that is not complete in its
 * own porf-prefix. If each phase's arrivals all follow those of the one before, every timing gives
 * this same matching. If not, two arrivals clash in one phase, which is a misuse.
 */
final class Arrivals {
  private final Threads threads;
  private final boolean lockstep;

  /** The counts with which each barrier has been used, in any graph. */
  private final Map<SyncPoint, Set<Integer>> counts = new HashMap<>();

  Arrivals(Interpreter interpreter) {
    threads = interpreter.threads();
    lockstep = interpreter.isLockstep();
  }

  /** The thread with its next event, an arrival, moved to the phase that it joins. */
  ThreadState place(Graph graph, ThreadState state) {
    SyncPoint counted = Misuses.meetingOf(state.next());
    Node previous = graph.last(state.thread());
    if (previous == null || !Misuses.isMatchedByOrder(threads, counted)) {
      return state;
    }
    // Each of the thread's earlier arrivals took a phase, and all but the last are complete.
    int phase = Math.max(0, counted.phase() - 1);
    while (isComplete(
        counted.excusesDeparted()
            ? graph.attendance(counted.inPhase(phase))
            : inPhase(graph, counted.inPhase(phase)),
        previous)) {
      phase++;
    }
    return phase == counted.phase() ? state : SyncInstructions.inPhase(state, phase);
  }

  /** An earlier arrival with which a newly added one breaks a rule, or null. */
  @Nullable Node clashWith(Graph graph, Node arrival) {
    SyncPoint meeting = Misuses.meetingOf(arrival.event);
    boolean barrier = Misuses.isMatchedByOrder(threads, meeting);
    if (!barrier && meeting.kind() != SyncPoint.Kind.EXCHANGE) {
      return null;
    }
    List<Node> present = barrier ? inPhase(graph, meeting) : graph.arrivals(meeting);
    for (Node other : present) {
      if (other != arrival && Misuses.clash(threads, other.event, arrival.event)) {
        return other;
      }
    }
    return barrier && present.size() > meeting.members() ? present.get(0) : null;
  }

  private boolean isComplete(List<Node> phase, Node seenFrom) {
    return !phase.isEmpty()
        && phase.size() == Misuses.meetingOf(phase.get(0).event).members()
        && phase.stream().allMatch(arrival -> follows(seenFrom, arrival));
  }

  /** In lockstep, porf has edges that the program lacks, so only base causality counts. */
  private boolean follows(Node node, Node arrival) {
    return (lockstep && !arrival.event.isRelaxedArrival())
        ? arrival == node || arrival.isBaseBefore(node)
        : arrival.isInPrefixOf(node);
  }

  /** The arrivals in a meeting's phase of its barrier, whatever count they gave. */
  private List<Node> inPhase(Graph graph, SyncPoint meeting) {
    Set<Integer> used = counts.computeIfAbsent(meeting.barrier(), unused -> new TreeSet<>());
    used.add(meeting.members());
    return used.size() == 1
        ? graph.arrivals(meeting)
        : used.stream()
            .flatMap(count -> graph.arrivals(meeting.withMembers(count)).stream())
            .toList();
  }
}
