package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.model.Fabric;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.model.RestrictedOrder;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.order.LinkedClock;
import dev.fenceline.internal.order.Patterns;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.internal.order.RestrictedClocks;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Keeps each thread's clock by the rules of {@code Causality}, and answers from the clocks. */
@SuppressWarnings("EnumOrdinal") // Only in hashes and tables, which nothing outside a run reads.
final class Ordering {
  static final Patterns<ClockedEvent> NO_PATTERNS = new Patterns<>();

  private static final int LEAST_HEAD_ROOM = 16;

  /** Smaller clocks are joined faster than a cache is made. */
  private static final int CACHED_FROM = 4096;

  final @Nullable JoinCache cache;
  private final LaunchIndex layout;
  private static final int FEW_OBSERVERS = 8;

  private final Threads threads;
  private final Superseded superseded;
  private final TensorCoreEvents tensorCores;
  private final @Nullable FabricSightings fabric;

  /** All that is before the last {@code fence.sc} that covered each instance of each scope. */
  private final Long2ObjectMap<LinkedClock> lastFences = new Long2ObjectOpenHashMap<>();

  /** What can serve as a proxy fence for each block, and as an alias or fabric fence for any. */
  private final Int2ObjectMap<List<ClockedEvent>> proxyFences = new Int2ObjectOpenHashMap<>();

  private final List<ClockedEvent> wideFences = new ArrayList<>();

  Ordering(LaunchIndex layout, Superseded superseded) {
    this.layout = layout;
    this.superseded = superseded;
    threads = layout.threads;
    tensorCores = new TensorCoreEvents(threads);
    cache = threads.count() < CACHED_FROM ? null : new JoinCache();
    fabric = threads.usesFabric() ? new FabricSightings(threads, cache) : null;
  }

  ClockedEvent act(SimulatedThread runner, Event event) {
    return new ClockedEvent(event, runner.clock, kindOf(event));
  }

  /** See {@link Stamp#kind}. Its lowest bit is set for an access, so that fences stand apart. */
  long kindOf(Event event) {
    if (event.action() instanceof Action.RestrictedFence fence) {
      return 2L * (Scope.values().length + fence.restriction().ordinal());
    } else if (!event.isAccess()) {
      return event.action() instanceof Action.Fence fence ? 2L * fence.scope().ordinal() : 0;
    }
    Action.Access access = event.access();
    Mode mode = access.mode();
    boolean strong = mode.order().isStrong();
    if (mode.tensorCore() != null) {
      return -(SeededHash.mix(
                  access.region(),
                  mode.tensorCore().operation().ordinal(),
                  mode.tensorCore().accumulator())
              >>> 1
          | 1);
    } else if (!strong && mode.proxy() == Proxy.GENERIC) {
      return -1L - access.region();
    }
    Scope scope = strong ? mode.scope() : Scope.CTA;
    long qualifiers = (long) access.width() << 16 | mode.proxy().ordinal() << 8 | scope.ordinal();
    long kind =
        SeededHash.mix(access.region(), qualifiers, layout.instance(event.thread(), scope)) >>> 1
            | 1;
    return strong ? kind : -kind;
  }

  boolean morallyStrong(Stamp a, ClockedEvent b) {
    return (b.kind() > 0 && a.kind() == b.kind())
        || (a instanceof ClockedEvent act
            && MoralStrength.morallyStrong(threads, act.event, b.event));
  }

  /** Whether two conflicting accesses are free to be unordered. */
  boolean cannotRace(Stamp a, ClockedEvent b) {
    return (b.kind() > 0 && a.kind() == b.kind())
        || (a instanceof ClockedEvent act && MoralStrength.cannotRace(threads, act.event, b.event));
  }

  boolean observes(Event read, Write source) {
    return MoralStrength.observes(threads, read, source.event);
  }

  /** Proxy-preserved base causality, between accesses of one cell. */
  boolean preserved(Stamp a, ClockedEvent b) {
    if (!a.generic && a instanceof ClockedEvent act && act.event.tensorCore() != null) {
      return tensorCores.orders(act, b);
    }
    if (mayBeRestricted(a) && !a.isBefore(b) && isOrderedByRestricted(a, b)) {
      return true;
    }
    if (a.region == b.region && a.generic && b.generic) {
      return a.isBefore(b);
    }
    if (!a.isLinkedTo(b)) {
      return false;
    }
    ClockedEvent first = a.inFull(b);
    boolean bridged = ProxyRule.canBeBridged(first.event, b.event);
    if (a.isBefore(b) ? ProxyRule.needsNoFence(threads, first.event, b.event) : !bridged) {
      return a.isBefore(b);
    }
    Proxy later = b.event.access().mode().proxy();
    if (a.generic
        && a.region == b.region
        && later == Proxy.ASYNC
        && isFencedByItsThread(first, b)) {
      return true;
    }
    List<ClockedEvent> fences = new ArrayList<>();
    addBetween(first, b, fencesOf(first), fences);
    addBetween(first, b, fencesOf(b), fences);
    if (a.region != b.region || fabric != null || later == Proxy.TENSORMAP) {
      addBetween(first, b, wideFences, fences);
    }
    return ProxyRule.preserved(
        threads, first, b, fences, act -> act.event, Stamp::isBefore, Stamp::isLinkedTo);
  }

