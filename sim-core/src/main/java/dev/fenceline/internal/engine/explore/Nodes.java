package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.SyncInstructions;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.Fabric;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes the node for a thread's next event, and works out its clocks. */
final class Nodes {
  private final Interpreter interpreter;
  private final Clocks clocks;
  private final Map<SyncPoint, BarrierClock> gathered = new HashMap<>();

  Nodes(Interpreter interpreter) {
    this.interpreter = interpreter;
    clocks = new Clocks(interpreter.threads());
  }

  /** A read that takes a write, or the initial one for null. */
  Node read(
      Graph graph, ThreadState state, @Nullable Node previous, int stamp, @Nullable Node source) {
    Event event = state.next();
    Node node =
        make(
            state,
            event.withValue(source == null ? event.access().initial() : source.event.value()),
            stamp,
            previous,
            source);
    if (source != null) {
      node.porf = follow(node, source);
    }
    if (MoralStrength.order(event).acquires()) {
      acquire(graph, node);
    }
    return node;
  }

  /** A read of a counter. */
  Node reading(Graph graph, ThreadState state, long value, Counted.Reading reading) {
    Event event = state.next();
    Node source =
        reading.writes() == 0 ? null : graph.location(event).writes.get(reading.writes() - 1);
    Node node =
        make(state, event.withValue(value), graph.nextStamp(), graph.last(state.thread()), source);
    node.counted = reading;
    for (Node update : reading.observed()) {
      node.porf = follow(node, update);
    }
    if (MoralStrength.order(event).acquires()) {
      acquire(graph, node);
    }
    return node;
  }

  /** An event that takes no write, with the given value. */
  Node other(Graph graph, ThreadState state, @Nullable Node previous, long value) {
    Event event = state.next();
    if (event.action() instanceof Action.Wait wait) {
      return waitFor(graph, state, previous, wait.meeting());
    }
    Node node = make(state, event.withValue(value), graph.nextStamp(), previous, null);
    if (event.action() instanceof Action.Fence fence) {
      if (fence.order().acquires()) {
        acquire(graph, node);
      }
      if (fence.order().releases()) {
        Stream<Node> wider =
            Arrays.stream(node.releaseFences)
                .filter(older -> !fence.scope().includes(MoralStrength.scope(older.event)));
        node.releaseFences = Stream.concat(wider, Stream.of(node)).toArray(Node[]::new);
      }
    } else if (Fabric.isAcquireFence(event)) {
      acquireThroughFabric(graph, node);
      node.baseAfter = node.base;
    } else if (event.isWrite() && MoralStrength.order(event).isStrong()) {
      node.releaseHeads = releaseHeads(graph, node);
    }
    return node;
  }

  private Node make(
      ThreadState state, Event event, int stamp, @Nullable Node previous, @Nullable Node source) {
    interpreter.budget().tick();
    Node node =
        new Node(event, stamp, previous, source, interpreter.recall(state, event.value()), clocks);
    node.releaseFences = previous == null ? Node.NONE : previous.releaseFences;
    return node;
  }

  private Node waitFor(Graph graph, ThreadState state, @Nullable Node previous, SyncPoint meeting) {
    List<Node> arrivals = graph.arrivals(meeting).subList(0, meeting.members());
    long value =
        meeting.ordersMemory()
            ? 0
            : SyncInstructions.result(
                graph.threads,
                state.next(),
                arrivals.stream().map(arrival -> arrival.event).toList());
    Node node = make(state, state.next().withValue(value), graph.nextStamp(), previous, null);
    BarrierClock all = gathered.get(meeting);
    if (all == null || !all.isOf(arrivals)) {
      all = new BarrierClock(graph, meeting, arrivals, clocks);
      gathered.put(meeting, all);
    }
    node.arrivals = all.arrivals;
    node.porf = clocks.union(all.porf, node.porf);
    if (meeting.ordersMemory()) {
      node.base =
          graph.threads.usesFabric() && !Fabric.carriesPatterns(graph.threads, node.event)
              ? clocks.join(node.base, all.base, 0, 0, Clocks.Parts.CAUSAL)
              : clocks.union(all.base, node.base);
    }
    node.baseAfter = node.base;
    return node;
  }

