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

  StrongAccess(Accessor by, Scope scope) {
    place = by.place();
    thread = by.thread + by.lane;
    key = by.key + by.lane;
    time = by.warp.time;
    pc = by.pc;
    this.scope = scope;
  }

  final boolean isMorallyStrongWith(BlockPlace other, int otherKey, Scope otherScope) {
    Scope distance = place.distance(other);
    return (distance == Scope.CTA && key == otherKey)
        || (scope.includes(distance) && otherScope.includes(distance));
  }

  final boolean isMorallyStrongWith(StrongAccess other) {
    return isMorallyStrongWith(other.place, other.key, other.scope);
  }

  final Position position() {
    return place.at(thread, pc);
  }
}
