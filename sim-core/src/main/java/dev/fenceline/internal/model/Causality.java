package dev.fenceline.internal.model;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.Budget;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.PhaseNotes;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.IntUnaryOperator;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** PTX ISA 8.8 and 8.9: the orders of one execution, each built from the one before. */
public final class Causality implements CellFacts {
  private final Execution execution;
  private final CausalGraph base;
  private final CausalGraph link;
  private final List<Integer> proxyFences;
  private final RestrictedOrder restricted;
  private final Long2ObjectMap<List<Integer>> tensorCoreEvents;
  private final Budget budget;

  /** Program order, meetings and reads-from, once a note of a phase has asked for them. */
  private @Nullable Digraph performed;

  /** The threads that have a fence. */
  private final BitSet fencing;

  /** For each write, the reads that observe it; filled a cell at a time, when first asked for. */
  private final @Nullable IntList[] observers;

  /** Causality as it is before any {@code fence.sc} is ordered with another. */
  public Causality(Execution execution) {
    this(execution, Budget.unlimited());
  }

  /** The same, where long work ends when the budget's time does. */
  public Causality(Execution execution, Budget budget) {
    this.budget = budget;
    observers = new IntList[execution.size()];
    this.execution = execution;
    fencing = new BitSet();
    restricted = new RestrictedOrder(execution);
    execution.events().stream()
        .filter(Causality::isFence)
        .forEach(fence -> fencing.set(fence.thread()));
    base =
        new CausalGraph(execution, wait -> ((Action.Wait) wait.action()).meeting().ordersMemory());
    proxyFences =
        IntStream.range(0, execution.size())
            .filter(id -> ProxyRule.isProxyFence(execution.event(id)))
            .boxed()
            .toList();
    tensorCoreEvents = new Long2ObjectOpenHashMap<>();
    for (int id = 0; id < execution.size(); id++) {
      long key = TensorCoreOrder.keyOf(execution.threads(), execution.event(id));
      if (key != TensorCoreOrder.UNLISTED) {
        tensorCoreEvents.computeIfAbsent(key, unused -> new ArrayList<>()).add(id);
      }
    }
    for (int read = 0; read < execution.size(); read++) {
      if (MoralStrength.startsAcquirePattern(execution.event(read))) {
        addSynchronisation(read);
      } else if (execution.event(read).meets(SyncPoint.Kind.CLUSTER_BARRIER)) {
        addRelaxedArrivals(read);
      }
    }
    link = execution.threads().usesFabric() ? base.with(addFabricSynchronisation()) : base;
  }

  private Causality(Causality other, List<Orders.Edge> fenceOrder) {
    execution = other.execution;
    proxyFences = other.proxyFences;
    budget = other.budget;
    fencing = other.fencing;
    restricted = other.restricted.afresh();
    tensorCoreEvents = other.tensorCoreEvents;
    observers = other.observers;
    base = other.base.with(fenceOrder);
    link = other.link == other.base ? base : other.link.with(fenceOrder);
  }

  /** The same, where each {@code fence.sc} also synchronises with later ones. */
  public Causality withFenceOrder(List<Orders.Edge> fenceOrder) {
    return fenceOrder.isEmpty() ? this : new Causality(this, fenceOrder);
  }

  public Execution execution() {
    return execution;
  }

  @Override
  public boolean isWrite(int access) {
    return execution.event(access).isWrite();
  }

  @Override
  public int source(int read) {
    return execution.isLoose(read) ? Execution.NO_SOURCE : execution.source(read);
  }

  @Override
  public int readHalf(int write) {
    return execution.readHalf(write);
  }

  @Override
  public boolean morallyStrong(int a, int b) {
    return MoralStrength.morallyStrong(execution.threads(), execution.event(a), execution.event(b));
  }

  /** Observation: the read's source if morally strong, and so on back through atomics. */
  public IntList observedBy(int read) {
    IntList writes = new IntArrayList();
    int reader = read;
    while (reader >= 0) {
      int write = execution.source(reader);
      // Atomics can form a ring in a candidate that no-thin-air has yet to reject.
      if (write < 0
          || !MoralStrength.observes(
              execution.threads(), execution.event(reader), execution.event(write))
          || writes.size() > execution.size()) {
        break;
      }
      writes.add(write);
      reader = execution.readHalf(write);
    }
    return writes;
  }

