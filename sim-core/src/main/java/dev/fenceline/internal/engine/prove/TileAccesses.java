package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.TensorCoreAccess;
import dev.fenceline.internal.program.tile.Tile;
import dev.fenceline.internal.program.tile.TileData;
import dev.fenceline.kernel.Proxy;
import org.jspecify.annotations.Nullable;

/** Reads and writes a tile as one access, whose granules mostly share one history. */
final class TileAccesses {
  /**
   * What an operation's reads, or its writes, are known by.
   *
   * @param queue the first key of its queue, or -1
   */
  record Stamp(int key, int time, int queue) {}

  /** Takes the part of a run that lies in one page. */
  @FunctionalInterface
  private interface Visitor {
    void visit(Page page, long offset, int position, int bytes);
  }

  private final ProofRun run;
  private final Accessor by;
  private final TileReductions reductions;

  TileAccesses(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
    reductions = new TileReductions(run, by);
  }

  TileData read(Warp warp, int lane, int pc, Stamp stamp, Tile tile) {
    TileData data = new TileData(tile.size());
    forEachPart(
        warp,
        lane,
        pc,
        stamp,
        tile,
        false,
        (page, offset, position, bytes) -> {
          run.weak.read(page, offset, bytes, 1 << lane);
          page.copyTo(offset, data.array(), position, bytes);
          if (run.weak.sawUnwritten || page.storage.taints != null) {
            run.taints.readInto(page.storage, offset, data, position, bytes);
          }
        });
    return data;
  }

  void write(Warp warp, int lane, int pc, Stamp stamp, Tile tile, TileData data) {
    if (tile.reduces()) {
      forEachPart(
          warp,
          lane,
          pc,
          stamp,
          tile,
          true,
          (page, offset, position, bytes) ->
              reductions.apply(tile, data, page, offset, position, bytes));
      return;
    }
    forEachPart(
        warp,
        lane,
        pc,
        stamp,
        tile,
        true,
        (page, offset, position, bytes) -> {
          run.weak.write(page, offset, bytes, lane);
          page.copyFrom(offset, data.array(), position, bytes);
          if (data.hasTaints() || page.storage.taints != null) {
            run.taints.writeFrom(page.storage, offset, data, position, bytes);
          }
        });
  }

  @SuppressWarnings("ReferenceEquality")
  private void forEachPart(
      Warp warp, int lane, int pc, Stamp stamp, Tile tile, boolean writes, Visitor visitor) {
    TensorCoreAccess access = tile.mode().tensorCore();
    TensorCores.Issue issue =
        access == null ? null : run.restricted.tensorCores.issue(warp, lane, access);
    @Nullable Storage storage = null;
    long base = 0;
    for (int i = 0; i < tile.runs(); i++) {
      long address = tile.address(i);
      int length = tile.bytes(i);
      if (storage == null || address < base || address - base > storage.region.bytes() - length) {
        storage = run.addresses.require(warp, lane, pc, address, length, 1, writes);
        base = address - run.addresses.offset;
        begin(warp, lane, pc, stamp, storage);
        by.tensorCore = issue;
        if (tile.reduces()) {
          reductions.begin(tile);
        } else if (tile.mode().proxy() == Proxy.TENSORMAP) {
          beginMap(address, storage, address - base);
        }
      }
      run.addresses.note(warp, storage, address - base, length, writes);
      int granule = Tile.widestAt(address | length, length);
      for (int done = 0, bytes; done < length; done += bytes) {
        long offset = address - base + done;
        bytes = Math.min(length - done, Page.bytesLeft(offset));
        visitor.visit(storage.page(offset, granule), offset, tile.position(i) + done, bytes);
      }
    }
  }

  /** A map has fences of its own, and needs no other. */
  private void beginMap(long address, Storage storage, long offset) {
    Warp warp = by.warp;
    int lane = by.lane;
    by.allFenced = () -> warp.causal[lane].toClock(run.joins).with(warp.key + lane, warp.time);
    if (run.model != MemoryModel.SC && storage.region.space() == Region.Space.GLOBAL) {
      run.tensormaps.require(address, storage, offset);
    }
  }

  private void begin(Warp warp, int lane, int pc, Stamp stamp, Storage storage) {
    by.of(warp, 1 << lane, pc);
    by.path = WarpAccess.Path.ASYNC;
    // The one lane is to have the operation's key.
    by.key = stamp.key() - lane;
    by.time = stamp.time();
    by.queued = stamp.queue() >= 0;
    by.readKey = stamp.queue();
    by.inShared = storage.isShared();
    by.fenced = warp.block.launch.start;
    by.allFenced =
        run.model == MemoryModel.SC || !run.keeps(Rule.PROXY_FENCES)
            ? () -> warp.causal[lane].toClock(run.joins).with(warp.key + lane, warp.time)
            : () -> warp.block.proxyFences.before(warp, lane, storage, run);
    run.weak.begin();
    run.weak.copies = true;
  }
}
