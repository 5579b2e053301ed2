package dev.fenceline.internal.engine.prove;

import dev.fenceline.kernel.Scope;

/** One lane's strong access of a {@link SyncWord}. */
class StrongAccess {
  final BlockPlace place;
  final int thread;
  final int key;
  final int time;
  final int pc;
  final Scope scope;
  final Route route;

  /** Whether it writes, if only what it read. */
  boolean writes;

  StrongAccess(Accessor by, Scope scope) {
    place = by.place();
    thread = by.thread + by.lane;
    key = by.key + by.lane;
    time = by.transfer == null ? by.warp.time : by.time;
    route = by.route;
    pc = by.pc;
    this.scope = scope;
  }

  /** Also whether, by different routes, one is a read that would observe the other. */
  @SuppressWarnings("ReferenceEquality")
  final boolean isMorallyStrongWith(StrongAccess other) {
    Scope distance = place.distance(other.place);
    Scope narrower = scope.includes(other.scope) ? other.scope : scope;
    boolean meet =
        route == other.route
            || (writes
                ? !other.writes && route.reaches(other.route, narrower)
                : other.writes && other.route.reaches(route, narrower));
    return meet && ((distance == Scope.CTA && key == other.key) || narrower.includes(distance));
  }

  final Position position() {
    return place.at(thread, pc);
  }
}