  /** The first events of the release patterns that end in a write. */
  public IntList releaseHeads(int write) {
    Event last = execution.event(write);
    if (!MoralStrength.order(last).isStrong()) {
      return IntList.of();
    }
    boolean fenced = MoralStrength.followsFences(execution.threads(), last);
    return patternEnds(
        write,
        first ->
            MoralStrength.order(first).releases()
                && first.step() <= last.step()
                && (fenced || first.isAccess()));
  }

  /** The last events of the acquire patterns that start with a read. */
  public IntList acquirePoints(int read) {
    Event first = execution.event(read);
    if (!MoralStrength.startsAcquirePattern(first) || execution.isUnordered(read)) {
      return IntList.of();
    }
    return patternEnds(
        read, last -> MoralStrength.order(last).acquires() && last.step() >= first.step());
  }

  /**
   * Base causality: the transitive closure of program order and synchronises, and from an access,
   * what restricted fences add.
   */
  public boolean base(int a, int b) {
    return base.reaches(a, b) || restricted.orders(a, b, base::reaches);
  }

  /** Base causality, or synchronisation that has a fabric fence at one end or both. */
  public boolean linked(int a, int b) {
    return link.reaches(a, b);
  }

  /**
   * The events on a shortest path of base causality, or else of links; none if there is neither.
   */
  public IntList path(int a, int b) {
    return (base.reaches(a, b) ? base : link).path(a, b);
  }

  /** The single steps of program order and synchronisation. */
  public List<Orders.Edge> edges() {
    return link.edges();
  }

  /** The rules of tcgen05, for some relation that stands for base causality. */
  public TensorCoreOrder<Integer> tensorCores(BiPredicate<Integer, Integer> before) {
    return new TensorCoreOrder<>(
        execution.threads(),
        execution::event,
        before,
        key -> tensorCoreEvents.getOrDefault(key, List.of()));
  }

  /** Proxy-preserved base causality, between accesses of one cell. */
  public boolean proxyPreserved(int a, int b) {
    Threads threads = execution.threads();
    Event first = execution.event(a);
    Event second = execution.event(b);
    if (first.tensorCore() != null) {
      return tensorCores(this::base).orders(a, b);
    }
    if (base(a, b) && ProxyRule.needsNoFence(threads, first, second)) {
      return true;
    }
    return (base(a, b) || ProxyRule.canBeBridged(first, second))
        && ProxyRule.preserved(
            threads, a, b, proxyFences, execution::event, this::base, link::reaches);
  }

  /** Causality between accesses of one cell: proxy-preserved, perhaps after an observation. */
  @Override
  public boolean causes(int a, int b) {
    budget.poll();
    if (PhaseNotes.isNote(execution.threads(), execution.event(a))) {
      performed = performed == null ? ProgramOrder.withReadsFrom(execution) : performed;
      return performed.reaches(a, b) && !performed.reaches(b, a);
    } else if (proxyPreserved(a, b)) {
      return true;
    }
    if (execution.event(a).isWrite()) {
      for (int read : observersOf(a)) {
        if (proxyPreserved(read, b)) {
          return true;
        }
      }
    }
    return false;
  }

  /**
   * The events that no cycle leads to, in an order that base causality agrees with; low ranks go
   * first where it allows.
   */
  IntList linearised(IntUnaryOperator rank) {
    return base.sorted(rank);
  }

  /** Of one thread's like reads only the first, as it is before all that the others are before. */
  IntList observersOf(int write) {
    if (observers[write] == null) {
      for (int other : execution.writesAt(write)) {
        observers[other] = new IntArrayList();
      }
      for (int read : execution.accesses(execution.event(write).access().cell())) {
        budget.poll();
        for (int observed : source(read) >= 0 ? observedBy(read) : IntList.of()) {
          IntList known = requireNonNull(observers[observed]);
          if (known.isEmpty() || !areAlike(known.getInt(known.size() - 1), read)) {
            known.add(read);
          }
        }
      }
    }
    return requireNonNull(observers[write]);
  }

  private boolean areAlike(int earlier, int later) {
    Event first = execution.event(earlier);
    Event second = execution.event(later);
    return first.precedes(second)
        && first.access().region() == second.access().region()
        && first.access().mode().proxy() == Proxy.GENERIC
        && second.access().mode().proxy() == Proxy.GENERIC;
  }