  /** A block's lanes all test one phase, and to keep one more costs less than to ask them all. */
  private boolean isCrowded(Write source, ClockedEvent read) {
    return source.observers.size() > FEW_OBSERVERS
        && threads.instruction(read.thread, read.pc) instanceof Instruction.TestPhase;
  }

  /** The usual way into a copy, which spares each word of a tile a look at every fence. */
  private boolean isFencedByItsThread(ClockedEvent access, ClockedEvent copy) {
    List<ClockedEvent> fences = fencesOf(access);
    for (int i = fences.size() - 1; i >= 0; i--) {
      ClockedEvent fence = fences.get(i);
      if (fence.thread == access.thread) {
        if (fence.step <= access.step) {
          break;
        } else if (fence.event.action() instanceof Action.ProxyFence
            && fence.isBefore(copy)
            && ProxyRule.fencesProxyOf(threads, fence.event, copy.event)) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean mayBeRestricted(Stamp access) {
    return threads.restrictsStrongAccesses() || (threads.restrictsOrder() && access.kind() <= 0);
  }

  private boolean isOrderedByRestricted(Stamp earlier, ClockedEvent b) {
    ClockedEvent a = earlier.inFull(b);
    BiPredicate<ClockedEvent, ClockedEvent> base =
        (first, second) ->
            first.isBefore(second)
                || RestrictedClocks.orders(threads, first.event, second.clock::knows);
    return base.test(a, b)
        && (ProxyRule.needsNoFence(threads, a.event, b.event)
            || ProxyRule.preserved(
                threads,
                a,
                b,
                Stream.concat(fencesOf(a).stream(), fencesOf(b).stream()).toList(),
                act -> act.event,
                base,
                Stamp::isLinkedTo));
  }

  /** Whether a write, or a read that took it, is proxy-preserved before an access. */
  boolean isSeenBy(Write write, ClockedEvent access) {
    if (preserved(write, access)) {
      return true;
    }
    for (int i = write.observers.size() - 1; i >= 0; i--) {
      if (preserved(write.observers.get(i), access)) {
        return true;
      }
    }
    return false;
  }

  /** As {@link #isSeenBy}, whatever the proxies. */
  boolean mayBeSeenBy(Write write, ClockedEvent access) {
    if (write.isLinkedTo(access)
        || (write.event.tensorCore() != null && preserved(write, access))
        || (threads.restrictsOrder()
            && RestrictedClocks.orders(threads, write.event, access.clock::knows))) {
      return true;
    }
    for (int i = write.observers.size() - 1; i >= 0; i--) {
      if (write.observers.get(i).isLinkedTo(access)) {
        return true;
      }
    }
    return false;
  }

  /** Lets a read observe its source, and acquire if it does. Returns it with its clock then. */
  ClockedEvent read(SimulatedThread runner, ClockedEvent read, @Nullable Write source) {
    Event event = read.event;
    if (!MoralStrength.order(event).isStrong()) {
      tensorCores.note(read);
      return read;
    }
    if (source != null && observes(event, source)) {
      if (!read.generic || !source.generic || isCrowded(source, read) || !isSeenBy(source, read)) {
        source.observedBy(read);
      }
      if (fabric != null) {
        fabric.observe(runner, event, source);
      }
      if (source.heads != null && MoralStrength.startsAcquirePattern(event)) {
        observe(runner, addressOf(event), source);
      }
    }
    if (!MoralStrength.order(event).acquires()) {
      return read;
    }
    runner.patterns =
        runner.patterns.acquiringAt(
            addressOf(event), MoralStrength.scope(event), new Acquire(runner, event));
    if (fabric != null) {
      fabric.acquire(runner, event);
    }
    return new ClockedEvent(event, runner.clock, read.kind());
  }

  private static void observe(SimulatedThread runner, long address, Write source) {
    if (source.chain != source.number) {
      // A later write of a chain has all the heads of an earlier one.
      runner.observed = runner.observed == null ? new Long2ObjectOpenHashMap<>(2) : runner.observed;
      runner.patterns =
          runner.patterns.forgetting(address, runner.observed.put(source.chain, source.heads));
    }
    runner.patterns = runner.patterns.observing(address, source.heads);
  }

  private static long addressOf(Event access) {
    return SeededHash.mix(access.access().cell(), access.access().region());
  }

  /** Gives a write its heads, with those of the write that it observes as an atomic, if any. */
  void write(SimulatedThread runner, Write write, @Nullable Write observed) {
    Order order = MoralStrength.order(write.event);
    if (!order.isStrong()) {
      return;
    }
    Action.Access access = write.event.access();
    long address =
        SeededHash.mix(
            access.cell(), access.region(), access.width() << 8 | access.mode().proxy().ordinal());
    ReleaseHeads<ClockedEvent> own = runner.releases == null ? null : runner.releases.get(address);
    if (order.releases()) {
      // A copy keeps no heads or observers alive, but an element of a vector needs its observers.
      own =
          ReleaseHeads.own(
              access.parts() > 1 ? write : new ClockedEvent(write.event, write.clock, write.kind()),
              access.mode().scope(),
              own);
      runner.releases = runner.releases == null ? new Long2ObjectOpenHashMap<>(2) : runner.releases;
      runner.releases.put(address, own);
    }
    if (fabric != null) {
      fabric.write(runner, write, own, observed);
    }
    ReleaseHeads<ClockedEvent> inherited = observed == null ? null : observed.heads;
    write.headRoom = observed == null ? LEAST_HEAD_ROOM : observed.headRoom;
    if (inherited != null
        && runner.patterns.headsOfWrite(own, null) != null
        && --write.headRoom < 0) {
      inherited = pruned(inherited, write);
    }
    Patterns<ClockedEvent> patterns =
        MoralStrength.followsFences(threads, write.event) ? runner.patterns : new Patterns<>();
    write.heads = patterns.headsOfWrite(own, inherited);
  }

  /** A counter that is never reset would otherwise gather heads for ever. */
  private @Nullable ReleaseHeads<ClockedEvent> pruned(
      ReleaseHeads<ClockedEvent> heads, Write write) {
    List<ClockedEvent> all = new ArrayList<>();
    for (ReleaseHeads<ClockedEvent> at = heads; at != null; at = at.older()) {
      all.add(at.head());
    }
    Collections.reverse(all);
    superseded.remove(all);
    write.headRoom = LEAST_HEAD_ROOM + all.size();
    ReleaseHeads<ClockedEvent> left = null;
    for (ClockedEvent head : all) {
      left = new ReleaseHeads<>(head, MoralStrength.scope(head.event), left);
    }
    return left;
  }

  /** The clock of a release, which each acquirer would otherwise have to join for itself. */
  LinkedClock publish(SimulatedThread runner) {
    runner.clock = runner.clock.joined(cache);
    return runner.clock;
  }

  /** The fence order is that in which the run comes to each {@code fence.sc}. */
  void fence(SimulatedThread runner, Event event, Action.Fence fence) {
    if (fence.order().acquires()) {
      runner.patterns = runner.patterns.acquiringAll(fence.scope(), new Acquire(runner, event));
    }
    acquireThroughFabric(runner, event);
    if (fence.order() == Order.SC) {
      List<Scope> scopes = Arrays.stream(Scope.values()).filter(fence.scope()::includes).toList();
      for (Scope scope : scopes) {
        runner.clock =
            runner.clock.join(
                lastFences.getOrDefault(instanceKey(runner.thread, scope), runner.clock), cache);
      }
      LinkedClock after =
          publish(runner).after(LinkedClock.ZERO, runner.thread, event.step(), cache).joined(cache);
      scopes.forEach(scope -> lastFences.put(instanceKey(runner.thread, scope), after));
    }
    if (fence.order().releases()) {
      ClockedEvent head = new ClockedEvent(event, publish(runner), kindOf(event));
      runner.patterns = runner.patterns.releasing(head, fence.scope());
      if (fabric != null) {
        runner.block.releaseFences.add(head);
      }
    }
  }

  void restrictedFence(SimulatedThread runner, Event event, Action.RestrictedFence fence) {
    if (fence.restriction().releases()) {
      LinkedClock released =
          LinkedClock.of(RestrictedClocks.released(threads, event, publish(runner).base(cache)));
      runner.patterns =
          runner.patterns.releasingSome(
              new ClockedEvent(event, released, kindOf(event)),
              earlier -> earlier.event.action().equals(fence));
    } else if (fence.restriction() == Restriction.AFTER_THREAD_SYNC) {
      runner.patterns.acquireAfresh(new Acquire(runner, event));
    } else if (fence.restriction().acquires()) {
      runner.patterns = runner.patterns.acquiringSome(new Acquire(runner, event));
    }
    if (fence.restriction().isOfProxies()) {
      fencesBlock(act(runner, event));
    }
    tensorCores.note(act(runner, event));
  }

  /** A proxy, alias or fabric fence. */
  void proxyFence(SimulatedThread runner, Event event) {
    acquireThroughFabric(runner, event);
    ClockedEvent fence = new ClockedEvent(event, publish(runner), kindOf(event));
    if (Fabric.isReleaseFence(event)) {
      runner.block.releaseFences.add(fence);
    }
    if (event.action() instanceof Action.ProxyFence) {
      fencesBlock(fence);
    } else {
      wideFences.add(fence);
    }
  }

  /** Notes a proxy fence, or a launch boundary, in the block of its event. */
  void fencesBlock(ClockedEvent fence) {
    proxyFences
        .computeIfAbsent(
            threads.place(fence.event.thread()).blockId(), unused -> new ArrayList<>(2))
        .add(fence);
  }

  /** Notes the end of a launch, which is an alias fence and a bridge for whoever comes after it. */
  void launchEnded(ClockedEvent end) {
    wideFences.add(end);
  }

  /** Forgets a block that has ended, with all its agents. */
  void forget(Block block) {
    lastFences.remove(instanceKey(block.id, Scope.CTA));
    if (threads.clusterOf(block.id).size() == 1) {
      lastFences.remove(instanceKey(block.id, Scope.CLUSTER));
    }
  }

  /** Whether a fence would synchronise with one of some heads. */
  boolean synchronises(@Nullable ReleaseHeads<ClockedEvent> heads, Event point) {
    for (ReleaseHeads<ClockedEvent> at = heads; at != null; at = at.older()) {
      if (MoralStrength.canSynchronise(threads, at.head().event, point)) {
        return true;
      }
    }
    return false;
  }

  /**
   * A clock cannot name one element of a vector without the others, so it names none. That of a
   * restricted fence already holds all that it releases.
   */
  static int stepNamed(ClockedEvent head) {
    if (RestrictedOrder.isRestricted(head.event)) {
      return 0;
    }
    return head.event.isAccess() && head.event.access().parts() > 1 ? head.step - 1 : head.step;
  }

  private void acquireThroughFabric(SimulatedThread runner, Event fence) {
    if (fabric != null && Fabric.isAcquireFence(fence)) {
      fabric.acquire(runner, fence);
    }
  }

  /** A thread at an acquire load or fence. */
  private final class Acquire implements Patterns.Acquirer<ClockedEvent> {
    private final SimulatedThread runner;
    private final Event point;

    Acquire(SimulatedThread runner, Event point) {
      this.runner = runner;
      this.point = point;
    }

    @Override
    public Scope distanceTo(ClockedEvent head) {
      return threads.distance(head.thread, runner.thread);
    }

    @Override
    public boolean matches(ClockedEvent head) {
      return head.thread == runner.thread
          || MoralStrength.canSynchronise(threads, head.event, point);
    }

    @Override
    public void follow(ClockedEvent head) {
      if (head.thread == runner.thread) {
        return;
      }
      if (RestrictedOrder.isRestricted(point)) {
        Clock released = head.clock.base(cache).with(head.thread, stepNamed(head));
        runner.clock =
            runner.clock.join(
                LinkedClock.of(RestrictedClocks.acquired(threads, point, released)), cache);
        return;
      }
      if (head instanceof Write element) {
        // No clock can name an element of a vector, so the acquire counts as observing it.
        ClockedEvent acquire =
            new ClockedEvent(runner.thread, point.step(), head.event, runner.clock, head.kind());
        if (!element.generic || !isSeenBy(element, acquire)) {
          element.observedBy(acquire);
        }
      }
      int step = stepNamed(head);
      if (step == 0 || !runner.clock.knows(head.thread, step)) {
        runner.clock = runner.clock.after(head.clock, head.thread, step, cache);
      }
    }
  }

  private long instanceKey(int thread, Scope scope) {
    return (long) layout.instance(thread, scope) << 8 | scope.ordinal();
  }

  private List<ClockedEvent> fencesOf(ClockedEvent access) {
    return proxyFences.getOrDefault(threads.place(access.thread).blockId(), List.of());
  }

  private void addBetween(
      ClockedEvent a, ClockedEvent b, List<ClockedEvent> fences, List<ClockedEvent> between) {
    // Merged fences let a path step back, from a release to the acquire before it.
    boolean merges = threads.holds(Assumption.MERGED_FABRIC_FENCES);
    for (ClockedEvent fence : fences) {
      if ((merges || a.isLinkedTo(fence)) && fence.isLinkedTo(b)) {
        between.add(fence);
      }
    }
  }
}
