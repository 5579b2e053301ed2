package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Threads;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Picks the thread to step. Any choice gives the same executions; this one stays with a thread
 * while it can run, and leaves a wait until it can succeed, which avoids most blocked graphs.
 */
final class Scheduler {
  /** How a try of a wait would go on the latest writes, if all lanes vote alike. */
  private enum Try {
    FAILS,
    ENDS,
    ENDS_BY_VOTE
  }

  private final Interpreter interpreter;
  private final SearchResults tally;

  private final MonotoneFlags flags;
  private final Counters counters;

  Scheduler(Interpreter interpreter, SearchResults tally, MonotoneFlags flags, Counters counters) {
    this.counters = counters;
    this.flags = flags;
    this.interpreter = interpreter;
    this.tally = tally;
  }

  /** The thread whose event is added next, or null if none can go on. */
  @Nullable ThreadState next(Graph graph) {
    if (!graph.midAtomic.isEmpty()) {
      return graph.state(graph.midAtomic.nextSetBit(0));
    }
    int count = graph.threads.count();
    int current = graph.size() == 0 ? 0 : graph.nodes.get(graph.size() - 1).thread();
    ThreadState pastBound = null;
    ThreadState failing = null;
    ThreadState unending = null;
    ThreadState voting = null;
    ThreadState own = graph.state(current);
    boolean inTry =
        own != null && own.isRunning() && own.waitingSince() >= 0 && !startsTry(graph, own);
    // A lane that waits for its warp hands over to that, and not to all who wait for others.
    int stride = graph.threads.place(current).agents() + 1;
    int lanes =
        own != null && own.isRunning() && own.next().meets(SyncPoint.Kind.EXCHANGE)
            ? Machine.WARP
            : 0;
    int lane = graph.threads.place(current).thread() % Machine.WARP;
    for (int turn = -lanes; turn < count; turn++) {
      int ahead = turn < 0 ? stride * ((lane + turn + lanes) % lanes - lane) : turn;
      ThreadState state = graph.state(Math.floorMod(current + ahead, count));
      if (state == null || !state.isRunning() || TornReads.dooms(graph, state.thread())) {
        continue;
      }
      Action action = state.next().action();
      if (action instanceof Action.Wait wait) {
        if (isFull(graph, state, wait.meeting())) {
          return state;
        }
      } else if (action instanceof Action.PastBound past) {
        // Preferring the later thread lets long loops take turns.
        pastBound =
            (pastBound == null || pastBound.thread() == current) && !isContested(graph, state, past)
                ? state
                : pastBound;
      } else if (counters.isWait(graph, state)) {
        if (counters.canEnd(graph, state)) {
          return state;
        }
        unending = state;
      } else if (flags.appliesTo(state)) {
        if (flags.canEnd(graph, state)) {
          return state;
        }
        unending = state;
      } else {
        Try next = startsTry(graph, state) ? outcome(graph, state) : Try.ENDS;
        if (next == Try.FAILS) {
          failing = failing == null ? state : failing;
        } else if (next == Try.ENDS || inTry) {
          return state;
        } else {
          // What has no part in the warp's choice goes first, and so is done once.
          voting = voting == null ? state : voting;
        }
      }
    }
    if (voting != null) {
      return voting;
    }
    // A loose read is never woken, so one that fails goes last of all.
    return pastBound != null ? pastBound : failing != null ? failing : unending;
  }

  /** Whether a thread is at the first read of a try; fences before it run at once. */
  private static boolean startsTry(Graph graph, ThreadState state) {
    Node previous = graph.last(state.thread());
    return state.waitingSince() >= 0
        && state.next().isRead()
        && (previous == null
            || previous.event.index() < state.waitingSince()
            || !previous.event.isAccess());
  }

