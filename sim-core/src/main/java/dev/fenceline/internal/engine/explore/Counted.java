package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.engine.Operation;
import java.util.List;

/** The part that a node plays in a {@linkplain Counters commutative counter}. */
sealed interface Counted {
  /** The read of an update. It has no source, and its value stands for any. */
  record Unread() implements Counted {}

  /**
   * The write of an update. Its event's value means nothing.
   *
   * @param floor how many of the cell's first writes come before it in every coherence order
   */
  record Update(Operation operation, int floor) implements Counted {}

  /**
   * A read that takes the cell's first writes, all at once.
   *
   * @param observed those that are not before it anyway
   */
  record Reading(int writes, List<Node> observed) implements Counted {}
}
