package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.order.ReleaseHeads;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * The monotone-flag reduction. A wait for {@code flag >= k} can end on round k's write or on a
 * later one, and a later one only adds order. So a wait with one load takes the earliest write that
 * ends it, is not scheduled before that exists, and is never revisited.
 *
 * <p>Such a read is <em>loose</em>: it synchronises, but stands for each later source too, so it
 * has no from-read edge and is no observation. That allows more than the model does; findings and
 * outcomes are confirmed with the read made exact. The conditions below are checked whenever a wait
 * or a write is added, and when one fails the search restarts without reducing that flag.
 */
final class MonotoneFlags {
  private final Interpreter interpreter;
  private final Reductions reductions;
  private final FixedLoads fixedLoads;
  private final Nodes nodes;

  MonotoneFlags(
      Interpreter interpreter, Reductions reductions, FixedLoads fixedLoads, Nodes nodes) {
    this.fixedLoads = fixedLoads;
    this.nodes = nodes;
    this.interpreter = interpreter;
    this.reductions = reductions;
  }

  boolean appliesTo(ThreadState state) {
    // The conditions know nothing of links between fabric fences.
    return !interpreter.threads().usesFabric()
        && fixedLoads.isAtPoll(state)
        && reductions.flags.allow(interpreter.threads(), state.next().access());
  }

  boolean canEnd(Graph graph, ThreadState state) {
    Tries tries = new Tries(interpreter, graph, state, reductions.flags);
    return source(graph, state, tries).isPresent();
  }

  /** The loose read of a thread's poll. If no write ends the wait, it takes the last. */
  Node read(Graph graph, ThreadState state) {
    Node previous = graph.last(state.thread());
    Tries tries = new Tries(interpreter, graph, state, reductions.flags);
    List<Node> writes = graph.location(state.next()).writes;
    int position = source(graph, state, tries).orElse(writes.size() - 1);
    Node source = position < 0 ? null : writes.get(position);
    Node loose = nodes.read(graph, state, previous, graph.nextStamp(), source);
    fixedLoads.standFor(graph, loose, state, tries);
    return loose;
  }

  /** The position of the write that ends a thread's wait: -1 for the initial one, or none yet. */
  private static OptionalInt source(Graph graph, ThreadState state, Tries tries) {
    Event poll = state.next();
    List<Node> writes = graph.location(poll).writes;
    Node previous = graph.last(state.thread());
    int position = writes.size() - 1;
    while (position >= 0 && !writes.get(position).isBeforeWhatFollows(previous)) {
      position--;
    }
    for (; position < writes.size(); position++) {
      if (tries.ends(position < 0 ? poll.access().initial() : writes.get(position).event.value())) {
        return OptionalInt.of(position);
      }
    }
    return OptionalInt.empty();
  }

  /** Checks the conditions for a loose read or a write that has just been added. */
  void added(Graph graph, Node node) {
    Location location = graph.location(node.event);
    if (node.waiter != null) {
      reductions.noteApplied();
      for (int position = 0; position < location.writes.size(); position++) {
        check(graph, node, position);
      }
    } else if (node.event.isWrite()) {
      for (Node read : location.reads) {
        if (read.waiter != null) {
          check(graph, read, location.writes.size() - 1);
        }
      }
    }
  }

  private void check(Graph graph, Node wait, int position) {
    List<Node> writes = graph.location(wait.event).writes;
    Node write = writes.get(position);
    boolean chained = position == 0 || isOrdered(graph, writes.get(position - 1), write);
    boolean ordered = write.isBeforeWhatFollows(wait.previous) || wait.isBaseBefore(write);
    boolean cannotRace =
        graph.cause.morallyStrong(write, wait)
            || (ordered && ProxyRule.needsNoFence(graph.threads, write.event, wait.event));
    boolean isChoice =
        !wait.isInPrefixOf(write) && (wait.source == null || !write.isInPrefixOf(wait.source));
    // A failed try, which a loose read leaves out, could find shared memory unwritten.
    boolean triesTooSoon =
        position == 0
            && !write.isBeforeWhatFollows(wait.previous)
            && Misuses.needsWrite(graph.threads, wait.event);
    if (!chained || !cannotRace || triesTooSoon || (isChoice && !isNoWeaker(graph, wait, write))) {
      throw reductions.flags.giveUp(graph.threads, List.of(wait.event));
    }
    if (isChoice) {
      reductions.noteChoice(wait.event.access().cell());
    }
  }

  /** Whether taking a later write would change nothing but add order. */
  private boolean isNoWeaker(Graph graph, Node wait, Node later) {

    if (!new Tries(interpreter, graph, wait, reductions.flags)
        .endsAlike(later.event.value(), wait.event.value())) {
      return false;
    }
    List<Node> heads = headsCovering(graph, later, wait);
    return headsCovering(graph, graph.cause.observed(wait), wait).stream()
        .allMatch(
            head ->
                head.isBeforeWhatFollows(wait.previous)
                    || heads.stream().anyMatch(other -> replaces(graph, other, head, wait)));
  }

  /** A farther head could be out of the scope of an acquire that reaches the nearer one. */
  private static boolean replaces(Graph graph, Node other, Node head, Node wait) {
    return (other == head || head.isBaseBefore(other))
        && graph
            .threads
            .distance(head.thread(), wait.thread())
            .includes(graph.threads.distance(other.thread(), wait.thread()));
  }

  private static List<Node> headsCovering(Graph graph, @Nullable Node source, Node wait) {
    List<Node> heads = new ArrayList<>();
    for (ReleaseHeads<Node> at = source == null ? null : source.releaseHeads;
        at != null;
        at = at.older()) {
      if (at.scope().includes(graph.threads.distance(at.head().thread(), wait.thread()))) {
        heads.add(at.head());
      }
    }
    return heads;
  }

  private static boolean isOrdered(Graph graph, Node first, Node second) {
    return first.isBaseBefore(second)
        && ProxyRule.needsNoFence(graph.threads, first.event, second.event);
  }
}
