package dev.fenceline.internal.confirm;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.FenceOrder;
import dev.fenceline.internal.model.Orders;
import dev.fenceline.internal.model.ProgramOrder;
import dev.fenceline.internal.program.TensorCoreAccess;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Proxy;
import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BooleanSupplier;

/**
 * Some events of a recorded run, which can be narrowed until the axioms can get through them. No
 * narrowing loses a path of causality between the events that it is given.
 */
public final class Slice {
  /** The axioms search a graph from each write and fence, and compare the accesses of each cell. */
  private static final double MOST_WORK = 2e9;

  private static final int MOST_EVENTS = 40_000;
  private static final int FEW_EVENTS = 3000;

  private final Threads threads;
  private final RecordedRun run;
  private final BitSet kept = new BitSet();
  private final Int2IntMap ids = new Int2IntOpenHashMap();

  private Slice(Threads threads, RecordedRun run) {
    this.threads = threads;
    this.run = run;
  }

  public static Slice whole(Threads threads, RecordedRun run) {
    Slice slice = new Slice(threads, run);
    slice.kept.set(0, run.size());
    return slice;
  }

  /** Some events, and all that they follow by program order, meetings and reads-from. */
  public static Slice prefix(Threads threads, RecordedRun run, List<Integer> positions) {
    Slice slice = new Slice(threads, run);
    IntArrayList pending = new IntArrayList(positions);
    Set<List<Event>> met = Collections.newSetFromMap(new IdentityHashMap<>());
    Int2IntMap lengths = new Int2IntOpenHashMap();
    while (!pending.isEmpty()) {
      int last = pending.popInt();
      if (last < 0 || slice.kept.get(last)) {
        continue;
      }
      int thread = run.event(last).thread();
      IntList own = run.ofThread(thread);
      int length = lengths.get(thread);
      for (; length < own.size(); length++) {
        int position = own.getInt(length);
        if (position > last
            && !isSameInstruction(run.event(own.getInt(length - 1)), run.event(position))) {
          break;
        }
        slice.kept.set(position);
        pending.add(run.source(position));
        List<Event> arrivals = run.arrivals(position);
        if (arrivals != null && met.add(arrivals)) {
          arrivals.forEach(arrival -> pending.add(run.positionOf(arrival)));
        }
      }
      lengths.put(thread, length);
    }
    return slice;
  }

  /** Whether an event can order others. A record for {@link #narrow} needs all that can. */
  public static boolean canOrder(Threads threads, Event event) {
    if (!event.isAccess()) {
      return !event.meets(SyncPoint.Kind.EXCHANGE);
    }
    Action.Access access = event.access();
    TensorCoreAccess operation = event.tensorCore();
    if (operation != null && operation.isOfWarp()) {
      return false;
    }
    // A transfer is known by its first access.
    return access.mode().order().isStrong()
        || access.mode().proxy() != Proxy.GENERIC
        || access.role() != Action.Role.PLAIN
        || (threads.usesTransfers() && threads.place(event.thread()).agent() > 0);
  }

  /**
   * Narrows a prefix, step by step until that is enough: to synchronisation and the cells at fault,
   * and then to the threads that lie between two culprits.
   */
  public void narrow(List<Integer> culprits, BooleanSupplier enough) {
    // Each of a pipeline's many waiters leaves a note, and the axioms compare every two of those.
    boolean pipelined =
        threads.usesTransfers() && !threads.usesFabric() && kept.cardinality() > FEW_EVENTS;
    if (!pipelined && enough.getAsBoolean()) {
      return;
    }
    Narrowing narrowing = new Narrowing(threads, run, kept, culprits);
    narrowing.dropOtherData();
    if (pipelined) {
      new OtherTransfers(threads, run, kept, culprits).drop();
    }
    narrowing.dropBystanders();
    if (culprits.size() == 2 && !enough.getAsBoolean()) {
      narrowing.dropThreadsOffThePaths();
    }
  }

  /** The number in the last execution built of the event at a position in the record. */
  public int idOf(int position) {
    return ids.get(position);
  }

