package dev.fenceline.internal.order;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Joins many clocks and single entries, as at a barrier, without a new clock for each entry. */
@SuppressWarnings("ReferenceEquality") // Most threads bring the very same clocks.
public final class ClockBuilder {
  private static final int MOST_PENDING = 1 << 14;
  private static final int REMEMBERED = 16;

  private final @Nullable JoinCache cache;
  private final @Nullable Clock[] recent = new Clock[REMEMBERED];
  private int joins;
  private Clock joined = Clock.ZERO;
  private long[] entries = {};
  private int count;

  public ClockBuilder(@Nullable JoinCache cache) {
    this.cache = cache;
  }

  public void add(Clock clock) {
    for (int i = 0; i < Math.min(joins, REMEMBERED); i++) {
      if (recent[i] == clock) {
        return;
      }
    }
    recent[joins++ % REMEMBERED] = clock;
    joined = joined.join(clock, cache);
  }

  public void add(int key, int time) {
    if (count == MOST_PENDING) {
      build();
    }
    if (count == entries.length) {
      entries = Arrays.copyOf(entries, Math.max(4, 2 * count));
    }
    entries[count++] = (long) key << Integer.SIZE | time;
  }

  /** The join of all that was added so far. */
  public Clock build() {
    Arrays.sort(entries, 0, count);
    joined = joined.join(Clock.ofSorted(entries, count));
    count = 0;
    return joined;
  }
}
