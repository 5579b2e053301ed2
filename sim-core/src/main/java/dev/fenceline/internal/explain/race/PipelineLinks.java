package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.explain.index.AsyncText;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.MbarrierHistory;
import dev.fenceline.internal.model.Digraph;
import dev.fenceline.internal.model.ProgramOrder;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.matrix.SharedFactors;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.kernel.Scope;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Explains a race between the read of a pipeline's stage and its refill, where the producer did
 * wait at an mbarrier for the stage, and a consumer arrived there too soon.
 */
final class PipelineLinks {
  /** How close the thread that arrives is to the one that reads. */
  private enum Nearness {
    SAME_THREAD,
    SAME_WARP,
    SAME_WARPGROUP,
    APART
  }

  private final ExecutionIndex run;
  private final Causes causes;
  private final int read;
  private final int refill;

  /** The read, or the issue of the work that makes it. */
  private final int use;

  private final @Nullable WorkQueue queue;

  /** The producer's last test of an mbarrier before the refill, or -1. */
  private final int wait;

  private PipelineLinks(ExecutionIndex run, Causes causes, int read, int refill) {
    this.run = run;
    this.causes = causes;
    this.read = read;
    this.refill = refill;
    use = TransferLinks.issue(run, read);
    queue =
        run.isTransfer(read) ? ((Instruction.Asynchronous) run.instruction(read)).queue() : null;
    wait = lastBefore(TransferLinks.issue(run, refill), this::isTest);
  }

  /** Returns false, having said nothing, unless the two accesses are such a pair in this order. */
  static boolean explain(ExecutionIndex run, Causes causes, int read, int refill) {
    return run.event(read).isRead()
        && run.event(refill).isWrite()
        && !run.co(refill, run.execution().source(read))
        && new PipelineLinks(run, causes, read, refill).explain();
  }

  private boolean explain() {
    if (wait < 0 || !readsEarlierFill() || (run.isTransfer(read) && queue == null)) {
      return false;
    }
    List<Integer> arrivals = MbarrierHistory.arrivalsSeenBy(run, wait);
    int arrival = arrivals.stream().min(Comparator.comparing(this::nearness)).orElse(-1);
    if (arrival < 0 || nearness(arrival) == Nearness.APART) {
      return false;
    }
    Digraph meetings =
        ProgramOrder.withMeetings(
            run.execution(), event -> ((Action.Wait) event.action()).meeting().ordersMemory());
    if (arrivals.stream().anyMatch(each -> meetings.reaches(read, each))) {
      return false;
    }
    boolean ownWarp = nearness(arrival) != Nearness.SAME_WARPGROUP;
    if (queue != null && ownWarp && lastBefore(arrival, this::meetsWork) >= 0) {
      stillRunning(arrival, queue);
    } else if (nearness(arrival) == Nearness.SAME_THREAD) {
      return comesFirst(arrival);
    } else {
      speaksForOthers(arrival, ownWarp);
    }
    return true;
  }

  private void stillRunning(int arrival, WorkQueue queue) {
    add(
        arrival,
        "before any wait has covered that " + work() + "." + shortWait(arrival, queue),
        queue.howToWait(true)
            + " before this line. To keep one group in flight, hand back the stage of the group before.");
  }

  /** A wait for a later use of the stage would mean that this read is of that use. */
  private boolean comesFirst(int arrival) {
    int filled = lastBefore(use, this::isTest);
    if (filled < 0
        || !run.event(filled).precedes(run.event(arrival))
        || !run.event(arrival).precedes(run.event(use))) {
      return false;
    }
    add(
        arrival,
        "before it has come to that " + work() + ".",
        "Move this arrival after "
            + run.line(read)
            + (queue == null ? "." : ", and after the wait that covers it."));
    return true;
  }

  private void speaksForOthers(int arrival, boolean ownWarp) {
    if (ownWarp) {
      causes.addInstruction(
          problem(arrival, "for its warp, and nothing makes it wait for the other lanes."),
          "bar.warp.sync -1",
          "before this line",
          arrival);
      show();
    } else {
      add(
          arrival,
          "for other warps than its own, and nothing makes it wait for those."
              + (queue == WorkQueue.WGMMA
                  ? " A wgmma.wait_group covers only its own warp's part of a product."
                  : ""),
          "Let a thread of every warp arrive here once its warp is done, and count them all in the mbarrier; or put a barrier for those warps before this line.");
    }
  }

