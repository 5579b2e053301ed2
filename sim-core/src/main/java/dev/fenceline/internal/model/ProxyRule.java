package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.AccessClass;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.tile.TensorMap;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** PTX ISA 8.9.5: when base causality between two accesses survives their proxies and aliases. */
public final class ProxyRule {
  /**
   * A fence that a path must pass; {@code linked} lets a link, not just base causality, reach it.
   */
  private record Stop(Predicate<Event> serves, boolean linked) {}

  /** Stands for the release of a tensor map, if {@link #endReleasesMap}. */
  private static final Stop END_OF_LAUNCH = new Stop(ProxyRule::isLaunchBoundary, false);

  private ProxyRule() {}

  /** Whether an event can stand on the path that {@link #preserved} looks for. */
  public static boolean isProxyFence(Event event) {
    Action action = event.action();
    return action instanceof Action.ProxyFence
        || (action instanceof Action.RestrictedFence fence && fence.restriction().isOfProxies())
        || action instanceof Action.AliasFence
        || action instanceof Action.FabricFence
        || action instanceof Action.TensormapFence
        || isLaunchBoundary(event);
  }

  /** Whether base causality from {@code a} to {@code b}, of one cell, needs no proxy fence. */
  public static boolean needsNoFence(Threads threads, Event a, Event b) {
    Proxy proxy = proxy(a);
    return a.tensorCore() == null
        && MoralStrength.sameAddress(a.access(), b.access())
        && proxy == proxy(b)
        && (proxy == Proxy.GENERIC
            || sameBlock(threads, a, b)
            // Multicast pipelines rely on this.
            || (proxy == Proxy.ASYNC && AccessClass.SHARED.includes(threads, a)));
  }

  /** Whether a pair of fabric fences can order two accesses that base causality does not. */
  public static boolean canBeBridged(Event a, Event b) {
    return Fabric.isFabricAccess(a) || Fabric.isFabricAccess(b);
  }

  /**
   * Whether a path from {@code a} to {@code b} passes the fences that they need, in order: out of
   * a's proxy, across addresses, into b's proxy. Leaving or entering the fabric takes a bridge: a
   * release fence and an acquire fence for that direction, with a link between them.
   *
   * @param fences every event for which {@link #isProxyFence} holds
   * @param base base causality
   * @param link base causality, and synchronisation that has a fabric fence at one end or both
   */
  public static <T> boolean preserved(
      Threads threads,
      T a,
      T b,
      List<T> fences,
      Function<T, Event> eventOf,
      BiPredicate<T, T> base,
      BiPredicate<T, T> link) {
    boolean merges = threads.holds(Assumption.MERGED_FABRIC_FENCES);
    BiPredicate<T, T> bridges =
        (release, acquire) ->
            link.test(release, acquire)
                || (merges && isRightBefore(eventOf.apply(acquire), eventOf.apply(release)));
    List<T> usable =
        threads.order().hasDependents() ? usableBy(threads, a, fences, eventOf, base) : fences;
    for (List<Stop> route : routes(threads, eventOf.apply(a), eventOf.apply(b))) {
      Stream<T> reached = Stream.of(a);
      for (Stop stop : route) {
        List<T> from = reached.toList();
        BiPredicate<T, T> leads = stop.linked() ? bridges : base;
        // The last stop is lazy, and its newest fences are the likeliest.
        reached =
            IntStream.range(0, usable.size())
                .mapToObj(i -> usable.get(usable.size() - 1 - i))
                .filter(fence -> stop.serves().test(eventOf.apply(fence)))
                .filter(
                    fence ->
                        from.stream()
                            .anyMatch(last -> last.equals(fence) || leads.test(last, fence)));
      }
      if (reached.anyMatch(last -> base.test(last, b))
          && (!route.contains(END_OF_LAUNCH) || endReleasesMap(threads, eventOf.apply(a)))) {
        return true;
      }
    }
    return eventOf.apply(a).isWrite()
        && eventOf.apply(a).access().mode().equals(Mode.COPIED)
        && feedsTensorCores(threads.instruction(eventOf.apply(b).thread(), eventOf.apply(b).pc()))
        && base.test(a, b)
        && threads.holds(Assumption.CP_ASYNC_OPERANDS);
  }

