package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.ClockBuilder;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.order.ReleaseHeads;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A link of a word's chain: one write, some updates with no order among them, or such stores of one
 * value. Each of its writes is causally after all those of the link before, so every execution has
 * the links in this order.
 */
@SuppressWarnings("ReferenceEquality")
final class Version {
  private static final int MOST_ASKED = 256;
  @Nullable Version previous;

  /** Its writes, newest first; none for the value that the word had before any. */
  @Nullable StrongWrite writes;

  int count;

  /** How many lanes its updates have woken, each as often as they did. */
  int woken;

  /** The word's value before its writes, and after them all. */
  long start;

  long value;

  /** Whether its writes are atomics that observe the link before, and so pass on its heads. */
  boolean inherits;

  /** Whether all earlier writes are causally before whatever is base-causally after its own. */
  boolean covers;

  /** Whether some read counts on it, so that it must get no more updates. */
  boolean taken;

  /** Whether some read has gained order from it that it did not have. */
  boolean lent;

  /** Whether it is several stores. A read takes any one of them, and so gains from none. */
  boolean repeated;

  /** Whether its updates need not follow those of the link before: see {@link ArrivalCounts}. */
  boolean unordered;

  /** Whether its writes are stores, and not atomics. */
  boolean stores;

  /** Whether its value depends on the order of its updates. */
  boolean rounded;

  /** For an mbarrier's phase, the completion of its transfers. */
  @Nullable Release transfers;

  private @Nullable StrongRead observers;

  /** For updates, the first of those by each key: a thread mostly follows its own. */
  private @Nullable Int2ObjectMap<StrongRead> ownObservers;

  /** Of its updates' operands and its start. */
  @Nullable UpdateSet updates;

  private @Nullable ReleaseHeads<Release> inherited;
  private @Nullable ReleaseHeads<Release> heads;
  private boolean knowsHeads;
  private @Nullable Clock past;

  /** A clock that is known to hold all its writes. */
  private @Nullable Clock coveredBy;

  Version(long value) {
    start = value;
    this.value = value;
    covers = true;
  }

  Version(Version previous, boolean inherits, JoinCache joins) {
    this.previous = previous;
    this.inherits = inherits;
    start = previous.value;

    inherited = inherits ? previous.heads(joins) : null;
  }

  void add(StrongWrite write) {
    write.next = writes;
    writes = write;
    count++;
    knowsHeads = false;
    past = null;
    coveredBy = null;
  }

  void observedBy(StrongRead read) {
    read.nextObserver = observers;
    observers = read;
    if (count > 1 && updates != null) {
      ownObservers = ownObservers == null ? new Int2ObjectOpenHashMap<>() : ownObservers;
      ownObservers.putIfAbsent(read.key, read);
    }
  }

  /** For updates of which one may be out of scope of the link before. */
  void disinherit() {
    inherits = false;
    inherited = null;
    knowsHeads = false;
  }

  /** The values that the word has after some of its writes but not all; null if too many. */
  long @Nullable [] partialValues() {
    return count == 1 || updates == null ? new long[0] : updates.partial(start);
  }

  /** Whether every order of its updates, and of those before, gives its value. */
  boolean isExact() {
    return !rounded && (count <= 1 || updates == null || updates.isExact(start));
  }

  /** Takes in the link before, whose updates have turned out not to be before all of its own. */
  void absorbPrevious() {
    Version earlier = requireNonNull(previous);
    for (StrongWrite write = earlier.writes, next; write != null; write = next) {
      next = write.next;
      add(write);
    }
    previous = earlier.previous;
    start = earlier.start;
    inherits = earlier.inherits;
    inherited = earlier.inherited;
    covers = earlier.covers;
  }

  @Nullable ReleaseHeads<Release> heads(JoinCache joins) {
    if (repeated) {
      return null;
    }
    if (!knowsHeads) {
      knowsHeads = true;
      heads = count == 1 && inherited == null ? requireNonNull(writes).heads : gatherHeads(joins);
    }
    return heads;
  }

