package dev.fenceline.internal.engine.prove;

import dev.fenceline.kernel.Scope;
import org.jspecify.annotations.Nullable;

/** A strong read, or all the polls that one wait makes of one word. */
final class StrongRead extends StrongAccess {
  /** The least write that it can end on; null if it is made only by tries that fail. */
  @Nullable Version source;

  /** What a later write may hold without making a difference, beside {@code value}. */
  @Nullable PathCondition condition;

  long value;

  /** Whether nothing later in its thread can run ahead of it. */
  boolean gates;

  /** Whether its source says what the read of its neighbour takes, so that no other will do. */
  boolean vouches;

  /** Whether some write that is yet to come might be its source. */
  boolean open = true;

  /** The link that was last when it ceased to be open. */
  @Nullable Version closedBy;

  /** The updates after {@code source}, if some of them are enough to end it. */
  @Nullable Version partOf;

  /**
   * For {@link ArrivalCounts}, whether the word has since had a value that does not end it alike.
   */
  boolean overtaken;

  /** Whether it observes {@code source} whichever write it takes. */
  boolean observesSource = true;

  @Nullable StrongRead next;
  @Nullable StrongRead nextObserver;

  StrongRead(Accessor by, Scope scope) {
    super(by, scope);
  }
}
