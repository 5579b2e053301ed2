package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.confirm.RecordedRun;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Counts and hashes a run's events, and may record some of them for the axioms. */
final class Log {
  /** A record of more events would take too much memory. */
  private static final int MOST_RECORDED = 4_000_000;

  final RecordedRun recorded = new RecordedRun();
  private final long room;
  private final Predicate<Event> wanted;
  private long size;
  private long hash;

  /** Records nothing. */
  Log() {
    this(0, event -> false);
  }

  /** Records the wanted events of a run that ends soon after it has had {@code room} events. */
  Log(long room, Predicate<Event> wanted) {
    this.room = room;
    this.wanted = wanted;
  }

  long size() {
    return size;
  }

  long hash() {
    return hash;
  }

  boolean isFull() {
    return room > 0 && (size > room || recorded.size() > MOST_RECORDED);
  }

  /** Returns the event's position in the record. */
  int add(Event event, long time) {
    size++;
    hash = SeededHash.mix(hash + time, (long) event.thread() << 32 | event.pc(), event.value());
    // A write that is left out of a cell's record would leave a gap in its coherence order.
    return room > 0
            && (wanted.test(event) || (event.isWrite() && recorded.hasWrite(event.access().cell())))
        ? recorded.add(event)
        : RecordedRun.LEFT_OUT;
  }

  int read(Event event, @Nullable Write source, long time) {
    int position = add(event, time);
    retake(position, event, source);
    return position;
  }

  /** Logs a read of a plain store, or of the initial value. */
  void readOf(Event event, @Nullable PlainStore source, long time) {
    int position = add(event, time);
    hash += source == null ? 0 : source.number;
    if (position >= 0) {
      recorded.reads(
          position, event, source == null ? Execution.INITIAL : source.logged(event.access()));
    }
  }

  /** Logs one part of a plain store. */
  void store(Event event, PlainStore store, @Nullable PlainStore after, long time) {
    int position = add(event, time);
    if (position >= 0) {
      store.log(event.access(), position);
      recorded.writes(position, after == null ? Execution.INITIAL : after.logged(event.access()));
    }
  }

  /** Gives a read another source. */
  void retake(int position, Event event, @Nullable Write source) {
    hash += source == null ? 0 : source.number;
    if (position >= 0) {
      recorded.reads(position, event, source == null ? Execution.INITIAL : source.logged);
    }
  }

  void write(Write write, @Nullable Write after, long time) {
    write.logged = add(write.event, time);
    if (write.logged >= 0) {
      recorded.writes(write.logged, after == null ? Execution.INITIAL : after.logged);
    }
  }

  void passed(Event wait, List<Event> followed, long time) {
    int position = add(wait, time);
    if (position >= 0) {
      recorded.follows(position, followed);
    }
  }
}
