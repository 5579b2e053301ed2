package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import it.unimi.dsi.fastutil.longs.Long2ObjectLinkedOpenHashMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Counts and hashes a run's events, and keeps the first so many of them for the axioms. */
final class Log {
  /** The position of an event that was not kept. */
  static final int NOT_KEPT = -3;

  private final int room;
  final List<Event> events = new ArrayList<>();

  /** For each event kept, the position of the write that it reads, as in {@link Execution}. */
  final IntList sources = new IntArrayList();

  /** The arrivals that each wait follows. */
  final Map<Integer, List<Event>> arrivals = new HashMap<>();

  /** The writes of each cell, in coherence order. */
  final Long2ObjectMap<IntList> coherence = new Long2ObjectLinkedOpenHashMap<>();

  private long size;
  private long hash;

  /** A run that has room for events ends once it is used up. */
  Log(int room) {
    this.room = room;
  }

  long size() {
    return size;
  }

  long hash() {
    return hash;
  }

  boolean isFull() {
    return room > 0 && size > room;
  }

  /** Returns the event's position. */
  int add(Event event, long time) {
    size++;
    hash = SeededHash.mix(hash + time, (long) event.thread() << 32 | event.pc(), event.value());
    if (room == 0) {
      return NOT_KEPT;
    }
    events.add(event);
    sources.add(Execution.NO_SOURCE);
    return events.size() - 1;
  }

  int read(Event event, @Nullable Write source, long time) {
    int position = add(event, time);
    retake(position, event, source);
    return position;
  }

  /** Gives a read another source. */
  void retake(int position, Event event, @Nullable Write source) {
    hash += source == null ? 0 : source.number;
    if (room > 0) {
      events.set(position, event);
      sources.set(position, source == null ? Execution.INITIAL : source.logged);
    }
  }

  void write(Write write, @Nullable Write after, long time) {
    write.logged = add(write.event, time);
    if (room > 0) {
      IntList order =
          coherence.computeIfAbsent(write.event.access().cell(), unused -> new IntArrayList());
      order.add(after == null ? 0 : order.lastIndexOf(after.logged) + 1, write.logged);
    }
  }

  void passed(Event wait, List<Event> followed, long time) {
    int position = add(wait, time);
    if (room > 0) {
      arrivals.put(position, followed);
    }
  }
}
