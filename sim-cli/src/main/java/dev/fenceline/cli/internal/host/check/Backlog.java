package dev.fenceline.cli.internal.host.check;

import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Footprint;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The tasks that have yet to run, and the batches that later tasks may overlap. Any two of those
 * batches are ordered or free of conflicts, so the order in which they ran stands for all.
 */
final class Backlog {
  /** Ends a run, which is to be made again with more kept. */
  static final class UndoNeeded extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }

  /** How many of the latest batches can be undone. */
  private static final int UNDOABLE = 16;

  /** How far back a batch looks for one that it repeats. */
  private static final int LONGEST_ROUND = 128;

  /** So many tasks run even though nobody waits for them, which keeps memory in bounds. */
  private static final int MOST_PENDING = 256;

  private final ProgramCheck check;
  private final GpuMemory memory;
  private final TaskOrder order;
  private final BatchRunner runner;
  private final List<Queued> pending = new ArrayList<>();
  private final List<Batch> window = new ArrayList<>();
  private int nextDrain = MOST_PENDING;

  /** Whether the pending tasks are known to wait for more, and what they access until then. */
  private boolean blocked;

  private Footprint whileBlocked = Footprint.NONE;
  private @Nullable Footprint unawaited;

  Backlog(ProgramCheck check, GpuMemory memory, TaskOrder order, BatchRunner runner) {
    this.check = check;
    this.memory = memory;
    this.order = order;
    this.runner = runner;
  }

  void add(Queued task) {
    pending.add(task);
    blocked = false;
    if (pending.size() >= nextDrain) {
      drain(order.host());
      nextDrain = MOST_PENDING + 2 * pending.size();
    }
  }

  /** Runs a task of the host's own at once. Those that are pending have been found to wait. */
  void addOwn(Queued task) {
    window.add(new Batch(List.of(task), (BatchRunner.Ran) runner.run(List.of(task), null), memory));
    order.follow(task.end);
    retire();
  }

  /** Whether some tasks wait for work that has not been queued. */
  boolean isWaiting() {
    return !pending.isEmpty();
  }

  boolean hasRun(Past tasks) {
    return pending.stream().noneMatch(tasks::holds);
  }

  /** What kernels that are still waiting have accessed so far. */
  Footprint ofWaiting() {
    return whileBlocked;
  }

  /** What the tasks access that the host has not waited for. */
  Footprint unawaited() {
    if (unawaited == null) {
      unawaited =
          Stream.concat(
                  window.stream().map(batch -> batch.footprintAfter(order.host())),
                  pending.stream()
                      .filter(task -> !task.isKernel())
                      .map(task -> Move.of(task.task.work()).footprint()))
              .reduce(whileBlocked, Footprint::union);
    }
    return unawaited;
  }

  /** Runs all that can come to an end. If some of the needed tasks cannot, that is a hang. */
  void drain(Past needed) {
    if (!blocked || !hasRun(needed)) {
      blocked = false;
      unawaited = null;
      whileBlocked = Footprint.NONE;
      while (!pending.isEmpty() && !blocked) {
        runNext(needed);
      }
      retire();
    }
  }

  /** Lets go of the batches that nothing can overlap any more, and that no other needs. */
  void retire() {
    unawaited = null;
    List<Batch> kept = new ArrayList<>();
    for (Batch batch : window) {
      if (!batch.isOver(order.host())
          || batch.mayOverlap(pending)
          || kept.stream().anyMatch(batch::dependsOn)) {
        kept.add(batch);
      } else {
        for (Queued task : batch.tasks) {
          if (task.task.work() instanceof Work.Free free) {
            memory.drop(memory.at(free.allocation().address()));
          }
        }
      }
    }
    window.clear();
    window.addAll(kept);
  }

  /** Runs the first pending task: alone, or else with all that it may overlap. */
  private void runNext(Past needed) {
    List<Queued> group = new ArrayList<>(List.of(pending.remove(0)));
    List<Queued> setAside = new ArrayList<>();
    while (!group.isEmpty()) {
      BatchRunner.Outcome outcome =
          runner.run(List.copyOf(group), suspect -> mayHelp(suspect, group, needed, setAside));
      if (outcome instanceof BatchRunner.Ran ran) {
        List<Batch> met = meeting(group, ran);
        if (met.isEmpty()) {
          keep(group, ran);
          break;
        }
        widen(group, met, setAside.isEmpty());
      } else if (outcome instanceof BatchRunner.NeedsOthers suspect) {
        List<Batch> met = conflicting(group, suspect.footprint());
        if (!met.isEmpty() || (setAside.isEmpty() && overlapping(group) > 0)) {
          widen(group, met, setAside.isEmpty());
        } else {
          whileBlocked = whileBlocked.union(suspect.footprint());
          setAside(suspect.stuck(), group, setAside);
        }
      }
    }
    if (!setAside.isEmpty()) {
      setAside.sort(Comparator.comparingLong(task -> task.number));
      pending.addAll(0, setAside);
      blocked = true;
    }
  }

  private boolean mayHelp(
      BatchRunner.NeedsOthers suspect, List<Queued> group, Past needed, List<Queued> setAside) {
    if (!conflicting(group, suspect.footprint()).isEmpty()
        || (setAside.isEmpty() && overlapping(group) > 0)) {
      return true;
    } else if (!setAside.isEmpty() && suspect.stuck().stream().anyMatch(needed::holds)) {
      throw check.giveUp(
          "the host waits for %s, which needs %s; that in turn waits for work that is not yet queued"
              .formatted(suspect.stuck().get(0).describe(), setAside.get(0).describe()));
    }
    return !suspect.stuck().isEmpty() && suspect.stuck().stream().noneMatch(needed::holds);
  }

  /** Takes some tasks out of a group, with those that follow them. */
  private static void setAside(List<Queued> stuck, List<Queued> group, List<Queued> setAside) {
    List<Queued> held =
        group.stream().filter(task -> stuck.stream().anyMatch(task.end::holds)).toList();
    held.forEach(task -> task.waited = true);
    group.removeAll(held);
    setAside.addAll(held);
  }

  private void keep(List<Queued> group, BatchRunner.Ran ran) {
    if (!ran.isAlwaysAlike()
        && group.stream().anyMatch(task -> task.waited)
        && group.stream().anyMatch(order.host()::holds)) {
      check.findings.doubt(
          "what the host has read back may depend on "
              + BatchRunner.describe(group)
              + ", which had not ended then");
    }
    window.add(new Batch(List.copyOf(group), ran, memory));
    if (window.size() > UNDOABLE && !check.keepsAllUndo) {
      letGo(window.size() - UNDOABLE - 1);
    }
  }

  /** A loop that the host does not wait for then leaves only its last rounds in the window. */
  private void letGo(int position) {
    Batch batch = window.get(position);
    batch.before = null;
    window
        .subList(Math.max(0, position - LONGEST_ROUND), position)
        .removeIf(earlier -> earlier.before == null && batch.repeats(earlier));
  }

  /** The batches that a group which has run must be checked with. */
  private List<Batch> meeting(List<Queued> group, BatchRunner.Ran ran) {
    BitSet crowds = Batch.crowdsOf(group, ran);
    boolean mayWait = Batch.mayWaitForEachOther(group, ran);
    return window.stream()
        .filter(batch -> batch.mayOverlap(group))
        .filter(
            batch ->
                batch.crowds.intersects(crowds)
                    || (mayWait && batch.mayBeHeldBackBy(group))
                    || conflicts(batch, group, ran.effect().footprint()))
        .toList();
  }

  private List<Batch> conflicting(List<Queued> group, Footprint footprint) {
    return window.stream()
        .filter(batch -> batch.mayOverlap(group) && conflicts(batch, group, footprint))
        .toList();
  }

  private static boolean conflicts(Batch batch, List<Queued> group, Footprint footprint) {
    return footprint.conflictsWith(batch.footprint)
        && (group.size() > 1 || footprint.conflictsWith(batch.footprintAfter(group.get(0).start)));
  }

  /** How many of the first pending tasks a group must take in, for all the rest to follow it. */
  private int overlapping(List<Queued> group) {
    Past all = group.stream().map(task -> task.end).reduce(Past.NONE, Past::join);
    Past reached = all;
    int count = 0;
    for (int i = 0; i < pending.size(); i++) {
      reached = reached.join(pending.get(i).end);
      if (!pending.get(i).start.covers(all)) {
        count = i + 1;
        all = reached;
      }
    }
    return count;
  }

  /** Undoes some batches and those that depend on them, and adds their tasks to a group. */
  private void widen(List<Queued> group, List<Batch> met, boolean takesPending) {
    if (met.stream().anyMatch(batch -> batch.tasks.get(0).approximate)) {
      throw check.giveUp(
          HostPages.COMMUNICATES
              + ": "
              + BatchRunner.describe(group)
              + " uses memory that the host accessed meanwhile");
    }
    List<Batch> undone = new ArrayList<>();
    for (Batch batch : window) {
      if (met.contains(batch) || undone.stream().anyMatch(batch::dependsOn)) {
        undone.add(batch);
      }
    }
    if (undone.stream().anyMatch(batch -> batch.before == null)) {
      throw new UndoNeeded();
    } else if (undone.stream()
        .anyMatch(batch -> batch.chosen && batch.tasks.stream().anyMatch(order.host()::holds))) {
      throw check.giveUp(
          BatchRunner.describe(group)
              + " meets earlier work, whose result varies and has been read back");
    }
    for (int i = undone.size() - 1; i >= 0; i--) {
      undone.get(i).undo(memory);
      group.addAll(undone.get(i).tasks);
    }
    window.removeAll(undone);
    List<Queued> later = pending.subList(0, takesPending ? overlapping(group) : 0);
    group.addAll(later);
    later.clear();
    group.sort(Comparator.comparingLong(task -> task.number));
  }
}
