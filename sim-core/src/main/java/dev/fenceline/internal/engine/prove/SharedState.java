package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.Clock;
import it.unimi.dsi.fastutil.ints.IntAVLTreeSet;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What some blocks have in common in one region of shared memory, as they wait for tickets. */
@SuppressWarnings("ReferenceEquality")
final class SharedState {
  private final int drawer;
  private final byte[] data;
  private final BitSet written = new BitSet();
  private final BitSet unknown = new BitSet();

  // The bytes with accesses that the drawer, or some other thread, follows only after a barrier;
  // and those with accesses that no barrier orders.
  private final BitSet busyForDrawer = new BitSet();
  private final BitSet busyForOthers = new BitSet();
  private final BitSet forbidden = new BitSet();

  private SharedState(int drawer, int bytes) {
    this.drawer = drawer;
    data = new byte[bytes];
  }

  /** By region, that of the block of a draw. */
  static SortedMap<Integer, SharedState> of(Draw draw, Accessor by, MemorySymbols memory) {
    Block block = draw.warp().block;
    List<Clock> common = block.warps.stream().map(warp -> warp.common).distinct().toList();
    SortedMap<Integer, SharedState> all = new TreeMap<>();
    for (int region : new IntAVLTreeSet(block.shared.keySet())) {
      Storage storage = block.shared.get(region);
      SharedState state = new SharedState(draw.write().thread, (int) storage.region.bytes());
      by.of(draw.warp(), 1 << draw.lane(), draw.step().pc);
      for (int start = 0; start < state.data.length; start += 1 << Page.BITS) {
        Page page = storage.page(start, Page.WIDEST_GRANULE);
        int end = Math.min(state.data.length, start + (1 << Page.BITS));
        memory.dissolveGuards(page, start, end - start);
        state.scan(page, start, end, by, common);
      }
      all.put(region, state);
    }
    return all;
  }

  /** The same region in a block that has not used it. */
  SharedState untouched() {
    return new SharedState(drawer, data.length);
  }

  /** Makes it stand for another too; returns whether it did not already. */
  boolean widenBy(SharedState other, boolean comparesValues) {
    int before = weight();
    written.and(other.written);
    for (int at = written.nextSetBit(0);
        at >= 0 && comparesValues;
        at = written.nextSetBit(at + 1)) {
      if (data[at] != other.data[at] || other.unknown.get(at)) {
        unknown.set(at);
      }
    }
    busyForDrawer.or(other.busyForDrawer);
    busyForOthers.or(other.busyForOthers);
    forbidden.or(other.forbidden);
    return weight() != before;
  }

  void fill(Storage storage, Block block, Accessor by, MemorySymbols memory) {
    Accessor writer = by.of(block.warps.get(0), 1, 0);
    writer.time = block.launch.firstTime;
    WarpAccess write = new WarpAccess(writer, null);
    for (int at = written.nextSetBit(0), end; at >= 0; at = written.nextSetBit(end)) {
      int bytes =
          Math.min(
              Integer.lowestOneBit(at | Long.BYTES),
              Integer.highestOneBit(written.get(at, at + Long.BYTES).nextClearBit(0)));
      Page page = storage.page(at, bytes);
      end = at + bytes;
      Arrays.fill(page.writes, page.granuleOf(at), page.granuleOf(end - 1) + 1, write);
      for (int i = at; i < end; i++) {
        page.set(i, 1, data[i]);
        if (unknown.get(i)) {
          memory.of(page).set(i, 1, Symbol.UNKNOWN);
        }
      }
    }
    for (BitSet marked : List.of(busyForDrawer, busyForOthers, forbidden)) {
      for (int at = marked.nextSetBit(0);
          at >= 0;
          at = marked.nextSetBit((at | (1 << Page.BITS) - 1) + 1)) {
        memory.of(storage.page(at, Page.WIDEST_GRANULE)).start = this;
      }
    }
  }

