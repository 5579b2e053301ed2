package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.SyncInstructions;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.program.Instruction;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Recognises a warp that has blocked because stale reads decided its vote. Those reads are never
 * revisited, and whatever the other lanes come to read, the vote and their course stay the same.
 */
final class FailedVotes {
  /**
   * A lane's wasted pass.
   *
   * @param before the lane's last node before it
   * @param stale its last read, if that is stale, so that the lane can never vote otherwise
   */
  private record Pass(@Nullable Node before, Node vote, @Nullable Node stale) {}

  private FailedVotes() {}

  /** For the node with which a lane has just blocked. */
  static boolean areForGood(Interpreter interpreter, Graph graph, Node last) {
    Pass own = passOf(graph, last);
    // Where accesses span cells, a suspect is confirmed only in a whole run.
    if (own == null || (graph.spansCells() && !graph.suspects.isEmpty())) {
      return false;
    }
    List<Pass> passes = new ArrayList<>();
    for (int lane = own.vote.arrivals.length - 1; lane >= 0; lane--) {
      Node end = graph.last(own.vote.arrivals[lane].thread());
      if (end == null || end.after.status() != ThreadState.Status.SPINNING) {
        return false;
      }
    }
    for (Node arrival : own.vote.arrivals) {
      Node end = requireNonNull(graph.last(arrival.thread()));
      Pass pass = passOf(graph, end);
      if (pass == null
          || pass.vote.previous != arrival
          || followsOwnRead(end, interpreter.retry(end.after))) {
        return false;
      }
      passes.add(pass);
    }
    return passes.stream()
        .anyMatch(
            pass -> pass.stale != null && decides(graph, pass) && pins(graph, pass.stale, passes));
  }

  /** Null unless the thread spins on one vote, after reads that steer nothing else. */
  private static @Nullable Pass passOf(Graph graph, Node last) {
    ThreadState state = last.after;
    if (state.status() != ThreadState.Status.SPINNING
        || state.spinSettledAt() > last.event.index()) {
      return null;
    }
    Node vote = null;
    Node lastRead = null;
    Node node = last;
    for (; node != null && node.event.index() >= state.waitingSince(); node = node.previous) {
      Event event = node.event;
      boolean waits = event.action() instanceof Action.Wait wait && !wait.meeting().isRollCall();
      if (event.isWrite()
          || (waits && (vote != null || !event.meets(SyncPoint.Kind.EXCHANGE)))
          || (event.isRead() && (vote == null || node.isReduced()))
          // What an acquire takes would change which later reads race.
          || (lastRead != null && MoralStrength.order(event).acquires())
          || isSteered(node, event.control().union(event.address()), state.waitingSince())) {
        return null;
      }
      vote = waits ? node : vote;
      lastRead = lastRead == null && event.isRead() ? node : lastRead;
    }
    // An assertion in the pass could fail on another value.
    return vote == null || state.checks() != (node == null ? 0 : node.after.checks())
        ? null
        : new Pass(
            node,
            vote,
            lastRead != null && lastRead.stale && !DeadEnds.isOnlyRepeated(graph, lastRead)
                ? lastRead
                : null);
  }

  /** Whether the branches after a pass's last event, which the next pass owns, test a read. */
  private static boolean followsOwnRead(Node last, ThreadState again) {
    return !again.isRunning() || isSteered(last, again.next().control(), last.after.waitingSince());
  }

  private static boolean isSteered(Node from, Sources inputs, int since) {
    Sources own = inputs.from(since);
    int position = own.size() - 1;
    for (Node node = from; node != null && position >= 0; node = node.previous) {
      if (node.event.index() == own.get(position)) {
        if (!(node.event.action() instanceof Action.Wait)) {
          return true;
        }
        position--;
      }
    }
    return false;
  }

  /** Whether one lane alone gives the vote its result. */
  private static boolean decides(Graph graph, Pass pass) {
    boolean yes = requireNonNull(pass.vote.previous).event.value() != 0;
    return SyncInstructions.kindOf(graph.threads, pass.vote.event)
        == (yes ? Instruction.Exchange.Kind.ANY : Instruction.Exchange.Kind.ALL);
  }

  /** Whether no revisit that keeps a stale read can change how the lanes come to their passes. */
  private static boolean pins(Graph graph, Node stale, List<Pass> passes) {
    for (int at = graph.size() - 1; graph.nodes.get(at).stamp > stale.stamp; at--) {
      Node later = graph.nodes.get(at);
      if (passes.stream()
          .anyMatch(pass -> pass.before != null && later.isInPrefixOf(pass.before))) {
        return false;
      }
    }
    return true;
  }
}