  private void add(int arrival, String how, String change) {
    causes.add(problem(arrival, how), change, arrival);
    show();
  }

  private void show() {
    List.of(use, wait, TransferLinks.issue(run, refill)).forEach(causes::show);
  }

  private String problem(int arrival, String how) {
    int thread = run.threads().place(run.event(use).thread()).thread();
    return "The stage is handed back too early: %s refills a stage once phase %d of %s has ended, but the %s of %s at %s may still be reading it. %s arrives there at %s %s"
        .formatted(
            run.the(refill),
            MbarrierHistory.phase(run, wait) - 1,
            run.memory(wait),
            work(),
            queue != null && queue.isOfWarp()
                ? "warp " + thread / Machine.WARP
                : "thread " + thread,
            run.line(read),
            "Thread " + run.threads().place(run.event(arrival).thread()).thread(),
            run.line(arrival),
            how);
  }

  private String work() {
    return run.instruction(read) instanceof Instruction.Asynchronous work
        ? AsyncText.name(work)
        : "load";
  }

  /** Names a wait between the issue and the arrival, which leaves the work running. */
  private String shortWait(int arrival, WorkQueue queue) {
    Event event = run.event(arrival);
    List<Instruction> code = run.threads().place(event.thread()).code().instructions();
    for (int pc = event.pc() - 1; pc > run.event(use).pc(); pc--) {
      if (code.get(pc) instanceof Instruction.Drain drain
          && drain.queue() == queue
          && drain.pending() > 0) {
        return " The wait at %s leaves %s running."
            .formatted(
                Words.line(run.site(event.thread(), pc)),
                drain.pending() == 1
                    ? "the newest group"
                    : "the " + drain.pending() + " newest groups");
      }
    }
    return "";
  }

  /** Whether the producer had filled the stage before, and the read is not one of the next turn. */
  private boolean readsEarlierFill() {
    int fill =
        Arrays.stream(run.execution().writesAt(refill))
            .filter(write -> isIssuedBefore(write, refill))
            .reduce(-1, (one, other) -> one < 0 || isIssuedBefore(one, other) ? other : one);
    return fill >= 0
        && run.execution()
            .accesses(run.event(read).access().cell())
            .intStream()
            .noneMatch(
                id ->
                    run.execution().source(id) == fill
                        && run.event(id).pc() == run.event(read).pc()
                        && isIssuedBefore(id, read));
  }

  /** A slice may lack the issue of other work, but a thread's agents are numbered in order. */
  private boolean isIssuedBefore(int one, int other) {
    int first = run.event(one).thread();
    int second = run.event(other).thread();
    return (run.isTransfer(one) && run.isTransfer(other))
        ? first < second && second - run.threads().place(second).agent() < first
        : run.event(one).precedes(run.event(other));
  }

  private boolean isTest(int id) {
    return run.event(id).isRead() && run.instruction(id) instanceof Instruction.TestPhase;
  }

  /** Whether an event is a thread's part in the issue of the work that reads. */
  private boolean meetsWork(int id) {
    return id == use
        || (run.event(id).action() instanceof Action.Wait
            && run.event(id).meets(SyncPoint.Kind.HANDOVER)
            && run.execution()
                .arrivals(id)
                .intStream()
                .anyMatch(agent -> run.event(agent).thread() == run.event(read).thread()));
  }

  private int lastBefore(int id, IntPredicate wanted) {
    Event event = run.event(id);
    return run.execution()
        .ofThread(event.thread())
        .subList(0, event.index())
        .intStream()
        .filter(wanted)
        .reduce(-1, (earlier, later) -> later);
  }

  private Nearness nearness(int arrival) {
    Threads.Place own = run.threads().place(run.event(use).thread());
    Threads.Place other = run.threads().place(run.event(arrival).thread());
    int differs = own.thread() ^ other.thread();
    if (run.distance(use, arrival) != Scope.CTA || own.agent() + other.agent() > 0) {
      return Nearness.APART;
    } else if (differs < Machine.WARP) {
      return differs == 0 ? Nearness.SAME_THREAD : Nearness.SAME_WARP;
    }
    return differs < SharedFactors.WARPS * Machine.WARP ? Nearness.SAME_WARPGROUP : Nearness.APART;
  }
}
