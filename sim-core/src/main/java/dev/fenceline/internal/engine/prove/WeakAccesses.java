package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Plain loads and stores, for neighbouring lanes at once. They are no events: each must follow the
 * accesses that it conflicts with, and leaves only its stamp behind.
 */
@SuppressWarnings("ReferenceEquality") // Granules with one history share one list.
final class WeakAccesses {
  private static final int LONGEST_STRIDE = 1 << 20;
  private static final int FIRST_PRUNING = 8;
  private static final int MOST_SKIPPED = 64;

  /** For each granule of a page, how many entries its reads may make before they go unlisted. */
  private static final int READ_ENTRIES = 8;

  private final ProofRun run;
  private final Accessor by;
  private final RepeatedStores repeated;

  // For one instruction: lists that are all before it, and the last entry that it made.
  private @Nullable WarpAccess clearedWrites;
  private @Nullable WarpAccess clearedReads;
  private @Nullable WarpAccess replaced;
  private @Nullable WarpAccess made;
  private @Nullable Page unlisted;

  /** Whether the access is a write that a read through the fabric cannot race with. */
  private boolean meetsFabricReads;

  /** Whether the reads of one instruction only copy, and whether they met unwritten memory. */
  boolean copies;

  boolean sawUnwritten;

  WeakAccesses(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
    repeated = new RepeatedStores(by);
  }

  /** Runs a load or a store. */
  void run(Warp warp, Step step, Mode mode, int active) {
    int first = Integer.numberOfTrailingZeros(active);
    int last = Integer.SIZE - 1 - Integer.numberOfLeadingZeros(active);
    int place = step.inputs[0];
    long address = warp.read(place, first);
    long stride = first == last ? 0 : (warp.read(place, last) - address) / (last - first);
    int bytes = step.bytes();
    boolean writes = step.kind == Step.Kind.STORE;
    boolean regular = stride >= 0 && stride < LONGEST_STRIDE && stride % bytes == 0;
    for (int left = place < warp.code.uniform ? active : 0;
        left != 0 && regular;
        left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      regular = warp.registers[place + lane] == address + stride * (lane - first);
    }
    if (first == last || (regular && (stride > 0 || !writes))) {
      run(warp, step, mode, active, address, (int) stride, stride * (last - first) + bytes);
      return;
    }
    for (int left = active; left != 0; ) {
      int lanes = writes ? left & -left : warp.alike(place, left);
      run(
          warp,
          step,
          mode,
          lanes,
          warp.read(place, Integer.numberOfTrailingZeros(lanes)),
          0,
          bytes);
      left &= ~lanes;
    }
  }

  /** Of a guarded load, only checks the address in the lanes that drop it. Returns the others. */
  int dropUnused(Warp warp, Step step, int active) {
    int used = LaneArithmetic.nonZero(warp.code, step.inputs[1], warp.registers, active);
    for (int left = active & ~used; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      if (Taints.of(warp, step.inputs[1], lane) != null) {
        used |= 1 << lane;
        continue;
      }
      long address = warp.read(step.inputs[0], lane);
      run.addresses.require(warp, lane, step.pc, address, step.bytes(), step.bytes(), false);
      for (int output : step.outputs) {
        warp.registers[output + lane] = 0;
      }
    }
    return used;
  }

  /** Sets the accessor to some lanes that access memory with some qualifiers. */
  void begin(Warp warp, int lanes, int pc, Mode mode, boolean writes) {
    by.of(warp, lanes, pc);
    if (mode.tensorCore() != null) {
      by.tensorCore = run.restricted.tensorCores.issue(warp, by.lane, mode.tensorCore());
    } else if (mode.proxy() != Proxy.GENERIC) {
      if (writes
          || (mode.proxy() != Proxy.TEXTURE && mode.proxy() != Proxy.CONSTANT)
          || warp.isAgent()) {
        throw run.refuse(Attempt.Reason.UNSUPPORTED, by.position());
      }
      if (run.keeps(Rule.PROXY_FENCES)) {
        by.path = WarpAccess.Path.NON_COHERENT;
        by.fenced = PrimaryWaits.fencedFor(warp, lanes);
      }
    }
    begin();
  }

  /** For an accessor that has been set. */
  void begin() {
    clearedWrites = null;
    clearedReads = null;
    replaced = null;
    made = null;
    unlisted = null;
    meetsFabricReads = false;
    copies = false;
    sawUnwritten = false;
  }

