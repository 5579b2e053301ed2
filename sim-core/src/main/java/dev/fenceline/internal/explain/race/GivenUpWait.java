package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.program.analysis.Loop;

/** Explains a wait that did not end on the wrong value, but reached its limit. */
final class GivenUpWait {
  private GivenUpWait() {}

  /** Returns whether the read is a try of such a wait; {@code awaited} is what it did not see. */
  static boolean explain(ExecutionIndex run, Causes causes, int read, String awaited) {
    Event poll = run.event(read);
    int tries = 0;
    boolean counts = false;
    for (int id : run.execution().ofThread(poll.thread())) {
      Event other = run.event(id);
      if (other.isRead()
          && other.access().cell() == poll.access().cell()
          && run.execution().source(id) == run.execution().source(read)) {
        tries++;
        counts |=
            run.loops(poll.thread())
                .around(other.pc())
                .filter(loop -> loop.kind() == Loop.Kind.COUNTING_WAIT)
                .isPresent();
      }
    }
    if (tries < 2 || !counts) {
      return false;
    }
    causes.show(run.execution().source(read));
    causes.add(
        "The wait reaches its limit: "
            + run.who(read)
            + " finds "
            + run.origin(run.execution().source(read))
            + " in "
            + run.memory(read)
            + " in every try, and nothing makes "
            + awaited
            + " come in time.",
        "Wait here with no limit, or with one that traps after well over a millisecond. A thread that gives up must not use what it was waiting for.",
        read);
    return true;
  }
}
