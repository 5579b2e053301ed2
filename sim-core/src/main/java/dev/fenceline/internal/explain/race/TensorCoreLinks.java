package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.model.Causality;
import dev.fenceline.internal.model.Digraph;
import dev.fenceline.internal.model.ProgramOrder;
import dev.fenceline.internal.model.TensorCoreOrder;
import dev.fenceline.internal.program.Instruction.RestrictedFence;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.TensorCoreAccess;

/** Names the wait, the commit or the fence that is missing after a tcgen05 operation. */
final class TensorCoreLinks {
  private final ExecutionIndex run;
  private final Causes causes;
  private final Digraph leads;
  private final TensorCoreOrder<Integer> order;

  TensorCoreLinks(ExecutionIndex run, Causes causes) {
    this.run = run;
    this.causes = causes;
    // Synchronisation of any strength will do between the fences, so any chain of events counts.
    leads = ProgramOrder.withReadsFrom(run.execution());
    order = new Causality(run.execution(), run.budget()).tensorCores(leads::reaches);
  }

  static boolean concern(ExecutionIndex run, int one, int other) {
    return run.event(one).tensorCore() != null || run.event(other).tensorCore() != null;
  }

  /** Which of two accesses seems meant to come first. A read that has other data is the earlier. */
  int first(int one, int other) {
    if (leads.reaches(one, other) || leads.reaches(other, one)) {
      return leads.reaches(one, other) ? one : other;
    } else if (run.event(one).isWrite() == run.event(other).isWrite()) {
      return Math.min(one, other);
    }
    int read = run.event(one).isRead() ? one : other;
    return run.execution().source(read) >= 0 ? read : one + other - read;
  }

  /** Returns false, having said nothing, if the rules of tcgen05 are not to blame. */
  boolean explain(int first, int second) {
    TensorCoreAccess access = run.event(first).tensorCore();
    if (access == null || !access.isAsynchronous()) {
      return false;
    }
    TensorCoreOrder.Gap gap = order.gap(first, second);
    switch (gap == TensorCoreOrder.Gap.FENCE_BEFORE && !leads.reaches(first, second)
        ? TensorCoreOrder.Gap.SYNCHRONISATION
        : gap) {
      case NONE -> {
        return false;
      }
      case WAIT -> noWait(first, access, second);
      case COMPLETION -> notComplete(first, second);
      case FENCE_BEFORE -> {
        Integer wait = access.isOfWarp() ? order.next(first, access.completion()) : null;
        causes.addInstruction(
            "No tcgen05 fence: synchronisation passes "
                + run.the(first)
                + " on to another thread only from a fence::before_thread_sync.",
            Restriction.BEFORE_THREAD_SYNC.ptx(),
            "after this line",
            wait == null ? first : wait);
        fenceAfterIfMissing(second);
      }
      case FENCE_AFTER -> noFenceAfter(second);
      case SYNCHRONISATION ->
          causes.add(
              "No synchronisation: nothing orders the issue of "
                  + run.the(first)
                  + " before that of "
                  + run.the(second)
                  + ".",
              "Put a barrier or an mbarrier between them, with "
                  + Restriction.BEFORE_THREAD_SYNC.ptx()
                  + " before it and "
                  + Restriction.AFTER_THREAD_SYNC.ptx()
                  + " after it.",
              second);
    }
    return true;
  }

  private void noWait(int first, TensorCoreAccess access, int second) {
    Integer wait = order.next(first, access.completion());
    String problem =
        "Not complete: " + run.the(first) + " lasts until its warp's " + access.completion().ptx();
    if (wait == null || run.event(second).precedes(run.event(wait))) {
      causes.addInstruction(
          problem + ", and no barrier or fence ends it.",
          access.completion().ptx() + ".sync.aligned",
          "after this line",
          first);
    } else {
      causes.show(wait);
      causes.add(
          problem
              + ", at "
              + run.line(wait)
              + ", and nothing orders "
              + run.the(second)
              + " after that.",
          "Have that warp signal only after its wait and a "
              + Restriction.BEFORE_THREAD_SYNC.ptx()
              + ", and wait for the signal"
              + thenFence(second)
              + " before this line.",
          second);
    }
  }

  private void notComplete(int first, int second) {
    Integer commit = order.next(first, Restriction.COMMITTED);
    String problem =
        "Not complete: "
            + run.the(first)
            + " runs on until a later tcgen05.commit of its own thread arrives; barriers and fences order only its issue.";
    if (commit == null) {
      causes.add(
          problem,
          "Wait for the mbarrier of a tcgen05.commit that the same thread makes after "
              + run.line(first)
              + thenFence(second)
              + " before this line.",
          second);
    } else {
      causes.show(commit);
      causes.add(
          problem
              + " Nothing before "
              + run.the(second)
              + " has waited for the commit at "
              + run.line(commit)
              + ".",
          "Wait for that commit's phase of its mbarrier" + thenFence(second) + " before this line.",
          second);
    }
  }

  private void fenceAfterIfMissing(int second) {
    if (needsFence(second)
        && run.code(run.event(second).thread()).stream()
            .noneMatch(new RestrictedFence(Restriction.AFTER_THREAD_SYNC)::equals)) {
      noFenceAfter(second);
    }
  }

  private void noFenceAfter(int second) {
    causes.addInstruction(
        "No tcgen05 fence: "
            + run.the(second)
            + " is asynchronous, and follows its thread's waits and barriers only from a fence::after_thread_sync.",
        Restriction.AFTER_THREAD_SYNC.ptx(),
        "before this line",
        second);
  }

  private String thenFence(int second) {
    return needsFence(second) ? ", with " + Restriction.AFTER_THREAD_SYNC.ptx() + " after it," : "";
  }

  private boolean needsFence(int access) {
    TensorCoreAccess operation = run.event(access).tensorCore();
    return operation != null && operation.isAsynchronous();
  }
}
