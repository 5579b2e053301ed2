package dev.fenceline.internal.engine.prove;

import dev.fenceline.kernel.Scope;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** A word while it is used as a lock. All those uses are one link of its chain. */
final class Lock {
  /** The value of the word between sections. */
  final long free;

  /** The link before, which all its uses must follow. */
  final Version previous;

  /** Of its first use. */
  final BlockPlace place;

  final Deque<Warp.Lanes> waiting = new ArrayDeque<>();

  @Nullable Version version;
  @Nullable Section open;

  /** What the last holder wrote; whether all wrote that; and whether someone counts on it. */
  long held;

  boolean heldAlike = true;
  boolean needsHeldAlike;

  // The scope that holds its users, and the narrowest at which a section is tied to the word.
  private Scope span = Scope.CTA;
  private Scope narrowest = Scope.SYS;

  Lock(long free, long held, Version previous, BlockPlace place) {
    this.free = free;
    this.held = held;
    this.previous = previous;
    this.place = place;
  }

  static Scope narrower(Scope a, Scope b) {
    return a.includes(b) ? b : a;
  }

  void include(BlockPlace user) {
    span = BlockPlace.wider(span, place.distance(user));
  }

  void narrowTo(Scope scope) {
    narrowest = narrower(narrowest, scope);
  }

  /** Whether each section synchronises with the next, whichever that is. */
  boolean isWideEnough() {
    return narrowest.includes(span);
  }
}
