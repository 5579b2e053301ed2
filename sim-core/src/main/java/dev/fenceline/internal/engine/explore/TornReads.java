package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.model.Indivisibility;
import dev.fenceline.internal.program.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Spots reads that have torn an indivisible access. The graph may still lead elsewhere, by a
 * revisit of one of them, but nothing that follows both can be part of an allowed execution.
 */
final class TornReads {
  /** Two parts of one read, of which one took a write and the other missed it. */
  record Tear(Node took, Node missed, Node missedWrite, int since) {}

  private TornReads() {}

  /** Records the tears that a newly added part of an indivisible access shows. */
  static void added(Graph graph, Node part) {
    if (part.event.isRead()) {
      for (Node sibling : siblings(graph, part)) {
        test(graph, part, sibling);
        test(graph, sibling, part);
      }
      return;
    }
    for (Node missed : graph.location(part.event).reads) {
      if (missed.event.access().spansCells()) {
        siblings(graph, missed).forEach(took -> test(graph, took, missed));
      }
    }
  }

  /**
   * Whether a new part has torn a load whose stale part will stay behind. Revisits can give the
   * other part only later writes, and those tear too unless one {@link #mayMend mends} it.
   */
  static boolean isForGood(Graph graph, Node part) {
    for (int i = graph.tears.size() - 1; i >= 0; i--) {
      Tear tear = graph.tears.get(i);
      if ((tear.took() == part || tear.missed() == part)
          && tear.missed().stale
          && tear.took().event.access().unit() != Indivisibility.LINE) {
        return true;
      }
    }
    return false;
  }

  /** Whether a new access gives a load that must not tear a write that is not its match. */
  static boolean mayMend(Graph graph, Node access) {
    Location location = graph.location(access.event);
    if (access.event.isRead()) {
      return location.writes.stream().anyMatch(write -> isMismatch(graph, write, access));
    }
    return location.reads.stream().anyMatch(read -> isMismatch(graph, access, read));
  }

  private static boolean isMismatch(Graph graph, Node write, Node read) {
    Action.Access written = write.event.access();
    Action.Access loaded = read.event.access();
    return loaded.spansCells()
        && loaded.unit() != Indivisibility.LINE
        && !read.isInPrefixOf(write)
        && !(write.isBaseBefore(read) && graph.location(read.event).isChain())
        && !(written.unit() == loaded.unit()
            && written.parts() == loaded.parts()
            && graph.location(read.event).isChain()
            && graph.cause.morallyStrong(write, read));
  }

  /** Whether a thread's next event would follow a tear. */
  static boolean dooms(Graph graph, int thread) {
    Node last = graph.last(thread);
    for (int i = 0; last != null && i < graph.tears.size(); i++) {
      if (graph.tears.get(i).took().isInPrefixOf(last)
          && graph.tears.get(i).missed().isInPrefixOf(last)) {
        return true;
      }
    }
    return false;
  }

  /**
   * Whether the rules that span cells hold for sure in a graph that is allowed cell by cell. That
   * is so if causality orders the writes of each cell that they bear on, and no read is behind.
   */
  static boolean plainlyNone(Graph graph) {
    for (Node part : graph.nodes) {
      if (!part.event.isAccess() || !part.event.access().spansCells()) {
        continue;
      }
      Action.Access access = part.event.access();
      if (access.role() != Action.Role.PLAIN
          || access.unit() == Indivisibility.LINE
          || !graph.location(part.event).isChain()
          || graph.location(part.event).isCounter()
          || (part.source != null && isMissedBySibling(graph, part, part.source))) {
        return false;
      }
    }
    return true;
  }

  private static boolean isMissedBySibling(Graph graph, Node took, Node write) {
    for (Node sibling :
        write.event.access().spansCells() ? siblings(graph, took) : List.<Node>of()) {
      for (Node counterpart : graph.location(sibling.event).writes) {
        if (areOneAccess(graph, write, counterpart)
            && (sibling.source == null || sibling.source.stamp < counterpart.stamp)) {
          return true;
        }
      }
    }
    return false;
  }

  private static void test(Graph graph, Node took, Node missed) {
    Node write = graph.cause.observed(took);
    if (write == null || !write.event.access().spansCells()) {
      return;
    }
    for (Node counterpart : graph.location(missed.event).writes) {
      if (areOneAccess(graph, write, counterpart)
          && (missed.source == null || graph.cause.causes(missed.source, counterpart))
          && graph.tears.stream()
              .noneMatch(tear -> tear.took() == took && tear.missed() == missed)) {
        graph.tears.add(new Tear(took, missed, counterpart, graph.size()));
      }
    }
  }

  private static List<Node> siblings(Graph graph, Node read) {
    Action.Access access = read.event.access();
    long start = access.cell() / access.unit() * access.unit();
    List<Node> siblings = new ArrayList<>();
    for (long cell = start; cell < start + access.unit(); cell++) {
      for (Node other : cell == access.cell() ? List.<Node>of() : graph.readsOf(cell)) {
        if (areOneAccess(graph, read, other)) {
          siblings.add(other);
        }
      }
    }
    return siblings;
  }

  private static boolean areOneAccess(Graph graph, Node a, Node b) {
    if (!Indivisibility.inOneUnit(a.event.access(), b.event.access())) {
      return false;
    }
    if (a.thread() == b.thread()) {
      return a.event.step() == b.event.step();
    }
    Optional<Object> maker = Indivisibility.warpAndLine(graph.threads, a.event);
    return maker.isPresent()
        && maker.equals(Indivisibility.warpAndLine(graph.threads, b.event))
        && turn(graph, a) == turn(graph, b);
  }

  private static long turn(Graph graph, Node part) {
    Location location = graph.location(part.event);
    Site site = graph.threads.site(part.thread(), part.event.pc());
    return (part.event.isRead() ? location.reads : location.writes)
        .stream()
            .filter(
                own ->
                    own.event.precedes(part.event)
                        && own.event.access().unit() == Indivisibility.LINE)
            .filter(own -> graph.threads.site(own.thread(), own.event.pc()).equals(site))
            .count();
  }
}
