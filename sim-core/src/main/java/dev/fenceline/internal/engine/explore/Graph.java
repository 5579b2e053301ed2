package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.SyncInstructions;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.FenceOrder;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.model.TensorCoreOrder;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** An execution under construction. It grows and shrinks at its end; a revisit makes a new one. */
final class Graph {
  final Threads threads;
  final List<Node> nodes = new ArrayList<>();
  final List<Node> proxyFences = new ArrayList<>();
  final List<Node> scFences = new ArrayList<>();

  /** The strong reads that may take a write which is not before them by base causality. */
  final List<Node> unorderedReads = new ArrayList<>();

  final List<Suspect> suspects = new ArrayList<>();
  final List<TornReads.Tear> tears = new ArrayList<>();
  final Cause cause;

  /** The threads that are between the halves of an atomic. */
  final BitSet midAtomic = new BitSet();

  private final @Nullable ThreadState[] starts;
  private final @Nullable Node[] last;
  private final Long2ObjectMap<Location> locations = new Long2ObjectOpenHashMap<>();
  private final Map<SyncPoint, List<Node>> arrivals = new HashMap<>();
  private final Long2ObjectMap<List<Node>> tensorCoreEvents = new Long2ObjectOpenHashMap<>(0);
  private int wideReleases;
  private int spanning;
  private int counted;
  private int keyed;
  final List<Node> departures = new ArrayList<>();

  Graph(Threads threads, @Nullable ThreadState[] starts) {
    this.threads = threads;
    this.starts = starts;
    cause = new Cause(this, threads);
    last = new Node[starts.length];
  }

  /** A new graph of the nodes that pass a test, which must keep prefixes whole. */
  Graph keeping(Predicate<Node> keeps) {
    Graph kept = new Graph(threads, starts);
    for (Node node : nodes) {
      if (keeps.test(node)) {
        kept.add(node);
      }
    }
    for (Suspect suspect : suspects) {
      if (suspect.culprits().stream().allMatch(keeps)) {
        kept.suspects.add(new Suspect(suspect.kind(), suspect.culprits(), 0));
      }
    }
    for (TornReads.Tear tear : tears) {
      if (keeps.test(tear.took()) && keeps.test(tear.missed()) && keeps.test(tear.missedWrite())) {
        kept.tears.add(new TornReads.Tear(tear.took(), tear.missed(), tear.missedWrite(), 0));
      }
    }
    return kept;
  }

  int size() {
    return nodes.size();
  }

  int nextStamp() {
    return nodes.isEmpty() ? 0 : nodes.get(size() - 1).stamp + 1;
  }

  @Nullable Node last(int thread) {
    return last[thread];
  }

  /** Where a thread is now; null for an agent that has not been forked. */
  @Nullable ThreadState state(int thread) {
    Node node = last[thread];
    if (node != null) {
      return node.after;
    }
    if (starts[thread] != null) {
      return starts[thread];
    }
    List<Node> fork = arrivals(SyncInstructions.forkOf(thread, false));
    if (fork.isEmpty()) {
      fork = arrivals(SyncInstructions.forkOf(thread, true));
    }
    return fork.isEmpty() ? null : fork.get(0).after.forked();
  }

  Location location(long cell) {
    return locations.computeIfAbsent(cell, unused -> new Location());
  }

  Location location(Event access) {
    return location(access.access().cell());
  }

  List<Node> readsOf(long cell) {
    Location location = locations.get(cell);
    return location == null ? List.of() : location.reads;
  }

  List<Node> arrivals(SyncPoint meeting) {
    return arrivals.getOrDefault(meeting, List.of());
  }

  /** The arrivals at a meeting, and if that fills it, the departures that it takes for the rest. */
  List<Node> attendance(SyncPoint meeting) {
    List<Node> arrived = arrivals(meeting);
    int missing = meeting.members() - arrived.size();
    if (missing <= 0 || missing > departures.size() || !meeting.excusesDeparted()) {
      return arrived;
    }
    BitSet present = new BitSet();
    arrived.forEach(arrival -> present.set(arrival.thread()));
    List<Node> all = new ArrayList<>(arrived);
    for (Node departure : departures) {
      if (!present.get(departure.thread()) && meeting.invites(threads.place(departure.thread()))) {
        all.add(departure);
      }
    }
    return all;
  }

  /** Whether causality can hold where the clocks do not show it. */
  boolean outrunsClocks() {
    return scFences.size() > 1 || hasWideReleases();
  }

  boolean hasWideReleases() {
    return wideReleases > 0;
  }

  /** Whether some access is bound by a rule that spans cells. */
  boolean spansCells() {
    return spanning > 0;
  }

  /** Whether some arrival has a key, as only those at litmus barriers do. */
  boolean hasKeys() {
    return keyed > 0;
  }

  boolean hasCounters() {
    return counted > 0;
  }