  /** Judges and records the accessor's read of some bytes of one page. */
  void read(Page page, long offset, int bytes, int lanes) {
    show(page, offset, bytes, false);
    if (run.accepted != null) {
      run.accepted.races.access(page, offset, bytes, lanes, false, false);
    }
    int first = page.granuleOf(offset);
    for (int granule = first; granule < first + (bytes >> page.shift); granule++) {
      long at = offset + ((long) (granule - first) << page.shift);
      WarpAccess writes = page.writes[granule];
      if (writes != clearedWrites && requireAfter(page, writes, at, lanes)) {
        clearedWrites = writes;
      }
      SyncWord word = page.word(granule);
      for (int left = word == null ? 0 : lanes; left != 0; left &= left - 1) {
        by.lane = Integer.numberOfTrailingZeros(left);
        run.words.weakRead(requireNonNull(word));
      }
      if (page.startsUndefined && writes == null && page.isUnwritten(granule)) {
        sawUnwritten = true;
        if (!copies
            && page.firstTaint(at, Math.min(Long.BYTES, 1 << page.shift)) != null
            && (run.accepted == null || !run.accepted.races.acceptsUnwritten(lanes))) {
          run.failLater(FindingKind.MISUSE, by.position());
        }
      }
      if (page != unlisted) {
        record(page, granule);
      }
    }
  }

  void write(Page page, long offset, int bytes, int lane) {
    int first = page.granuleOf(offset);
    by.lane = lane;
    show(page, offset, bytes, true);
    if (run.accepted != null) {
      run.accepted.races.access(page, offset, bytes, 1 << lane, true, false);
    }
    // Whoever follows a tcgen05 operation follows those that it does.
    boolean hides = !by.path.isOfTransfer() || by.tensorCore != null;
    for (int granule = first; granule < first + (bytes >> page.shift); granule++) {
      long at = offset + ((long) (granule - first) << page.shift);
      requireAfterAll(page, granule, at);
      SyncWord word = page.word(granule);
      if (word != null) {
        run.words.weakWrite(word);
        // What a copy follows is not before those who see it complete, so that history stays.
        page.setWord(granule, by.path.isOfTransfer() ? word : null);
      }
      WarpAccess kept = hides ? null : page.writes[granule];
      if (made == null || kept != replaced) {
        replaced = kept;
        made = new WarpAccess(by, withoutQueue(kept));
      }
      page.writes[granule] = made;
      if (hides) {
        page.reads[granule] = null;
      }
    }
  }

  /** Judges a strong access of the accessor against the weak ones of its bytes. */
  void beforeStrong(Page page, long offset, int bytes, Scope scope, boolean writes) {
    begin();
    show(page, offset, bytes, false);
    if (run.accepted != null) {
      run.accepted.races.access(page, offset, bytes, 1 << by.lane, writes, true);
    }
    meetsFabricReads = scope == Scope.SYS;
    int first = page.granuleOf(offset);
    for (int granule = first; granule < first + (bytes >> page.shift); granule++) {
      long at = offset + ((long) (granule - first) << page.shift);
      if (writes) {
        requireAfterAll(page, granule, at);
      } else {
        requireAfter(page, page.writes[granule], at, 1 << by.lane);
      }
    }
  }

  private void show(Page page, long offset, int bytes, boolean replaces) {
    if (page.symbols != null && run.open != null) {
      run.open.memory.access(page, offset, bytes, replaces);
    }
  }

  private void run(
      Warp warp, Step step, Mode mode, int lanes, long address, int stride, long span) {
    int first = Integer.numberOfTrailingZeros(lanes);
    int bytes = step.bytes();
    boolean writes = step.kind == Step.Kind.STORE;
    Storage storage = run.addresses.require(warp, first, step.pc, address, span, bytes, writes);
    long base = run.addresses.offset - (long) stride * first;
    begin(warp, lanes, step.pc, mode, writes);
    by.base = base;
    by.stride = stride;
    copies = !step.usesAtOnce;
    if (run.accepted != null) {
      run.accepted.races.beginPlain();
    }
    move(warp, step, lanes, storage, span);
    boolean tainted = sawUnwritten || storage.taints != null || (writes && warp.taints != null);
    for (int left = tainted ? lanes : 0; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      run.taints.accessed(warp, step, lane, storage, base + (long) stride * lane);
    }
    if (run.accepted != null) {
      run.accepted.races.endPlain(step, storage);
    }
  }

