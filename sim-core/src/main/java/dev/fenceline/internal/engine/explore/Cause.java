package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.execution.PhaseNotes;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.model.TensorCoreOrder;
import dev.fenceline.internal.order.RestrictedClocks;
import dev.fenceline.internal.program.Threads;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Causality between a graph's accesses, from their clocks. It leaves out the fence order. */
final class Cause {
  private final Graph graph;
  private final TensorCoreOrder<Node> tensorCores;

  Cause(Graph graph, Threads threads) {
    this.graph = graph;
    tensorCores =
        new TensorCoreOrder<>(threads, node -> node.event, this::isBefore, graph::tensorCoreEvents);
  }

  boolean morallyStrong(Node a, Node b) {
    return MoralStrength.morallyStrong(graph.threads, a.event, b.event);
  }

  /** The write that a read observes directly, or null. */
  @Nullable Node observed(@Nullable Node read) {
    return read != null
            && read.source != null
            && MoralStrength.observes(graph.threads, read.event, read.source.event)
        ? read.source
        : null;
  }

  boolean proxyPreserved(Node a, Node b) {
    if (a.event.tensorCore() != null) {
      return tensorCores.orders(a, b);
    }
    boolean before = isBefore(a, b);
    if (before && ProxyRule.needsNoFence(graph.threads, a.event, b.event)) {
      return true;
    }
    return (before || ProxyRule.canBeBridged(a.event, b.event))
        && ProxyRule.preserved(
            graph.threads,
            a,
            b,
            graph.proxyFences,
            node -> node.event,
            this::isBefore,
            Node::isLinkedTo);
  }

  private boolean isBefore(Node a, Node b) {
    return a.isBaseBefore(b)
        || (graph.threads.restrictsOrder()
            && RestrictedClocks.orders(
                graph.threads, a.event, (key, step) -> b.past.base().get(key) >= step));
  }

  /** The same as {@link #causes}, or by way of a plain store of the cell; see {@code Races}. */
  boolean keepsFromRacing(Node a, Node b) {
    return causes(a, b)
        || (graph.threads.restrictsOrder()
            && graph.location(a.event).writes.stream()
                .anyMatch(
                    store ->
                        store.event.access().mode().passesOnOverwritten()
                            && causes(store, b)
                            && causes(a, store)));
  }

  /** Whether one access of a cell is causally before another. */
  boolean causes(Node a, Node b) {
    if (a == b || !a.isInPrefixOf(b)) {
      return false;
    }
    if (PhaseNotes.isNote(graph.threads, a.event) || proxyPreserved(a, b)) {
      return true;
    }
    if (a.event.isWrite()) {
      List<Node> reads = graph.location(a.event).reads;
      for (int i = reads.size() - 1; i >= 0; i--) {
        Node read = reads.get(i);
        if (!read.isReduced()
            && read.isInPrefixOf(b)
            && observes(read, a)
            && proxyPreserved(read, b)) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * Whether some write of the list is causally after a write, or after the initial one for null.
   */
  boolean isOverwritten(@Nullable Node write, List<Node> writes) {
    for (int i = writes.size() - 1; i >= 0; i--) {
      if (write == null || causes(write, writes.get(i))) {
        return true;
      }
    }
    return false;
  }

  private boolean observes(Node read, Node write) {
    for (Node seen = observed(read);
        seen != null && write.isInPrefixOf(seen);
        seen = observed(seen.readHalf())) {
      if (seen == write) {
        return true;
      }
    }
    return false;
  }
}
