package dev.fenceline.internal.order;

import static java.util.Objects.requireNonNull;

import it.unimi.dsi.fastutil.HashCommon;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * For each key, which names a thread or an agent, the last of its times that is before some point.
 * Times start at 1. Immutable.
 *
 * <p>It is a trie, and clocks share the branches that they learnt from each other. Each branch has
 * a floor for all its keys, so a warp, a block or a stream that is known up to one time takes one
 * node, and a later floor drops all that it covers.
 */
@SuppressWarnings("ReferenceEquality") // Sharing is the point.
public final class Clock {
  static final int BITS = 5;
  static final int WIDTH = 1 << BITS;

  /** Keys that agree from this bit up are one band, which is one branch of the trie. */
  static final int BAND_BITS = 5 * BITS;

  private static final int[] NO_TIMES = {};
  private static final @Nullable Clock[] NO_CHILDREN = {};

  public static final Clock ZERO = uniform(0, 0);

  /** A leaf has 0, and times; any other node has children, each for {@code 1 << shift} keys. */
  final int shift;

  /** Of its contents, for {@link JoinCache}. */
  final int hash;

  private final int floor;
  private final int latest;
  private final int[] times;
  private final @Nullable Clock[] children;

  private Clock(int shift, int floor, int latest, int[] times, @Nullable Clock[] children) {
    this.shift = shift;
    this.floor = floor;
    this.latest = latest;
    this.times = times;
    this.children = children;
    int mixed = 31 * floor + shift;
    for (int time : times) {
      mixed = 31 * mixed + time;
    }
    for (Clock child : children) {
      mixed = 31 * mixed + (child == null ? 0 : child.hash);
    }
    hash = HashCommon.mix(mixed);
  }

  public int get(int key) {
    if (key >>> shift >= WIDTH) {
      return 0;
    }
    int time = 0;
    for (Clock node = this; node != null; node = node.child(node.slotOf(key))) {
      time = Math.max(time, node.floor);
      if (node.shift == 0) {
        return Math.max(time, node.time(node.slotOf(key)));
      }
    }
    return time;
  }

  /** Whether it has reached a time at {@code key + i} for each bit i, all within one 32 keys. */
  public boolean covers(int key, int lanes, int time) {
    if (key >>> shift >= WIDTH) {
      return false;
    }
    Clock node = this;
    while (node != null && node.floor < time && node.shift > 0) {
      node = node.child(node.slotOf(key));
    }
    if (node == null) {
      return false;
    }
    for (int left = node.floor >= time ? 0 : lanes; left != 0; left &= left - 1) {
      if (node.time(node.slotOf(key) + Integer.numberOfTrailingZeros(left)) < time) {
        return false;
      }
    }
    return true;
  }

  public Clock with(int key, int time) {
    return get(key) >= time ? this : withRange(key, key + 1, time);
  }

  /** This clock with every key from {@code from}, and below {@code to}, at a time or later. */
  public Clock withRange(int from, int to, int time) {
    Clock root = grownTo(shiftFor(to - 1));
    return raise(root, root.shift, from, to, time);
  }

  /** Only the times of one band, moved to the keys of another. */
  Clock band(int from, int to) {
    @Nullable Clock[] bands = new Clock[to + 1];
    bands[to] = grownTo(BAND_BITS).child(from);
    return bands[to] == null ? ZERO : branch(BAND_BITS, 0, bands);
  }

  /** Only the times of one band and of those above it. */
  Clock bandsFrom(int first) {
    if (shift < BAND_BITS || children.length <= first) {
      return ZERO;
    }
    @Nullable Clock[] bands = children.clone();
    Arrays.fill(bands, 0, first, null);
    return branch(BAND_BITS, 0, bands);
  }

  /** Whether it has reached every time of another. */
  public boolean includes(Clock other) {
    int height = Math.max(shift, other.shift);
    return includes(grownTo(height), other.grownTo(height), 0);
  }

