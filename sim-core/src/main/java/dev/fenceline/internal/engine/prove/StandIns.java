package dev.fenceline.internal.engine.prove;

import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Gives stand-ins their places, and sees to it that their waits count for the real blocks. */
@SuppressWarnings("ReferenceEquality")
final class StandIns {
  /** The cluster of the first; each has one to itself, counting down. */
  private static final int FIRST_CLUSTER = -2;

  /** The blocks of a launch that have been stood in for, and how their stand-ins have waited. */
  private static final class Replaced {
    final List<BlockPlace> places = new ArrayList<>();
    @Nullable Position wait;
  }

  private final ProofRun run;
  private final Accessor by;
  private final List<StandIn> all = new ArrayList<>();
  private final Map<Integer, Replaced> byLaunch = new TreeMap<>();

  /** The GPUs on which a block has waited for something other than an earlier ticket. */
  private final IntSet waiting = new IntOpenHashSet();

  StandIns(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
  }

  /** Puts the times of lanes whose keys are not their launch's before its end. */
  static void end(Warp warp, int lanes) {
    for (int left = lanes; left != 0; left &= left - 1) {
      warp.block.launch.causalEnd.add(warp.key + Integer.numberOfTrailingZeros(left), warp.time);
    }
  }

  void replace(List<Draw> draws) {
    for (Draw draw : draws) {
      Block block = draw.warp().block;
      if (block.standIn == null) {
        replacedIn(block.place).places.add(block.place);
      }
    }
  }

  /** A block with the code of another, as far from all others as any in its GPU. */
  Block newBlock(Block like, StandIn standIn, int key) {
    BlockPlace real = like.place;
    BlockPlace place =
        new BlockPlace(
            real.launch(),
            real.block(),
            FIRST_CLUSTER - all.size(),
            real.gpu(),
            key,
            real.launchKey());
    all.add(standIn);
    return new Block(like.launch, place, like.threads, standIn);
  }

  /** A holder of an earlier ticket has an SM already, so to wait for one needs no more. */
  void took(StrongRead read) {
    StandIn reader = standInAt(read.place);
    for (Version version : new Version[] {read.source, read.partOf}) {
      for (StrongWrite write = version == null ? null : version.writes;
          write != null;
          write = write.next) {
        if (write.place == read.place || by.follows(write)) {
          continue;
        }
        StandIn writer = standInAt(write.place);
        boolean earlier =
            reader != null
                && writer != null
                && reader.counter() != null
                && writer.counter() == reader.counter()
                && writer.ticket() < reader.ticket();
        if (reader != null) {
          replacedIn(read.place).wait = read.position();
        }
        if (!earlier && (reader == null || run.keeps(Rule.WAITS_FOR_EARLIER_TICKETS))) {
          waiting.add(read.place.gpu());
          return;
        }
      }
    }
  }

  void finish() {
    for (Replaced replaced : byLaunch.values()) {
      Position wait = replaced.wait;
      for (BlockPlace place : replaced.places) {
        if (wait != null && waiting.contains(place.gpu())) {
          run.residency.waitsOutside(place, place, wait);
        }
      }
    }
  }

  private Replaced replacedIn(BlockPlace place) {
    return byLaunch.computeIfAbsent(place.launch(), unused -> new Replaced());
  }

  private @Nullable StandIn standInAt(BlockPlace place) {
    return place.cluster() > FIRST_CLUSTER ? null : all.get(FIRST_CLUSTER - place.cluster());
  }
}