  private static Node[] releaseHeads(Graph graph, Node write) {
    List<Node> heads = new ArrayList<>(Arrays.asList(write.releaseFences));
    if (MoralStrength.order(write.event).releases()) {
      heads.add(write);
    }
    for (Node earlier : graph.location(write.event).writes) {
      if (earlier.thread() == write.thread()
          && MoralStrength.order(earlier.event).releases()
          && MoralStrength.sameAddress(earlier.event.access(), write.event.access())) {
        heads.add(earlier);
      }
    }
    return heads.toArray(Node.NONE);
  }

  /** Joins every release that ends in an acquire pattern at a read or fence. */
  private void acquire(Graph graph, Node point) {
    if (point.event.isRead()) {
      synchronise(graph, point, point);
      for (Node read : graph.location(point.event).reads) {
        if (read.event.precedes(point.event)
            && MoralStrength.sameAddress(read.event.access(), point.event.access())) {
          synchronise(graph, read, point);
        }
      }
    } else {
      Scope scope = MoralStrength.scope(point.event);
      for (Node node = point.previous;
          node != null && !isAcquireFence(node, scope);
          node = node.previous) {
        synchronise(graph, node, point);
      }
    }
    if (graph.threads.usesFabric()) {
      acquireThroughFabric(graph, point);
    }
    point.baseAfter =
        point.baseAfter == point.baseAtStep
            ? point.base
            : clocks.join(point.baseAfter, point.base, point.thread(), 0, Clocks.Parts.ALL);
  }

  /** The same for patterns through the fabric, which can run into transfers and across barriers. */
  private void acquireThroughFabric(Graph graph, Node point) {
    List<Node> reads = new ArrayList<>(point.event.isRead() ? List.of(point) : List.of());
    List<Node> releases = new ArrayList<>();
    for (Node node : graph.nodes) {
      if (Fabric.isReleaseFence(node.event)) {
        releases.add(node);
      } else if (MoralStrength.startsAcquirePattern(node.event)
          && (point.event.isRead()
              ? node.event.precedes(point.event)
                  && MoralStrength.sameAddress(node.event.access(), point.event.access())
              : node.carriesPatternTo(point))) {
        reads.add(node);
      }
    }
    for (Node read : reads) {
      for (Node seen = graph.cause.observed(read);
          seen != null;
          seen = graph.cause.observed(seen.readHalf())) {
        Node write = seen;
        for (Node head :
            Stream.concat(
                    Arrays.stream(write.releaseHeads),
                    releases.stream().filter(fence -> fence.carriesPatternTo(write)))
                .toList()) {
          switch (Fabric.synchronisation(
              graph.threads, head.event, write.event, read.event, point.event)) {
            case BASE -> receive(point, head, Clocks.Parts.CAUSAL);
            case LINK -> receive(point, head, Clocks.Parts.LINK);
            case NONE -> {}
          }
        }
      }
    }
  }

  private static boolean isAcquireFence(Node node, Scope atLeast) {
    return node.event.action() instanceof Action.Fence fence
        && fence.order().acquires()
        && fence.scope().includes(atLeast);
  }

  private void synchronise(Graph graph, Node read, Node point) {
    if (!MoralStrength.startsAcquirePattern(read.event)) {
      return;
    }
    if (read.counted instanceof Counted.Reading reading) {
      reading.observed().forEach(update -> receiveReleases(graph, update, point));
      return;
    }
    for (Node write = graph.cause.observed(read);
        write != null;
        write = graph.cause.observed(write.readHalf())) {
      receiveReleases(graph, write, point);
    }
  }

  private void receiveReleases(Graph graph, Node write, Node point) {
    for (Node head : write.releaseHeads) {
      if (!head.isBaseBefore(point) && graph.cause.morallyStrong(head, point)) {
        receive(point, head, Clocks.Parts.CAUSAL);
      }
    }
  }

  private void receive(Node point, Node head, Clocks.Parts parts) {
    // A clock cannot name one element of a vector without the others, so it names none.
    boolean wide = head.event.isAccess() && head.event.access().parts() > 1;
    point.base =
        clocks.join(
            point.base, head.base, head.thread(), head.event.step() - (wide ? 1 : 0), parts);
  }

  private int[] follow(Node node, Node earlier) {
    return clocks.join(
        node.porf, earlier.porf, earlier.thread(), earlier.event.index() + 1, Clocks.Parts.ALL);
  }
}
