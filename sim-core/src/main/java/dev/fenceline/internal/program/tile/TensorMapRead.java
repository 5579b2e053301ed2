package dev.fenceline.internal.program.tile;

import dev.fenceline.kernel.Proxy;
import java.util.List;

/**
 * The first part of a tensor copy whose map is in memory. Its input is the map's address, and its
 * result the map. It completes with the rest of the copy.
 */
public record TensorMapRead() implements TileWork {
  @Override
  public String name() {
    return "read of the tensor map";
  }

  @Override
  public TilePlan plan(long[] inputs) {
    Tile map = Tile.of(Proxy.TENSORMAP, inputs[0], TensorMap.BYTES);
    return new TilePlan(List.of(map), List.of(), 0, data -> data);
  }
}
