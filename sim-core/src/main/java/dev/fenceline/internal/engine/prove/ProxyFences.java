package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.FencedClocks;
import dev.fenceline.internal.order.FencedClocks.Band;
import dev.fenceline.internal.order.LazyClock;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.FabricFence;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import org.jspecify.annotations.Nullable;

/**
 * Alias fences and fabric fences, and the patterns that run through the fabric. A run keeps none of
 * this until some access takes another {@link Route} than the direct one.
 */
@SuppressWarnings("ReferenceEquality") // Neighbouring lanes mostly share their clocks.
final class ProxyFences {
  private final ProofRun run;

  /** Whether a fabric operation or a fabric fence has run. */
  boolean usesFabric;

  private boolean trustsFetches;
  private Clock lastBefore = Clock.ZERO;
  private Clock lastFenced = Clock.ZERO;

  ProxyFences(ProofRun run) {
    this.run = run;
  }

  void aliasFence(Warp warp, int lane) {
    if (!run.hasRoutes) {
      return;
    }
    warp.join(lane, run.joins);
    Clock before = warp.causal[lane].toClock(null);
    if (before != lastBefore) {
      lastBefore = before;
      lastFenced = FencedClocks.ofAliasFence(before);
    }
    int own = Band.ALIAS_FENCE.keyOf(warp.key + lane);
    warp.causal[lane] = warp.causal[lane].after(lastFenced, own, warp.tick(), run.joins);
  }

  void fabricFence(Warp warp, int lane, Step step) {
    FabricFence fence = (FabricFence) step.instruction;
    usesFabric = true;
    if (!run.hasRoutes) {
      return;
    }
    if (fence.order().releases()) {
      release(warp, lane, fence);
      Release head = warp.release(lane, run.joins);
      warp.block.fabric.released(warp, lane, head.asLink());
      if (fence.producer() == Proxy.GENERIC) {
        warp.block.fabric.stagingFences.add(head, null, false);
      }
      return;
    }
    for (CarriedPatterns.Sighting seen : warp.block.fabric.sightings(warp, lane, true, run)) {
      follow(warp, lane, seen.heads(), Scope.SYS, false);
    }
    Instruction next = warp.code.steps[step.pc + 1].instruction;
    if (next.equals(new FabricFence(Order.RELEASE, fence.producer(), fence.consumer()))
        && run.grounds.holds(Assumption.MERGED_FABRIC_FENCES)) {
      release(warp, lane, fence);
    }
    Clock before = warp.causal[lane].toClock(run.joins);
    if (!run.keeps(Rule.BRIDGES_HAVE_TWO_ENDS)) {
      before = FencedClocks.released(before, fence.producer(), fence.consumer(), run.joins);
    }
    warp.causal[lane] =
        LazyClock.of(FencedClocks.acquired(before, fence.producer(), fence.consumer(), run.joins));
  }

  /**
   * Ends the patterns that other threads began, and that a barrier has carried to a plain fence.
   */
  void acquire(Warp warp, int lane, Scope scope) {
    for (CarriedPatterns.Sighting seen : warp.block.fabric.sightings(warp, lane, false, run)) {
      follow(warp, lane, seen.heads(), scope, seen.throughFabric());
    }
  }

  /** Whether a lane may read what a fetch wrote, once it knows that the fetch is complete. */
  boolean mayUse(WarpAccess fetch, Warp warp, int lane) {
    if (fetch.place == warp.block.place
        && warp.block.proxyFences.beforeOwnShared(warp, lane, run.joins).get(fetch.key)
            >= fetch.time) {
      return true;
    }
    trustsFetches = run.grounds.holds(Assumption.FETCH_NEEDS_NO_FENCE);
    return trustsFetches;
  }

  /** Whether some fetch has needed the reading that lets it be used with no fence, and has it. */
  boolean trustsFetches() {
    return trustsFetches;
  }

  private void release(Warp warp, int lane, FabricFence fence) {
    Clock before = warp.causal[lane].toClock(run.joins).with(warp.key + lane, warp.tick());
    warp.causal[lane] =
        LazyClock.of(FencedClocks.released(before, fence.producer(), fence.consumer(), run.joins));
  }

  private void follow(
      Warp warp, int lane, @Nullable ReleaseHeads<Release> heads, Scope scope, boolean causes) {
    for (ReleaseHeads<Release> at = heads; at != null; at = at.older()) {
      Scope distance = at.head().distanceTo(warp.block.place);
      if (at.scope().includes(distance) && scope.includes(distance)) {
        boolean whole = causes || !run.keeps(Rule.LINKS_CARRY_ONLY_BRIDGES);
        warp.follow(lane, whole ? at.head() : at.head().asLink(), run.joins);
      }
    }
  }
}