  private static boolean includes(@Nullable Clock a, @Nullable Clock b, int above) {
    int floor = Math.max(above, a == null ? 0 : a.floor);
    if (a == b || b == null || b.latest <= floor) {
      return true;
    }
    boolean all = a != null && b.floor <= floor;
    for (int slot = 0; a != null && slot < WIDTH && all; slot++) {
      all =
          b.time(slot) <= Math.max(floor, a.time(slot))
              && includes(a.child(slot), b.child(slot), floor);
    }
    return all;
  }

  /** The later time for each key; one of the two clocks itself if the other adds nothing. */
  public Clock join(Clock other) {
    return join(other, null);
  }

  /** As {@link #join(Clock)}, for a caller that joins the same large branches again and again. */
  public Clock join(Clock other, @Nullable JoinCache cache) {
    if (this == other || other.latest == 0 || latest == 0) {
      return other.latest == 0 ? this : other;
    }
    int height = Math.max(shift, other.shift);
    return requireNonNull(merge(grownTo(height), other.grownTo(height), cache));
  }

  /** The earlier time for each key. */
  public Clock meet(Clock other) {
    if (other.includes(this) || includes(other)) {
      return other.includes(this) ? this : other;
    }
    int height = Math.max(shift, other.shift);
    return requireNonNull(meet(grownTo(height), 0, other.grownTo(height), 0));
  }

  private static @Nullable Clock meet(
      @Nullable Clock a, int aboveA, @Nullable Clock b, int aboveB) {
    if (a == b) {
      return a;
    }
    int shift = requireNonNull(a == null ? b : a).shift;
    Clock first = a == null ? uniform(shift, 0) : a;
    Clock second = b == null ? uniform(shift, 0) : b;
    int floorA = Math.max(aboveA, first.floor);
    int floorB = Math.max(aboveB, second.floor);
    if (shift == 0) {
      int[] times = new int[Math.max(first.times.length, second.times.length)];
      Arrays.setAll(
          times,
          slot ->
              Math.min(Math.max(floorA, first.time(slot)), Math.max(floorB, second.time(slot))));
      return leaf(Math.min(floorA, floorB), times);
    }
    @Nullable Clock[] children = new Clock[Math.max(first.children.length, second.children.length)];
    for (int slot = 0; slot < children.length; slot++) {
      children[slot] = meet(first.child(slot), floorA, second.child(slot), floorB);
    }
    return branch(shift, Math.min(floorA, floorB), children);
  }

  /** As {@link #join} and then {@link #with}, in one step for clocks of few keys. */
  public Clock joinWith(Clock other, int key, int time, @Nullable JoinCache cache) {
    if (shift > 0 || other.shift > 0 || key >= WIDTH || get(key) >= time) {
      return join(other, cache).with(key, time);
    }
    int[] joined =
        Arrays.copyOf(times, Math.max(key + 1, Math.max(times.length, other.times.length)));
    for (int slot = 0; slot < other.times.length; slot++) {
      joined[slot] = Math.max(joined[slot], other.times[slot]);
    }
    joined[key] = Math.max(joined[key], time);
    return leaf(Math.max(floor, other.floor), joined);
  }

  /**
   * The join of some clocks at once, so that a floor in any of them saves work on all the others.
   */
  static Clock joinAll(Clock[] clocks, int count, @Nullable JoinCache cache) {
    int height = 0;
    for (int i = 0; i < count; i++) {
      height = Math.max(height, clocks[i].shift);
    }
    for (int i = 0; i < count; i++) {
      clocks[i] = clocks[i].grownTo(height);
    }
    Clock joined = mergeAll(clocks, count, 0, cache);
    return joined == null ? ZERO : joined;
  }

