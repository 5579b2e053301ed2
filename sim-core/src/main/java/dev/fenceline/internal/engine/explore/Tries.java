package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.ThreadState;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Runs the rest of a wait's try for values that its poll might take. Other loads take the last
 * write that is before them, which {@link FixedLoads} then checks is the only one they can.
 */
final class Tries {
  private final Interpreter interpreter;
  private final Graph graph;
  private final ThreadState waiter;
  private final @Nullable Node previous;
  private final @Nullable RepeatedTries repeated;
  private List<Event> loads = List.of();

  /** For a thread that is at its poll, in a reduction that has a way to be given up. */
  Tries(Interpreter interpreter, Graph graph, ThreadState waiter, Fallback reduction) {
    this(interpreter, graph, List.of(waiter), graph.last(waiter.thread()), reduction);
  }

  /** For a poll that stands for its tries. */
  Tries(Interpreter interpreter, Graph graph, Node poll, Fallback reduction) {
    this(interpreter, graph, poll.tryStates, poll.previous, reduction);
  }

  private Tries(
      Interpreter interpreter,
      Graph graph,
      List<ThreadState> states,
      @Nullable Node previous,
      Fallback reduction) {
    this.interpreter = interpreter;
    this.graph = graph;
    this.previous = previous;
    ThreadState own = states.get(0);
    waiter = own;
    repeated =
        interpreter.isRetriedPoll(own)
            ? new RepeatedTries(
                interpreter, states, () -> reduction.giveUp(graph.threads, List.of(own.next())))
            : null;
  }

  /** Where the thread can be when it begins a try. */
  List<ThreadState> states() {
    return repeated == null ? List.of(waiter) : repeated.states();
  }

  boolean ends(long value) {
    return repeated == null ? eventsToEnd(value) > 0 : repeated.ends(value);
  }

  /**
   * Whether the thread goes on after one value just as it does after another that ends its wait.
   */
  boolean endsAlike(long value, long taken) {
    if (repeated != null) {
      return repeated.endsAlike(value, taken);
    }
    return value == taken
        || (!interpreter.usesPolledValue(waiter)
            && ends(value)
            && eventsToEnd(value) == eventsToEnd(taken));
  }

  /** The reads after the poll in the longest try so far. Any shorter one made the first of them. */
  List<Event> laterLoads() {
    return loads;
  }

  /** 0 if the try fails. */
  private int eventsToEnd(long value) {
    ThreadState state = interpreter.recall(waiter, value);
    int events = 1;
    int reads = 0;
    for (; state.isRunning() && state.waitingSince() == waiter.waitingSince(); events++) {
      Event event = state.next();
      if (event.isRead() && reads++ == loads.size()) {
        loads = new ArrayList<>(loads);
        loads.add(event);
      }
      state = interpreter.recall(state, event.isRead() ? valueOf(event) : event.value());
    }
    return state.hasFailedTry(waiter) ? 0 : events;
  }

  private long valueOf(Event read) {
    List<Node> writes = graph.location(read).writes;
    for (int i = writes.size() - 1; i >= 0; i--) {
      if (writes.get(i).isBeforeWhatFollows(previous)) {
        return writes.get(i).event.value();
      }
    }
    return read.access().initial();
  }
}
