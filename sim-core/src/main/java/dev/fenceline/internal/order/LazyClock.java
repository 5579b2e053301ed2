package dev.fenceline.internal.order;

import org.jspecify.annotations.Nullable;

/**
 * A clock, and a short list of what has been acquired since. Most threads that acquire go on to a
 * barrier, where all their lists are joined at once. Immutable.
 */
@SuppressWarnings("ReferenceEquality") // Equal clocks are mostly shared.
public final class LazyClock {
  public static final LazyClock ZERO = of(Clock.ZERO);

  private static final int LONGEST = 16;

  private final Clock clock;
  private final int key;
  private final int time;
  private final int length;
  private final @Nullable LazyClock rest;

  private LazyClock(Clock clock, int key, int time, @Nullable LazyClock rest) {
    this.clock = clock;
    this.key = key;
    this.time = time;
    this.rest = rest;
    length = rest == null ? 0 : rest.length + 1;
  }

  public static LazyClock of(Clock clock) {
    return new LazyClock(clock, 0, 0, null);
  }

  /** Whether a time of a thread is before this point. */
  public boolean knows(int thread, int when) {
    for (LazyClock at = this; at != null; at = at.rest) {
      if ((at.key == thread && at.time >= when) || at.clock.get(thread) >= when) {
        return true;
      }
    }
    return false;
  }

  /** This point once it follows a time of a thread, whose clock then is given. */
  public LazyClock after(Clock other, int thread, int when, @Nullable JoinCache cache) {
    boolean nothingNew = when == 0 && (other == Clock.ZERO || other == clock);
    return nothingNew
        ? this
        : new LazyClock(other, thread, when, length < LONGEST ? this : joined(cache));
  }

  /** The same with an empty list. */
  public LazyClock joined(@Nullable JoinCache cache) {
    if (rest == null) {
      return this;
    }
    ClockBuilder builder = new ClockBuilder(cache);
    addTo(builder);
    return of(builder.build());
  }

  public Clock toClock(@Nullable JoinCache cache) {
    return joined(cache).clock;
  }

  /** Oldest first, so that threads that began alike make the same joins. */
  public void addTo(ClockBuilder builder) {
    if (rest != null) {
      rest.addTo(builder);
    }
    builder.add(clock);
    if (time > 0) {
      builder.add(key, time);
    }
  }
}
