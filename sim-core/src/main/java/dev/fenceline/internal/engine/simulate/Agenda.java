package dev.fenceline.internal.engine.simulate;

import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** The one event queue. Of turns at the same time, the one that was booked first comes first. */
final class Agenda {
  /** A thread's turn, or something else to do at a time. */
  static final class Turn implements Comparable<Turn> {
    private final long time;
    private final long number;
    private final @Nullable SimulatedThread runner;
    private final @Nullable Runnable task;

    /** The turn that was booked next, if it is at the same time, as a barrier's waiters are. */
    private @Nullable Turn next;

    private Turn(
        long time, long number, @Nullable SimulatedThread runner, @Nullable Runnable task) {
      this.time = time;
      this.number = number;
      this.runner = runner;
      this.task = task;
    }

    @Override
    public int compareTo(Turn other) {
      return time != other.time
          ? Long.compare(time, other.time)
          : Long.compare(number, other.number);
    }
  }

  private final PriorityQueue<Turn> turns = new PriorityQueue<>();

  /** The rest of a row of turns that has left the queue. */
  private @Nullable Turn due;

  /** The turn that was booked last, until it is taken. */
  private @Nullable Turn latest;

  private long booked;
  private long now;

  long now() {
    return now;
  }

  /** Gives a thread a turn, unless it has an earlier one. */
  void book(SimulatedThread runner, long time) {
    long at = Math.max(now, Math.max(time, runner.time));
    if (runner.turn == null || runner.turn.time > at) {
      runner.turn = new Turn(at, booked++, runner, null);
      add(runner.turn);
    }
  }

  void at(long time, Runnable task) {
    add(new Turn(Math.max(now, time), booked++, null, task));
  }

  private void add(Turn turn) {
    if (latest != null && latest.time == turn.time) {
      latest.next = turn;
    } else {
      turns.add(turn);
    }
    latest = turn;
  }

  /** Whether a thread's time is before every turn, so that it may simply go on. */
  boolean isFirst(SimulatedThread runner) {
    Turn first = due != null ? due : turns.peek();
    return first == null || runner.time < first.time;
  }

  /** Does the tasks that are due before the next thread's turn, and returns that thread. */
  @SuppressWarnings("ReferenceEquality") // A thread's turn lapses when it gets an earlier one.
  @Nullable SimulatedThread next() {
    for (Turn turn = take(); turn != null; turn = take()) {
      SimulatedThread runner = turn.runner;
      if (turn.task != null) {
        now = turn.time;
        turn.task.run();
      } else if (runner != null && runner.turn == turn) {
        now = turn.time;
        runner.time = now;
        runner.turn = null;
        return runner;
      }
    }
    return null;
  }

  private @Nullable Turn take() {
    Turn turn = due != null ? due : turns.poll();
    if (turn != null) {
      due = turn.next;
      turn.next = null;
      latest = turn.number == booked - 1 ? null : latest;
    }
    return turn;
  }
}
