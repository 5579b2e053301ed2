package dev.fenceline.internal.program.tile;

import it.unimi.dsi.fastutil.HashCommon;
import java.util.List;

/**
 * Work that accesses only a sample of its tiles, and takes their data to be zeros. The sample is
 * drawn by address, so two operations that meet in many bytes still meet.
 *
 * @param spacing one chunk in so many is kept
 * @param skipsWrites whether work that writes is sampled too, so that threads may miss its data
 */
public record SampledWork(TileWork whole, int spacing, boolean skipsWrites) implements TileWork {
  @Override
  public String name() {
    return whole.name();
  }

  /** Only the pipelines of large kernels are sampled. */
  @Override
  public int likelyIssues() {
    return 16;
  }

  @Override
  public TilePlan plan(long[] inputs) {
    TilePlan plan = whole.plan(inputs);
    if (plan.reads().isEmpty() || !(skipsWrites || plan.writes().isEmpty())) {
      return plan;
    }
    List<TileData> zeros = plan.reads().stream().map(tile -> new TileData(tile.size())).toList();
    return new TilePlan(
        plan.reads().stream().map(this::sampleOf).toList(),
        plan.writes().stream().map(this::sampleOf).toList(),
        plan.units(),
        read -> plan.effect().apply(zeros));
  }

  private Tile sampleOf(Tile tile) {
    Tile sample = tile.withoutRuns();
    for (int run = 0; run < tile.runs(); run++) {
      for (int done = 0, bytes; done < tile.bytes(run); done += bytes) {
        long address = tile.address(run) + done;
        bytes = Tile.widestAt(address, tile.bytes(run) - done);
        // The low half of an address is the same for whichever block names it.
        if (HashCommon.mix((int) address / Swizzle.CHUNK) % spacing == 0) {
          sample.add(address, tile.position(run) + done, bytes);
        }
      }
    }
    return sample.runs() > 0 || tile.runs() == 0
        ? sample
        : sample.add(
            tile.address(0), tile.position(0), Tile.widestAt(tile.address(0), tile.bytes(0)));
  }
}