  void add(Node node) {
    nodes.add(node);
    setLast(node.thread(), node);
    count(node, 1);
    Event event = node.event;
    if (event.isWrite()) {
      Location location = location(event);
      Node latest = location.latest();
      if (location.isChain()
          && (latest == null || latest == node.follows || cause.causes(latest, node))) {
        node.follows = latest;
        location.chained++;
      }
      location.writes.add(node);
      location.updates += node.counted == null ? 0 : 1;
    } else if (node.takesWrite()) {
      location(event).reads.add(node);
      for (int i = 0; i < node.fixedLoads.size(); i++) {
        location(node.fixedLoads.get(i)).fixedFor.add(node);
      }
    } else if (event.action() instanceof Action.Arrive arrive) {
      arrivals.computeIfAbsent(arrive.meeting(), unused -> new ArrayList<>()).add(node);
      if (arrive.meeting().kind() == SyncPoint.Kind.DEPARTURE) {
        departures.add(node);
      }
    }
    List<Node> kind = kindOf(node);
    if (kind != null) {
      kind.add(node);
    }
  }

  /** Those with a key of {@link TensorCoreOrder}. */
  List<Node> tensorCoreEvents(long key) {
    return tensorCoreEvents.computeIfAbsent(key, unused -> new ArrayList<>());
  }

  /** The list that keeps such nodes, if there is one. */
  private @Nullable List<Node> kindOf(Node node) {
    long key = TensorCoreOrder.keyOf(threads, node.event);
    if (key != TensorCoreOrder.UNLISTED) {
      return tensorCoreEvents(key);
    }
    if (node.event.isRead()) {
      boolean unordered =
          node.source != null
              && node.event.access().mode().order().isStrong()
              && (node.counted != null || !node.source.isBaseBefore(node));
      return unordered ? unorderedReads : null;
    }
    return ProxyRule.isProxyFence(node.event)
        ? proxyFences
        : FenceOrder.isScFence(node.event) ? scFences : null;
  }

  /** Moves the newest node, a revisited read, back to the place of its stamp. */
  void sinkLast() {
    sink(location(nodes.get(size() - 1).event).reads);
    sink(nodes);
  }

  private static void sink(List<Node> list) {
    Node node = pop(list);
    int place = list.size();
    while (place > 0 && list.get(place - 1).stamp > node.stamp) {
      place--;
    }
    list.add(place, node);
  }

  /** Removes the newest nodes. */
  void cutTo(int size) {
    if (!suspects.isEmpty() || !tears.isEmpty()) {
      tears.removeIf(tear -> tear.since() > size);
      suspects.removeIf(suspect -> suspect.since() > size);
    }
    while (size() > size) {
      Node node = pop(nodes);
      setLast(node.thread(), node.previous);
      count(node, -1);
      Event event = node.event;
      if (event.isWrite()) {
        Location location = location(event);
        pop(location.writes);
        location.updates -= node.counted == null ? 0 : 1;
        location.chained = Math.min(location.chained, location.writes.size());
      } else if (node.takesWrite()) {
        pop(location(event).reads);
        for (int i = 0; i < node.fixedLoads.size(); i++) {
          pop(location(node.fixedLoads.get(i)).fixedFor);
        }
      } else if (event.action() instanceof Action.Arrive arrive) {
        pop(arrivals(arrive.meeting()));
        if (arrive.meeting().kind() == SyncPoint.Kind.DEPARTURE) {
          pop(departures);
        }
      }
      List<Node> kind = kindOf(node);
      if (kind != null) {
        pop(kind);
      }
    }
  }

  /** Whether a node reads for an atomic that goes on to write, or still may. */
  boolean isReadHalf(Node node) {
    if (!node.event.isRead() || node.event.access().role() == Action.Role.PLAIN) {
      return false;
    }
    Node lastPart = node;
    if (node.event.access().parts() > 1) {
      lastPart = requireNonNull(last[node.thread()]);
      while (lastPart.event.step() > node.event.step()) {
        lastPart = requireNonNull(lastPart.previous);
      }
    }
    ThreadState after = lastPart.after;
    return after.isMidAtomic() || (after.isRunning() && after.next().step() == node.event.step());
  }

  List<Event> eventsOf(int thread) {
    List<Event> events = new ArrayList<>();
    for (Node node = last[thread]; node != null; node = node.previous) {
      events.add(node.event);
    }
    Collections.reverse(events);
    return events;
  }

  private void setLast(int thread, @Nullable Node node) {
    last[thread] = node;
    if (midAtomic.get(thread) != (node != null && node.midAtomic)) {
      midAtomic.flip(thread);
    }
  }

  private void count(Node node, int change) {
    if (node.event.action() instanceof Action.Access access) {
      counted += node.counted == null ? 0 : change;
      spanning += access.spansCells() ? change : 0;
      wideReleases += access.parts() > 1 && access.mode().order().releases() ? change : 0;
    } else if (node.event.action() instanceof Action.Arrive arrive && arrive.key() != 0) {
      keyed += change;
    }
  }

  private static Node pop(List<Node> list) {
    return list.remove(list.size() - 1);
  }
}
