package dev.fenceline.internal.confirm;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.Sources;
import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.longs.Long2ObjectLinkedOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The events of one run, or some of them, with the orders that the run chose. An event's position
 * is its place in the record. The order of {@code fence.sc} is that of their positions.
 */
public final class RecordedRun {
  /** The position of an event that was left out. */
  public static final int LEFT_OUT = Execution.NO_SOURCE;

  private final List<Event> events = new ArrayList<>();
  private final IntList sources = new IntArrayList();
  private final Int2ObjectMap<List<Event>> arrivals = new Int2ObjectOpenHashMap<>();
  private final Int2ObjectMap<IntList> byThread = new Int2ObjectOpenHashMap<>();

  /** The writes of each cell, in coherence order. */
  private final Long2ObjectMap<IntList> coherence = new Long2ObjectLinkedOpenHashMap<>();

  /** Adds an event after the earlier ones of its thread, and returns its position. */
  public int add(Event event) {
    byThread.computeIfAbsent(event.thread(), unused -> new IntArrayList()).add(events.size());
    events.add(event);
    sources.add(Execution.NO_SOURCE);
    return events.size() - 1;
  }

  /** Gives a read its value and its source: a position, or {@link Execution#INITIAL}. */
  public void reads(int position, Event read, int source) {
    events.set(position, read);
    sources.set(position, source);
  }

  /** Puts a write right after another in coherence order; if that has no position, first. */
  public void writes(int position, int after) {
    IntList order =
        coherence.computeIfAbsent(event(position).access().cell(), unused -> new IntArrayList(2));
    order.add(after < 0 ? 0 : order.lastIndexOf(after) + 1, position);
  }

  /** Gives a wait its arrivals. The waits of one meeting share the list. */
  public void follows(int position, List<Event> followed) {
    arrivals.put(position, followed);
  }

  public int size() {
    return events.size();
  }

  public Event event(int position) {
    return events.get(position);
  }

  /** Whether some write to a cell is in the record. */
  public boolean hasWrite(long cell) {
    return coherence.containsKey(cell);
  }

  /** The position of what a thread did at a step; for an access, of its part in a cell. */
  public int positionOf(Event like, long cell) {
    for (int position : ofThread(like.thread())) {
      Event event = event(position);
      if (event.step() == like.step() && (!event.isAccess() || event.access().cell() == cell)) {
        return position;
      }
    }
    throw new IllegalArgumentException("the record lacks " + like);
  }

  /** The cell of an access, and those of the recorded reads that an event was computed from. */
  public LongSet cellsBehind(int position) {
    Event event = event(position);
    if (event.isAccess()) {
      return LongSet.of(event.access().cell());
    }
    LongSet cells = new LongOpenHashSet();
    Sources inputs = event.data().union(event.address()).union(event.control());
    for (int i = 0; i < inputs.size(); i++) {
      int input = positionOf(event.thread(), inputs.get(i));
      if (input >= 0 && event(input).isAccess()) {
        cells.add(event(input).access().cell());
      }
    }
    return cells;
  }

  int source(int position) {
    return sources.getInt(position);
  }

  @Nullable List<Event> arrivals(int position) {
    return arrivals.get(position);
  }

  IntList ofThread(int thread) {
    return byThread.getOrDefault(thread, IntList.of());
  }

  /** The position of a thread's event, or {@link #LEFT_OUT}. */
  int positionOf(int thread, int index) {
    IntList own = ofThread(thread);
    int low = 0;
    int high = Math.min(index, own.size() - 1);
    // Where nothing was left out, the first look finds it.
    for (int middle = high; low <= high; middle = (low + high) >>> 1) {
      int found = event(own.getInt(middle)).index();
      if (found == index) {
        return own.getInt(middle);
      }
      low = found < index ? middle + 1 : low;
      high = found > index ? middle - 1 : high;
    }
    return LEFT_OUT;
  }

  int positionOf(Event event) {
    return positionOf(event.thread(), event.index());
  }

  /** For the position of each write, a number that grows along its cell's coherence order. */
  Int2IntMap coherenceRanks() {
    Int2IntMap ranks = new Int2IntOpenHashMap();
    coherence
        .values()
        .forEach(writes -> writes.forEach((int write) -> ranks.put(write, ranks.size())));
    return ranks;
  }
}
