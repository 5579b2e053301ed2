package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Taint;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import java.util.ArrayList;
import java.util.IdentityHashMap;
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

  /** For each winner among the draws of several launches, a block of each. */
  private final IdentityHashMap<BlockPlace, List<BlockPlace>> ofSeveralLaunches =
      new IdentityHashMap<>();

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

  /** A block with the code of another, in a cluster of its own; and with a GPU of -1, on none. */
  Block newBlock(Block like, int gpu, StandIn standIn, int key) {
    BlockPlace real = like.place;
    BlockPlace place =
        new BlockPlace(
            real.launch(), real.block(), FIRST_CLUSTER - all.size(), gpu, key, real.launchKey());
    all.add(standIn);
    return new Block(like.launch, place, like.threads, standIn);
  }

  /**
   * Where a winner stands: in the block of all the draws, or else as far from all as any could be.
   */
  Block blockForWinnerOf(List<Draw> draws) {
    Block like = draws.get(0).warp().block;
    if (draws.stream().allMatch(draw -> draw.warp().block == like)) {
      return like;
    }
    replace(draws);
    Map<Integer, BlockPlace> launches = new TreeMap<>();
    draws.forEach(draw -> launches.put(draw.write().place.launch(), draw.write().place));
    Block block =
        newBlock(
            like,
            launches.size() == 1 ? like.place.gpu() : -1,
            new StandIn(Drawer.Unit.THREAD, null, 0, null),
            run.streams.newKey());
    if (launches.size() > 1 && run.keeps(Rule.WINNERS_NEED_EVERY_LAUNCH)) {
      ofSeveralLaunches.put(block.place, List.copyOf(launches.values()));
    }
    return block;
  }

  /**
   * A lane that has, in each register, what any of some draws has there with a result. It is itself
   * the family of those values.
   */
  Warp winner(Block block, List<Draw> draws, long[] results) {
    Draw first = draws.get(0);
    FlatCode code = first.warp().code;
    Warp standIn =
        new Warp(
            block, code, first.write().thread, 1, run.streams.newKey(), block.launch.firstTime);
    standIn.registers[code.uniform + 1] = first.warp().registers[code.uniform + 1];
    standIn.pcs[0] = first.step().pc + 1;
    if (draws.stream()
        .allMatch(draw -> PrimaryWaits.haveWaited(draw.warp(), 1 << draw.lane(), block.launch))) {
      standIn.followsPrimary = 1;
    }
    for (int place = 0; place <= code.uniform; place += code.width) {
      int register = code.registerAt(place);
      if (register < code.code.registers() && !code.isLive(register, standIn.pcs[0])) {
        continue;
      }
      long[] values = place == first.place() ? results : new long[draws.size()];
      boolean known = true;
      for (int i = 0; values != results && i < values.length; i++) {
        Draw draw = draws.get(i);
        Symbol symbol = Symbols.of(draw.warp(), place, draw.lane());
        known &= symbol == null || symbol.pin();
        values[i] = draw.warp().read(place, draw.lane());
        if (register < code.code.registers()) {
          Taints.set(
              standIn,
              place,
              0,
              Taint.union(
                  Taints.of(standIn, place, 0), Taints.of(draw.warp(), place, draw.lane())));
        }
      }
      Symbol.OneOf any = new Symbol.OneOf(standIn, values);
      standIn.registers[place] = values[0];
      if (run.keeps(Rule.STAND_IN_KNOWS_NO_MORE)) {
        Symbols.set(standIn, place, 0, !known ? Symbol.UNKNOWN : any.varying == 0 ? null : any);
      }
    }
    return standIn;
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
        // To wait for a winner is to wait for all who draw.
        for (BlockPlace drawer : ofSeveralLaunches.getOrDefault(write.place, List.of())) {
          run.residency.waitsOutside(read.place, drawer, read.position());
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
          if (ofSeveralLaunches.isEmpty()) {
            return;
          }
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