  /** Whether an instruction reads matrices from shared memory. */
  public static boolean feedsTensorCores(Instruction instruction) {
    return instruction instanceof Instruction.TileOperation work
        && (work.queue() == WorkQueue.WGMMA || work.queue() == WorkQueue.TCGEN05);
  }

  /**
   * A {@code griddepcontrol.wait} is a launch boundary only for what is before the primary's end.
   */
  private static <T> List<T> usableBy(
      Threads threads,
      T access,
      List<T> fences,
      Function<T, Event> eventOf,
      BiPredicate<T, T> base) {
    BitSet ended = new BitSet();
    for (T fence : fences) {
      if (eventOf.apply(fence).action() instanceof Action.Arrive end
          && !ended.get(end.meeting().owner())
          && base.test(access, fence)) {
        ended.set(end.meeting().owner());
      }
    }
    return fences.stream()
        .filter(
            fence -> {
              Event event = eventOf.apply(fence);
              return !event.awaitsPrimary(threads)
                  || ended.get(((Action.Wait) event.action()).meeting().owner());
            })
        .toList();
  }

  /**
   * Whether a fence orders an access's proxy with the generic one. It must be in the block that
   * makes the access, or in the one whose shared memory that is.
   */
  public static boolean fencesProxyOf(Threads threads, Event fence, Event access) {
    boolean rightProxy =
        fence.action() instanceof Action.ProxyFence named
            && named.proxy() == proxy(access)
            && coversSpace(threads, fence, access);
    return ((rightProxy || isLaunchBoundary(fence)) && sameBlock(threads, fence, access))
        || (rightProxy && holdsMemoryOf(threads, fence, access));
  }

  private static boolean holdsMemoryOf(Threads threads, Event fence, Event access) {
    return threads.ownerOfStorage(access.access().cell() >>> Integer.SIZE)
        == threads.place(fence.thread()).blockId();
  }

  private static boolean coversSpace(Threads threads, Event fence, Event access) {
    if (!(threads.instruction(fence.thread(), fence.pc()) instanceof Instruction.ProxyFence named)
        || named.space() == null) {
      return true;
    }
    Region.Space space = threads.program().regions().get(access.access().region()).space();
    return named.ownBlock()
        ? holdsMemoryOf(threads, fence, access)
        : (space == Region.Space.SHARED) == (named.space() == Region.Space.SHARED);
  }

  /** The end or start of a launch counts as every proxy fence. */
  public static boolean isLaunchBoundary(Event event) {
    return event.meets(SyncPoint.Kind.LAUNCH);
  }

  private static List<List<Stop>> routes(Threads threads, Event first, Event second) {
    List<Stop> route = new ArrayList<>();
    if (proxy(first) == Proxy.FABRIC) {
      route.addAll(bridge(Proxy.FABRIC, Proxy.GENERIC));
    } else if (proxy(first) != Proxy.GENERIC && !completionFences(threads, first)) {
      route.add(new Stop(fence -> fencesProxyOf(threads, fence, first), false));
    }
    // Fabric fences are alias fences too.
    if (first.access().region() != second.access().region() && !canBeBridged(first, second)) {
      route.add(
          new Stop(
              fence -> fence.action() instanceof Action.AliasFence || isLaunchBoundary(fence),
              false));
    }
    if (proxy(second) == Proxy.FABRIC) {
      route.addAll(bridge(Proxy.GENERIC, Proxy.FABRIC));
    } else if (proxy(second) == Proxy.TENSORMAP) {
      Stop acquire = new Stop(fence -> acquiresMap(threads, fence, first, second), false);
      return Stream.of(
              new Stop(fence -> releasesMap(threads, fence, first, second), false), END_OF_LAUNCH)
          .map(release -> Stream.concat(route.stream(), Stream.of(release, acquire)).toList())
          .toList();
    } else if (proxy(second) != Proxy.GENERIC && !isCopyAfterMapRead(threads, first, second)) {
      route.add(
          new Stop(
              fence -> fencesProxyOf(threads, fence, second) || stages(threads, fence, second),
              false));
    }
    if (threads.restrictsOrder()
        && proxy(first) == Proxy.GENERIC
        && proxy(second) == Proxy.ASYNC
        && AccessClass.OWN_SHARED.includes(threads, first)) {
      return List.of(
          route,
          List.of(
              new Stop(
                  fence ->
                      fence.isFence(Restriction.RELEASE_TO_ASYNC)
                          && fence.thread() == first.thread(),
                  false),
              new Stop(
                  fence ->
                      fence.isFence(Restriction.ACQUIRE_FOR_ASYNC)
                          && sameBlock(threads, fence, second),
                  false)));
    }
    boolean withinFabric = proxy(first) == Proxy.FABRIC && proxy(second) == Proxy.FABRIC;
    return withinFabric ? List.of(bridge(Proxy.FABRIC, Proxy.FABRIC), route) : List.of(route);
  }

