package dev.fenceline.internal.engine.simulate;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The last step of each thread that is base-before some point. Immutable.
 *
 * <p>It is a trie over thread numbers. Clocks share the branches that they learnt from each other,
 * and a branch whose threads have all ended is one marker, so old launches take no room.
 */
@SuppressWarnings("ReferenceEquality") // Sharing is the point.
final class Clock {
  /** The entry of a thread whose end is known. */
  static final int ALL = Integer.MAX_VALUE;

  private static final int BITS = 5;
  private static final int WIDTH = 1 << BITS;
  private static final Object ENDED = new Object();

  private final int shift;
  private final @Nullable Object base;

  /** What a link leads from. It is the very same trie until a fabric fence synchronises. */
  private final @Nullable Object link;

  private Clock(int shift, @Nullable Object base, @Nullable Object link) {
    this.shift = shift;
    this.base = base;
    this.link = link;
  }

  static Clock zero(int threads) {
    int shift = 0;
    while (threads > (long) WIDTH << shift) {
      shift += BITS;
    }
    return new Clock(shift, null, null);
  }

  int get(int thread) {
    return find(base, thread);
  }

  int linked(int thread) {
    return find(link, thread);
  }

  Clock with(int thread, int step) {
    if (get(thread) >= step) {
      return this;
    }
    Object raised = raise(base, shift, thread, step);
    return new Clock(shift, raised, link == base ? raised : atLeast(link, thread, step));
  }

  Clock join(Clock other) {
    Object joined = merge(base, other.base, shift);
    Object linked =
        link == base && other.link == other.base ? joined : merge(link, other.link, shift);
    if (joined == base && linked == link) {
      return this;
    }
    return joined == other.base && linked == other.link ? other : new Clock(shift, joined, linked);
  }

  /** This clock after a link from a step, whose clock is given. Base causality gains nothing. */
  Clock linkedAfter(Clock other, int thread, int step) {
    return linked(thread) >= step
        ? this
        : new Clock(shift, base, atLeast(merge(link, other.link, shift), thread, step));
  }

  private @Nullable Object atLeast(@Nullable Object root, int thread, int step) {
    return find(root, thread) >= step ? root : raise(root, shift, thread, step);
  }

  private int find(@Nullable Object root, int thread) {
    Object node = root;
    for (int at = shift; node != null && node != ENDED; at -= BITS) {
      if (at == 0) {
        return ((int[]) node)[thread & (WIDTH - 1)];
      }
      node = ((Object[]) node)[thread >>> at & (WIDTH - 1)];
    }
    return node == null ? 0 : ALL;
  }

  private static Object raise(@Nullable Object node, int at, int thread, int step) {
    int slot = thread >>> at & (WIDTH - 1);
    if (at == 0) {
      int[] steps = node == null ? new int[WIDTH] : ((int[]) node).clone();
      steps[slot] = step;
      return leaf(steps);
    }
    @Nullable Object[] children = node == null ? new Object[WIDTH] : ((Object[]) node).clone();
    children[slot] = raise(children[slot], at - BITS, thread, step);
    return branch(children);
  }

  private static @Nullable Object merge(@Nullable Object a, @Nullable Object b, int at) {
    if (a == b || b == null || a == ENDED) {
      return a;
    }
    if (a == null || b == ENDED) {
      return b;
    }
    if (at == 0) {
      return mergeLeaves((int[]) a, (int[]) b);
    }
    @Nullable Object[] mine = (Object[]) a;
    @Nullable Object[] theirs = (Object[]) b;
    @Nullable Object[] merged = mine;
    boolean allTheirs = true;
    for (int slot = 0; slot < WIDTH; slot++) {
      Object child = merge(mine[slot], theirs[slot], at - BITS);
      allTheirs &= child == theirs[slot];
      if (child != mine[slot]) {
        merged = merged == mine ? mine.clone() : merged;
        merged[slot] = child;
      }
    }
    if (allTheirs) {
      return b;
    }
    return merged == mine ? a : branch(merged);
  }

  private static Object mergeLeaves(int[] mine, int[] theirs) {
    boolean ahead = false;
    boolean behind = false;
    for (int slot = 0; slot < WIDTH; slot++) {
      ahead |= mine[slot] > theirs[slot];
      behind |= mine[slot] < theirs[slot];
    }
    if (!ahead || !behind) {
      return ahead ? mine : theirs;
    }
    int[] steps = new int[WIDTH];
    Arrays.setAll(steps, slot -> Math.max(mine[slot], theirs[slot]));
    return leaf(steps);
  }

  private static Object leaf(int[] steps) {
    for (int step : steps) {
      if (step != ALL) {
        return steps;
      }
    }
    return ENDED;
  }

  private static Object branch(@Nullable Object[] children) {
    for (Object child : children) {
      if (child != ENDED) {
        return children;
      }
    }
    return ENDED;
  }
}
