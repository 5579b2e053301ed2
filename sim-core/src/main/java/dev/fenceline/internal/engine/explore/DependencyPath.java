package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.model.MoralStrength;
import java.util.ArrayDeque;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Searches back from a node for an NTA+ path from a read, among just the nodes that lie between the
 * two. It knows the common edges of {@code Dependencies} and not all, so only a yes is final.
 */
final class DependencyPath {
  private final Node read;
  private final Predicate<Node> keepsSource;
  private final Deque<Node> pending = new ArrayDeque<>();
  private final Set<Node> seen = Collections.newSetFromMap(new IdentityHashMap<>());

  /** The nodes whose gates have been followed, as have those of all before them. */
  private final Set<Node> gated = Collections.newSetFromMap(new IdentityHashMap<>());

  /** A path may pass through the reads-from edge of a loose read only if that passes the test. */
  DependencyPath(Node read, Predicate<Node> keepsSource) {
    this.read = read;
    this.keepsSource = keepsSource;
  }

  boolean reaches(Node target) {
    visit(target);
    while (!pending.isEmpty() && !seen.contains(read)) {
      Node node = pending.remove();
      if (node.counted instanceof Counted.Reading reading) {
        // Whichever update it takes was computed from all of these.
        reading.observed().forEach(this::visit);
      } else if (node.source != null
          && read.isInPrefixOf(node.source)
          && (node.waiter == null || keepsSource.test(node))) {
        visit(node.source);
      }
      if (node.event.action() instanceof Action.Wait wait && wait.meeting().passesValue()) {
        for (Node arrival : node.arrivals) {
          visit(arrival);
        }
      }
      visit(node, node.event.data());
      visit(node, node.event.address());
      for (Node gate = node;
          gate != null && read.isInPrefixOf(gate) && gated.add(gate);
          gate = gate.previous) {
        followGate(gate);
      }
    }
    return seen.contains(read);
  }

  /** Visits what a node, and all that follows it in its thread, cannot run ahead of. */
  private void followGate(Node node) {
    Event event = node.event;
    visit(node, event.control());
    if (event.action() instanceof Action.Wait wait
        && (wait.meeting().ordersMemory() || event.meets(SyncPoint.Kind.FORK))) {
      for (Node arrival : node.arrivals) {
        visit(arrival);
      }
    }
    Node previous = node.previous;
    if (previous != null
        && previous.event.precedes(event)
        && !(previous.counted instanceof Counted.Unread)
        && MoralStrength.startsAcquirePattern(previous.event)
        && MoralStrength.order(previous.event).acquires()) {
      visit(previous);
    }
  }

  private void visit(Node from, Sources sources) {
    Node node = from;
    for (int i = sources.size() - 1; i >= 0; i--) {
      while (node.event.index() > sources.get(i)) {
        node = requireNonNull(node.previous);
      }
      visit(node);
    }
  }

  private void visit(Node node) {
    if (read.isInPrefixOf(node) && seen.add(node)) {
      pending.add(node);
    }
  }
}
