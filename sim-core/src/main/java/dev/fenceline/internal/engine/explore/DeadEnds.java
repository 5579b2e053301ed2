package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.MoralStrength;
import java.util.List;

/** Recognises graphs below which there is nothing that is not also found elsewhere. */
final class DeadEnds {
  private DeadEnds() {}

  /** Whether a stale read that fails a thread's wait would be a dead end with nothing to report. */
  static boolean failsHarmlessly(Interpreter interpreter, ThreadState state, List<Node> writes) {
    if (writes.isEmpty()
        || !interpreter.isSolePoll(state)
        || Misuses.needsWrite(interpreter.threads(), state.next())) {
      return false;
    }
    for (Node write : writes) {
      if (!MoralStrength.morallyStrong(interpreter.threads(), write.event, state.next())) {
        return false;
      }
    }
    return true;
  }

  /**
   * Whether a thread has just blocked because of a stale read. That read is never revisited, nor
   * are those before it, so the thread stays blocked, and unfairly.
   */
  static boolean spinsForGood(Graph graph, Node last) {
    ThreadState state = last.after;
    if (state.status() != ThreadState.Status.SPINNING) {
      return false;
    }
    boolean doomed = false;
    boolean laterRead = false;
    for (Node node = last;
        node != null && node.event.index() >= state.waitingSince();
        node = node.previous) {
      Event event = node.event;
      if (event.isWrite() || event.action() instanceof Action.Wait) {
        // Other threads follow these, and can carry the stale read past a revisit.
        return false;
      }
      if (!doomed) {
        doomed =
            node.stale
                && (!laterRead || event.index() >= state.spinSettledAt())
                && !isOnlyRepeated(graph, node);

        // What an acquire takes would change which later reads race.
        if (!doomed && laterRead && MoralStrength.order(event).acquires()) {
          return false;
        }
        laterRead |= event.isRead();
      }
    }
    return doomed;
  }

  /** Whether what follows a read's source may be spinners' own writes, which leave a hang fair. */
  static boolean isOnlyRepeated(Graph graph, Node read) {
    for (Node write : graph.location(read.event).writes) {
      Node half = write.readHalf();
      boolean repeats = half != null && half.event.value() == write.event.value();
      if (!repeats && (read.source == null || graph.cause.causes(read.source, write))) {
        return false;
      }
    }
    return true;
  }
}