  private void move(Warp warp, Step step, int lanes, Storage storage, long span) {
    long base = by.base;
    int stride = by.stride;
    int bytes = step.bytes();
    boolean writes = step.kind == Step.Kind.STORE;
    Type type = step.type();
    int width = type.bytes();
    int spare = Long.SIZE - Byte.SIZE * width;
    long keep = type.isSigned() ? -1 : -1L >>> spare;
    long[] registers = warp.registers;
    boolean mayRepeat = writes && run.qualifiers.excusesEqualValues(warp, step.pc);
    if (!writes
        && stride == bytes
        && lanes == -1
        && base >>> Page.BITS == (base + span - 1) >>> Page.BITS) {
      loadCoalesced(storage.page(base, bytes), step, registers, spare, keep);
      return;
    }
    for (int left = lanes; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      long offset = base + (long) stride * lane;
      Page page = storage.page(offset, bytes);
      if (writes) {
        if (!(mayRepeat
            && (run.accepted == null || !run.accepted.races.mustSee(storage, offset, bytes))
            && repeated.store(page, offset, step, lane))) {
          write(page, offset, bytes, lane);
        }
        for (int i = 1; i < step.inputs.length; i++) {
          page.set(offset + (i - 1L) * width, width, warp.read(step.inputs[i], lane));
        }
      } else {
        if (stride > 0 || left == lanes) {
          read(page, offset, bytes, stride > 0 ? 1 << lane : lanes);
        }
        for (int i = 0; i < step.outputs.length; i++) {
          registers[step.outputs[i] + lane] =
              (page.get(offset + (long) i * width, width) << spare >> spare) & keep;
        }
      }
    }
  }

  /** A whole warp's load of neighbouring elements, most of which have the history of the first. */
  private void loadCoalesced(Page page, Step step, long[] registers, int spare, long keep) {
    int bytes = by.stride;
    int granules = bytes >> page.shift;
    int granule = page.granuleOf(by.base);

    for (int lane = 0; lane < Warp.LANES; lane++, granule += granules) {
      if (!repeatsLast(page, granule, granules)) {
        read(page, by.base + (long) lane * bytes, bytes, 1 << lane);
      }
    }
    int width = step.type().bytes();
    for (int i = 0; i < step.outputs.length; i++) {
      page.getEach(
          by.base + (long) i * width, width, bytes, registers, step.outputs[i], spare, keep);
    }
  }

  /** Records a read of some granules if they are like those before, which needs no judging. */
  private boolean repeatsLast(Page page, int first, int granules) {
    if (made == null
        || page.words != null
        || page.racy != null
        || (clearedWrites == null && page.startsUndefined)) {
      return false;
    }
    for (int granule = first; granule < first + granules; granule++) {
      if (page.writes[granule] != clearedWrites || page.reads[granule] != replaced) {
        return false;
      }
    }
    Arrays.fill(page.reads, first, first + granules, made);
    return true;
  }

  private void requireAfterAll(Page page, int granule, long offset) {
    int lanes = 1 << by.lane;
    WarpAccess writes = page.writes[granule];
    if (writes != clearedWrites && requireAfter(page, writes, offset, lanes)) {
      clearedWrites = writes;
    }
    WarpAccess reads = page.reads[granule];
    if (reads != clearedReads && requireAfter(page, reads, offset, lanes)) {
      clearedReads = reads;
    }
    page.readEntries = 0;
    for (WarpAccess launch = page.readingLaunches; launch != null; launch = launch.next) {
      if (!by.follows(launch.place.launchKey(), launch.time)) {
        throw run.againListingReads(page.storage.region);
      }
    }
  }

  /** Reports a race unless some lanes follow a list. Returns whether the whole instruction does. */
  private boolean requireAfter(Page page, @Nullable WarpAccess list, long offset, int lanes) {
    Warp warp = by.warp;
    boolean generic = by.path == WarpAccess.Path.GENERIC && by.route.isDirect();
    boolean all = true;
    boolean common = generic;
    for (WarpAccess access = list;
        access != null && !(generic && access == warp.known);
        access = access.next) {
      if (by.allFollow(access) || TileReductions.commute(access, by)) {
        continue;
      }
      common = false;
      if (!generic || !isOwn(access)) {
        // A tile is judged alike at each granule of an access that has no lanes of its own there.
        all &= by.path == WarpAccess.Path.ASYNC && access.stride == 0;
        requireAfter(page, access, access.lanesAt(offset), lanes);
      }
    }
    if (common && list != null && list.length > 1) {
      warp.known = list;
    }
    return all;
  }

  private void requireAfter(Page page, WarpAccess access, int earlier, int lanes) {
    for (int left = lanes; left != 0; left &= left - 1) {
      by.lane = Integer.numberOfTrailingZeros(left);
      for (int others = earlier; others != 0; others &= others - 1) {
        int other = Integer.numberOfTrailingZeros(others);
        if (follows(page, access, other)) {
          continue;
        }
        if ((access.route.fabric() && meetsFabricReads)
            || TileReductions.areMorallyStrong(access, by)) {
          run.doubt(Attempt.Reason.CONTESTED, access.at(other), by.position());
        } else {
          run.weakRace(access.at(other), access.keyOf(other), access.time, by);
        }
      }
    }
  }

