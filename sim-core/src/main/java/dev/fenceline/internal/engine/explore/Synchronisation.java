package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.model.Fabric;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.model.RestrictedOrder;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.FabricPatterns;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.order.Patterns;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.internal.order.RestrictedClocks;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Takes a new node through its thread's {@link Patterns}, and joins the releases that it gains. */
@SuppressWarnings("ReferenceEquality") // Clocks and lists of heads are shared.
final class Synchronisation {
  private record Alias(long cell, int region) {}

  private final Threads threads;
  private final JoinCache cache;
  private final Map<Alias, Long> aliases = new HashMap<>();

  Synchronisation(Threads threads, JoinCache cache) {
    this.threads = threads;
    this.cache = cache;
  }

  void read(Graph graph, Node read) {
    Order order = MoralStrength.order(read.event);
    if (!order.isStrong()) {
      return;
    }
    long address = addressOf(read.event.access());
    if (MoralStrength.startsAcquirePattern(read.event)) {
      if (read.counted instanceof Counted.Reading reading) {
        for (Node update : reading.observed()) {
          read.patterns = read.patterns.observing(address, update.releaseHeads);
        }
      } else {
        read.patterns = read.patterns.observing(address, headsObservedBy(graph, read));
      }
    }
    if (order.acquires()) {
      Scope scope = MoralStrength.scope(read.event);
      read.patterns = read.patterns.acquiringAt(address, scope, new Acquire(read));
      acquired(graph, read);
    }
  }

  void fence(Graph graph, Node node, Action.Fence fence) {
    if (fence.order().acquires()) {
      node.patterns = node.patterns.acquiringAll(fence.scope(), new Acquire(node));
      if (fence.order() == Order.SC) {
        ScFences.forcedBefore(graph, node).forEach(earlier -> receive(node, earlier, true));
      }
      acquired(graph, node);
    }
    if (fence.order().releases()) {
      node.patterns = node.patterns.releasing(node, fence.scope());
    }
  }

  void restrictedFence(Node node, Action.RestrictedFence fence) {
    if (fence.restriction().releases()) {
      node.patterns =
          node.patterns.releasingSome(node, earlier -> earlier.event.action().equals(fence));
    } else if (fence.restriction() == Restriction.AFTER_THREAD_SYNC) {
      node.patterns.acquireAfresh(new Acquire(node));
      node.pastAfter = node.past;
    } else if (fence.restriction().acquires()) {
      node.patterns = node.patterns.acquiringSome(new Acquire(node));
      node.pastAfter = node.past;
    }
  }

  void strongWrite(Graph graph, Node write) {
    ReleaseHeads<Node> own = earlierReleases(graph, write);
    if (MoralStrength.order(write.event).releases()) {
      Scope scope = MoralStrength.scope(write.event);
      own =
          standsFor(write, own)
              ? ReleaseHeads.own(write, scope, own)
              : new ReleaseHeads<>(write, scope, own);
    }
    write.ownReleases = own;
    Patterns<Node> patterns =
        MoralStrength.followsFences(threads, write.event) ? write.patterns : new Patterns<>();
    write.releaseHeads = patterns.headsOfWrite(own, headsObservedBy(graph, write.readHalf()));
    if (threads.usesFabric()) {
      List<Node> fences = new ArrayList<>();
      for (Node node : graph.nodes) {
        if (Fabric.isReleaseFence(node.event) && node.carriesPatternTo(write)) {
          fences.add(node);
        }
      }
      write.fabricHeads =
          FabricPatterns.of(
              write.event, own, fences, fabricHeadsObservedBy(graph, write.readHalf()));
    }
  }

  /** Ends a node that may have acquired, with the patterns through the fabric if there are any. */
  void acquired(Graph graph, Node point) {
    if (threads.usesFabric()) {
      acquireThroughFabric(graph, point);
    }
    point.pastAfter =
        point.pastAfter == point.pastAtStep ? point.past : point.pastAfter.join(point.past, cache);
  }

  private static @Nullable ReleaseHeads<Node> headsObservedBy(Graph graph, @Nullable Node read) {
    Node write = graph.cause.observed(read);
    return write == null ? null : write.releaseHeads;
  }

