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
  private List<Event> loads = List.of();

  /** For a thread that is at its poll, after the node {@code previous}. */
  Tries(Interpreter interpreter, Graph graph, ThreadState waiter, @Nullable Node previous) {
    this.interpreter = interpreter;
    this.graph = graph;
    this.waiter = waiter;
    this.previous = previous;
  }

  boolean ends(long value) {
    return eventsToEnd(value) > 0;
  }

  /**
   * Whether the thread goes on after one value just as it does after another that ends its wait.
   */
  boolean endsAlike(long value, long taken) {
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