  /** Whether the accessor's lane follows one lane of an access. */
  boolean follows(Page page, WarpAccess access, int lane) {
    return by.follows(access, lane)
        || (!access.path.isOfTransfer()
            && access.tensorCore == null
            && run.restricted.order(
                page.storage, access.at(lane), access.keyOf(lane), access.time, by));
  }

  /** Whether each lane meets only an access of its own in an entry. */
  private boolean isOwn(WarpAccess access) {
    return access.key == by.key
        && access.tensorCore == null
        && access.path == WarpAccess.Path.GENERIC
        && access.route.isDirect()
        && (by.stride > 0
            ? access.stride == by.stride && access.base == by.base
            : access.stride == 0 && access.lanes == by.lanes && Integer.bitCount(by.lanes) == 1);
  }

  private void record(Page page, int granule) {
    WarpAccess reads = page.reads[granule];
    if (made != null && reads == replaced) {
      page.reads[granule] = made;
    } else if (page.readEntries > READ_ENTRIES * page.reads.length && mayGoUnlisted(page)) {
      recordLaunch(page);
    } else {
      page.readEntries++;
      replaced = reads;
      made = new WarpAccess(by, pruned(reads));
      page.reads[granule] = made;
    }
  }

  /** Whoever follows this read then follows those that it follows, unless it is a copy's. */
  @Nullable WarpAccess pruned(@Nullable WarpAccess reads) {
    if (by.path.isOfTransfer()) {
      return withoutQueue(reads);
    }
    WarpAccess rest = reads;
    while (rest != null && isSuperseded(rest)) {
      rest = rest.next;
    }
    if (rest == null || rest.length < FIRST_PRUNING || Integer.bitCount(rest.length) > 1) {
      return rest;
    }
    List<WarpAccess> kept = new ArrayList<>();
    for (WarpAccess access = rest; access != null; access = access.next) {
      if (!isSuperseded(access)) {
        kept.add(access);
      }
    }
    // A list that shrinks only a little would soon be copied again.
    if (4 * kept.size() > 3 * rest.length) {
      return rest;
    }
    rest = null;
    for (int i = kept.size() - 1; i >= 0; i--) {
      rest = kept.get(i).before(rest);
    }
    return rest;
  }

  /** Whoever waits for an operation of a queue has waited for the earlier ones. */
  private @Nullable WarpAccess withoutQueue(@Nullable WarpAccess list) {
    WarpAccess own = by.queued ? list : null;
    List<WarpAccess> newer = new ArrayList<>(0);
    for (; own != null && !isOfSameQueue(own) && newer.size() < MOST_SKIPPED; own = own.next) {
      newer.add(own);
    }
    // A reduction that commutes with this one need not follow it, but must follow a store.
    if (own == null || !isOfSameQueue(own) || !Objects.equals(own.reduction, by.reduction)) {
      return list;
    }
    WarpAccess rest = own.next;
    for (int i = newer.size() - 1; i >= 0; i--) {
      rest = newer.get(i).before(rest);
    }
    return rest;
  }

  /** Another thread's pipelined operation completes only those of one kind and accumulator. */
  private boolean isOfSameQueue(WarpAccess access) {
    return access.key == by.key + by.lane
        && (access.tensorCore == null
            || by.tensorCore == null
            || access.tensorCore.access.equals(by.tensorCore.access));
  }

  private boolean isSuperseded(WarpAccess access) {
    boolean repeats =
        access.key == by.key
            && access.path == by.path
            && access.stride == by.stride
            && access.base == by.base
            && (by.stride > 0 || (access.lanes & ~by.lanes) == 0);
    if (access.tensorCore != null || by.tensorCore != null) {
      return repeats
          && access.tensorCore != null
          && by.tensorCore != null
          && access.tensorCore.access.equals(by.tensorCore.access);
    }
    // A restricted release passes on this read without those that it follows.
    return access.route == by.route
        && (repeats
            || (access.isIn(by.warp.common, 0) && !by.warp.code.has(Restriction.OWN_SHARED)));
  }

  private boolean mayGoUnlisted(Page page) {
    return !by.path.isOfTransfer()
        && !by.warp.isAgent()
        && !page.storage.isShared()
        && !run.listsReads(page.storage.region);
  }

  /** Much-read memory is seldom written before the launch ends. If it is, the run starts again. */
  private void recordLaunch(Page page) {
    unlisted = page;
    WarpAccess others = null;
    for (WarpAccess launch = page.readingLaunches; launch != null; launch = launch.next) {
      if (launch.place.launch() == by.place().launch()) {
        return;
      }
    }
    for (WarpAccess launch = page.readingLaunches; launch != null; launch = launch.next) {
      others = launch.place.launchKey() == by.place().launchKey() ? others : launch.before(others);
    }
    page.readingLaunches = new WarpAccess(by, others);
  }
}