  /** Overwrites the array. What a floor above covers may be left out. */
  private static @Nullable Clock mergeAll(
      Clock[] nodes, int count, int above, @Nullable JoinCache cache) {
    Clock highest = nodes[0];
    for (int i = 1; i < count; i++) {
      highest = nodes[i].floor > highest.floor ? nodes[i] : highest;
    }
    int floor = Math.max(above, highest.floor);
    int left = 0;
    int slots = 0;
    for (int i = 0; i < count; i++) {
      Clock node = nodes[i];
      if ((node.latest > floor || (node == highest && node.floor > above))
          && (left == 0 || (node != nodes[0] && node != nodes[left - 1]))) {
        nodes[left++] = node;
        slots = Math.max(slots, node.children.length);
      }
    }
    if (left <= 2 || highest.shift == 0) {
      Clock merged = null;
      for (int i = 0; i < left; i++) {
        merged = merge(merged, nodes[i], cache);
      }
      return merged;
    }
    @Nullable Clock[] children = new Clock[slots];
    Clock[] below = new Clock[left];
    for (int slot = 0; slot < slots; slot++) {
      int found = 0;
      for (int i = 0; i < left; i++) {
        Clock child = nodes[i].child(slot);
        if (child != null && (found == 0 || child != below[found - 1])) {
          below[found++] = child;
        }
      }
      children[slot] = found == 0 ? null : mergeAll(below, found, floor, cache);
    }
    Clock merged = branch(highest.shift, highest.floor, children);
    for (int i = 0; i < left; i++) {
      merged = nodes[i].isCopyOf(merged) ? nodes[i] : merged;
    }
    return cache == null ? merged : cache.shared(merged);
  }

  /** The clock of some entries, each a key above a time, in ascending order. */
  static Clock ofSorted(long[] entries, int count) {
    return count == 0 ? ZERO : build(entries, 0, count, shiftFor(keyOf(entries[count - 1])));
  }

  private static Clock build(long[] entries, int from, int to, int shift) {
    int slots = (keyOf(entries[to - 1]) >>> shift & (WIDTH - 1)) + 1;
    if (shift == 0) {
      int[] times = new int[slots];
      for (int i = from; i < to; i++) {
        times[keyOf(entries[i]) & (WIDTH - 1)] = (int) entries[i];
      }
      return leaf(0, times);
    }
    @Nullable Clock[] children = new Clock[slots];
    for (int first = from, end = from; first < to; first = end) {
      int prefix = keyOf(entries[first]) >>> shift;
      while (end < to && keyOf(entries[end]) >>> shift == prefix) {
        end++;
      }
      children[prefix & (WIDTH - 1)] = build(entries, first, end, shift - BITS);
    }
    return branch(shift, 0, children);
  }

  /** The range is counted from the node's first key, and may reach past either end of it. */
  private static Clock raise(@Nullable Clock old, int shift, long from, long to, int time) {
    Clock node = old == null ? uniform(shift, 0) : old;
    long keys = (long) WIDTH << shift;
    if (node.floor >= time) {
      return node;
    }
    if (from <= 0 && to >= keys) {
      return shift == 0 ? leaf(time, node.times) : branch(shift, time, node.children.clone());
    }
    int first = (int) (Math.max(0, from) >>> shift);
    int end = (int) ((Math.min(keys, to) - 1) >>> shift) + 1;
    if (shift == 0) {
      int[] times = Arrays.copyOf(node.times, Math.max(end, node.times.length));
      for (int slot = first; slot < end; slot++) {
        times[slot] = Math.max(times[slot], time);
      }
      return leaf(node.floor, times);
    }
    @Nullable Clock[] children = Arrays.copyOf(node.children, Math.max(end, node.children.length));
    for (int slot = first; slot < end; slot++) {
      long start = (long) slot << shift;
      children[slot] = raise(children[slot], shift - BITS, from - start, to - start, time);
    }
    return branch(shift, node.floor, children);
  }

  private static @Nullable Clock merge(
      @Nullable Clock a, @Nullable Clock b, @Nullable JoinCache cache) {
    if (a == b || b == null || (a != null && b.latest <= a.floor)) {
      return a;
    }
    if (a == null || a.latest <= b.floor) {
      return b;
    }
    if (a.shift == 0) {
      return mergeLeaves(a, b);
    }
    Clock merged = cache == null ? null : cache.get(a, b);
    if (merged == null) {
      merged = mergeBranches(a, b, cache);
      if (cache != null) {
        cache.put(a, b, merged);
      }
    }
    return merged;
  }

