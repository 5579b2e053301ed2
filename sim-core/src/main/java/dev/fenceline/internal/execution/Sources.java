package dev.fenceline.internal.execution;

import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** An immutable set of one thread's events, by index: those that a value depends on. */
public final class Sources {
  private static final int[] NEAR = {};
  public static final Sources NONE = new Sources(0, 0, NEAR);

  /** Every read makes a set of one, so those of a thread's first events are made once. */
  private static final List<Sources> SINGLE =
      IntStream.range(0, 512).mapToObj(index -> new Sources(index, 1, NEAR)).toList();

  private final int first;

  /** If all lie within 64 of the first, as they mostly do: bit i stands for {@code first + i}. */
  private final long bits;

  /** Otherwise, all of them. */
  private final int[] sorted;

  private Sources(int first, long bits, int[] sorted) {
    this.first = first;
    this.bits = bits;
    this.sorted = sorted;
  }

  public static Sources of(int index) {
    return index < SINGLE.size() ? SINGLE.get(index) : new Sources(index, 1, NEAR);
  }

  private static Sources ofSorted(int[] sorted) {
    return sorted.length == 0 ? NONE : new Sources(sorted[0], 0, sorted);
  }

  public int size() {
    return Long.bitCount(bits) + sorted.length;
  }

  public boolean isEmpty() {
    return bits == 0 && sorted.length == 0;
  }

  /** The index at a position, in ascending order. */
  public int get(int position) {
    long left = bits;
    for (int skipped = 0; left != 0 && skipped < position; skipped++) {
      left &= left - 1;
    }
    return left == 0 ? sorted[position] : first + Long.numberOfTrailingZeros(left);
  }

  /** Those with the given index or a later one. */
  public Sources from(int index) {
    if (index <= first) {
      return this;
    }
    int[] all = toArray();
    int found = Arrays.binarySearch(all, index);
    return ofSorted(Arrays.copyOfRange(all, found < 0 ? ~found : found, all.length));
  }

  @SuppressWarnings("ReferenceEquality") // Only a short cut.
  public Sources union(Sources other) {
    if (other == NONE || other == this) {
      return this;
    }
    if (this == NONE) {
      return other;
    }
    Sources low = first <= other.first ? this : other;
    Sources high = first <= other.first ? other : this;
    int gap = high.first - low.first;
    if (low.bits == 0 || high.bits == 0 || gap > Long.numberOfLeadingZeros(high.bits)) {
      return merge(other);
    }
    long both = low.bits | high.bits << gap;
    return both == low.bits ? low : new Sources(low.first, both, NEAR);
  }

  private Sources merge(Sources other) {
    int[] mine = toArray();
    int[] theirs = other.toArray();
    int[] merged = Arrays.copyOf(mine, mine.length + theirs.length);
    if (mine[mine.length - 1] < theirs[0]) {
      System.arraycopy(theirs, 0, merged, mine.length, theirs.length);
      return ofSorted(merged);
    }
    int count = 0;
    for (int i = 0, j = 0; i < mine.length || j < theirs.length; ) {
      int a = i < mine.length ? mine[i] : Integer.MAX_VALUE;
      int b = j < theirs.length ? theirs[j] : Integer.MAX_VALUE;
      merged[count++] = Math.min(a, b);
      i += a <= b ? 1 : 0;
      j += b <= a ? 1 : 0;
    }
    return count == mine.length ? this : ofSorted(Arrays.copyOf(merged, count));
  }

  private int[] toArray() {
    if (bits == 0) {
      return sorted;
    }
    int[] all = new int[size()];
    long left = bits;
    for (int i = 0; left != 0; left &= left - 1) {
      all[i++] = first + Long.numberOfTrailingZeros(left);
    }
    return all;
  }

  @Override
  public String toString() {
    return Arrays.toString(toArray());
  }
}
