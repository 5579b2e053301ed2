package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.ClockBuilder;
import dev.fenceline.internal.program.Instruction.Drain;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Bulk copies. One moves its data at once, under a key of its own, so that whatever is not ordered
 * with it races. Its completion orders its own accesses and nothing else.
 */
final class BulkCopies {
  private static final int READ = 1;
  private static final int WRITTEN = 2;
  private static final int UNCOMMITTED = Integer.MAX_VALUE;

  /** A thread's copies that are tracked by their groups. */
  static final class Groups {
    private final List<Copy> open = new ArrayList<>();
    private int committed;
  }

  private static final class Copy {
    final int key;
    boolean holdsSource;
    int group = UNCOMMITTED;

    Copy(int key, boolean holdsSource) {
      this.key = key;
      this.holdsSource = holdsSource;
    }
  }

  private final ProofRun run;
  private final Accessor by;

  /** By key, the copies that an mbarrier counts and that nobody has waited for. */
  private final Map<Integer, Position> unawaited = new LinkedHashMap<>();

  private boolean used;

  BulkCopies(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
  }

  void issue(Warp warp, int lane, Step step) {
    Transfer transfer = (Transfer) step.instruction;
    int chunk = transfer.chunk();
    int whole = (1 << chunk) - 1;
    long local = warp.read(step.inputs[0], lane);
    long bytes = warp.read(step.inputs[1], lane);
    if (transfer.path() != Proxy.ASYNC
        || transfer.operator() != Operator.MOVE
        || transfer.mayFail()
        || transfer.remote().size() != 1
        || chunk < Long.BYTES
        || (warp.read(step.inputs[2], lane) & whole) != whole) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(lane, step.pc));
    }
    if (warp.isAgent() || bytes < 0 || bytes > Integer.MAX_VALUE || bytes % chunk != 0) {
      throw run.fail(FindingKind.MISUSE, warp.at(lane, step.pc));
    }
    Storage near = run.addresses.require(warp, lane, step.pc, local, bytes, chunk, false);
    long nearOffset = run.addresses.offset;
    Storage far =
        run.addresses.require(
            warp,
            lane,
            step.pc,
            warp.read(step.inputs[4], lane),
            bytes,
            chunk,
            !transfer.fetches());
    long farOffset = run.addresses.offset;
    if (!near.isShared()
        || (far.isShared() && !(transfer.fetches() && Region.peerOf(local) >= 0))) {
      throw run.fail(FindingKind.MISUSE, warp.at(lane, step.pc));
    }
    used = true;
    int key = run.streams.newKey();
    long[] data = new long[(int) (bytes / Long.BYTES)];
    boolean fetches = transfer.fetches();
    move(warp, lane, step, key, READ, fetches ? far : near, fetches ? farOffset : nearOffset, data);
    if (run.weak.sawUnwritten || near.taints != null || far.taints != null) {
      run.taints.copied(
          fetches ? far : near,
          fetches ? farOffset : nearOffset,
          fetches ? near : far,
          fetches ? nearOffset : farOffset,
          bytes);
    }
    move(
        warp,
        lane,
        step,
        key,
        WRITTEN,
        fetches ? near : far,
        fetches ? nearOffset : farOffset,
        data);
    if (transfer.mbarrier() != null) {
      if (bytes > 0) {
        unawaited.put(key, warp.at(lane, step.pc));
      }
      run.mbarriers.issue(warp, lane, step, warp.read(step.inputs[3], lane), bytes, key);
    } else if (bytes > 0) {
      warp.block
          .copies
          .computeIfAbsent(warp.key + lane, unused -> new Groups())
          .open
          .add(new Copy(key, !fetches));
    }
  }

  void commit(Warp warp, int lane) {
    Groups groups = warp.block.copies.get(warp.key + lane);
    if (groups != null) {
      groups.open.forEach(copy -> copy.group = Math.min(copy.group, groups.committed));
      groups.committed++;
    }
  }

  void drain(Warp warp, int lane, Drain drain) {
    Groups groups = warp.block.copies.get(warp.key + lane);
    if (groups == null) {
      return;
    }
    int newest = groups.committed - drain.pending() - 1;
    for (Copy copy : groups.open) {
      if (copy.group <= newest && (copy.holdsSource || !drain.readsOnly())) {
        copy.holdsSource = false;
        follow(warp, lane, copy.key, drain.readsOnly() ? READ : WRITTEN);
      }
    }
    groups.open.removeIf(copy -> copy.group <= newest && !drain.readsOnly());
  }

  /** A launch ends only when its bulk stores have landed. */
  void finish(Warp warp, int lane, int pc) {
    Groups groups = warp.block.copies.remove(warp.key + lane);
    for (Copy copy : groups == null ? List.<Copy>of() : groups.open) {
      if (copy.holdsSource) {
        throw run.fail(FindingKind.MISUSE, warp.at(lane, pc));
      }
      follow(warp, lane, copy.key, WRITTEN);
    }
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

  /** Hears of a fabric operation, which some thread must wait for as for a copy. */
  void expect(int key, Position issue) {
    used = true;
    unawaited.put(key, issue);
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

  private void follow(Warp warp, int lane, int key, int time) {
    warp.causal[lane] = warp.causal[lane].after(Clock.ZERO, key, time, run.joins);
  }

  private void move(
      Warp warp, int lane, Step step, int key, int time, Storage storage, long start, long[] data) {
    int chunk = ((Transfer) step.instruction).chunk();
    by.of(warp, 1 << lane, step.pc);
    by.path = WarpAccess.Path.ASYNC;
    // The one lane is to have the copy's key.
    by.key = key - lane;
    by.time = time;
    by.fenced =
        run.model == MemoryModel.SC || !run.keeps(Rule.PROXY_FENCES)
            ? warp.causal[lane].toClock(run.joins).with(warp.key + lane, warp.time)
            : warp.block.proxyFences.before(warp, lane, storage, run.joins);
    run.weak.begin();
    run.weak.copies = true;
    for (int at = 0; at < data.length; at++) {
      long offset = start + (long) at * Long.BYTES;
      Page page = storage.page(offset, chunk);
      if (offset % chunk == 0 && time == READ) {
        run.weak.read(page, offset, chunk, 1 << lane, storage.isShared());
      } else if (offset % chunk == 0) {
        run.weak.write(page, offset, chunk, lane);
      }
      if (time == READ) {
        data[at] = page.get(offset, Long.BYTES);
      } else {
        page.set(offset, Long.BYTES, data[at]);
      }
    }
  }
}
