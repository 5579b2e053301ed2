package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.FencedClocks;
import dev.fenceline.internal.order.LazyClock;
import dev.fenceline.internal.order.Patterns;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.TensorCoreAccess;
import dev.fenceline.kernel.Scope;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The order of tcgen05 operations, as {@code model.TensorCoreOrder} states it. Keys in a band of
 * their own say up to when a warp's loads and its stores are complete, and up to when a thread's
 * other operations have been issued, and are complete.
 */
final class TensorCores {
  /** What is known of one warp. */
  static final class Progress {
    private final int loadKey;
    private final int storeKey;
    private int loadsAwaited;
    private int storesAwaited;

    /** By lane; 0 until it has issued something. */
    private final int[] issueKeys = new int[Warp.LANES];

    private final int[] commitKeys = new int[Warp.LANES];

    /** By lane, what was before its last {@code fence::after_thread_sync}. */
    private final LazyClock[] fenced = new LazyClock[Warp.LANES];

    private Progress(int loadKey, int storeKey) {
      this.loadKey = loadKey;
      this.storeKey = storeKey;
      Arrays.fill(fenced, LazyClock.ZERO);
    }
  }

  /** An operation of a warp, or of one of its lanes. */
  static final class Issue {
    final TensorCoreAccess access;
    private final Progress of;
    private final int lane;
    private final int time;
    private final LazyClock fenced;

    /** The next one that a thread of the cluster issued. */
    private @Nullable Issue next;

    private Issue(TensorCoreAccess access, Progress of, int lane, int time) {
      this.access = access;
      this.of = of;
      this.lane = lane;
      this.time = time;
      fenced = of.fenced[lane];
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean isPipelinedWith(Issue later) {
      return access.isPipelinedWith(later.access)
          && ((of == later.of && lane == later.lane)
              || later.fenced.knows(of.issueKeys[lane], time));
    }
  }

  private final ProofRun run;

  /** By launch and cluster. */
  private final Map<List<Integer>, Issue> latest = new HashMap<>();

  TensorCores(ProofRun run) {
    this.run = run;
  }

  /** The operation whose accesses a lane is about to make, with its warp or alone. */
  Issue issue(Warp warp, int lane, TensorCoreAccess access) {
    Progress progress = progressOf(warp);
    Issue issue = new Issue(access, progress, lane, warp.time);
    if (access.isAsynchronous() && !access.isOfWarp() && progress.issueKeys[lane] == 0) {
      progress.issueKeys[lane] = newKey();
      progress.commitKeys[lane] = newKey();
    }
    if (access.standsForIssue()) {
      BlockPlace place = warp.block.place;
      Issue previous = latest.put(List.of(place.launch(), place.cluster()), issue);
      if (previous != null) {
        previous.next = issue;
      }
    } else if (access.isAsynchronous() && !access.isOfWarp()) {
      BlockPlace place = warp.block.place;
      return requireNonNull(latest.get(List.of(place.launch(), place.cluster())));
    }
    return issue;
  }

  void fence(Warp warp, int lane, Restriction kind) {
    switch (kind) {
      case WAIT_FOR_LOADS -> progressOf(warp).loadsAwaited = warp.tick();
      case WAIT_FOR_STORES -> progressOf(warp).storesAwaited = warp.tick();
      case BEFORE_THREAD_SYNC -> {
        Progress progress = progressOf(warp);
        learn(warp, lane, progress.loadKey, progress.loadsAwaited);
        learn(warp, lane, progress.storeKey, progress.storesAwaited);
        learn(warp, lane, progress.issueKeys[lane], warp.tick());
        release(warp, lane, progress);
      }
      case AFTER_THREAD_SYNC -> {
        warp.patterns[lane].acquireAfresh(new Acquire(warp, lane));
        progressOf(warp).fenced[lane] = warp.causal[lane];
      }
      default -> commit(warp);
    }
  }

  /** Whether an operation's access, by one of its lanes, is before the accessor's. */
  @SuppressWarnings("ReferenceEquality")
  boolean orders(Issue earlier, int key, int time, Accessor by) {
    Issue later = by.tensorCore;
    if (!earlier.access.isAsynchronous()) {
      return key == by.warp.key + by.lane || by.warp.causal[by.lane].knows(key, time);
    }
    LazyClock known =
        later != null && later.access.isAsynchronous()
            ? later.of.fenced[by.lane]
            : by.warp.causal[by.lane];
    Progress of = earlier.of;
    if (earlier.access.isOfWarp()) {
      boolean loads = earlier.access.operation() == TensorCoreAccess.Operation.LOAD;
      return (of == by.warp.tensorCores
              && (loads ? of.loadsAwaited : of.storesAwaited) >= earlier.time)
          || known.knows(loads ? of.loadKey : of.storeKey, earlier.time);
    }
    if (earlier == later || (later != null && earlier.isPipelinedWith(later))) {
      return true;
    }
    for (Issue issue = earlier; issue != null; issue = issue.next) {
      if ((issue == earlier || earlier.isPipelinedWith(issue))
          && known.knows(issue.of.commitKeys[issue.lane], issue.time)) {
        return true;
      }
    }
    return false;
  }

  /** In the agent of a commit, which its issuer's fence has told what was issued. */
  private void commit(Warp agent) {
    for (Warp warp : agent.block.warps) {
      int lane = agent.firstThread - warp.firstThread;
      if (lane >= 0 && lane < warp.pcs.length) {
        Progress progress = progressOf(warp);
        int issued = agent.causal[0].toClock(run.joins).get(progress.issueKeys[lane]);
        learn(agent, 0, progress.commitKeys[lane], issued);
        release(agent, 0, progress);
      }
    }
  }

  private void learn(Warp warp, int lane, int key, int time) {
    if (key != 0 && time > 0 && !warp.causal[lane].knows(key, time)) {
      warp.causal[lane] = warp.causal[lane].after(Clock.ZERO, key, time, run.joins);
    }
  }

  private void release(Warp warp, int lane, Progress progress) {
    warp.join(lane, run.joins);
    Clock released = FencedClocks.ofTensorCores(warp.causal[lane].toClock(run.joins));
    // With a time of 0, a head's key only tells which earlier one it stands for.
    warp.patterns[lane] =
        warp.patterns[lane].releasingSome(
            new Release(warp.block.place, Scope.CTA, progress.loadKey, 0, released, Clock.ZERO),
            earlier -> earlier.time() == 0 && earlier.key() == progress.loadKey);
  }

  private Progress progressOf(Warp warp) {
    if (warp.tensorCores == null) {
      warp.tensorCores = new Progress(newKey(), newKey());
    }
    return warp.tensorCores;
  }

  private int newKey() {
    return FencedClocks.keyOfTensorCores(run.streams.newKey());
  }

  /** A lane gains only this band of a head. */
  private final class Acquire implements Patterns.Acquirer<Release> {
    private final Warp warp;
    private final int lane;

    Acquire(Warp warp, int lane) {
      this.warp = warp;
      this.lane = lane;
    }

    @Override
    public Scope distanceTo(Release head) {
      return head.distanceTo(warp.block.place);
    }

    @Override
    public void follow(Release head) {
      warp.causal[lane] =
          warp.causal[lane].after(FencedClocks.ofTensorCores(head.causal()), 0, 0, run.joins);
    }
  }
}
