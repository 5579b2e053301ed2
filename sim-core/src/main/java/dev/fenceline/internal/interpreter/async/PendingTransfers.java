package dev.fenceline.internal.interpreter.async;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Asynchronous;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.kernel.Proxy;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * What a thread knows of asynchronous work.
 *
 * @param open the transfers that it has issued and not yet seen complete
 * @param groups for each queue, how many groups it has closed
 * @param seen for each mbarrier's address, the latest phase that it has seen begin
 */
public record PendingTransfers(
    List<Entry> open, Map<WorkQueue, Integer> groups, Map<Long, Long> seen) {
  public static final PendingTransfers EMPTY = new PendingTransfers(List.of(), Map.of(), Map.of());
  static final int UNSUBMITTED = -1;

  /**
   * One agent of a transfer.
   *
   * @param group how many groups of its queue came before its own, once it is submitted
   * @param holdsSource whether it may still be reading shared memory
   */
  record Entry(int agent, Asynchronous transfer, long mbarrier, int group, boolean holdsSource) {
    boolean isUnsubmittedFabric() {
      return group == UNSUBMITTED && transfer.path() == Proxy.FABRIC;
    }

    /** Whether a submit or a wait of a path and a queue concerns it. */
    boolean isOf(Proxy path, WorkQueue queue) {
      return transfer.path() == path && (path == Proxy.FABRIC || transfer.queue() == queue);
    }
  }

  int groupsOf(WorkQueue queue) {
    return groups.getOrDefault(queue, 0);
  }

  PendingTransfers with(int agent, Asynchronous transfer, long mbarrier, boolean holdsSource) {
    Entry entry = new Entry(agent, transfer, mbarrier, UNSUBMITTED, holdsSource);
    List<Entry> more = new ArrayList<>(open.size() + 1);
    more.addAll(open);
    more.add(entry);
    return new PendingTransfers(more, groups, seen);
  }

  PendingTransfers submitting(Instruction.Submit submit) {
    int group = groupsOf(submit.queue());
    List<Entry> submitted =
        open.stream()
            .map(
                e ->
                    e.group() == UNSUBMITTED && e.isOf(submit.path(), submit.queue())
                        ? new Entry(e.agent(), e.transfer(), e.mbarrier(), group, e.holdsSource())
                        : e)
            .toList();
    Map<WorkQueue, Integer> more = new HashMap<>(groups);
    more.put(submit.queue(), group + (submit.path() == Proxy.ASYNC ? 1 : 0));
    return new PendingTransfers(submitted, more, seen);
  }

  PendingTransfers sourcesRead(List<Integer> agents) {
    return new PendingTransfers(
        open.stream()
            .map(
                e ->
                    agents.contains(e.agent())
                        ? new Entry(e.agent(), e.transfer(), e.mbarrier(), e.group(), false)
                        : e)
            .toList(),
        groups,
        seen);
  }

  PendingTransfers completed(List<Integer> agents) {
    Set<Integer> done = Set.copyOf(agents);
    return new PendingTransfers(
        open.stream().filter(e -> !done.contains(e.agent())).toList(), groups, seen);
  }

  boolean hasSeen(long mbarrier, long token) {
    return seen.getOrDefault(mbarrier, 0L) == token;
  }

  PendingTransfers seeing(long mbarrier, long token) {
    Map<Long, Long> more = new HashMap<>(seen);
    more.put(mbarrier, token);
    return new PendingTransfers(open, groups, more);
  }
}
