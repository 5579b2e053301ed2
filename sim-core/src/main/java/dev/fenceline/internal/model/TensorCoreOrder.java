package dev.fenceline.internal.model;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.TensorCoreAccess;
import dev.fenceline.internal.program.Threads;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * PTX ISA 9.7.16.6: when an access of a tcgen05 operation is before another access. It takes the
 * place of {@link ProxyRule} for those. The path must pass, in this order, the operation's
 * completion, a fence before the synchronisation, and one after it. A pipelined pair needs no
 * completion, and no fences lie within one thread or after a warp's own wait.
 *
 * @param <T> what an engine keeps of an event
 */
public final class TensorCoreOrder<T> {
  /** The key of an event that is in no list. */
  public static final long UNLISTED = -1;

  /** The first thing that a path lacks. */
  public enum Gap {
    NONE,
    /** The warp's {@code tcgen05.wait}. */
    WAIT,
    /** A {@code tcgen05.commit}, and the wait for its mbarrier. */
    COMPLETION,
    FENCE_BEFORE,
    SYNCHRONISATION,
    FENCE_AFTER
  }

  private final Threads threads;
  private final Function<T, Event> eventOf;
  private final BiPredicate<T, T> base;
  private final LongFunction<List<T>> listed;

  /**
   * @param base base causality, with what restricted fences add
   * @param listed the events of each {@link #keyOf}, those of one thread in their order
   */
  public TensorCoreOrder(
      Threads threads,
      Function<T, Event> eventOf,
      BiPredicate<T, T> base,
      LongFunction<List<T>> listed) {
    this.threads = threads;
    this.eventOf = eventOf;
    this.base = base;
    this.listed = listed;
  }

  /** The list that an event belongs in: its warp's fences, or its cluster's operations. */
  public static long keyOf(Threads threads, Event event) {
    TensorCoreAccess access = event.tensorCore();
    if (access != null) {
      return access.standsForIssue() ? operationsKey(threads, event) : UNLISTED;
    }
    return event.isOfTensorCores() ? warpKey(threads, event) : UNLISTED;
  }

  /** Whether {@code a}, which a tcgen05 operation makes, is before {@code b}. */
  public boolean orders(T a, T b) {
    return gap(a, b) == Gap.NONE;
  }

  public Gap gap(T a, T b) {
    TensorCoreAccess first = requireNonNull(event(a).tensorCore());
    TensorCoreAccess second = event(b).tensorCore();
    boolean pipelined = second != null && first.isPipelinedWith(second);
    if (!first.isAsynchronous()) {
      return base.test(a, b) ? Gap.NONE : Gap.SYNCHRONISATION;
    } else if ((!first.isOfWarp() && event(a).thread() == event(b).thread())
        || (pipelined && issuer(a) == issuer(b))) {
      return isLater(b, a) ? Gap.NONE : Gap.SYNCHRONISATION;
    } else if (first.isOfWarp()) {
      return gapAfterWait(event(a), first.completion(), b);
    } else if (pipelined) {
      T fence = next(a, Restriction.BEFORE_THREAD_SYNC);
      if (fence == null || !base.test(fence, b)) {
        return Gap.FENCE_BEFORE;
      }
      return passesFenceAfter(fence, b) ? Gap.NONE : Gap.FENCE_AFTER;
    }
    Gap own = gapAfterCommit(a, b);
    return own != Gap.NONE && isCompletedByAnother(a, first, b) ? Gap.NONE : own;
  }

  /** The first fence of some kind that the issuer of an event has after it. */
  public @Nullable T next(T after, Restriction kind) {
    for (T fence : listed.apply(warpKey(threads, event(after)))) {
      if (is(fence, kind) && issuer(fence) == issuer(after) && isLater(fence, after)) {
        return fence;
      }
    }
    return null;
  }

  /**
   * Of events with one issuer. Its agents are numbered in their order, and it waits for those that
   * make accesses.
   */
  private boolean isLater(T one, T after) {
    int own = event(one).thread();
    int other = event(after).thread();
    if (own == other) {
      return event(after).precedes(event(one));
    }
    return (own != issuer(one) && other != issuer(after)) ? own > other : !base.test(one, after);
  }

  /** The lanes of a warp meet at each wait, so each lane's completes the accesses of them all. */
  private Gap gapAfterWait(Event access, Restriction kind, T b) {
    long warp = warpKey(threads, access);
    boolean sameWarp = warp == warpKey(threads, event(b));
    List<T> fences = listed.apply(warp);
    int earlier = 0;
    for (T fence : fences) {
      earlier += event(fence).precedes(access) && is(fence, kind) ? 1 : 0;
    }
    int[] waits = new int[Machine.WARP];
    int tried = 0;
    Gap gap = Gap.WAIT;
    for (T fence : fences) {
      int lane = threads.place(event(fence).thread()).thread() % Machine.WARP;
      if (is(fence, kind)) {
        if (waits[lane]++ == earlier && gap == Gap.WAIT && base.test(fence, b)) {
          if (sameWarp) {
            return Gap.NONE;
          }
          gap = Gap.FENCE_BEFORE;
        }
      } else if (waits[lane] > earlier
          && (tried >>> lane & 1) == 0
          && is(fence, Restriction.BEFORE_THREAD_SYNC)) {
        tried |= 1 << lane;
        if (base.test(fence, b)) {
          if (passesFenceAfter(fence, b)) {
            return Gap.NONE;
          }
          gap = Gap.FENCE_AFTER;
        }
      }
    }
    return gap;
  }

  private Gap gapAfterCommit(T a, T b) {
    T completion = next(a, Restriction.COMMITTED);
    if (completion == null || !base.test(completion, b)) {
      return Gap.COMPLETION;
    }
    return passesFenceAfter(completion, b) ? Gap.NONE : Gap.FENCE_AFTER;
  }

  /** An operation is complete when one is that another thread has pipelined after it. */
  private boolean isCompletedByAnother(T a, TensorCoreAccess first, T b) {
    for (T other : listed.apply(operationsKey(threads, event(a)))) {
      if (issuer(other) != issuer(a)
          && first.isPipelinedWith(requireNonNull(event(other).tensorCore()))
          && orders(a, other)
          && gapAfterCommit(other, b) == Gap.NONE) {
        return true;
      }
    }
    return false;
  }

  /** Whether the last such fence before an access follows an event, if the access needs one. */
  private boolean passesFenceAfter(T from, T b) {
    TensorCoreAccess access = event(b).tensorCore();
    if (access == null || !access.isAsynchronous()) {
      return true;
    }
    List<T> fences = listed.apply(warpKey(threads, event(b)));
    for (int i = fences.size() - 1; i >= 0; i--) {
      T fence = fences.get(i);
      if (is(fence, Restriction.AFTER_THREAD_SYNC)
          && issuer(fence) == issuer(b)
          && base.test(fence, b)) {
        return base.test(from, fence);
      }
    }
    return false;
  }

  private boolean is(T fence, Restriction kind) {
    return event(fence).isFence(kind);
  }

  /** The thread itself, or the one that started an agent. */
  private int issuer(T of) {
    int thread = event(of).thread();
    return thread - threads.place(thread).agent();
  }

  private Event event(T of) {
    return eventOf.apply(of);
  }

  private static long warpKey(Threads threads, Event event) {
    Threads.Place place = threads.place(event.thread());
    return (long) place.blockId() << Byte.SIZE | (1 + place.thread() / Machine.WARP);
  }

  private static long operationsKey(Threads threads, Event event) {
    return (long) threads.place(event.thread()).clusterId() << Byte.SIZE;
  }
}
