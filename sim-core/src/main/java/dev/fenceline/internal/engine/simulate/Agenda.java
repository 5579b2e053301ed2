package dev.fenceline.internal.engine.simulate;

import java.util.PriorityQueue;
import org.jspecify.annotations.Nullable;

/** The one event queue. Of turns at the same time, the one that was booked first comes first. */
final class Agenda {
  /** A thread's turn, or something else to do at a time. */
  record Turn(long time, long number, @Nullable SimulatedThread runner, @Nullable Runnable task)
      implements Comparable<Turn> {
    @Override
    public int compareTo(Turn other) {
      return time != other.time
          ? Long.compare(time, other.time)
          : Long.compare(number, other.number);
    }
  }

  private final PriorityQueue<Turn> turns = new PriorityQueue<>();
  private long booked;
  private long now;

  long now() {
    return now;
  }

  /** Gives a thread a turn, unless it has an earlier one. */
  void book(SimulatedThread runner, long time) {
    long at = Math.max(now, Math.max(time, runner.time));
    if (runner.turn == null || runner.turn.time() > at) {
      runner.turn = new Turn(at, booked++, runner, null);
      turns.add(runner.turn);
    }
  }

  void at(long time, Runnable task) {
    turns.add(new Turn(Math.max(now, time), booked++, null, task));
  }

  /** Whether a thread's time is before every turn, so that it may simply go on. */
  boolean isFirst(SimulatedThread runner) {
    return turns.isEmpty() || runner.time < turns.element().time();
  }

  /** Does the tasks that are due before the next thread's turn, and returns that thread. */
  @Nullable SimulatedThread next() {
    for (Turn turn = turns.poll(); turn != null; turn = turns.poll()) {
      SimulatedThread runner = turn.runner();
      if (turn.task() != null) {
        now = turn.time();
        turn.task().run();
      } else if (runner != null && runner.turn != null && runner.turn.number() == turn.number()) {
        now = turn.time();
        runner.time = now;
        runner.turn = null;
        return runner;
      }
    }
    return null;
  }
}
