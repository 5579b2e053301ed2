package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.order.ClockBuilder;
import dev.fenceline.internal.order.LazyClock;
import dev.fenceline.internal.program.Mode;

/** Frees shared memory: a block's exit is a weak write of all of it, after all its threads. */
final class BlockExits {
  /** What is before the warps of a block that have ended. */
  static final class Past {
    private final ClockBuilder causal = new ClockBuilder(null);
    private final ClockBuilder forced = new ClockBuilder(null);
    private int time;
  }

  private final ProofRun run;

  BlockExits(ProofRun run) {
    this.run = run;
  }

  /** Hears that the last lanes of a warp have come to an exit that frees. */
  void ended(Warp warp, int pc) {
    Block block = warp.block;
    Past past = block.beforeExit == null ? new Past() : block.beforeExit;
    block.beforeExit = past;
    warp.addPast(warp.all, past.causal, past.forced);
    past.time = Math.max(past.time, warp.time);
    if (block.runningWarps > 1) {
      return;
    }
    int key = block.place.key();
    // No thread of the block has told anyone of so late a time.
    Warp last = new Warp(block, warp.code, 0, 1, key, past.time + 1);
    last.common = past.causal.build().withRange(key, key + BlockPlace.KEYS, past.time);
    last.causal[0] = LazyClock.of(last.common);
    last.forced[0] = LazyClock.of(past.forced.build());
    run.weak.begin(last, 1, pc, Mode.WEAK, true);
    for (Storage storage : block.shared.values()) {
      storage.forEachPage((start, page) -> overwrite(page, start));
    }
    block.launch.freed(block.place.block(), last.at(0, pc));
  }

  /** For an access to the shared memory of a block that has freed it. */
  ProofRun.Stop tooLate(Position exit, Warp warp, int pc) {
    Accessor by = new Accessor(run).of(warp, 1, pc);
    run.race(exit, warp.key, Integer.MAX_VALUE, by);
    return run.fail(FindingKind.RACE, by.position());
  }

  private void overwrite(Page page, long start) {
    for (int granule = 0; granule < page.writes.length; granule++) {
      run.weak.write(page, start + ((long) granule << page.shift), 1 << page.shift, 0);
    }
  }
}
