package dev.fenceline.internal.engine.simulate;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The one event queue. Of turns at the same time, the one that was booked first comes first. */
final class Agenda {
  /** A thread's turn, or something else to do at a time. */
  static final class Turn {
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
  }

  private static final int ARITY = 4;

  /** A heap of turns. Their times lie beside it, so that sifting seldom has to look at one. */
  private Turn[] turns = new Turn[16];

  private long[] times = new long[turns.length];
  private int size;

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
      push(turn);
    }
    latest = turn;
  }

  /** Whether a thread's time is before every turn, so that it may simply go on. */
  boolean isFirst(SimulatedThread runner) {
    return due != null ? runner.time < due.time : size == 0 || runner.time < times[0];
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
    Turn turn = due != null ? due : size == 0 ? null : pop();
    if (turn != null) {
      due = turn.next;
      turn.next = null;
      latest = turn.number == booked - 1 ? null : latest;
    }
    return turn;
  }

  /** The turn is the newest, so it goes after those of its time. */
  private void push(Turn turn) {
    if (size == turns.length) {
      turns = Arrays.copyOf(turns, 2 * size);
      times = Arrays.copyOf(times, 2 * size);
    }
    int at = size++;
    for (; at > 0 && times[(at - 1) / ARITY] > turn.time; at = (at - 1) / ARITY) {
      move((at - 1) / ARITY, at);
    }
    turns[at] = turn;
    times[at] = turn.time;
  }

  private Turn pop() {
    Turn first = turns[0];
    int last = --size;
    int at = 0;
    while (ARITY * at + 1 < last) {
      int least = ARITY * at + 1;
      for (int child = least + 1; child <= ARITY * (at + 1) && child < last; child++) {
        least = isBefore(child, least) ? child : least;
      }
      if (isBefore(last, least)) {
        break;
      }
      move(least, at);
      at = least;
    }
    move(last, at);
    Arrays.fill(turns, last, last + 1, null);
    return first;
  }

  private boolean isBefore(int a, int b) {
    return times[a] != times[b] ? times[a] < times[b] : turns[a].number < turns[b].number;
  }

  private void move(int from, int to) {
    turns[to] = turns[from];
    times[to] = times[from];
  }
}
