package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * From the taking of a lock to its release. The taker gains nothing from earlier holders. It reads
 * heads that stand for theirs, one from each distance, so a clock tells who has acquired how
 * widely.
 */
final class Section {
  /** Whom the holder has stood waiting for. */
  enum Met {
    NOBODY,
    WARP,
    BLOCK
  }

  private static final List<Scope> SCOPES = List.of(Scope.values());

  final Lock lock;
  final Warp warp;
  final int lane;
  final StrongWrite taken;
  final List<GuardedWord> words = new ArrayList<>();
  final @Nullable ReleaseHeads<Release> heads;
  Met met = Met.NOBODY;

  // For a ticket lock: its turn, and the loads of whose turn it is, which its release must follow.
  @Nullable Symbol ticket;
  final List<StrongWrite> readers = new ArrayList<>(0);

  private final int key;

  Section(Lock lock, Warp warp, int lane, StrongWrite taken, int key) {
    this.lock = lock;
    this.warp = warp;
    this.lane = lane;
    this.taken = taken;
    this.key = key;
    ReleaseHeads<Release> all = null;
    for (int i = SCOPES.size() - 1; i >= 0; i--) {
      Release head = new Release(taken.place, SCOPES.get(i), key, i + 1, Clock.ZERO, Clock.ZERO);
      all = new ReleaseHeads<>(head, Scope.SYS, all);
    }
    heads = all;
  }

  /** The widest scope at which a lane follows the acquire; null if it is not in the section. */
  @Nullable Scope acquiredBy(Warp other, int itsLane) {
    int time = 0;
    while (time < SCOPES.size() && other.causal[itsLane].knows(key, time + 1)) {
      time++;
    }
    return time == 0 ? null : SCOPES.get(time - 1);
  }

  /** The widest scope at which some heads pass on what the section acquired, if any do. */
  @Nullable Scope passedOnBy(@Nullable ReleaseHeads<Release> released) {
    Scope widest = null;
    for (ReleaseHeads<Release> at = released; at != null; at = at.older()) {
      int time = at.head().causal().get(key);
      if (time > 0) {
        Scope scope = Lock.narrower(at.scope(), SCOPES.get(time - 1));
        widest = widest == null ? scope : BlockPlace.wider(widest, scope);
      }
    }
    return widest;
  }
}
