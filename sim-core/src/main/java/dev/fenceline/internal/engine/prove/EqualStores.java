package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.tile.TensorCopy;
import dev.fenceline.internal.program.tile.TileData;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Knows the lanes that have just issued the same tensor store as the one that is being made. */
@SuppressWarnings("ReferenceEquality")
final class EqualStores {
  private @Nullable Warp warp;
  private @Nullable Step step;
  private @Nullable TileData data;
  private long[] inputs = {};
  private int lanes;

  /** Hears of work that is about to write. */
  void begin(Warp by, int lane, Step at, TileData written) {
    if (!TensorCopy.isStore(at.instruction) || written.hasUnknown()) {
      step = null;
      return;
    }
    long[] own = Arrays.stream(at.inputs).mapToLong(place -> by.read(place, lane)).toArray();
    boolean repeats =
        by == warp
            && at == step
            && (lanes >>> lane & 1) == 0
            && Arrays.equals(own, inputs)
            && data != null
            && data.hasBytesOf(written);
    lanes = (repeats ? lanes : 0) | 1 << lane;
    warp = by;
    step = at;
    data = written;
    inputs = own;
  }

  /** Whether an earlier write is one of those, and may count as the accessor's own. */
  boolean include(WarpAccess access, Accessor by, ProofRun run) {
    int lane = access.thread - by.warp.firstThread;
    return step != null
        && by.warp == warp
        && by.pc == step.pc
        && access.pc == by.pc
        && access.place == by.place()
        && access.time == by.time
        && lane >= 0
        && lane < Warp.LANES
        && (lanes >>> lane & 1) != 0
        && run.grounds.holds(Assumption.EQUAL_TENSOR_STORES);
  }
}
