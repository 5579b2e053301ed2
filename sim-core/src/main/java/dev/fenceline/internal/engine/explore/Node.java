package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.ThreadState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * An event in a graph, with all that follows from its porf-prefix. Nodes do not change once made,
 * so graphs share them.
 *
 * <p>A clock has an entry for each other thread. The node's own thread is read off its event.
 */
final class Node {
  static final Node[] NONE = {};

  final Event event;

  /** The order of insertion. A read that is revisited keeps its stamp. */
  final int stamp;

  final @Nullable Node previous;

  /** The write that a read takes; null for the initial one. */
  final @Nullable Node source;

  /** The thread after this event. */
  final ThreadState after;

  /** Whether the thread goes on with the write of an atomic. */
  final boolean midAtomic;

  /** The arrivals that a wait follows. */
  Node[] arrivals = NONE;

  /** How many events of each thread are porf-before this one. */
  int[] porf;

  /** The last step of each thread that is base-before this one, leaving out the fence order. */
  int[] base;

  /** {@link #base} as it was when this step began, and as the step's events so far leave it. */
  int[] baseAtStep;

  int[] baseAfter;

  /** The thread's release fences up to here that no later one makes redundant. */
  Node[] releaseFences = NONE;

  /** For a write, the first events of the release patterns that end in it. */
  Node[] releaseHeads = NONE;

  /** For a write, one that it is known to be causally after. */
  @Nullable Node follows;

  /** For a read, whether its source was already overwritten. Such a read is never revisited. */
  boolean stale;

  /** For a read, whether it takes a value that a write yet to come is to supply. */
  boolean promised;

  /** For a loose read, the thread just before it; see {@link MonotoneFlags}. */
  @Nullable ThreadState waiter;

  /** For such a read, the other reads of its wait; see {@link FixedLoads}. */
  List<Event> fixedLoads = List.of();

  @Nullable Counted counted;

  Node(
      Event event,
      int stamp,
      @Nullable Node previous,
      @Nullable Node source,
      ThreadState after,
      Clocks clocks) {
    this.event = event;
    this.stamp = stamp;
    this.previous = previous;
    this.source = source;
    this.after = after;
    midAtomic = after.isMidAtomic();
    porf = previous == null ? clocks.emptyPorf : previous.porf;
    baseAfter = previous == null ? clocks.emptyBase : previous.baseAfter;
    baseAtStep =
        previous != null && previous.event.step() == event.step() ? previous.baseAtStep : baseAfter;
    base = baseAtStep;
  }

  int thread() {
    return event.thread();
  }

  /** Whether this is {@code other} or in its porf-prefix. */
  boolean isInPrefixOf(Node other) {
    return thread() == other.thread()
        ? event.index() <= other.event.index()
        : event.index() < other.porf[thread()];
  }

  boolean isBaseBefore(Node other) {
    return isBefore(other, 0);
  }

  /** Whether this is base-before whatever a thread does after its event {@code last}. */
  boolean isBeforeWhatFollows(@Nullable Node last) {
    return last != null
        && (thread() == last.thread()
            ? event.index() <= last.event.index()
            : event.step() <= last.baseAfter[thread()]);
  }

  /** Whether it is a read that the search gives a source of its own choosing, and never another. */
  boolean isReduced() {
    return waiter != null || counted != null;
  }

  /** Whether it is a read that its location lists, as one with a source. */
  boolean takesWrite() {
    return event.isRead() && !promised && !(counted instanceof Counted.Unread);
  }

  /** Whether a link leads to {@code other}; only in a program with fabric operations. */
  boolean isLinkedTo(Node other) {
    return isBefore(other, 1);
  }

  /** Whether a pattern can run from here to {@code other}; only with fabric operations. */
  boolean carriesPatternTo(Node other) {
    return isBefore(other, 2);
  }

  private boolean isBefore(Node other, int part) {
    return thread() == other.thread()
        ? event.step() < other.event.step()
        : event.step() <= other.base[part * porf.length + thread()];
  }

  /** The read half of an atomic's write, or null. */
  @Nullable Node readHalf() {
    if (!event.isWrite() || event.access().role() == Action.Role.PLAIN) {
      return null;
    }
    Node read = this;
    for (int back = 0; back < event.access().parts(); back++) {
      read = requireNonNull(read.previous);
    }
    return read;
  }
}
