package dev.fenceline.internal.program;

import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** An immutable set of addresses, as sorted ranges that do not touch. */
public final class Ranges {
  public static final Ranges NONE = new Ranges(new long[0]);

  /** Takes the addresses from {@code start} up to, and not including, {@code end}. */
  @FunctionalInterface
  public interface Visitor {
    void accept(long start, long end);
  }

  /** Each range's start, and then its end. */
  private final long[] bounds;

  private Ranges(long[] bounds) {
    this.bounds = bounds;
  }

  public static Ranges of(long start, long end) {
    return new Builder().add(start, end).build();
  }

  public boolean isEmpty() {
    return bounds.length == 0;
  }

  public void forEach(Visitor visitor) {
    for (int i = 0; i < bounds.length; i += 2) {
      visitor.accept(bounds[i], bounds[i + 1]);
    }
  }

  /** The first of its addresses from one on, or {@link Long#MAX_VALUE}. */
  public long next(long address) {
    int at = after(address);
    return at % 2 == 1 ? address : at < bounds.length ? bounds[at] : Long.MAX_VALUE;
  }

  /** The last of its addresses up to one, or -1. */
  public long previous(long address) {
    int at = after(address);
    return at % 2 == 1 ? address : at > 0 ? bounds[at - 1] - 1 : -1;
  }

  public boolean overlaps(long start, long end) {
    return start < end && next(start) < end;
  }

  public boolean overlaps(Ranges other) {
    if (other.bounds.length < bounds.length) {
      return other.overlaps(this);
    }
    for (int i = 0; i < bounds.length; i += 2) {
      if (other.overlaps(bounds[i], bounds[i + 1])) {
        return true;
      }
    }
    return false;
  }

  public Ranges union(Ranges other) {
    if (other.isEmpty() || Arrays.equals(bounds, other.bounds)) {
      return this;
    }
    Builder both = new Builder();
    forEach(both::add);
    other.forEach(both::add);
    return both.build();
  }

  /** Those of its addresses that are in another too. */
  public Ranges within(Ranges other) {
    Builder both = new Builder();
    other.forEach(
        (start, end) -> {
          for (int i = after(start) & ~1; i < bounds.length && bounds[i] < end; i += 2) {
            both.add(Math.max(start, bounds[i]), Math.min(end, bounds[i + 1]));
          }
        });
    return both.build();
  }

  /** Those of its addresses that are below one. */
  public Ranges below(long limit) {
    Builder lower = new Builder();
    forEach((start, end) -> lower.add(start, Math.min(end, limit)));
    return lower.build();
  }

  /** The regions that it has a part of. */
  public BitSet regions() {
    BitSet regions = new BitSet();
    forEach((start, end) -> regions.set((int) Region.regionOf(start)));
    return regions;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Ranges ranges && Arrays.equals(bounds, ranges.bounds);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(bounds);
  }

  /** How many bounds are at or below an address. */
  private int after(long address) {
    int found = Arrays.binarySearch(bounds, address);
    return found < 0 ? ~found : found + 1;
  }

  /** Takes ranges in any order. */
  public static final class Builder {
    private final LongArrayList starts = new LongArrayList();
    private final LongArrayList ends = new LongArrayList();

    public Builder add(long start, long end) {
      int last = ends.size() - 1;
      if (last >= 0 && starts.getLong(last) <= start && start <= ends.getLong(last)) {
        ends.set(last, Math.max(end, ends.getLong(last)));
      } else if (start < end) {
        starts.add(start);
        ends.add(end);
      }
      return this;
    }

    public Ranges build() {
      long[] from = starts.toLongArray();
      long[] to = ends.toLongArray();
      // A union does not depend on which start goes with which end.
      Arrays.sort(from);
      Arrays.sort(to);
      LongArrayList bounds = new LongArrayList();
      for (int i = 0; i < from.length; i++) {
        if (i == 0 || from[i] > to[i - 1]) {
          bounds.add(from[i]);
        }
        if (i + 1 == from.length || from[i + 1] > to[i]) {
          bounds.add(to[i]);
        }
      }
      return new Ranges(bounds.toLongArray());
    }
  }
}
