package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.ProxyRule;
import java.util.ArrayList;
import java.util.List;

/**
 * Lets the reductions take a wait with several loads for a wait with one, while each of the others
 * has the same single source in every try: a pointer to the flag, the value awaited, an abort word.
 *
 * <p>So it is while each write of such a word is before the wait, in a chain, or after it. That is
 * checked as nodes are added, and when it fails the search restarts without this rule for that
 * flag.
 */
final class FixedLoads {
  private final Interpreter interpreter;
  private final Reductions reductions;

  FixedLoads(Interpreter interpreter, Reductions reductions) {
    this.interpreter = interpreter;
    this.reductions = reductions;
  }

  /** Whether a thread is at the one read that decides whether its wait ends. */
  boolean isAtPoll(ThreadState state) {
    if (interpreter.isRetriedPoll(state)) {
      return true;
    }
    return interpreter.isPoll(state)
        && (interpreter.isSolePoll(state)
            || reductions.fixedLoads.allow(interpreter.threads(), state.next().access()));
  }

  /** Makes a poll that is about to be added stand for the tries that have been run for it. */
  void standFor(Graph graph, Node poll, ThreadState waiter, Tries tries) {
    poll.waiter = waiter;
    poll.tryStates = tries.states();
    if (interpreter.isSolePoll(waiter) || interpreter.isRetriedPoll(waiter)) {
      return;
    }
    List<Event> loads = new ArrayList<>(tries.laterLoads());
    Node beforeTry = poll.previous;
    for (;
        beforeTry != null && beforeTry.event.index() >= waiter.waitingSince();
        beforeTry = beforeTry.previous) {
      if (beforeTry.event.isRead()) {
        loads.add(beforeTry.event);
      }
    }
    for (Event load : loads) {
      Location location = graph.location(load);
      require(location.isChain() && !location.isCounter(), poll);
      require(!location.writes.isEmpty() || !Misuses.needsWrite(graph.threads, load), poll);
      for (Node write : location.writes) {
        require(
            write.isBeforeWhatFollows(beforeTry)
                && ProxyRule.needsNoFence(graph.threads, write.event, load),
            poll);
      }
    }
    poll.fixedLoads = loads;
  }

  /** Checks a write that has just been added. */
  void added(Graph graph, Node write) {
    for (Node poll : graph.location(write.event).fixedFor) {
      for (Event load : poll.fixedLoads) {
        require(
            load.access().cell() != write.event.access().cell()
                || (poll.isBaseBefore(write)
                    && ProxyRule.needsNoFence(graph.threads, load, write.event)),
            poll);
      }
    }
  }

  private void require(boolean condition, Node poll) {
    if (!condition) {
      throw reductions.fixedLoads.giveUp(interpreter.threads(), List.of(poll.event));
    }
  }
}
