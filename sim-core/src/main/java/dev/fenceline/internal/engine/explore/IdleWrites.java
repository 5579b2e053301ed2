package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.interpreter.Waiting;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Checks the writes of the passes that threads spin in, where those are taken for wasted although
 * they write. No thread may be able to tell whether such a pass is made once more.
 */
final class IdleWrites {
  private static final int MOST_EVENTS = 16;
  private static final String SEEN =
      "each try of this wait writes a word that other threads use meanwhile, which is not explored";

  private final Interpreter interpreter;
  private final Graph graph;

  private IdleWrites(Interpreter interpreter, Graph graph) {
    this.interpreter = interpreter;
    this.graph = graph;
  }

  /** For a graph that cannot grow. Returns false, and tells the tally, if some thread can. */
  static boolean areUnseen(Interpreter interpreter, Graph graph, SearchResults tally) {
    IdleWrites check = new IdleWrites(interpreter, graph);
    for (Node write : interpreter.waiting() == Waiting.WIDE ? graph.nodes : List.<Node>of()) {
      if (write.event.isWrite() && check.isWasted(write) && !check.isUnseen(write)) {
        tally.gap(Point.of(write.event), SEEN);
        return false;
      }
    }
    return true;
  }

  private boolean isWasted(Node node) {
    ThreadState state = requireNonNull(graph.state(node.thread()));
    return state.status() == ThreadState.Status.SPINNING
        && node.event.index() >= state.waitingSince();
  }

  private boolean isUnseen(Node write) {
    Location location = graph.location(write.event);
    Node half = write.readHalf();
    if (half == null) {
      boolean oneValue =
          location.writes.stream()
              .allMatch(other -> !isWasted(other) || other.event.value() == write.event.value());
      return Stream.concat(location.writes.stream(), location.reads.stream())
          .allMatch(other -> cannotTell(other, write, oneValue));
    }
    return half.event.value() == write.event.value()
        || location.reads.stream()
            .filter(read -> read.source == write || isWasted(read))
            .allMatch(read -> failsAlike(read, half.event.value(), write.event.value()));
  }

  /**
   * A store that comes again changes nothing for those who keep step with it, or who see one value.
   */
  private boolean cannotTell(Node other, Node store, boolean oneValue) {
    return other == store
        || other.isBaseBefore(store)
        || (store.isBaseBefore(other) && isWasted(other))
        || (oneValue && (other.event.isRead() || other.event.value() == store.event.value()));
  }

  /**
   * Whether a read does the same with the value that an exchange took as with the one that it left.
   */
  private boolean failsAlike(Node read, long taken, long left) {
    ThreadState before =
        read.previous == null ? interpreter.start(read.thread()) : read.previous.after;
    if (before == null || read.event.access().parts() != 1) {
      return false;
    } else if (interpreter.overwritesBlindly(read.event)) {
      return true;
    }
    ThreadState first = nextTry(before, taken);
    ThreadState second = nextTry(before, left);
    return first != null
        && second != null
        && ((first.isRunning() && second.isRunning())
            ? interpreter.areAlike(first, second)
            : spins(first, taken) && spins(second, left));
  }

  private boolean spins(ThreadState from, long value) {
    ThreadState state = from;
    for (int tries = 0; state != null && state.isRunning() && tries < MOST_EVENTS; tries++) {
      state = nextTry(state, value);
    }
    return state != null && state.status() == ThreadState.Status.SPINNING;
  }

  /** The thread when it spins or polls the word again; null if it does anything else. */
  private @Nullable ThreadState nextTry(ThreadState from, long value) {
    long cell = from.next().access().cell();
    ThreadState state = interpreter.recall(from, value);
    for (int events = 0; state.isRunning() && events < MOST_EVENTS; events++) {
      Event next = state.next();
      if (next.isRead() && next.access().cell() == cell && interpreter.isPolling(state)) {
        return state;
      } else if (!state.isMidAtomic() && !(next.action() instanceof Action.Fence)) {
        return null;
      }
      state = interpreter.recall(state, next.value());
    }
    return state.status() == ThreadState.Status.SPINNING ? state : null;
  }
}