  private boolean isFull(Graph graph, ThreadState state, SyncPoint meeting) {
    List<Node> arrivals = graph.attendance(meeting);
    if (meeting.quorum() > 0
        || (meeting.ordersMemory() && ((Action.Wait) state.next().action()).key() != 0)
        || (graph.hasKeys() && hasKeys(arrivals))) {
      tally.gap(
          Point.of(state.next()),
          "a barrier with a quorum or a computed ID is explored only in tests small enough for the reference enumerator");
      return false;
    }
    return arrivals.size() >= meeting.members();
  }

  /** What an attendance gives if no other lane departs. */
  private static long staying(Graph graph, SyncPoint attendance) {
    long lanes = Integer.toUnsignedLong((int) attendance.id());
    for (Node departure : graph.departures) {
      Threads.Place place = graph.threads.place(departure.thread());
      lanes &= attendance.invites(place) ? ~(1L << (place.thread() % Machine.WARP)) : -1;
    }
    return lanes;
  }

  private static boolean hasKeys(List<Node> arrivals) {
    for (Node arrival : arrivals) {
      if (((Action.Arrive) arrival.event.action()).key() != 0) {
        return true;
      }
    }
    return false;
  }

  private Try outcome(Graph graph, ThreadState start) {
    boolean votes = false;
    ThreadState state = start;
    long vote = 0;
    while (state.isRunning() && state.waitingSince() == start.waitingSince()) {
      Event event = state.next();
      long value = event.value();
      if (event.isRead()) {
        Node latest = graph.location(event).latest();
        value = latest == null ? event.access().initial() : latest.event.value();
      } else if (event.action() instanceof Action.Arrive) {
        vote = event.value();
      } else if (event.action() instanceof Action.Wait wait) {
        value = wait.meeting().isAttendance() ? staying(graph, wait.meeting()) : vote;
        votes = true;
      }
      state = interpreter.recall(state, value);
    }
    return state.status() == ThreadState.Status.SPINNING
            && state.waitingSince() == start.waitingSince()
        ? Try.FAILS
        : votes ? Try.ENDS_BY_VOTE : Try.ENDS;
  }

  /**
   * Whether a loop's exit rests on a choice, a vote, or a read that some write is not ordered with.
   * An exit that is read from memory can rest on any read in the loop: on one that is stale, or, if
   * that memory changes while the loop runs, on one that is contested.
   */
  private boolean isContested(Graph graph, ThreadState state, Action.PastBound past) {
    Sources reads = past.exitReads();
    Set<Long> exitCells = new LinkedHashSet<>();
    Node beforeLoop = null;
    boolean otherContested = false;
    int position = reads.size() - 1;
    for (Node node = graph.last(state.thread());
        node != null && (position >= 0 || beforeLoop == null);
        node = node.previous) {
      Event event = node.event;
      if (beforeLoop == null && event.index() < past.enteredAt()) {
        beforeLoop = node;
      }
      if (position >= 0 && event.index() == reads.get(position)) {
        position--;
        if (!event.isRead() || isContested(graph, node)) {
          return true;
        }
        exitCells.add(event.access().cell());
      } else if (beforeLoop == null
          && event.isRead()
          && !interpreter.discardsResult(event)
          && !interpreter.onlyWaits(event)
          && (node.waiter == null || interpreter.usesPolledValue(node.waiter))) {
        if (node.stale) {
          return true;
        }
        otherContested = otherContested || isContested(graph, node);
      }
    }
    Node entry = beforeLoop;
    return otherContested
        && exitCells.stream()
            .flatMap(cell -> graph.location(cell).writes.stream())
            .anyMatch(write -> entry == null || !write.isInPrefixOf(entry));
  }

  private static boolean isContested(Graph graph, Node read) {
    for (Node write : graph.location(read.event).writes) {
      boolean ordered =
          write.thread() == read.thread()
              || write.event.step() <= read.pastAtStep.base().get(write.thread())
              || read.isBaseBefore(write);
      if (!ordered || !ProxyRule.needsNoFence(graph.threads, write.event, read.event)) {
        return true;
      }
    }
    return false;
  }
}