  private void addSynchronisation(int read) {
    IntList points = execution.source(read) < 0 ? IntList.of() : acquirePoints(read);
    if (points.isEmpty()) {
      return;
    }
    IntList observed = observedBy(read);
    BitSet heads = new BitSet();
    for (int write : observed) {
      budget.poll();
      releaseHeads(write).forEach((int head) -> heads.set(head));
    }
    // Program order leads from the first point that a head reaches to the later ones.
    for (int head : heads.stream().toArray()) {
      for (int point : points) {
        if (MoralStrength.canSynchronise(
            execution.threads(), execution.event(head), execution.event(point))) {
          synchronise(head, point);
          if (!RestrictedOrder.isRestricted(execution.event(point))) {
            break;
          }
        }
      }
    }
  }

  /** PTX ISA 9.7.13.3: a relaxed arrival ends the release patterns of its thread's fences. */
  private void addRelaxedArrivals(int wait) {
    for (int arrival : execution.arrivals(wait)) {
      Event last = execution.event(arrival);
      if (last.isRelaxedArrival()
          && last.meets(SyncPoint.Kind.CLUSTER_BARRIER)
          && fencing.get(last.thread())) {
        for (int head : execution.ofThread(last.thread())) {
          Event first = execution.event(head);
          if (isFence(first)
              && first.precedes(last)
              && MoralStrength.order(first).releases()
              && MoralStrength.scope(first).includes(Scope.CLUSTER)) {
            synchronise(head, wait);
          }
        }
      }
    }
  }

  private void synchronise(int head, int point) {
    if (RestrictedOrder.isRestricted(execution.event(head))
        || RestrictedOrder.isRestricted(execution.event(point))) {
      restricted.add(head, point);
    } else {
      base.add(head, point);
    }
  }

  private static boolean isFence(Event event) {
    return event.action() instanceof Action.Fence || RestrictedOrder.isRestricted(event);
  }

  /**
   * Patterns through the fabric can also run into and out of transfers, and across barriers. Adds
   * those that are base causality, and returns those that are only links.
   */
  private List<Orders.Edge> addFabricSynchronisation() {
    Threads threads = execution.threads();
    CausalGraph carries = new CausalGraph(execution, wait -> Fabric.carriesPatterns(threads, wait));
    int[] releases =
        IntStream.range(0, execution.size())
            .filter(id -> Fabric.isReleaseFence(execution.event(id)))
            .toArray();
    int[] acquires =
        IntStream.range(0, execution.size())
            .filter(id -> Fabric.isAcquireFence(execution.event(id)))
            .toArray();
    List<Orders.Edge> links = new ArrayList<>();
    for (int id = 0; id < execution.size(); id++) {
      int read = id;
      if (!MoralStrength.startsAcquirePattern(execution.event(read))) {
        continue;
      }
      for (int write : observedBy(read)) {
        budget.poll();
        int[] heads =
            IntStream.concat(
                    releaseHeads(write).intStream(),
                    Arrays.stream(releases).filter(fence -> carries.reaches(fence, write)))
                .toArray();
        int[] points =
            IntStream.concat(
                    acquirePoints(read).intStream(),
                    Arrays.stream(acquires).filter(fence -> carries.reaches(read, fence)))
                .toArray();
        for (int head : heads) {
          for (int point : points) {
            switch (Fabric.synchronisation(
                threads,
                execution.event(head),
                execution.event(write),
                execution.event(read),
                execution.event(point))) {
              case BASE -> base.add(head, point);
              case LINK -> links.add(new Orders.Edge(head, point));
              case NONE -> {}
            }
          }
        }
      }
    }
    return links;
  }

  /** The fences of an access's thread, and its like accesses of that address, that pass a test. */
  private IntList patternEnds(int access, Predicate<Event> test) {
    Event anchor = execution.event(access);
    IntList ends = new IntArrayList();
    IntList own = execution.ofThread(anchor.thread());
    IntList ofCell = execution.accesses(anchor.access().cell());
    for (int id : (fencing.get(anchor.thread()) || own.size() < ofCell.size()) ? own : ofCell) {
      Event event = execution.event(id);
      boolean alike =
          event.isAccess()
              && event.thread() == anchor.thread()
              && event.isWrite() == anchor.isWrite()
              && MoralStrength.sameAddress(event.access(), anchor.access());
      if ((alike || isFence(event)) && test.test(event)) {
        ends.add(id);
      }
    }
    return ends;
  }
}
