package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Restart;
import dev.fenceline.internal.interpreter.ThreadState;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Runs the tries of a poll that is in no plain wait: the compiler has peeled it off, or the wait
 * counts. A try fails if it leads to a poll of the same word, and a value ends the wait if it leads
 * to one state from wherever failed tries can leave the thread.
 */
final class RepeatedTries {
  private static final int MOST_STATES = 24;

  /** The accesses and fences of a try that ends the wait, and the thread after them. */
  private record End(List<Action> actions, ThreadState state) {}

  private final Interpreter interpreter;
  private final Supplier<Restart> giveUp;
  private final List<ThreadState> states;
  private final LongSet failing = new LongOpenHashSet();
  private int closed;

  /** The first of the states is the thread's own; it has not failed any try. */
  RepeatedTries(Interpreter interpreter, List<ThreadState> states, Supplier<Restart> giveUp) {
    this.interpreter = interpreter;
    this.states = new ArrayList<>(states);
    this.giveUp = giveUp;
  }

  List<ThreadState> states() {
    return List.copyOf(states);
  }

  boolean ends(long value) {
    End end = run(states.get(0), value);
    if (end != null) {
      require(endsIn(value, end));
      return true;
    }
    closed = failing.add(value) ? 0 : closed;
    for (; closed < states.size(); closed++) {
      for (long each : failing) {
        require(run(states.get(closed), each) == null);
      }
    }
    return false;
  }

  boolean endsAlike(long value, long taken) {
    End end = value == taken ? null : run(states.get(0), taken);
    return value == taken || (end != null && endsIn(value, end));
  }

  private boolean endsIn(long value, End end) {
    for (int i = 0; i < states.size(); i++) {
      int known = states.size();
      End other = run(states.get(i), value);
      boolean excused = other == null && states.size() == known && isExcused(states.get(i), value);
      if (!excused
          && (other == null
              || !other.actions().equals(end.actions())
              || !interpreter.areAlike(other.state(), end.state()))) {
        return false;
      }
    }
    return true;
  }

  private boolean isExcused(ThreadState from, long value) {
    return interpreter.recall(from, value).isExcused();
  }

  /** Null if the try fails, or ends in a watchdog. */
  private @Nullable End run(ThreadState from, long value) {
    List<Action> actions = new ArrayList<>(List.of(from.next().action()));
    ThreadState state = interpreter.recall(from, value);
    while (state.isRunning() && state.next().action() instanceof Action.Fence) {
      actions.add(state.next().action());
      state = interpreter.recall(state, 0);
    }
    return fails(from, state) ? null : new End(actions, state);
  }

  private boolean fails(ThreadState from, ThreadState state) {
    if (!state.isRunning()) {
      return state.status() == ThreadState.Status.SPINNING || state.isExcused();
    }
    Event next = state.next();
    if (next.action() instanceof Action.Choice choice && choice.isOfTries()) {
      for (int option = 0; option < choice.options(); option++) {
        require(fails(from, interpreter.recall(state, option)));
      }
      return true;
    }
    boolean again =
        next.isRead()
            && next.access().cell() == from.next().access().cell()
            && next.access().parts() == 1
            && interpreter.isPolling(state);
    // A wait with other accesses is left to the plain search.
    require(
        again || state.waitingSince() < 0 || from.waitingSince() < 0 || !isSameStay(from, state));
    if (again && states.stream().noneMatch(known -> known == state)) {
      states.add(state);
      require(states.size() <= MOST_STATES);
    }
    return again;
  }

  private static boolean isSameStay(ThreadState from, ThreadState state) {
    return from.loopHead() == state.loopHead();
  }

  private void require(boolean condition) {
    if (!condition) {
      throw giveUp.get();
    }
  }
}
