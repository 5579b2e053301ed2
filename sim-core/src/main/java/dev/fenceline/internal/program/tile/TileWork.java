package dev.fenceline.internal.program.tile;

/** What one asynchronous instruction does. It has no state, and is compared by value. */
public interface TileWork {
  /** What findings call it, such as "tensor load". */
  String name();

  /**
   * Works the tiles out, when the instruction is issued.
   *
   * @throws TileMisuse if the operands break a rule
   */
  TilePlan plan(long[] inputs);

  /** How often a thread is taken to issue it. A search starts again if that is too few. */
  default int likelyIssues() {
    return 1;
  }
}
