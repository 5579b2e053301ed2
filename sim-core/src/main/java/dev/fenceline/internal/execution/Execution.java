package dev.fenceline.internal.execution;

import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.longs.Long2ObjectLinkedOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/**
 * What some threads did, and which write each read took: a whole run, or a slice that holds a
 * prefix of each thread. Events are numbered by their position in {@link #events}.
 */
public final class Execution {
  /** The source of a read that takes the initial value. */
  public static final int INITIAL = -1;

  /** The source of an event that is no read, or of a read whose source is left open. */
  public static final int NO_SOURCE = -2;

  private static final int[] NO_EVENTS = {};

  private final Threads threads;
  private final List<Event> events;
  private final int[] sources;
  private final BitSet loose;
  private final int[][] arrivals;
  private final int[][] writesAt;
  private final IntArrayList[] byThread;
  private final Long2ObjectMap<IntList> byCell;

  /**
   * @param events each thread's in its own order; in an order that they can run in, if there is one
   * @param sources for each event, the write that it reads
   * @param arrivals for each wait, the arrivals that it follows
   */
  public Execution(
      Threads threads, List<Event> events, int[] sources, Map<Integer, int[]> arrivals) {
    this.threads = threads;
    this.events = List.copyOf(events);
    this.sources = sources.clone();
    loose = new BitSet();
    this.arrivals = new int[events.size()][];
    byThread = new IntArrayList[threads.count()];
    byCell = new Long2ObjectLinkedOpenHashMap<>();
    Arrays.setAll(byThread, unused -> new IntArrayList());
    for (int id = 0; id < events.size(); id++) {
      Event event = events.get(id);
      this.arrivals[id] = arrivals.getOrDefault(id, NO_EVENTS);
      byThread[event.thread()].add(id);
      if (event.isAccess()) {
        byCell.computeIfAbsent(event.access().cell(), unused -> new IntArrayList()).add(id);
      }
    }
    writesAt = new int[events.size()][];
    for (IntList cell : byCell.values()) {
      int[] writes = cell.intStream().filter(id -> events.get(id).isWrite()).toArray();
      cell.forEach((int id) -> writesAt[id] = writes);
    }
  }

  private Execution(Execution other, int[] sources, BitSet loose) {
    this.loose = loose;
    threads = other.threads;
    events = other.events;
    this.sources = sources;
    arrivals = other.arrivals;
    writesAt = other.writesAt;
    byThread = other.byThread;
    byCell = other.byCell;
  }

  /** The same events, with other reads-from edges. */
  public Execution withSources(IntUnaryOperator sourceOf) {
    return new Execution(this, IntStream.range(0, size()).map(sourceOf).toArray(), loose);
  }

  /** The same, where each of some reads stands for one that takes its source or a later write. */
  public Execution withLooseReads(BitSet reads) {
    return new Execution(this, sources, reads);
  }

  /** The same, where every read stands for itself alone. */
  public Execution exact() {
    return loose.isEmpty() ? this : withLooseReads(new BitSet());
  }

  /** Whether a read synchronises as usual, but is no observation and has no from-read edge. */
  public boolean isLoose(int read) {
    return loose.get(read);
  }

  /** Whether a read is the loose one of an update, which stands for any place in its chain. */
  public boolean isUnordered(int read) {
    return loose.get(read) && event(read).access().role() != Action.Role.PLAIN;
  }

  public boolean hasLooseReads() {
    return !loose.isEmpty();
  }

  public Threads threads() {
    return threads;
  }

  public List<Event> events() {
    return events;
  }

  public int size() {
    return events.size();
  }

  public Event event(int id) {
    return events.get(id);
  }

  /** A thread's events, in order. */
  public IntList ofThread(int thread) {
    return byThread[thread];
  }

  public int id(int thread, int index) {
    return byThread[thread].getInt(index);
  }

  /** The write that a read takes, {@link #INITIAL} or {@link #NO_SOURCE}. */
  public int source(int id) {
    return sources[id];
  }

  /** The arrivals that a wait follows; none for any other event. */
  public IntList arrivals(int id) {
    return IntArrayList.wrap(arrivals[id]);
  }

  /** The accesses of each cell. */
  public Collection<IntList> cells() {
    return byCell.values();
  }

  /** The reads and writes of a cell. */
  public IntList accesses(long cell) {
    return byCell.getOrDefault(cell, IntList.of());
  }

  /** The writes to the cell of an access. The array is shared: do not change it. */
  public int[] writesAt(int access) {
    return writesAt[access];
  }

  /** The read half of an atomic's write, or -1 for any other event. */
  public int readHalf(int id) {
    Event event = event(id);
    return event.isWrite() && event.access().role() != Action.Role.PLAIN
        ? id(event.thread(), event.index() - event.access().parts())
        : -1;
  }

  /** The write half of an atomic's read, or -1 if it has none here. */
  public int writeHalf(int id) {
    Event event = event(id);
    if (!event.isRead()) {
      return -1;
    }
    int index = event.index() + event.access().parts();
    boolean present =
        index < byThread[event.thread()].size() && readHalf(id(event.thread(), index)) == id;
    return present ? id(event.thread(), index) : -1;
  }

  public Site site(int id) {
    return threads.site(event(id).thread(), event(id).pc());
  }
}
