package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.kernel.Scope;

/** Who is accessing memory just now, and so what counts as before that. Reused for each access. */
@SuppressWarnings("NullAway.Init") // Set before each use.
final class Accessor {
  Warp warp;
  WarpAccess.Path path;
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

  /** Some lanes of a warp, at an instruction. */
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
    return this;
  }

  /** Whether a time of a thread, in the generic proxy, is base-causally before this access. */
  boolean follows(int other, int when) {
    return path == WarpAccess.Path.GENERIC ? issuerFollows(other, when) : fenced.get(other) >= when;
  }

  boolean follows(StrongAccess access) {
    return follows(access.key, access.time);
  }

  boolean follows(WarpAccess access, int itsLane) {
    boolean sameProxy =
        path == WarpAccess.Path.ASYNC
            && access.path == path
            && access.place.distance(place()) == Scope.CTA;
    return sameProxy
        ? access.key + itsLane == key + lane || issuerFollows(access.key + itsLane, access.time)
        : follows(access.keyOf(itsLane), access.time);
  }

  boolean isForcedAfter(StrongAccess access) {
    return warp.forced[lane].knows(access.key, access.time) || follows(access);
  }

  BlockPlace place() {
    return warp.block.place;
  }

  Position position() {
    return warp.at(lane, pc);
  }

  private boolean issuerFollows(int other, int when) {
    return other == warp.key + lane || warp.causal[lane].knows(other, when);
  }
}
