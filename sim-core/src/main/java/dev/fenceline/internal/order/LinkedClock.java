package dev.fenceline.internal.order;

import org.jspecify.annotations.Nullable;

/**
 * What is before some point in base causality, and what a link leads from: synchronisation that has
 * a fabric fence at one end or both. Without such fences the two are one object. Immutable.
 */
@SuppressWarnings("ReferenceEquality") // Sharing is the point.
public final class LinkedClock {
  public static final LinkedClock ZERO = new LinkedClock(LazyClock.ZERO, LazyClock.ZERO);

  private final LazyClock base;
  private final LazyClock link;

  private LinkedClock(LazyClock base, LazyClock link) {
    this.base = base;
    this.link = link;
  }

  public static LinkedClock of(Clock base) {
    LazyClock both = LazyClock.of(base);
    return new LinkedClock(both, both);
  }

  /** What is base-before this point. */
  public Clock base(@Nullable JoinCache cache) {
    return base.toClock(cache);
  }

  /** Whether a time of a thread is base-before this point. */
  public boolean knows(int thread, int time) {
    return time <= 0 || base.knows(thread, time);
  }

  /** Whether base causality or links lead here from a time of a thread. */
  public boolean isLinkedFrom(int thread, int time) {
    return time <= 0 || link.knows(thread, time);
  }

  /** This point once it follows another, and a time of that one's thread; 0 names no time. */
  public LinkedClock after(LinkedClock other, int thread, int time, @Nullable JoinCache cache) {
    LazyClock raised = base.after(other.base.toClock(cache), thread, time, cache);
    return new LinkedClock(
        raised,
        link == base && other.link == other.base
            ? raised
            : link.after(other.link.toClock(cache), thread, time, cache));
  }

  public LinkedClock join(LinkedClock other, @Nullable JoinCache cache) {
    return this == other || other == ZERO ? this : this == ZERO ? other : after(other, 0, 0, cache);
  }

  /** This point after a link from another. Base causality gains nothing. */
  public LinkedClock linkedAfter(
      LinkedClock other, int thread, int time, @Nullable JoinCache cache) {
    return isLinkedFrom(thread, time)
        ? this
        : new LinkedClock(base, link.after(other.link.toClock(cache), thread, time, cache));
  }

  /** The same with nothing left to join, for a point that many will follow. */
  public LinkedClock joined(@Nullable JoinCache cache) {
    LazyClock whole = base.joined(cache);
    LazyClock linked = link == base ? whole : link.joined(cache);
    return whole == base && linked == link ? this : new LinkedClock(whole, linked);
  }

  /** Joins the arrivals at a meeting. */
  public static final class Builder {
    private final @Nullable JoinCache cache;
    private final ClockBuilder base;

    /** What only links lead from, if there is any. */
    private @Nullable ClockBuilder links;

    private @Nullable LinkedClock built;
    private LinkedClock last = ZERO;

    public Builder(@Nullable JoinCache cache) {
      this.cache = cache;
      base = new ClockBuilder(cache);
    }

    public void add(LinkedClock clock) {
      if (clock == last) {
        return;
      }
      last = clock;
      built = null;
      clock.base.addTo(base);
      if (clock.link != clock.base) {
        links = links == null ? new ClockBuilder(cache) : links;
        clock.link.addTo(links);
      }
    }

    public void add(int thread, int time) {
      built = null;
      base.add(thread, time);
    }

    /** The join of all that was added so far. */
    public LinkedClock build() {
      if (built == null) {
        Clock joined = base.build();
        LazyClock whole = LazyClock.of(joined);
        built =
            new LinkedClock(
                whole, links == null ? whole : LazyClock.of(joined.join(links.build(), cache)));
      }
      return built;
    }
  }
}
