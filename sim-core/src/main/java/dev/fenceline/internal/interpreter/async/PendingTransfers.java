package dev.fenceline.internal.interpreter.async;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.kernel.Proxy;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * What a thread knows of asynchronous work.
 *
 * @param open the transfers that it has issued and not yet seen complete
 * @param groups how often it has committed bulk copies
 * @param seen for each mbarrier's address, the latest phase that it has seen begin
 */
public record PendingTransfers(List<Entry> open, int groups, Map<Long, Long> seen) {
  public static final PendingTransfers EMPTY = new PendingTransfers(List.of(), 0, Map.of());
  static final int UNSUBMITTED = -1;

  /**
   * One agent of a transfer.
   *
   * @param group how many bulk commits came before its own, once it is submitted
   * @param holdsSource whether it may still be reading shared memory
   */
  record Entry(
      int agent, Instruction.Transfer transfer, long mbarrier, int group, boolean holdsSource) {
    boolean isUnsubmittedFabric() {
      return group == UNSUBMITTED && transfer.path() == Proxy.FABRIC;
    }
  }

  PendingTransfers with(Entry entry) {
    return new PendingTransfers(
        Stream.concat(open.stream(), Stream.of(entry)).toList(), groups, seen);
  }

  PendingTransfers submitting(Proxy path) {
    List<Entry> submitted =
        open.stream()
            .map(
                e ->
                    e.group() == UNSUBMITTED && e.transfer().path() == path
                        ? new Entry(e.agent(), e.transfer(), e.mbarrier(), groups, e.holdsSource())
                        : e)
            .toList();
    return new PendingTransfers(submitted, groups + (path == Proxy.ASYNC ? 1 : 0), seen);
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
    return new PendingTransfers(
        open.stream().filter(entry -> !agents.contains(entry.agent())).toList(), groups, seen);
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
