package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.ClockBuilder;
import dev.fenceline.internal.order.FencedClocks;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.kernel.Scope;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The head of a release pattern, or several joined.
 *
 * @param place null for the completion of transfers, which an acquire of any scope follows
 * @param span the narrowest scope that holds the threads of all the heads
 * @param time that of the thread with {@code key}; 0 if {@code causal} has the heads themselves
 * @param link whether to follow it gives only a link, which is no base causality
 */
record Release(
    @Nullable BlockPlace place,
    Scope span,
    int key,
    int time,
    Clock causal,
    Clock forced,
    boolean link) {
  private static final int MOST_APART = 4;

  Release(@Nullable BlockPlace place, Scope span, int key, int time, Clock causal, Clock forced) {
    this(place, span, key, time, causal, forced, false);
  }

  Release asLink() {
    return new Release(place, span, key, time, causal, forced, true);
  }

  Scope distanceTo(BlockPlace other) {
    return place == null ? Scope.CTA : BlockPlace.wider(span, place.distance(other));
  }

  /** Whether to follow this is also to follow another. */
  @SuppressWarnings("ReferenceEquality")
  boolean includes(Release other) {
    return this == other
        || (other.time > 0
            && (other.link || !link)
            && ((key == other.key && time >= other.time) || causal.get(other.key) >= other.time));
  }

  /**
   * Some heads as a short list. Those of one scope are joined, and can then be acquired only all
   * together, which grants no more than the model does.
   */
  static @Nullable ReleaseHeads<Release> shorten(List<ReleaseHeads<Release>> all, JoinCache joins) {
    ReleaseHeads<Release> few = null;
    if (all.size() <= MOST_APART) {
      for (ReleaseHeads<Release> one : all) {
        few = new ReleaseHeads<>(one.head(), one.scope(), few);
      }
      return few;
    }
    for (Scope scope : Scope.values()) {
      ClockBuilder causal = new ClockBuilder(joins);
      ClockBuilder forced = new ClockBuilder(joins);
      BlockPlace first = null;
      Scope span = Scope.CTA;
      for (ReleaseHeads<Release> one : all) {
        if (one.scope() == scope) {
          Release head = one.head();
          first = first == null ? requireNonNull(head.place) : first;
          span = BlockPlace.wider(span, head.distanceTo(first));
          if (head.link) {
            causal.add(FencedClocks.linked(head.causal));
          } else {
            causal.add(head.causal);
            causal.add(head.key, head.time);
            forced.add(head.forced);
          }
        }
      }
      if (first != null) {
        few =
            new ReleaseHeads<>(
                new Release(first, span, 0, 0, causal.build(), forced.build()), scope, few);
      }
    }
    return few;
  }
}
