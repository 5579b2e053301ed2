package dev.fenceline.internal.engine.simulate;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.model.Axioms;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.FenceOrder;
import dev.fenceline.internal.model.Orders;
import dev.fenceline.internal.model.ProgramOrder;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Some of a recorded run as the axioms see it, with the orders that the run itself chose. */
final class Slice {
  /** The axioms search a graph from each write and fence, and compare the accesses of each cell. */
  private static final double MOST_WORK = 2e9;

  private static final int MOST_EVENTS = 40_000;

  private final Threads threads;
  private final Log log;
  private final Int2ObjectMap<IntList> byThread = new Int2ObjectOpenHashMap<>();
  private final BitSet kept = new BitSet();
  private final int[] ids;

  /** An empty slice. */
  Slice(Threads threads, Log log) {
    this.threads = threads;
    this.log = log;
    ids = new int[log.events.size()];
    for (int position = 0; position < ids.length; position++) {
      byThread
          .computeIfAbsent(log.events.get(position).thread(), unused -> new IntArrayList())
          .add(position);
    }
  }

  /** The position in the log of a fault, or of an access of the given cell. */
  int positionOf(ClockedEvent act, long cell) {
    return byThread
        .get(act.thread)
        .intStream()
        .filter(position -> log.events.get(position).step() == act.step)
        .filter(
            position ->
                !act.event.isAccess()
                    || (log.events.get(position).access().cell() == cell
                        && log.events.get(position).isWrite() == act.event.isWrite()))
        .findFirst()
        .orElseThrow();
  }

  /** The number in the last execution built of the event at a position in the log. */
  int idOf(int position) {
    return ids[position];
  }

  void keepAll() {
    kept.set(0, ids.length);
  }

  /** Keeps some events and all that they follow. */
  void keepPrefixOf(List<Integer> positions) {
    kept.clear();
    IntArrayList pending = new IntArrayList(positions);
    Set<List<Event>> met = Collections.newSetFromMap(new IdentityHashMap<>());
    while (!pending.isEmpty()) {
      int position = pending.popInt();
      if (position < 0 || kept.get(position)) {
        continue;
      }
      kept.set(position);
      Event event = log.events.get(position);
      IntList own = byThread.get(event.thread());
      pending.add(log.sources.getInt(position));
      if (event.index() > 0) {
        pending.add(own.getInt(event.index() - 1));
      }
      if (event.index() + 1 < own.size()
          && isSameInstruction(event, log.events.get(own.getInt(event.index() + 1)))) {
        pending.add(own.getInt(event.index() + 1));
      }
      List<Event> arrivals = log.arrivals.get(position);
      if (arrivals != null && met.add(arrivals)) {
        arrivals.forEach(arrival -> pending.add(positionOf(arrival)));
      }
    }
  }

  /** Whether the axioms can get through what is kept in a few seconds. */
  boolean isSmall() {
    double edges = 0;
    double roots = 0;
    // For each cell, its accesses, its writes and its atomics.
    Map<Long, double[]> cells = new LinkedHashMap<>();
    for (int position : kept.stream().toArray()) {
      Event event = log.events.get(position);
      edges += 1 + log.arrivals.getOrDefault(position, List.of()).size();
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
    return kept.cardinality() <= MOST_EVENTS && roots * edges + compared <= MOST_WORK;
  }

  /** What is kept, as an execution with the orders that the run chose. */
  Checked build() {
    int[] positions = kept.stream().toArray();
    Execution execution = execution(positions);
    if (Arrays.stream(positions).anyMatch(position -> log.sources.getInt(position) > position)) {
      // A load that completed late goes after its source, unless that closes a cycle.
      IntList order = ProgramOrder.withReadsFrom(execution).sorted(id -> id);
      if (order.size() == positions.length) {
        int[] logged = positions;
        positions = order.intStream().map(id -> logged[id]).toArray();
        execution = execution(positions);
      }
    }
    return withOrders(execution, positions);
  }

  /** An execution, and causality under its fence order. */
  record Checked(Causality causality, Orders orders) {
    Execution execution() {
      return causality.execution();
    }

    Optional<Axioms.Axiom> firstBroken(MemoryModel model) {
      return new Axioms(causality, orders).firstBroken(Axioms.of(model));
    }
  }

  private Checked withOrders(Execution execution, int[] positions) {
    Int2IntOpenHashMap rank = new Int2IntOpenHashMap();
    log.coherence
        .values()
        .forEach(writes -> writes.forEach((int write) -> rank.put(write, rank.size())));
    Causality unordered = new Causality(execution);
    List<Orders.Edge> fenceOrder =
        FenceOrder.pairs(unordered).stream()
            .map(pair -> positions[pair.from()] < positions[pair.to()] ? pair : pair.reversed())
            .toList();
    return new Checked(
        unordered.withFenceOrder(fenceOrder),
        new Orders(
            (first, second) -> rank.get(positions[first]) < rank.get(positions[second]),
            fenceOrder));
  }

  private Execution execution(int[] positions) {
    for (int id = 0; id < positions.length; id++) {
      ids[positions[id]] = id;
    }
    int[] sources =
        Arrays.stream(positions)
            .map(log.sources::getInt)
            .map(source -> source < 0 ? source : ids[source])
            .toArray();
    Map<Integer, int[]> arrivals = new HashMap<>();
    IdentityHashMap<List<Event>, int[]> shared = new IdentityHashMap<>();
    for (int position : positions) {
      List<Event> followed = log.arrivals.get(position);
      if (followed != null) {
        arrivals.put(
            ids[position],
            shared.computeIfAbsent(
                followed,
                all -> all.stream().mapToInt(arrival -> ids[positionOf(arrival)]).toArray()));
      }
    }
    return new Execution(
        threads, Arrays.stream(positions).mapToObj(log.events::get).toList(), sources, arrivals);
  }

  private int positionOf(Event event) {
    return byThread.get(event.thread()).getInt(event.index());
  }

  private static boolean isSameInstruction(Event event, Event next) {
    return next.step() == event.step()
        || (next.isWrite() && next.access().role() != Action.Role.PLAIN);
  }
}
