package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.interpreter.SyncInstructions;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.Fabric;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.program.Taint;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Makes the node for a thread's next event, and works out its clocks. */
final class Nodes {
  private final Interpreter interpreter;
  private final JoinCache cache = new JoinCache();
  private final Synchronisation synchronisation;
  private final Map<SyncPoint, BarrierClock> gathered = new HashMap<>();

  Nodes(Interpreter interpreter) {
    this.interpreter = interpreter;
    synchronisation = new Synchronisation(interpreter.threads(), cache);
  }

  /** A read that takes a write, or the initial one for null. */
  Node read(
      Graph graph, ThreadState state, @Nullable Node previous, int stamp, @Nullable Node source) {
    Event event = state.next();
    Node node =
        make(
            state,
            Misuses.taking(graph.threads, event, source == null ? null : source.event),
            stamp,
            previous,
            source);
    if (source != null) {
      node.porf = follow(node, source);
    }
    synchronisation.read(graph, node);
    return node;
  }

  /** A read of a counter. */
  Node reading(Graph graph, ThreadState state, long value, Counted.Reading reading) {
    Event event = state.next();
    Node source =
        reading.writes() == 0 ? null : graph.location(event).writes.get(reading.writes() - 1);
    // Its value is made of several updates, any of which may be marked.
    Taint taint = null;
    for (Node write : graph.location(event).writes) {
      taint = Taint.union(taint, write.event.taint());
    }
    Event taken = event.withValue(value).withTaint(taint);
    Node node = make(state, taken, graph.nextStamp(), graph.last(state.thread()), source);
    node.counted = reading;
    for (Node update : reading.observed()) {
      node.porf = follow(node, update);
    }
    synchronisation.read(graph, node);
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
      synchronisation.fence(graph, node, fence);
    } else if (event.action() instanceof Action.RestrictedFence fence) {
      synchronisation.restrictedFence(node, fence);
    } else if (Fabric.isAcquireFence(event)) {
      synchronisation.acquired(graph, node);
    } else if (event.isWrite() && MoralStrength.order(event).isStrong()) {
      synchronisation.strongWrite(graph, node);
    }
    return node;
  }

  private Node make(
      ThreadState state, Event event, int stamp, @Nullable Node previous, @Nullable Node source) {
    interpreter.budget().tick();
    ThreadState after =
        event.hasMoreThanValue()
            ? interpreter.resume(state, event)
            : interpreter.recall(state, event.value());
    return new Node(event, stamp, previous, source, after);
  }

  private Node waitFor(Graph graph, ThreadState state, @Nullable Node previous, SyncPoint meeting) {
    List<Node> arrivals = graph.attendance(meeting).subList(0, meeting.members());
    Event passed =
        meeting.ordersMemory()
            ? state.next()
            : SyncInstructions.passing(
                graph.threads,
                state.next(),
                arrivals.stream().map(arrival -> arrival.event).toList());
    Node node = make(state, passed, graph.nextStamp(), previous, null);
    BarrierClock all = gathered.get(meeting);
    if (all == null || !all.isOf(arrivals)) {
      all = new BarrierClock(graph, meeting, arrivals, cache);
      gathered.put(meeting, all);
    }
    node.arrivals = all.arrivals;
    node.porf = all.porf.join(node.porf, cache);
    if (meeting.ordersMemory()) {
      Past joined = all.past.join(node.past, cache);
      node.past =
          graph.threads.usesFabric() && !Fabric.carriesPatterns(graph.threads, node.event)
              ? joined.with(joined.base(), joined.links(), node.past.patterns())
              : joined;
    }
    node.pastAfter = node.past;
    return node;
  }

  private Clock follow(Node node, Node earlier) {
    return node.porf.joinWith(earlier.porf, earlier.thread(), earlier.event.index() + 1, cache);
  }
}
