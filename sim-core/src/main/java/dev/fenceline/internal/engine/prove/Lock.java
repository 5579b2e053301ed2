package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.kernel.Scope;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/** A word while it is used as a lock. All those uses are one link of its chain. */
final class Lock {
  final SyncWord word;

  /** The value of the word between sections. */
  long free;

  /** The link before, which all its uses must follow. */
  final Version previous;

  /** Of its first use. */
  final BlockPlace place;

  final Deque<Warp.Lanes> waiting = new ArrayDeque<>();

  @Nullable Version version;
  @Nullable Section open;

  /**
   * For each word of a ticket lock, the other's. Sections belong to the one that tells the turn.
   */
  @Nullable Lock partner;

  boolean tellsTurn;

  /** What the last holder wrote; whether all wrote that; and whether someone counts on it. */
  long held;

  boolean heldAlike = true;
  boolean needsHeldAlike;

  // The scope that holds its users, and the narrowest at which a section is tied to the word.
  private Scope span = Scope.CTA;
  private Scope narrowest = Scope.SYS;

  Lock(SyncWord word, long held, BlockPlace place) {
    this.word = word;
    this.held = held;
    free = word.last.value;
    previous = word.last;
    this.place = place;
  }

  static Scope narrower(Scope a, Scope b) {
    return a.includes(b) ? b : a;
  }

  /** Moves a word of a ticket lock on by one. */
  void advance() {
    free = (free + 1) & Symbol.mask(word.bytes);
    requireNonNull(version).value = free;
    word.page.set(word.offset, word.bytes, free);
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
