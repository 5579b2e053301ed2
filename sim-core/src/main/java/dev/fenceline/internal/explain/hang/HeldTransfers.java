package dev.fenceline.internal.explain.hang;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Stall;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.report.Diagnosis;
import java.util.List;
import java.util.Optional;

/** The fabric operations that, in one execution, wait for a submit that never comes. */
final class HeldTransfers {
  private HeldTransfers() {}

  /** Names the first of them, if a stalled thread has one. */
  static Optional<Diagnosis.Link> of(ExecutionIndex run, List<Stall> stalls) {
    for (Stall stall : stalls) {
      Event last = null;
      for (int id : run.execution().ofThread(stall.thread())) {
        last = run.instruction(id) instanceof Instruction.Transfer ? run.event(id) : last;
      }
      // One that starts goes on, after its choice, to count itself on its mbarrier.
      if (last != null && last.action() instanceof Action.Choice) {
        String issue = Words.line(run.site(last.thread(), last.pc()));
        return Optional.of(
            new Diagnosis.Link(
                "The fabric operation at "
                    + issue
                    + " need not move until it is submitted, and "
                    + run.names().thread(stall.thread())
                    + " waits before it submits.",
                "Call submit (fabric.submit) after " + issue + ", before the wait.",
                null));
      }
    }
    return Optional.empty();
  }
}