  /** Whether a stand-in's access follows whatever its block did to those bytes before the draw. */
  boolean admits(Accessor by, long offset, int bytes) {
    Warp warp = by.warp;
    boolean draws = !warp.isAgent() && by.lanes == 1 << by.lane && by.thread + by.lane == drawer;
    int met = warp.block.launch.firstTime + 1;
    return !forbids(offset, bytes)
        && (!meets(draws ? busyForDrawer : busyForOthers, offset, bytes)
            || warp.block.warps.stream()
                .allMatch(other -> warp.common.covers(other.key, other.all, met)));
  }

  boolean forbids(long offset, int bytes) {
    return meets(forbidden, offset, bytes);
  }

  private static boolean meets(BitSet set, long offset, int bytes) {
    return !set.get((int) offset, (int) offset + bytes).isEmpty();
  }

  /** Grows whenever it comes to say less. */
  private int weight() {
    return unknown.cardinality()
        + busyForDrawer.cardinality()
        + busyForOthers.cardinality()
        + forbidden.cardinality()
        - written.cardinality();
  }

  private void scan(Page page, int start, int end, Accessor by, List<Clock> common) {
    int size = 1 << page.shift;
    for (int at = start; at < end; at += size) {
      int granule = page.granuleOf(at);
      int to = Math.min(end, at + size);
      for (int i = at; i < to && !page.isUnwritten(granule); i++) {
        written.set(i);
        data[i] = (byte) page.get(i, 1);
        unknown.set(i, page.symbols != null && !page.symbols.pin(i, 1));
        forbidden.set(i, page.storage.taints != null && page.storage.taints.get(i, 1) != null);
      }
      note(page.writes[granule], at, to, by, common);
      note(page.reads[granule], at, to, by, common);
      SyncWord word = page.word(granule);
      if (word != null) {
        note(word, at, to, by);
      }
      SharedState before = page.symbols == null ? null : page.symbols.start;
      for (int i = at; before != null && i < to; i++) {
        if (!before.admits(by, i, 1) || (before.busyForOthers.get(i) && !haveMet(by.warp.block))) {
          (before.forbidden.get(i) ? forbidden : busyForOthers).set(i);
          busyForDrawer.set(i, busyForDrawer.get(i) || before.busyForDrawer.get(i));
        }
      }
    }
  }

  private static boolean haveMet(Block block) {
    int met = block.launch.firstTime + 1;
    return block.warps.stream()
        .allMatch(
            warp ->
                block.warps.stream()
                    .allMatch(other -> warp.common.covers(other.key, other.all, met)));
  }

  private void note(@Nullable WarpAccess list, int from, int to, Accessor by, List<Clock> common) {
    int key = by.place().key();
    for (WarpAccess access = list; access != null; access = access.next) {
      boolean past = true;
      for (int i = 0; i < common.size() && past; i++) {
        past = access.isIn(common.get(i), 0);
      }
      if (past && access.path == WarpAccess.Path.GENERIC) {
        continue;
      }
      busyForOthers.set(from, to);
      for (int left = access.lanesAt(from); left != 0; left &= left - 1) {
        if (!by.follows(access, Integer.numberOfTrailingZeros(left))) {
          boolean own = access.key >= key && access.key < key + BlockPlace.KEYS;
          (own ? busyForDrawer : forbidden).set(from, to);
        }
      }
      if (access.path != WarpAccess.Path.GENERIC) {
        forbidden.set(from, to);
      }
    }
  }

  private void note(SyncWord word, int from, int to, Accessor by) {
    Version last = word.last;
    boolean follows = last.covers && last.isBaseBefore(by);
    for (StrongRead read = word.reads; read != null; read = read.next) {
      follows &= by.follows(read);
    }
    busyForOthers.set(from, to);
    if (word.mbarrier != null || (!follows && by.warp.block.waits().hasForked)) {
      forbidden.set(from, to);
    } else if (!follows) {
      busyForDrawer.set(from, to);
    }
    if (last.rounded || (last.updates != null && !last.updates.isExact(last.start))) {
      unknown.set(from, to);
    }
  }
}
