package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.FencedClocks.Band;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.kernel.Scope;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Who is accessing memory just now, and so what counts as before that. Reused for each access. */
@SuppressWarnings({"NullAway.Init", "ReferenceEquality"}) // Set before each use.
final class Accessor {
  Warp warp;
  WarpAccess.Path path;
  Route route;
  int pc;

  /** As in {@link WarpAccess}. */
  int key;

  int thread;
  int lanes;
  int time;
  long base;
  int stride;

  /** The lane of the warp whose access is being judged. */
  int lane;

  /** For another path than the generic one, what has passed the fence into its proxy. */
  Clock fenced;

  /** Gives all that has, where {@link #fenced} is only a part: most tiles need no fence. */
  @Nullable Supplier<Clock> allFenced;

  /** Whether it is of a tile in shared memory. */
  boolean inShared;

  /** Whether it is of work in a queue, all of which has this key or its neighbour. */
  boolean queued;

  /** For such work, the key of its reads. */
  int readKey;

  /** For a bulk or tensor reduction, what it does. */
  WarpAccess.@Nullable Reduction reduction;

  /** The fabric operation that makes the access, if one does. Its issuer has since gone on. */
  @Nullable FabricTransfer transfer;

  /** The tcgen05 operation that makes it, if one does. */
  TensorCores.@Nullable Issue tensorCore;

  /** For a store that an equal one may race with, a clock that is after all that it replaces. */
  @Nullable Clock replacesAfter;

  private final ProofRun run;

  Accessor(ProofRun run) {
    this.run = run;
  }

  /**
   * Some lanes of a warp, at an instruction whose address is still in the first one's registers.
   */
  Accessor of(Warp by, int active, int at) {
    warp = by;
    path = WarpAccess.Path.GENERIC;
    pc = at;
    key = by.key;
    thread = by.firstThread;
    lanes = active;
    time = by.time;
    base = 0;
    stride = 0;
    lane = Integer.numberOfTrailingZeros(active);
    fenced = by.common;
    transfer = null;
    replacesAfter = null;
    tensorCore = null;
    allFenced = null;
    inShared = false;
    queued = false;
    reduction = null;
    route =
        run.hasRoutes && by.code.steps[at].takesAliases()
            ? run.addresses.routeOf(by.read(by.code.steps[at].inputs[0], lane), false)
            : Route.DIRECT;
    return this;
  }

  /** One side of a fabric operation that a lane issued, at one of the operation's times. */
  void of(Warp issuer, int itsLane, FabricTransfer operation, Route side, int when) {
    of(issuer, 1 << itsLane, operation.step().pc);
    transfer = operation;
    route = side;
    path = side.fabric() ? WarpAccess.Path.FABRIC : WarpAccess.Path.ASYNC;
    // The one lane is to have the operation's key.
    key = operation.key() - itsLane;
    time = when;
    fenced = side.fabric() ? operation.causal() : operation.fenced();
  }

  /** Whether a time of a thread, by this same route, is base-causally before this access. */
  boolean follows(int other, int when) {
    if (path == WarpAccess.Path.GENERIC) {
      return issuerFollows(other, when);
    }
    if (allFenced != null && fenced.get(other) < when) {
      fenced = allFenced.get();
      allFenced = null;
    }
    return fenced.get(other) >= when;
  }

  /** Whether an access is before this one, with the fences that their proxies and routes need. */
  boolean follows(StrongAccess access) {
    return followsThroughFabric(access.route, access.place, access.key, access.time)
        || followsFenced(access.route, access.key, access.time);
  }

  boolean follows(WarpAccess access, int itsLane) {
    int other = access.keyOf(itsLane);
    if (access.tensorCore != null) {
      return run.restricted.tensorCores.orders(access.tensorCore, other, access.time, this);
    }
    if (path.isAsync()
        && access.path.isAsync()
        && (inShared || access.place.distance(place()) == Scope.CTA)) {
      return isOfSameWork(other, access.time)
          || issuerFollows(other, access.time)
          || (!inShared && run.tiles.equalStores.include(access, this, run));
    }
    return followsThroughFabric(access.route, access.place, other, access.time)
        || (followsFenced(access.route, other, access.time)
            && (access.path != WarpAccess.Path.FETCH || run.fences.mayUse(access, warp, lane)))
        || (takesOperandFrom(access)
            && issuerFollows(other, access.time)
            && run.grounds.holds(Assumption.CP_ASYNC_OPERANDS));
  }

  /** Whether this reads a matrix that a {@code cp.async} wrote. Such threads share their code. */
  private boolean takesOperandFrom(WarpAccess access) {
    return ProxyRule.feedsTensorCores(warp.code.steps[pc].instruction)
        && access.place.launch() == place().launch()
        && warp.code.steps[access.pc].instruction instanceof Store store
        && store.mode().equals(Mode.COPIED);
  }

  /** Whether {@link #fenced} alone shows that an access is before each lane's. */
  boolean allFollow(StrongAccess access) {
    return fenced.get(keyFor(access.route, access.key)) >= access.time;
  }

  boolean allFollow(WarpAccess access) {
    return access.tensorCore == null
        && (access.path != WarpAccess.Path.FETCH || run.fences.trustsFetches())
        && access.isIn(fenced, keyFor(access.route, 0));
  }

  boolean isForcedAfter(StrongAccess access) {
    return (transfer == null
            ? warp.forced[lane].knows(access.key, access.time)
            : transfer.forced().get(access.key) >= access.time)
        || issuerFollows(access.key, access.time)
        || (run.hasRoutes && follows(access));
  }

  BlockPlace place() {
    return warp.block.place;
  }

  Position position() {
    return warp.at(lane, pc);
  }

  /** An operation's reads come before its writes. */
  private boolean isOfSameWork(int other, int when) {
    return queued ? when == time && (other == key + lane || other == readKey) : other == key + lane;
  }

  /** One block's operations through one endpoint need no bridge. */
  private boolean followsThroughFabric(Route earlier, BlockPlace by, int other, int when) {
    return route.fabric()
        && earlier.fabric()
        && ((earlier == route && by == place()) || !run.keeps(Rule.ONE_BLOCK_AND_ONE_ENDPOINT))
        && issuerFollows(other, when);
  }

  private boolean followsFenced(Route earlier, int other, int when) {
    int fencedKey = keyFor(earlier, other);
    return follows(fencedKey, when)
        || (transfer != null
            && !route.fabric()
            && transfer.staged().get(fencedKey) >= when
            && run.grounds.holds(Assumption.FABRIC_RELEASE_STAGES));
  }

  private int keyFor(Route earlier, int other) {
    if (earlier.isDirect() && route.isDirect()) {
      return other;
    }
    return (run.keeps(Rule.ROUTES_NEED_FENCES) ? earlier.bandFor(route) : Band.NOTHING)
        .keyOf(other);
  }

  private boolean issuerFollows(int other, int when) {
    return transfer == null
        ? other == warp.key + lane || warp.causal[lane].knows(other, when)
        : transfer.causal().get(other) >= when;
  }
}
