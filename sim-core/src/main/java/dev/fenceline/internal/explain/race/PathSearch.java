package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.Signals;
import dev.fenceline.internal.explain.index.StepText;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.model.Orders;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/**
 * Finds the least broken path from one access to another, by Dijkstra's algorithm. Beside what did
 * happen it may take near misses, at a higher price: a barrier or a wait that is not there.
 */
final class PathSearch {
  private static final int HOP = 1;
  private static final int WEAK_END = 100;
  private static final int ABSENT_WAIT = 250;
  private static final int MISSED_SIGNAL = 320;
  private static final int ACCIDENT = 330;

  private static final int NOT_RELEASED = -1;
  private static final List<Scope> SCOPES = List.of(Scope.values());
  private static final int STATES = SCOPES.size() + 1;

  /**
   * The end of a path so far.
   *
   * @param released the widest release fence that it has passed in this thread, as its place in
   *     SCOPES
   */
  private record Node(
      int event,
      int released,
      int cost,
      int serial,
      @Nullable Node previous,
      OrderingPath.@Nullable Hop hop) {}

  private final ExecutionIndex run;
  private final Signals signals;
  private final BarrierIntervals phases;
  private final int start;
  private final int goal;
  private final Map<SyncPoint, IntList> waits = new HashMap<>();
  private final Map<Integer, IntList> laterFences = new HashMap<>();
  private final BitSet settled = new BitSet();
  private final PriorityQueue<Node> queue =
      new PriorityQueue<>(Comparator.comparingInt(Node::cost).thenComparingInt(Node::serial));
  private int serial;

  private PathSearch(
      ExecutionIndex run, Signals signals, BarrierIntervals phases, int start, int goal) {
    this.run = run;
    this.signals = signals;
    this.phases = phases;
    this.start = start;
    this.goal = goal;
    for (int id = 0; id < run.execution().size(); id++) {
      if (run.event(id).action() instanceof Action.Wait wait && wait.meeting().ordersMemory()) {
        waits.computeIfAbsent(wait.meeting(), unused -> new IntArrayList()).add(id);
      }
    }
    for (Orders.Edge edge : run.orders().fenceOrder()) {
      laterFences.computeIfAbsent(edge.from(), unused -> new IntArrayList()).add(edge.to());
    }
  }

  static Optional<OrderingPath> between(
      ExecutionIndex run, Signals signals, BarrierIntervals phases, int start, int goal) {
    return new PathSearch(run, signals, phases, start, goal).search();
  }

  private Optional<OrderingPath> search() {
    offer(start, NOT_RELEASED, 0, null, null);
    while (!queue.isEmpty()) {
      Node node = queue.remove();
      OrderingPath.Hop hop = node.hop();
      int state = node.event() * STATES + node.released() + 1;
      // Sites are slow to get, so a barrier is only tried for fit once the search needs it.
      if (settled.get(state)
          || (hop != null
              && hop.kind() == OrderingPath.Kind.NO_BARRIER
              && !phases.barrierFits(hop.from(), hop.to()))) {
        continue;
      }
      settled.set(state);
      if (node.event() == goal) {
        return Optional.of(pathTo(node));
      }
      expand(node);
    }
    return Optional.empty();
  }

  private void expand(Node node) {
    int id = node.event();
    Event event = run.event(id);
    if (run.next(id) >= 0) {
      offer(run.next(id), node.released(), node.cost(), node, null);
    }
    if (event.action() instanceof Action.Arrive arrive) {
      meet(node, arrive.meeting());
    }
    laterFences
        .getOrDefault(id, IntList.of())
        .forEach((int fence) -> hop(node, OrderingPath.Kind.SOUND, fence, fence, 0));
    if (event.isWrite() && run.step(id) != run.step(start)) {
      signals.receivers(id).forEach((int read) -> signal(node, OrderingPath.Kind.SIGNAL, read, 0));
      for (int read : signals.forestalled(id)) {
        boolean awaited = signals.isStillWaiting(read);
        signal(
            node,
            awaited ? OrderingPath.Kind.AWAITED_SIGNAL : OrderingPath.Kind.MISSED_SIGNAL,
            read,
            awaited ? HOP : MISSED_SIGNAL);
      }
    }
    OrderingPath.Hop entry = node.hop();
    if (id == start
        || (entry != null && entry.kind() != OrderingPath.Kind.NO_BARRIER && isPrivate(event))) {
      phases
          .beside(id)
          .filter(other -> other == goal || startsSignal(other))
          .forEach(other -> hop(node, OrderingPath.Kind.NO_BARRIER, other, other, ABSENT_WAIT));
    }
    if (id == start) {
      unjoined(node);
    }
  }