  /** Its writes, and all that is forced before them. */
  Clock past(JoinCache joins) {
    if (past == null) {
      ClockBuilder all = new ClockBuilder(joins);
      for (StrongWrite write = writes; write != null; write = write.next) {
        all.add(write.causal);
        all.add(write.forced);
        all.add(write.key, write.time);
      }
      past = all.build();
    }
    return past;
  }

  /** Whether all its writes are base-causally before an access. */
  boolean isBaseBefore(Accessor access) {
    if (access.fenced == coveredBy && access.route.isDirect()) {
      return true;
    }
    boolean common = true;
    for (StrongWrite write = writes; write != null; write = write.next) {
      if (count == 1 || !access.allFollow(write)) {
        common = false;
        if (!access.follows(write)) {
          return false;
        }
      }
    }
    coveredBy = common && count > 1 && access.route.isDirect() ? access.fenced : coveredBy;
    return true;
  }

  /**
   * Whether an access follows a read that took it or a later write. That is enough for coherence.
   *
   * @param exactly whether the read must observe it in every execution, as a race asks
   */
  boolean isObservedBefore(Accessor access, boolean exactly) {
    if (isObservedBySelf(access)) {
      return true;
    }
    for (StrongRead read = repeated && exactly ? null : observers;
        read != null;
        read = read.nextObserver) {
      if ((read.observesSource || !exactly) && access.follows(read)) {
        return true;
      }
    }
    return false;
  }

  /** Whether a read can take no write of an earlier link. */
  boolean hidesEarlierFrom(Accessor read) {
    for (StrongWrite write = repeated ? writes : null; write != null; write = write.next) {
      if (read.follows(write)) {
        return true;
      }
    }
    return (repeated || unordered) ? isObservedBefore(read, false) : isBefore(read);
  }

  /** The same, but it may miss one of a crowd of observers, whom it would take long to ask. */
  boolean plainlyHidesEarlierFrom(Accessor read) {
    return (ownObservers != null && ownObservers.size() > MOST_ASKED)
        ? isObservedBySelf(read) || (!unordered && isBaseBefore(read))
        : hidesEarlierFrom(read);
  }

  private boolean isObservedBySelf(Accessor access) {
    StrongRead own = ownObservers == null ? null : ownObservers.get(access.key + access.lane);
    return own != null && own.observesSource && access.follows(own);
  }

  /** Whether all its writes are causally before an access, or so in coherence order. */
  boolean isBefore(Accessor access) {
    if (repeated) {
      return isBaseBefore(access);
    }
    return count > 1
        ? isObservedBefore(access, false) || isBaseBefore(access)
        : isBaseBefore(access) || isObservedBefore(access, false);
  }

  boolean isThroughFabric() {
    return writes != null && writes.route.fabric();
  }

  boolean isForcedBefore(Accessor access) {
    for (StrongWrite write = writes; write != null; write = write.next) {
      if (!access.isForcedAfter(write)) {
        return false;
      }
    }
    return true;
  }

  boolean isMorallyStrongWith(StrongAccess access) {
    for (StrongWrite write = writes; write != null; write = write.next) {
      if (!write.isMorallyStrongWith(access)) {
        return false;
      }
    }
    return true;
  }

  private @Nullable ReleaseHeads<Release> gatherHeads(JoinCache joins) {
    List<ReleaseHeads<Release>> all = new ArrayList<>();
    for (StrongWrite write = writes; write != null; write = write.next) {
      for (ReleaseHeads<Release> head = write.heads; head != null; head = head.older()) {
        all.add(head);
      }
    }
    for (ReleaseHeads<Release> head = inherited; head != null; head = head.older()) {
      all.add(head);
    }
    return Release.shorten(all, joins);
  }
}
