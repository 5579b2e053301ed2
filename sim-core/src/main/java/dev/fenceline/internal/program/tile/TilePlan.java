package dev.fenceline.internal.program.tile;

import dev.fenceline.internal.program.Region;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/**
 * The accesses of one asynchronous operation. It makes all its reads, and then all its writes.
 *
 * @param units what it completes on its mbarrier, if it has one. Work of none must be followed by
 *     work of some, from the same thread and on the same mbarrier
 * @param effect a pure function from the data of each read to that of each write; and, if the
 *     instruction has targets, to one more: its result
 */
public record TilePlan(
    List<Tile> reads, List<Tile> writes, long units, UnaryOperator<List<TileData>> effect) {
  /** The plan for a program's memory. */
  public TilePlan within(List<Region> regions) {
    return writes.isEmpty()
        ? this
        : new TilePlan(
            reads, writes.stream().map(tile -> tile.within(regions)).toList(), units, effect);
  }

  public List<Tile> tiles() {
    return Stream.concat(reads.stream(), writes.stream()).toList();
  }
}
