package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.model.Digraph;
import dev.fenceline.internal.model.ProgramOrder;
import dev.fenceline.internal.model.RestrictedOrder;
import dev.fenceline.internal.program.Restriction;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Names the restricted fences and relaxed arrivals that lie between two accesses, and leave out the
 * first.
 */
final class RestrictedLinks {
  private RestrictedLinks() {}

  /** Returns false, having said nothing, if there are none. */
  static boolean explain(ExecutionIndex run, Causes causes, int first, int second) {
    int[] narrow =
        IntStream.range(0, run.execution().size())
            .filter(
                id ->
                    (run.event(id).isRelaxedArrival()
                            && run.event(id).meets(SyncPoint.Kind.CLUSTER_BARRIER)
                            && run.threads().place(run.event(id).thread()).agent() == 0)
                        || !(run.event(id).isOfTensorCores()
                            || RestrictedOrder.covers(
                                run.threads(), run.event(id), run.event(first))))
            .toArray();
    if (narrow.length == 0) {
      return false;
    }
    Digraph leads = ProgramOrder.withReadsFrom(run.execution());
    Set<Integer> named = new HashSet<>();
    for (int id : narrow) {
      if (leads.reaches(first, id) && leads.reaches(id, second) && named.add(run.event(id).pc())) {
        name(run, causes, first, id);
      }
    }
    return !named.isEmpty();
  }

  private static void name(ExecutionIndex run, Causes causes, int access, int id) {
    Event event = run.event(id);
    if (!(event.action() instanceof Action.RestrictedFence fence)) {
      causes.add(
          "No release: a relaxed arrival at the cluster barrier releases only what its thread's fences cover, and none covers "
              + run.the(access)
              + ".",
          "Make this arrival release.",
          id);
      return;
    }
    Restriction restriction = fence.restriction();
    String covered =
        switch (restriction) {
          case OWN_SHARED -> "its thread's accesses to its own block's shared memory";
          case CLUSTER_SHARED -> "accesses to shared memory";
          case MBARRIER_INIT -> "its thread's mbarrier.init";
          case ASYNC_STORE -> "that one write";
          default -> "its thread's cp.async";
        };
    causes.add(
        "Too narrow: "
            + restriction.ptx()
            + " orders only "
            + covered
            + ", and so not "
            + run.the(access)
            + ".",
        restriction == Restriction.COPIES || restriction == Restriction.ASYNC_STORE
            ? "Add an ordinary mbarrier.arrive beside this one, and count it in mbarrier.init."
            : "Make this a full fence.acq_rel.cluster.",
        id);
  }
}
