package dev.fenceline.internal.order;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Joins many clocks and single entries, as at a barrier, without a new clock for each entry. */
@SuppressWarnings("ReferenceEquality") // Most threads bring the very same clocks.
public final class ClockBuilder {
  private static final int MOST_ENTRIES = 1 << 14;
  private static final int MOST_CLOCKS = 256;

  /** How many of the clocks before it a new one is compared with. */
  private static final int REMEMBERED = 16;

  private final @Nullable JoinCache cache;

  /** The first is the join of all that has been built. */
  private Clock[] clocks = {Clock.ZERO};

  private int clockCount = 1;
  private long[] entries = {};
  private int count;

  public ClockBuilder(@Nullable JoinCache cache) {
    this.cache = cache;
  }

  public void add(Clock clock) {
    for (int i = Math.max(0, clockCount - REMEMBERED); i < clockCount; i++) {
      if (clocks[i] == clock) {
        return;
      }
    }
    if (clockCount == MOST_CLOCKS) {
      build();
    }
    if (clockCount == clocks.length) {
      clocks = Arrays.copyOf(clocks, 4 * clockCount);
    }
    clocks[clockCount++] = clock;
  }

  public void add(int key, int time) {
    if (count == MOST_ENTRIES) {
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
    Clock joined =
        clockCount == 2
            ? clocks[0].join(clocks[1], cache)
            : Clock.joinAll(clocks, clockCount, cache);
    Arrays.fill(clocks, Clock.ZERO);
    clocks[0] = joined.join(Clock.ofSorted(entries, count));
    clockCount = 1;
    count = 0;
    return clocks[0];
  }
}
