package dev.fenceline.internal.engine.explore;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.FabricPatterns;
import dev.fenceline.internal.order.Patterns;
import dev.fenceline.internal.order.ReleaseHeads;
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
  Clock porf;

  Past past;

  /** {@link #past} as it was when this step began, and as the step's events so far leave it. */
  Past pastAtStep;

  Past pastAfter;

  /** The release and acquire patterns that the thread has begun, up to and with this event. */
  Patterns<Node> patterns;

  /** For a strong write, its thread's release writes to that address that still count. */
  @Nullable ReleaseHeads<Node> ownReleases;

  /** For a strong write, the first events of the release patterns that a read of it observes. */
  @Nullable ReleaseHeads<Node> releaseHeads;

  /** For a strong write, the same where patterns can run through the fabric. */
  @Nullable FabricPatterns<Node> fabricHeads;

  /** For a write, one that it is known to be causally after. */
  @Nullable Node follows;

  /** For a read, whether its source was already overwritten. Such a read is never revisited. */
  boolean stale;

  /** For a read, whether it takes a value that a write yet to come is to supply. */
  boolean promised;

  /** For a loose read, the thread just before it; see {@link MonotoneFlags}. */
  @Nullable ThreadState waiter;

  /** For such a read, where the thread can be when it begins a try. */
  List<ThreadState> tryStates = List.of();

  /** For such a read, the other reads of its wait; see {@link FixedLoads}. */
  List<Event> fixedLoads = List.of();

  @Nullable Counted counted;

  Node(Event event, int stamp, @Nullable Node previous, @Nullable Node source, ThreadState after) {
    this.event = event;
    this.stamp = stamp;
    this.previous = previous;
    this.source = source;
    this.after = after;
    midAtomic = after.isMidAtomic();
    porf = previous == null ? Clock.ZERO : previous.porf;
    pastAfter = previous == null ? Past.NONE : previous.pastAfter;
    pastAtStep =
        previous != null && previous.event.step() == event.step() ? previous.pastAtStep : pastAfter;
    past = pastAtStep;
    patterns = previous == null ? new Patterns<>() : previous.patterns;
  }

  int thread() {
    return event.thread();
  }

  /** Whether this is {@code other} or in its porf-prefix. */
  boolean isInPrefixOf(Node other) {
    return thread() == other.thread()
        ? event.index() <= other.event.index()
        : event.index() < other.porf.get(thread());
  }

  boolean isBaseBefore(Node other) {
    return isBefore(other, other.past.base());
  }

  /** Whether this is base-before whatever a thread does after its event {@code last}. */
  boolean isBeforeWhatFollows(@Nullable Node last) {
    return last != null
        && (thread() == last.thread()
            ? event.index() <= last.event.index()
            : event.step() <= last.pastAfter.base().get(thread()));
  }

  @SuppressWarnings("ReferenceEquality") // A past that gains nothing stays the same object.
  boolean hasAcquired() {
    return past != pastAtStep;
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
    return isBefore(other, other.past.links());
  }

  /** Whether a pattern can run from here to {@code other}; only with fabric operations. */
  boolean carriesPatternTo(Node other) {
    return isBefore(other, other.past.patterns());
  }

  private boolean isBefore(Node other, Clock ofOther) {
    return thread() == other.thread()
        ? event.step() < other.event.step()
        : event.step() <= ofOther.get(thread());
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
