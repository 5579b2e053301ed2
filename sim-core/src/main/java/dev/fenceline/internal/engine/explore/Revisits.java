package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.interpreter.ThreadState;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;

/**
 * Backward revisits: a new write is offered to an earlier read, and what was added after that read
 * is dropped. Many graphs shrink to the same one, so only that in which everything dropped had
 * taken its default choice may do so. This is what removes duplicates and makes the search end.
 */
final class Revisits {
  private static final Comparator<Node> LARGEST_FIRST =
      Comparator.comparingInt(Node::thread).thenComparingInt(node -> node.event.index()).reversed();

  private final Nodes nodes;
  private final Consistency consistency;
  private final RacyReads racyReads;

  Revisits(Nodes nodes, Consistency consistency, RacyReads racyReads) {
    this.racyReads = racyReads;
    this.nodes = nodes;
    this.consistency = consistency;
  }

  /** The reads that a write, not yet in the graph, may revisit. */
  List<Node> offeredBy(Graph graph, Node write) {
    List<Node> reads = graph.location(write.event).reads;
    List<Node> offered = List.of();
    int position = graph.size() - 1;
    for (int i = reads.size() - 1; i >= 0; i--) {
      Node read = reads.get(i);
      if (read.isReduced() || read.isInPrefixOf(write)) {
        continue;
      }
      // Going backwards, each read drops all that the one before it did, and more.
      for (; position >= 0 && graph.nodes.get(position).stamp >= read.stamp; position--) {
        Node node = graph.nodes.get(position);
        if (!node.isInPrefixOf(write) && !tookDefault(graph, node, write)) {
          return offered;
        }
      }
      offered = offered.isEmpty() ? new ArrayList<>() : offered;
      offered.add(read);
    }
    return offered;
  }

  /** What a revisit keeps, but for the read and the write. */
  static Graph prefix(Graph graph, Node read, Node write) {
    return graph.keeping(node -> node.stamp < read.stamp || node.isInPrefixOf(write));
  }

  /** The read again, with its stamp, taking the write. */
  Node replace(Graph prefix, Node read, Node write) {
    return nodes.read(
        prefix, requireNonNull(prefix.state(read.thread())), read.previous, read.stamp, write);
  }

  private boolean tookDefault(Graph graph, Node node, Node write) {
    if (node.event.isWrite()) {
      // Dropping a write that has revisited a read would undo that revisit.
      for (Node reader : graph.location(node.event).reads) {
        if (reader.source == node && reader.stamp < node.stamp) {
          return false;
        }
      }
      return true;
    }
    if (node.event.action() instanceof Action.Choice) {
      return node.event.value() == 0;
    }
    return !node.event.isRead()
        || node.promised
        || node.isReduced()
        || (!node.stale && tookDefaultSource(graph, node, write))
        || racyReads.mayLackDefault(graph, node);
  }

  /**
   * The default source is, among the writes that the read could see and that causality does not
   * overwrite, the allowed one with the largest thread and index. It depends on nothing but those
   * events, and not on their stamps.
   */
  private boolean tookDefaultSource(Graph graph, Node read, Node write) {
    Predicate<Node> visible = node -> node.stamp < read.stamp || node.isInPrefixOf(write);
    if (read.source != null && !visible.test(read.source)) {
      return false;
    }
    Location location = graph.location(read.event);
    if (location.isChain()) {
      int last = location.writes.size() - 1;
      while (last >= 0 && !visible.test(location.writes.get(last))) {
        last--;
      }
      return read.source == (last < 0 ? null : location.writes.get(last));
    }
    List<Node> writes = location.writes.stream().filter(visible).toList();
    List<Node> latest =
        writes.stream()
            .filter(other -> !graph.cause.isOverwritten(other, writes))
            .sorted(LARGEST_FIRST)
            .toList();
    if (latest.size() <= 1 || read.source == null || !latest.contains(read.source)) {
      return latest.isEmpty() || (latest.size() == 1 && latest.get(0) == read.source);
    }
    if (!isClosed(graph, visible)) {
      return false;
    }
    Graph prefix = prefix(graph, read, write);
    ThreadState before = requireNonNull(prefix.state(read.thread()));
    return latest.stream()
            .filter(source -> canTake(prefix, before, read, source))
            .findFirst()
            .orElse(null)
        == read.source;
  }

  /** False when a visible read was revisited by a write that is not; then no revisit is allowed. */
  private static boolean isClosed(Graph graph, Predicate<Node> visible) {
    return graph.nodes.stream()
        .allMatch(node -> node.source == null || !visible.test(node) || visible.test(node.source));
  }

  /** Whether a read, and the write of its atomic if it has one, can be added with this source. */
  private boolean canTake(Graph prefix, ThreadState before, Node original, Node source) {
    int size = prefix.size();
    Node read = nodes.read(prefix, before, original.previous, prefix.nextStamp(), source);
    prefix.add(read);
    boolean allowed = consistency.allows(prefix, read);
    if (allowed && read.after.isMidAtomic() && read.event.access().parts() == 1) {
      Node half = nodes.other(prefix, read.after, read, read.after.next().value());
      prefix.add(half);
      allowed = consistency.allows(prefix, half);
    }
    prefix.cutTo(size);
    return allowed;
  }
}
