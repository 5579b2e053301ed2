package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;

/** Some of a graph's nodes as an {@link Execution}, for the axioms. */
final class Snapshot {
  private final IntArrayList[] ids;
  final Execution execution;

  /** Takes the nodes that pass a test, which must keep prefixes whole. */
  Snapshot(Graph graph, Predicate<Node> keeps) {
    ids = new IntArrayList[graph.threads.count()];
    Arrays.setAll(ids, unused -> new IntArrayList());
    List<Node> kept = inPorfOrder(graph, keeps);
    int[] sources = new int[kept.size()];
    Map<Integer, int[]> arrivals = new HashMap<>();
    BitSet loose = new BitSet();
    List<Event> events = new ArrayList<>();
    Map<Long, Integer> latest = new HashMap<>();
    for (int id = 0; id < kept.size(); id++) {
      Node node = kept.get(id);
      boolean reads = node.event.isRead() && !node.promised;
      sources[id] =
          !reads ? Execution.NO_SOURCE : node.source == null ? Execution.INITIAL : id(node.source);
      loose.set(id, node.event.isRead() && node.isReduced());
      Event event = node.event;
      // A counter's updates are chained in the order in which they were added.
      if (node.counted instanceof Counted.Unread) {
        sources[id] = latest.getOrDefault(event.access().cell(), Execution.INITIAL);
        event =
            event.withValue(
                sources[id] < 0 ? event.access().initial() : events.get(sources[id]).value());
      } else if (node.counted instanceof Counted.Update update) {
        event =
            event.withValue(
                update.operation().applyTo(events.get(id(requireNonNull(node.previous))).value()));
      }
      if (event.isWrite() && graph.hasCounters()) {
        latest.put(event.access().cell(), id);
      }
      events.add(event);

      if (node.arrivals.length > 0) {
        arrivals.put(id, Arrays.stream(node.arrivals).mapToInt(this::id).toArray());
      }
    }
    execution = new Execution(graph.threads, events, sources, arrivals).withLooseReads(loose);
  }

  static Snapshot of(Graph graph) {
    return new Snapshot(graph, node -> true);
  }

  int id(Node node) {
    return ids[node.thread()].getInt(node.event.index());
  }

  /** Stamp order, but for revisited reads, which wait for their source. */
  private List<Node> inPorfOrder(Graph graph, Predicate<Node> keeps) {
    List<Node> order = new ArrayList<>();
    IdentityHashMap<Node, List<Node>> revisitedBy = new IdentityHashMap<>();
    for (Node node : graph.nodes) {
      if (!keeps.test(node)) {
        continue;
      }
      Node source = node.source;
      if (source != null && ids[source.thread()].size() <= source.event.index()) {
        revisitedBy.computeIfAbsent(source, unused -> new ArrayList<>()).add(node);
      } else {
        place(node, order);
        revisitedBy.getOrDefault(node, List.of()).forEach(read -> place(read, order));
      }
    }
    return order;
  }

  private void place(Node node, List<Node> order) {
    ids[node.thread()].add(order.size());
    order.add(node);
  }
}
