package dev.fenceline.internal.engine.prove;

import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Up to eight bytes that have had strong accesses since the last weak write, and their history. */
final class SyncWord {
  final Page page;
  final long offset;
  final int bytes;

  /** The size of its elements; accesses of other sizes are not morally strong with its own. */
  final int width;

  /** Whether its first value is none: shared memory that nothing has written. */
  final boolean startsUnwritten;

  Version last;

  /** Whether the oldest links of the chain have been let go. */
  boolean truncated;

  /** Whether those were all atomics, each of which observed the one before. */
  boolean droppedInherit = true;

  /** Whether a weak write has replaced some of it. */
  boolean overwritten;

  /** Whether its size is only a guess, as it was first accessed by a put. */
  boolean madeByPut;

  /** Whether {@link ArrivalCounts} keeps its chain. */
  boolean countsArrivals;

  /** Whether some read writes back what it read. */
  boolean rewritten;

  /** Whether the proof has failed on it, so that reads just take its latest value. */
  boolean contested;

  @Nullable StrongRead reads;
  int readCount;
  int prunedCount;
  int openReads;
  @Nullable List<Warp.Lanes> waiting;
  @Nullable MbarrierPhase mbarrier;

  /** Its last use as a lock. */
  @Nullable Lock lock;

  /** Whether it has had a swap, an exchange, or an atomic whose result is used. */
  boolean exchanged;

  // Of all its accesses: one's block, the scope that holds them all, and the narrowest of theirs.
  private @Nullable BlockPlace place;
  private Scope span = Scope.CTA;
  private Scope narrowest = Scope.SYS;

  // The route of its writes and that of its other accesses, unless either kind has several.
  private @Nullable Route written;
  private @Nullable Route read;
  private boolean hasSeveralRoutes;

  SyncWord(Page page, long offset, int bytes, int width, boolean startsUnwritten) {
    this.page = page;
    this.offset = offset;
    this.bytes = bytes;
    this.width = width;
    this.startsUnwritten = startsUnwritten;
    last = new Version(page.get(offset, bytes));
  }

  /** Notes an access. */
  @SuppressWarnings("ReferenceEquality")
  void include(BlockPlace by, Scope scope, Route route, boolean writes) {
    Route before = writes ? written : read;
    hasSeveralRoutes |= before != null && before != route;
    written = writes ? route : written;
    read = writes ? read : route;
    place = place == null ? by : place;
    span = BlockPlace.wider(span, place.distance(by));
    narrowest = scope.includes(narrowest) ? narrowest : scope;
  }

  /** Whether each two of its accesses are morally strong. */
  @SuppressWarnings("ReferenceEquality")
  boolean isUniform() {
    return narrowest.includes(span)
        && !hasSeveralRoutes
        && (written == read || written == null || read == null || written.reaches(read, narrowest));
  }

  boolean isWritten() {
    return last.count > 0 || mbarrier != null;
  }

  /** Names its size and its address by some route, for an acquire pattern. */
  long address(Route route) {
    int region = route.isDirect() ? page.storage.serial : ~route.alias();
    return (long) (4 * region + Integer.numberOfTrailingZeros(width)) << Integer.SIZE | offset;
  }

  boolean overlaps(Storage storage, long start, int size) {
    return page.storage.serial == storage.serial && start < offset + bytes && offset < start + size;
  }

  Attempt.Word name() {
    return page.storage.wordAt(offset);
  }

  void await(Warp warp, int lane) {
    if (waiting == null) {
      waiting = new ArrayList<>(1);
    }
    int lanes = 1 << lane;
    if (!waiting.isEmpty() && waiting.get(waiting.size() - 1).warp() == warp) {
      lanes |= waiting.remove(waiting.size() - 1).mask();
    }
    waiting.add(new Warp.Lanes(warp, lanes));
  }
}