  /** Whether what a thread learns at this event stays unknown to the rest of its block. */
  private boolean isPrivate(Event event) {
    return !(event.action() instanceof Action.Wait wait)
        || event.awaitsPrimary(run.threads())
        || (wait.meeting().kind() != SyncPoint.Kind.LAUNCH
            && !StepText.isBlockWide(run, wait.meeting(), event.thread()));
  }

  private boolean startsSignal(int id) {
    Event event = run.event(id);
    if (event.isWrite()) {
      return MoralStrength.order(event).isStrong() || signals.isFlag(id);
    }
    return (event.action() instanceof Action.Fence fence && fence.order().releases())
        || (event.action() instanceof Action.Arrive arrive
            && arrive.meeting().kind() == SyncPoint.Kind.FORK);
  }

  private void meet(Node node, SyncPoint meeting) {
    IntList waiting = waits.getOrDefault(meeting, IntList.of());
    // The cheapest arrival comes first, so each wait needs to be offered only once.
    IntList others = new IntArrayList();
    for (int wait : waiting) {
      if (run.execution().arrivals(wait).contains(node.event())) {
        hop(node, OrderingPath.Kind.SOUND, wait, wait, 0);
      } else {
        others.add(wait);
      }
    }
    waits.put(meeting, others);
  }

  private void signal(Node node, OrderingPath.Kind kind, int read, int price) {
    Event write = run.event(node.event());
    if (run.event(read).thread() == write.thread()
        || run.step(read) == run.step(goal)
        || !signals.listens(read)) {
      return;
    }
    Scope needed = run.distance(node.event(), read);
    boolean released =
        SignalLinks.covers(write, needed)
            && (MoralStrength.order(write).releases() || node.released() >= SCOPES.indexOf(needed));
    boolean deliberate =
        signals.polls(read)
            || (signals.steers(read) && MoralStrength.order(run.event(read)).isStrong());
    int cost = price + (released ? 0 : WEAK_END) + (deliberate ? 0 : ACCIDENT);
    int point = SignalLinks.acquirePoint(run, read, needed);
    if (point >= 0) {
      hop(
          node,
          kind,
          read,
          point,
          cost + (SignalLinks.covers(run.event(read), needed) ? 0 : WEAK_END));
    }
    if (point != read) {
      hop(node, kind, read, read, cost + WEAK_END);
    }
  }

  private void unjoined(Node node) {
    int agent = run.event(node.event()).thread();
    if (run.threads().place(agent).agent() > 0) {
      for (int fork : run.execution().arrivals(run.execution().id(agent, 0))) {
        if (run.next(fork) >= 0) {
          hop(node, OrderingPath.Kind.NO_JOIN, run.next(fork), run.next(fork), ABSENT_WAIT);
        }
      }
    }
  }

  private void hop(Node node, OrderingPath.Kind kind, int read, int to, int price) {
    if (run.event(to).thread() != run.event(node.event()).thread()) {
      offer(
          to,
          NOT_RELEASED,
          node.cost() + price + HOP,
          node,
          new OrderingPath.Hop(kind, node.event(), read, to));
    }
  }

  private void offer(
      int id, int before, int cost, @Nullable Node previous, OrderingPath.@Nullable Hop hop) {
    int released =
        run.event(id).action() instanceof Action.Fence fence && fence.order().releases()
            ? Math.max(before, SCOPES.indexOf(fence.scope()))
            : before;
    if (!settled.get(id * STATES + released + 1)) {
      queue.add(new Node(id, released, cost, serial++, previous, hop));
    }
  }

  private static OrderingPath pathTo(Node end) {
    List<Integer> events = new ArrayList<>();
    List<OrderingPath.Hop> hops = new ArrayList<>();
    for (Node node = end; node != null; node = node.previous()) {
      events.add(node.event());
      if (node.hop() != null) {
        hops.add(node.hop());
      }
    }
    Collections.reverse(events);
    Collections.reverse(hops);
    return new OrderingPath(events, hops, end.cost());
  }
}
