package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.ClockBuilder;
import dev.fenceline.internal.program.Instruction.Drain;
import dev.fenceline.internal.program.tile.WorkQueue;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The completion of asynchronous work, which orders its own accesses and nothing else. Work that an
 * mbarrier counts has a key of its own. That of a queue is waited for in order, so two keys serve
 * it all, and its n-th operation has the time n.
 */
final class WorkQueues {
  /** The times of work with a key of its own. */
  static final int READ = 1;

  static final int WRITTEN = 2;

  /** The operations that one thread or warp has put in a queue. */
  static final class Issued {
    /** The key of their reads. The next one is that of their writes. */
    final int key;

    int count;

    /** The keys of other warps' reads, if to wait for its own is to wait for as many of those. */
    private int[] shared = {};

    private Issued(int key) {
      this.key = key;
    }
  }

  /** What one thread has closed of a queue, and waited for. */
  private static final class Groups {
    private final Issued issued;

    /** For each group, how many operations had been issued by its end. */
    private final IntList ends = new IntArrayList();

    private int read;
    private int complete;

    Groups(Issued issued) {
      this.issued = issued;
    }
  }

  /** The queues that one thread has used. */
  static final class OfThread {
    private final Map<WorkQueue, Groups> queues = new EnumMap<>(WorkQueue.class);
  }

  private final ProofRun run;

  /** By key, the work that some thread has yet to wait for at an mbarrier. */
  private final Map<Integer, Position> unawaited = new LinkedHashMap<>();

  private boolean used;

  WorkQueues(ProofRun run) {
    this.run = run;
  }

  /** Counts an operation that a lane issues, for itself or for its whole warp. */
  Issued add(Warp warp, int lane, WorkQueue queue) {
    used = true;
    Groups own = groupsOf(warp, lane, queue);
    Issued issued;
    if (own != null) {
      issued = own.issued;
    } else {
      issued = new Issued(run.streams.newKey());
      run.streams.newKey();
      for (int each = lane; each < (queue.isOfWarp() ? Warp.LANES : lane + 1); each++) {
        warp.block
            .copies
            .computeIfAbsent(warp.key + each, unused -> new OfThread())
            .queues
            .put(queue, new Groups(issued));
      }
    }
    issued.count++;
    return issued;
  }

  /** From now on, each of some warps that issue alike waits for the others' operations too. */
  void share(List<Warp> warps, WorkQueue queue) {
    List<Issued> all =
        warps.stream().map(warp -> requireNonNull(groupsOf(warp, 0, queue)).issued).toList();
    for (Issued own : all) {
      if (own.shared.length == 0) {
        own.shared =
            all.stream().mapToInt(each -> each.key).filter(key -> key != own.key).toArray();
      }
    }
  }

  /** Hears of work with a key of its own, which some thread must wait for. */
  void expect(int key, Position issue) {
    used = true;
    unawaited.put(key, issue);
  }

  void closeGroup(Warp warp, int lane, WorkQueue queue) {
    Groups groups = groupsOf(warp, lane, queue);
    if (groups != null) {
      groups.ends.add(groups.issued.count);
    }
  }

  void drain(Warp warp, int lane, Drain drain) {
    Groups groups = groupsOf(warp, lane, drain.queue());
    if (groups != null && groups.ends.size() > drain.pending()) {
      int count = groups.ends.getInt(groups.ends.size() - drain.pending() - 1);
      follow(warp, lane, groups, count, drain.readsOnly());
    }
  }

  /** A launch ends only when its bulk stores have landed. */
  void finish(Warp warp, int lane, int pc) {
    OfThread thread = warp.block.copies.remove(warp.key + lane);
    if (thread == null) {
      return;
    }
    thread.queues.forEach(
        (queue, groups) -> {
          if (groups.read < groups.issued.count) {
            throw run.fail(FindingKind.MISUSE, warp.at(lane, pc));
          }
          follow(warp, lane, groups, groups.issued.count, false);
        });
  }

  /** What a wait for a phase with these transfers follows. It has the key of the first. */
  @Nullable Release completionOf(IntList keys) {
    if (keys.isEmpty()) {
      return null;
    }
    ClockBuilder all = new ClockBuilder(null);
    keys.forEach((int key) -> all.add(key, WRITTEN));
    // One of them now stands for all, as they are waited for together.
    keys.subList(1, keys.size()).forEach((int key) -> unawaited.remove(key));
    return new Release(null, Scope.CTA, keys.getInt(0), 0, all.build(), Clock.ZERO);
  }

  void awaited(Release completion) {
    unawaited.remove(completion.key());
  }

  boolean areUsed() {
    return used;
  }

  boolean anyUnawaited() {
    return !unawaited.isEmpty();
  }

  Position firstUnawaited() {
    return unawaited.values().iterator().next();
  }

  private static @Nullable Groups groupsOf(Warp warp, int lane, WorkQueue queue) {
    OfThread thread = warp.block.copies.get(warp.key + lane);
    return thread == null ? null : thread.queues.get(queue);
  }

  private void follow(Warp warp, int lane, Groups groups, int count, boolean readsOnly) {
    int key = groups.issued.key;
    if (count > groups.read) {
      groups.read = count;
      warp.causal[lane] = warp.causal[lane].after(Clock.ZERO, key, count, run.joins);
      for (int other : groups.issued.shared) {
        warp.causal[lane] = warp.causal[lane].after(Clock.ZERO, other, count, run.joins);
      }
    }
    if (count > groups.complete && !readsOnly) {
      groups.complete = count;
      warp.causal[lane] = warp.causal[lane].after(Clock.ZERO, key + 1, count, run.joins);
    }
  }
}