  /** Whether the axioms can get through what is kept in a few seconds. */
  public boolean isSmall() {
    if (kept.cardinality() > MOST_EVENTS) {
      return false;
    }
    IdentityHashMap<List<Event>, int[]> meetings = new IdentityHashMap<>();
    double edges = 0;
    double roots = 0;
    // For each cell, its accesses, its writes and its atomics.
    Map<Long, double[]> cells = new LinkedHashMap<>();
    for (int position : kept.stream().toArray()) {
      Event event = run.event(position);
      edges += 1 + keptArrivals(position, meetings).length;
      roots += event.isWrite() || event.action() instanceof Action.Fence ? 1 : 0;
      if (event.isAccess()) {
        double[] counts = cells.computeIfAbsent(event.access().cell(), unused -> new double[3]);
        counts[0]++;
        counts[1] += event.isWrite() ? 1 : 0;
        counts[2] += event.isWrite() && event.access().role() != Action.Role.PLAIN ? 1 : 0;
      }
    }
    double compared =
        cells.values().stream()
            .mapToDouble(counts -> counts[0] * counts[0] * counts[1] * (1 + counts[2]))
            .sum();
    return roots * edges + compared <= MOST_WORK;
  }

  /** What is kept, as an execution with the orders that the run chose. */
  public OrderedExecution build() {
    int[] positions = kept.stream().toArray();
    Execution execution = execution(positions);
    if (Arrays.stream(positions).anyMatch(position -> run.source(position) > position)) {
      // A load that completed late goes after its source, unless that closes a cycle.
      IntList order = ProgramOrder.withReadsFrom(execution).sorted(id -> id);
      if (order.size() == positions.length) {
        int[] recorded = positions;
        positions = order.intStream().map(id -> recorded[id]).toArray();
        execution = execution(positions);
      }
    }
    return withOrders(execution, positions);
  }

  private OrderedExecution withOrders(Execution execution, int[] positions) {
    Int2IntMap rank = run.coherenceRanks();
    Causality unordered = new Causality(execution);
    List<Orders.Edge> fenceOrder =
        FenceOrder.pairs(unordered).stream()
            .map(pair -> positions[pair.from()] < positions[pair.to()] ? pair : pair.reversed())
            .toList();
    return new OrderedExecution(
        unordered.withFenceOrder(fenceOrder),
        new Orders(
            (first, second) -> rank.get(positions[first]) < rank.get(positions[second]),
            fenceOrder));
  }

  private Execution execution(int[] positions) {
    for (int id = 0; id < positions.length; id++) {
      ids.put(positions[id], id);
    }
    int[] sources =
        Arrays.stream(positions)
            .map(run::source)
            .map(at -> at < 0 ? at : kept.get(at) ? ids.get(at) : Execution.NO_SOURCE)
            .toArray();
    Map<Integer, int[]> arrivals = new HashMap<>();
    IdentityHashMap<List<Event>, int[]> meetings = new IdentityHashMap<>();
    IdentityHashMap<int[], int[]> numbered = new IdentityHashMap<>();
    Int2ObjectMap<IntArrayList> indices = new Int2ObjectOpenHashMap<>();
    List<Event> events = new ArrayList<>();
    for (int position : positions) {
      if (run.arrivals(position) != null) {
        arrivals.put(
            events.size(),
            numbered.computeIfAbsent(
                keptArrivals(position, meetings),
                all -> Arrays.stream(all).map(this::idOf).toArray()));
      }
      Event event = run.event(position);
      events.add(
          renumbered(event, indices.computeIfAbsent(event.thread(), unused -> new IntArrayList())));
    }
    return new Execution(threads, events, sources, arrivals);
  }

  private int[] keptArrivals(int position, IdentityHashMap<List<Event>, int[]> meetings) {
    return meetings.computeIfAbsent(
        Objects.requireNonNullElse(run.arrivals(position), List.of()),
        all ->
            all.stream()
                .mapToInt(run::positionOf)
                .filter(arrival -> arrival >= 0 && kept.get(arrival))
                .toArray());
  }

  /** An execution numbers a thread's events without gaps; {@code earlier} has their old numbers. */
  private static Event renumbered(Event event, IntArrayList earlier) {
    earlier.add(event.index());
    return event.index() == earlier.size() - 1
        ? event
        : new Event(
            event.thread(),
            earlier.size() - 1,
            event.step(),
            event.pc(),
            event.action(),
            event.value(),
            renumbered(event.data(), earlier),
            renumbered(event.address(), earlier),
            renumbered(event.control(), earlier));
  }

  private static Sources renumbered(Sources sources, IntArrayList earlier) {
    Sources left = Sources.NONE;
    for (int i = 0; i < sources.size(); i++) {
      int index = Arrays.binarySearch(earlier.elements(), 0, earlier.size(), sources.get(i));
      left = index < 0 ? left : left.union(Sources.of(index));
    }
    return left;
  }

  private static boolean isSameInstruction(Event event, Event next) {
    return next.step() == event.step()
        || (next.isWrite() && next.access().role() != Action.Role.PLAIN);
  }
}