  /** Whether a fence, in the block of a write, passes that on to a copy's read of its map. */
  public static boolean releasesMap(Threads threads, Event fence, Event write, Event read) {
    return fence.action() instanceof Action.TensormapFence named
        && named.order().releases()
        && named.scope().includes(threads.distance(fence.thread(), read.thread()))
        && sameBlock(threads, fence, write);
  }

  /** Whether the end of its launch does the same for a write. The host has no such fence. */
  public static boolean endReleasesMap(Threads threads, Event write) {
    return threads.launchOf(write.thread()).host()
        || threads.holds(Assumption.LAUNCHES_RELEASE_MAPS);
  }

  /** Whether a fence lets that read see a write that has been released. No launch does. */
  public static boolean acquiresMap(Threads threads, Event fence, Event write, Event read) {
    long address = Region.address(read.access().region(), read.access().offset());
    return fence.action() instanceof Action.TensormapFence named
        && named.order().acquires()
        && Long.compareUnsigned(address - named.map(), TensorMap.BYTES) < 0
        && named.scope().includes(threads.distance(fence.thread(), write.thread()))
        && sameBlock(threads, fence, read);
  }

  private static boolean isCopyAfterMapRead(Threads threads, Event first, Event second) {
    return proxy(first) == Proxy.TENSORMAP
        && proxy(second) == Proxy.ASYNC
        && sameBlock(threads, first, second);
  }

  private static List<Stop> bridge(Proxy producer, Proxy consumer) {
    Action release = new Action.FabricFence(Order.RELEASE, producer, consumer);
    Action acquire = new Action.FabricFence(Order.ACQUIRE, producer, consumer);
    return List.of(
        new Stop(fence -> fence.action().equals(release) || isLaunchBoundary(fence), false),
        new Stop(fence -> fence.action().equals(acquire) || isLaunchBoundary(fence), true));
  }

  /** Whether the completion of an async access carries it into the generic proxy by itself. */
  public static boolean completionFences(Threads threads, Event access) {
    return (proxy(access) == Proxy.ASYNC || proxy(access) == Proxy.TENSORMAP)
        && threads.instruction(access.thread(), access.pc())
            instanceof Instruction.Asynchronous transfer
        && (access.isRead()
            || transfer.path() == Proxy.ASYNC
            || threads.holds(Assumption.FETCH_NEEDS_NO_FENCE));
  }

  /** Whether a fence publishes shared memory to a fabric operation, though it is no async fence. */
  public static boolean stages(Threads threads, Event fence, Event access) {
    return proxy(access) == Proxy.ASYNC
        && threads.instruction(access.thread(), access.pc())
            instanceof Instruction.Transfer transfer
        && transfer.path() == Proxy.FABRIC
        && threads.holds(Assumption.FABRIC_RELEASE_STAGES)
        && fence.action().equals(new Action.FabricFence(Order.RELEASE, Proxy.GENERIC, Proxy.FABRIC))
        && sameBlock(threads, fence, access);
  }

  private static boolean isRightBefore(Event a, Event b) {
    return a.thread() == b.thread()
        && a.step() + 1 == b.step()
        && a.action() instanceof Action.FabricFence
        && b.action() instanceof Action.FabricFence;
  }

  private static Proxy proxy(Event access) {
    return access.access().mode().proxy();
  }

  private static boolean sameBlock(Threads threads, Event a, Event b) {
    return threads.distance(a.thread(), b.thread()) == Scope.CTA;
  }
}
