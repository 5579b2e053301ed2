package dev.fenceline.internal.explain.hang;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Stall;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.explain.hang.Waiter.Cause;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.StepText;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Scope;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.IntStream;

/** Finds why a barrier, vote or join never fills. */
final class StuckBarriers {
  private final ExecutionIndex run;
  private final Stalls stalls;
  private final WaitGraph graph;
  private final Map<SyncPoint, Set<Integer>> arrived = new HashMap<>();

  StuckBarriers(ExecutionIndex run, Stalls stalls, WaitGraph graph) {
    this.run = run;
    this.stalls = stalls;
    this.graph = graph;
    for (Event event : run.execution().events()) {
      if (event.action() instanceof Action.Arrive arrive) {
        arrived.computeIfAbsent(arrive.meeting(), unused -> new HashSet<>()).add(event.thread());
      }
    }
  }

  Waiter explain(Stall stall, SyncPoint meeting) {
    String what = StepText.meeting(run, meeting, stall.thread());
    Set<Integer> present = arrived.getOrDefault(meeting, Set.of());
    List<Integer> absent =
        invited(stall.thread(), meeting)
            .filter(thread -> !present.contains(thread))
            .filter(
                thread ->
                    !(meeting.excusesDeparted()
                        && arrived.containsKey(SyncPoint.departureOf(thread))))
            .boxed()
            .toList();
    List<Integer> exited = absent.stream().filter(thread -> !stalls.has(thread)).toList();
    List<Stall> waiting = absent.stream().map(stalls::of).filter(Objects::nonNull).toList();
    int needed =
        meeting.quorum() > 0
            ? meeting.quorum()
            : meeting.excusesDeparted()
                ? Math.min(meeting.members(), present.size() + absent.size())
                : meeting.members();
    String did =
        meeting.kind() == SyncPoint.Kind.JOIN
            ? "waits for the " + what
            : "waits at a "
                + what
                + ", which "
                + present.size()
                + " of "
                + Words.count(needed, "thread")
                + " reached";
    String lead = "The " + what + " at " + Words.line(stalls.site(stall)) + " never fills: ";
    if (present.size() + waiting.size() >= needed && !waiting.isEmpty()) {
      Stall other = waiting.get(0);
      graph.awaits(
          stall.thread(), waiting.stream().limit(Waiter.MOST_NAMES).map(Stall::thread).toList());
      return new Waiter(
          stall,
          Cause.MEMBER_WAITS,
          did,
          lead
              + stalls.name(other)
              + " has not arrived, because it is itself stuck at "
              + Words.line(stalls.site(other))
              + ".",
          "Make all its threads meet their barriers in the same order.",
          List.copyOf(stalls.lastEvents(other)));
    }
    graph.awaits(stall.thread(), exited.stream().limit(Waiter.MOST_NAMES).toList());
    String gone =
        exited.isEmpty()
            ? "it counts on more threads than there are."
            : Words.list(exited.stream().map(run.names()::thread).toList(), Waiter.MOST_NAMES)
                + " exited without arriving.";
    return new Waiter(
        stall,
        Cause.DESERTED,
        did,
        lead + gone,
        "Make every thread that it counts on reach it, and as often as the others.",
        List.of());
  }

  /** The threads that could arrive at a meeting. */
  private IntStream invited(int waiter, SyncPoint meeting) {
    Threads threads = run.threads();
    if (meeting.kind() == SyncPoint.Kind.JOIN) {
      return IntStream.rangeClosed(waiter + 1, waiter + threads.place(waiter).agents())
          .filter(stalls::has);
    }
    Scope level = meeting.kind() == SyncPoint.Kind.CLUSTER_BARRIER ? Scope.CLUSTER : Scope.CTA;
    long warp = meeting.isOfBlock() ? -1 : Instruction.Exchange.warpOf(meeting.id());
    return IntStream.range(0, threads.count())
        .filter(
            thread ->
                threads.place(thread).agent() == 0
                    && level.includes(threads.distance(waiter, thread)))
        .filter(
            thread -> {
              int index = threads.place(thread).thread();
              return warp < 0
                  || (index / Machine.WARP >= warp
                      && index / Machine.WARP < warp + Math.max(1, meeting.members() / Machine.WARP)
                      && (meeting.id() >>> (index % Machine.WARP) & 1) != 0);
            });
  }
}
