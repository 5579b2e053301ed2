package dev.fenceline.internal.execution;

import java.util.Arrays;

/** An immutable set of one thread's events, by index: those that a value depends on. */
public final class Sources {
  public static final Sources NONE = new Sources(new int[0]);

  private final int[] sorted;

  private Sources(int[] sorted) {
    this.sorted = sorted;
  }

  public static Sources of(int index) {
    return new Sources(new int[] {index});
  }

  public int size() {
    return sorted.length;
  }

  public boolean isEmpty() {
    return sorted.length == 0;
  }

  /** The index at a position, in ascending order. */
  public int get(int position) {
    return sorted[position];
  }

  /** Those with the given index or a later one. */
  public Sources from(int index) {
    int found = Arrays.binarySearch(sorted, index);
    int first = found < 0 ? ~found : found;
    return first == 0 ? this : new Sources(Arrays.copyOfRange(sorted, first, size()));
  }

  public Sources union(Sources other) {
    if (other.isEmpty() || other.sorted == sorted) {
      return this;
    }
    if (isEmpty()) {
      return other;
    }
    int[] merged = Arrays.copyOf(sorted, size() + other.size());
    if (sorted[size() - 1] < other.sorted[0]) {
      System.arraycopy(other.sorted, 0, merged, size(), other.size());
      return new Sources(merged);
    }
    int count = 0;
    for (int i = 0, j = 0; i < size() || j < other.size(); ) {
      int mine = i < size() ? sorted[i] : Integer.MAX_VALUE;
      int theirs = j < other.size() ? other.sorted[j] : Integer.MAX_VALUE;
      merged[count++] = Math.min(mine, theirs);
      i += mine <= theirs ? 1 : 0;
      j += theirs <= mine ? 1 : 0;
    }
    return count == size() ? this : new Sources(Arrays.copyOf(merged, count));
  }

  @Override
  public String toString() {
    return Arrays.toString(sorted);
  }
}