  private static Clock mergeBranches(Clock a, Clock b, @Nullable JoinCache cache) {
    int floor = Math.max(a.floor, b.floor);
    boolean allA = a.floor == floor;
    boolean allB = b.floor == floor;
    int slots = Math.max(a.children.length, b.children.length);
    @Nullable Clock @Nullable [] children = null;
    for (int slot = 0; slot < slots; slot++) {
      Clock mine = a.child(slot);
      Clock theirs = b.child(slot);
      Clock child = mine == theirs ? mine : merge(mine, theirs, cache);
      child = child == null || child.latest <= floor ? null : child;
      allB &= child == theirs;
      if (child != mine) {
        allA = false;
        children = children == null ? Arrays.copyOf(a.children, slots) : children;
        children[slot] = child;
      }
    }
    if (allA || allB) {
      return allA ? a : b;
    }
    Clock merged = branch(a.shift, floor, children == null ? a.children.clone() : children);
    return cache == null ? merged : cache.shared(merged);
  }

  /** Whether two branches have the very same children. */
  boolean isCopyOf(Clock other) {
    return hash == other.hash
        && shift == other.shift
        && floor == other.floor
        && Arrays.equals(children, other.children);
  }

  private static Clock mergeLeaves(Clock a, Clock b) {
    int slots = Math.max(a.times.length, b.times.length);
    boolean ahead = a.floor > b.floor;
    boolean behind = a.floor < b.floor;
    for (int slot = 0; slot < slots; slot++) {
      int mine = Math.max(a.floor, a.time(slot));
      int theirs = Math.max(b.floor, b.time(slot));
      ahead |= mine > theirs;
      behind |= mine < theirs;
    }
    if (!ahead || !behind) {
      return behind ? b : a;
    }
    int[] times = new int[slots];
    for (int slot = 0; slot < slots; slot++) {
      times[slot] = Math.max(a.time(slot), b.time(slot));
    }
    return leaf(Math.max(a.floor, b.floor), times);
  }

  private static Clock leaf(int floor, int[] times) {
    int least = times.length == WIDTH ? Integer.MAX_VALUE : 0;
    int latest = floor;
    for (int time : times) {
      least = Math.min(least, time);
      latest = Math.max(latest, time);
    }
    int raised = Math.max(floor, least);
    return new Clock(0, raised, latest, raised == latest ? NO_TIMES : times, NO_CHILDREN);
  }

  /** Takes over the array. */
  private static Clock branch(int shift, int floor, @Nullable Clock[] children) {
    int least = children.length == WIDTH ? Integer.MAX_VALUE : 0;
    int latest = floor;
    for (Clock child : children) {
      least = Math.min(least, child == null ? 0 : child.floor);
      latest = Math.max(latest, child == null ? 0 : child.latest);
    }
    int raised = Math.max(floor, least);
    for (int slot = 0; raised > 0 && slot < children.length; slot++) {
      Clock child = children[slot];
      children[slot] = child == null || child.latest <= raised ? null : child;
    }
    return new Clock(shift, raised, latest, NO_TIMES, raised == latest ? NO_CHILDREN : children);
  }

  private static Clock uniform(int shift, int time) {
    return new Clock(shift, time, time, NO_TIMES, NO_CHILDREN);
  }

  private Clock grownTo(int height) {
    Clock root = this;
    while (root.shift < height) {
      root = branch(root.shift + BITS, 0, new Clock[] {root.latest == 0 ? null : root});
    }
    return root;
  }

  private static int shiftFor(int key) {
    int shift = 0;
    while (key >>> shift >= WIDTH) {
      shift += BITS;
    }
    return shift;
  }

  private static int keyOf(long entry) {
    return (int) (entry >>> Integer.SIZE);
  }

  private int slotOf(int key) {
    return key >>> shift & (WIDTH - 1);
  }

  private int time(int slot) {
    return slot < times.length ? times[slot] : 0;
  }

  private @Nullable Clock child(int slot) {
    return slot < children.length ? children[slot] : null;
  }
}