  private static @Nullable ReleaseHeads<Node> earlierReleases(Graph graph, Node write) {
    List<Node> writes = graph.location(write.event).writes;
    for (int i = writes.size() - 1; i >= 0; i--) {
      Node earlier = writes.get(i);
      if (earlier.ownReleases != null
          && earlier.thread() == write.thread()
          && MoralStrength.sameAddress(earlier.event.access(), write.event.access())) {
        return earlier.ownReleases;
      }
    }
    return null;
  }

  /** A release of another size or proxy synchronises with other acquires. */
  private boolean standsFor(Node write, @Nullable ReleaseHeads<Node> earlier) {
    for (ReleaseHeads<Node> at = earlier; at != null; at = at.older()) {
      if (!MoralStrength.areAlike(at.head().event, write.event)) {
        return false;
      }
    }
    return true;
  }

  /** A number for a cell as it is reached through one virtual address. */
  private long addressOf(Action.Access access) {
    return threads.program().regions().get(access.region()).isAlias()
        ? aliases.computeIfAbsent(
            new Alias(access.cell(), access.region()), unused -> -1L - aliases.size())
        : access.cell();
  }

  /** These patterns can run into transfers and across barriers, so no one thread keeps them. */
  private void acquireThroughFabric(Graph graph, Node point) {
    List<Node> reads = new ArrayList<>(point.event.isRead() ? List.of(point) : List.of());
    for (Node node : graph.nodes) {
      if (MoralStrength.startsAcquirePattern(node.event)
          && (point.event.isRead()
              ? node.event.precedes(point.event)
                  && MoralStrength.sameAddress(node.event.access(), point.event.access())
              : node.carriesPatternTo(point))) {
        reads.add(node);
      }
    }
    for (Node read : reads) {
      FabricPatterns<Node> heads = fabricHeadsObservedBy(graph, read);
      if (heads != null) {
        heads.synchronise(threads, read.event, point.event, new Acquire(point));
      }
    }
  }

  private static @Nullable FabricPatterns<Node> fabricHeadsObservedBy(
      Graph graph, @Nullable Node read) {
    Node write = graph.cause.observed(read);
    return write == null ? null : write.fabricHeads;
  }

  private void receive(Node point, Node head, boolean causes) {
    Past past = point.past;
    point.past =
        past.with(
            causes ? after(past.base(), head.past.base(), head) : past.base(),
            threads.usesFabric() ? after(past.links(), head.past.links(), head) : past.links(),
            past.patterns());
  }

  private Clock after(Clock clock, Clock ofHead, Node head) {
    // A clock cannot name one element of a vector without the others, so it names none.
    boolean wide = head.event.isAccess() && head.event.access().parts() > 1;
    return clock.joinWith(ofHead, head.thread(), head.event.step() - (wide ? 1 : 0), cache);
  }

  private final class Acquire implements Patterns.Acquirer<Node>, FabricPatterns.Acquirer<Node> {
    private final Node point;

    Acquire(Node point) {
      this.point = point;
    }

    @Override
    public Scope distanceTo(Node head) {
      return threads.distance(head.thread(), point.thread());
    }

    @Override
    public boolean matches(Node head) {
      return MoralStrength.areAlike(head.event, point.event)
          || MoralStrength.pollsMulticast(threads, head.event, point.event);
    }

    @Override
    public void follow(Node head) {
      if (head.isBaseBefore(point)) {
        return;
      }
      boolean acquiresSome = RestrictedOrder.isRestricted(point.event);
      if (acquiresSome || RestrictedOrder.isRestricted(head.event)) {
        Clock released = RestrictedClocks.released(threads, head.event, head.past.base());
        Clock gained =
            acquiresSome ? RestrictedClocks.acquired(threads, point.event, released) : released;
        point.past = point.past.join(new Past(gained, Clock.ZERO, Clock.ZERO), cache);
      } else {
        receive(point, head, true);
      }
    }

    @Override
    public Event eventOf(Node head) {
      return head.event;
    }

    @Override
    public void follow(Node head, FabricPatterns.Edge edge) {
      receive(point, head, edge == FabricPatterns.Edge.BASE);
    }
  }
}
