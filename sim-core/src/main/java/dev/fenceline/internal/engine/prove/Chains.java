package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.kernel.Scope;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Adds strong writes to the chains of their words, and checks that the reads made so far would have
 * come out no worse on them.
 */
@SuppressWarnings("ReferenceEquality")
final class Chains {
  private static final int FIRST_PRUNING = 4;
  private static final int MOST_WOKEN = 512;

  private final ProofRun run;
  private final Accessor by;

  // The last values that were found to end a read alike.
  private long @Nullable [] cleared;
  private @Nullable PathCondition clearedBy;
  private long clearedBeside;

  /** The words whose last updates have yet to be offered to their open reads. */
  private final Set<SyncWord> unoffered = new LinkedHashSet<>();

  Chains(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
  }

  /** The accessor's write. Its thread's time must move on once the instruction is over. */
  StrongWrite newWrite(SyncWord word, Scope scope, @Nullable Release release) {
    StrongWrite write = new StrongWrite(by, scope, run.joins);
    StrongWrite last = word.last.count == 1 ? word.last.writes : null;
    write.own =
        last != null
                && last.key == write.key
                && last.place == write.place
                && last.route == write.route
            ? last.own
            : null;
    if (release != null) {
      write.own = ReleaseHeads.own(release, scope, write.own);
    }
    write.heads = by.warp.patterns[by.lane].headsOfWrite(write.own, null);
    if (run.hasRoutes) {
      write.heads = by.warp.block.fabric.headsOf(by.warp, by.lane, false, write.heads, run);
    }
    return write;
  }

  /** Requires that the accessor be causally after the word's last writes. */
  void requireAfterLast(SyncWord word) {
    if (word.countsArrivals || (!isAfter(word.last) && run.keeps(Rule.WRITES_FORM_A_CHAIN))) {
      contest(word, requireNonNull(word.last.writes));
    }
  }

  /** A store, or the write of an atomic whose result is used. */
  void append(SyncWord word, StrongWrite write, long value, boolean atomic) {
    if (!atomic && word.last.value == value && !isAfter(word.last) && mayRepeat(word)) {
      repeat(word, write);
      return;
    }
    word.exchanged |= atomic;
    requireAfterLast(word);
    word.last.taken |= atomic;
    Version version = link(word, write, atomic);
    version.value = value;
    version.stores = !atomic;
    written(word, write);
  }

  /** An atomic whose result nobody uses. */
  void update(SyncWord word, StrongWrite write, Operation operation) {
    write.update = operation;
    if (run.arrivals.update(word, write, operation)) {
      return;
    }
    Version last = word.last;
    long value = operation.applyTo(last.value);
    if (isAfter(last) || !join(word, write, operation)) {
      Version version = link(word, write, true);
      version.updates = new UpdateSet(operation);
      version.rounded |=
          last.updates != null && last.count > 1 && !last.updates.isExact(last.start);
    }
    word.last.value = value;
    // Where each arrival wakes all those before it, an open run lets them all arrive first.
    for (Warp.Lanes lanes : word.waiting == null ? List.<Warp.Lanes>of() : word.waiting) {
      word.last.woken += Integer.bitCount(lanes.mask());
    }
    if (word.last.woken > MOST_WOKEN && !run.hasRoutes) {
      run.needsOpenOrder(word);
    }
    written(word, write);
  }

  /** The link for all the uses of a word as a lock. Between them its value stays as it is. */
  Version linkLock(SyncWord word, StrongWrite first) {
    word.last.taken = true;
    Version version = link(word, first, false);
    version.value = version.start;
    version.repeated = true;
    return version;
  }

  /** The operations of an mbarrier's phase, once the last has been made. */
  void endPhase(SyncWord word, StrongWrite operations, @Nullable Release transfers) {
    Version version = new Version(word.last, true, run.joins);
    for (StrongWrite write = operations, next; write != null; write = next) {
      next = write.next;
      version.add(write);
    }
    version.value = version.start + 1;
    version.transfers = transfers;
    push(word, version);
    Clock past = word.openReads == 0 ? Clock.ZERO : version.past(run.joins);
    for (StrongRead read = word.reads; read != null && word.openReads > 0; read = read.next) {
      if (read.open && (gatesAnyOf(read, past) || isBeforeAny(read, version))) {
        close(word, read);
      } else if (read.open) {
        offer(word, read, version, operations);
      }
    }
    run.wakeWaiters(word);
  }

  /** Remembers a read, for races and for the writes that it could yet take. */
  void add(SyncWord word, StrongRead read) {
    if (run.open != null) {
      run.open.took(read);
    }
    remember(word, read);
  }

  /** The same for a read that has waited for nothing. */
  void remember(SyncWord word, StrongRead read) {

    Version source = read.source;
    if (source != null) {
      take(word, source);
      if (source.count > 0 && (word.isUniform() || source.isMorallyStrongWith(read))) {
        source.observedBy(read);
      }
    }
    if (word.readCount >= Math.max(FIRST_PRUNING, 2 * word.prunedCount) || word.readCount == 1) {
      prune(word, read);
    }
    read.open &= !word.contested;
    word.openReads += read.open ? 1 : 0;
    read.next = word.reads;
    word.reads = read;
    word.readCount++;
  }

  /**
   * Remembers the loads and failed swaps that may come before the accessor's update, or in its
   * place. Whoever only observes the update does not follow those.
   */
  void rememberTries(SyncWord word, Scope scope) {
    StrongRead read = new StrongRead(by, scope);
    read.open = false;
    if (run.keeps(Rule.FAILED_SWAPS_ARE_READS)) {
      remember(word, read);
    }
  }

  /** Requires that a read gain no less from a later version than from its least source. */
  void requireNoLess(SyncWord word, StrongRead read, Version later) {
    Version least = read.source;
    if (least == null) {
      return;
    }
    if (word.countsArrivals) {
      run.arrivals.requireStandIns(word, read, later);
      return;
    }
    boolean observes = word.isUniform() || later.isMorallyStrongWith(read);
    // Only through the fabric do patterns cross barriers.
    boolean enough =
        observes
            && least.transfers == null
            && (later.isThroughFabric() || !least.isThroughFabric());
    read.observesSource &= later.inherits;
    for (ReleaseHeads<Release> head = later.inherits ? null : least.heads(run.joins);
        head != null;
        head = head.older()) {
      // The read may take any one of its writes.
      for (StrongWrite write = later.writes; write != null; write = write.next) {
        enough &= isKept(head, write.heads, read.place);
      }
    }
    if (!enough && run.keeps(Rule.LATER_WRITES_RELEASE_NO_LESS)) {
      run.doubt(
          Attempt.Reason.CONTESTED, word, read.position(), requireNonNull(later.writes).position());
    }
  }

  private static boolean isKept(
      ReleaseHeads<Release> head, @Nullable ReleaseHeads<Release> later, BlockPlace reader) {
    Scope distance = head.head().distanceTo(reader);
    for (ReleaseHeads<Release> other = later; other != null; other = other.older()) {
      Scope far = other.head().distanceTo(reader);
      if (other.head().includes(head.head())
          && distance.includes(far)
          && other.scope().includes(far)) {
        return true;
      }
    }
    return !head.scope().includes(distance);
  }

  private boolean mayRepeat(SyncWord word) {
    Version last = word.last;
    return last.stores
        && !word.contested
        && word.isUniform()
        && (!last.lent || !run.keeps(Rule.EQUAL_STORES_LEND_NOTHING))
        && last.previous != null
        && isAfter(last.previous);
  }

  /** The reads that the first of these stores came after may not be before this one. */
  private void repeat(SyncWord word, StrongWrite write) {
    Version last = word.last;
    last.repeated = true;
    last.add(write);
    for (StrongRead read = word.reads; read != null; read = read.next) {
      if (read.closedBy == last && !isAfter(read)) {
        read.closedBy = null;
        read.open = true;
        word.openReads++;
      }
    }
    written(word, write);
  }

  boolean isAfter(StrongRead read) {
    return (read.gates || !run.keeps(Rule.FORCED_NEEDS_A_DEPENDENCY))
        ? by.isForcedAfter(read)
        : by.follows(read);
  }

  private boolean isAfter(Version version) {
    return version.isBefore(by) || (!run.keeps(Rule.CHAIN_IS_CAUSAL) && version.isForcedBefore(by));
  }

  /**
   * Puts an update among the last ones, and those with all earlier ones that it does not follow.
   */
  private boolean join(SyncWord word, StrongWrite write, Operation operation) {
    Version last = word.last;
    for (Version version = last; !isAfter(version); version = version.previous) {
      if (!mayJoin(word, version, write, operation)) {
        if (version.taken && version.updates != null) {
          run.needsPatientWaits(word);
        }
        contest(word, requireNonNull(version.writes));
        return false;
      }
      if (version.previous == null) {
        run.needsLongerHistory(word);
        return false;
      }
    }
    UpdateSet updates = requireNonNull(last.updates);
    while (!isAfter(requireNonNull(last.previous))) {
      updates.addAll(requireNonNull(requireNonNull(last.previous).updates));
      last.absorbPrevious();
    }
    updates.add(operation);
    last.add(write);
    if (!word.isUniform()) {
      last.disinherit();
    }
    return true;
  }

  private boolean mayJoin(SyncWord word, Version version, StrongWrite write, Operation operation) {
    return version.updates != null
        && !word.contested
        && (version.updates.commutesWith(operation) || !run.keeps(Rule.UPDATES_COMMUTE))
        && (!version.taken || !run.keeps(Rule.NO_UPDATE_STANDS_IN))
        && (word.isUniform() || (version == word.last && version.isMorallyStrongWith(write)));
  }

  private Version link(SyncWord word, StrongWrite write, boolean atomic) {
    Version last = word.last;
    boolean inherits = atomic && (word.isUniform() || last.isMorallyStrongWith(write));
    Version version = new Version(last, inherits, run.joins);
    version.rounded = atomic && last.rounded;
    // What a transfer follows is not before those who see it complete.
    version.covers =
        (by.transfer == null || !run.keeps(Rule.TRANSFERS_COVER_NOTHING))
            && run.words.isAfterAllWrites(word);
    version.add(write);
    push(word, version);
    return version;
  }

  void push(SyncWord word, Version version) {
    offerUpdates(word);
    word.last = version;
    Version oldest = version;
    for (int kept = 1; kept < run.history && oldest.previous != null; kept++) {
      oldest = oldest.previous;
      if (run.history == Integer.MAX_VALUE) {
        return;
      }
    }
    Version dropped = oldest.previous;
    word.truncated |= dropped != null;
    word.droppedInherit &= dropped == null || dropped.inherits || dropped.count == 0;
    oldest.previous = null;
  }

  private void written(SyncWord word, StrongWrite write) {
    Version version = word.last;
    word.page.set(word.offset, word.bytes, version.value);
    boolean later = run.open != null && version.updates != null && !run.hasRoutes;
    if (later && word.openReads > 0) {
      unoffered.add(word);
    }
    for (StrongRead read = later || word.contested ? null : word.reads;
        read != null && word.openReads > 0;
        read = read.next) {
      if (!read.open) {
        continue;
      }
      if (!isAfter(read)) {
        offer(word, read, version, write);
      } else if (version.updates == null && !version.repeated) {
        close(word, read);
      }
    }
    run.wakeWaiters(word);
  }

  /** Once the run is over. */
  void offerAll() {
    List.copyOf(unoffered).forEach(this::offerUpdates);
  }

  /** Offers the last link's updates all at once, as one by one they would each meet every read. */
  private void offerUpdates(SyncWord word) {
    Version version = word.last;
    for (StrongRead read = unoffered.remove(word) ? word.reads : null;
        read != null;
        read = read.next) {
      StrongWrite write = read.open ? version.writes : null;
      while (write != null && (write.follows(read) || gatesAnyOf(read, write.forced))) {
        write = write.next;
      }
      if (write != null) {
        offer(word, read, version, write);
      }
    }
  }

  private void offer(SyncWord word, StrongRead read, Version version, StrongWrite write) {
    // The parts that it was tried on may fail. More updates like them must not.
    long[] partial =
        version == read.partOf && version.updates != null
            ? version.updates.beyond(read.value, version.value)
            : version.partialValues();
    // A read that is before one of some updates cannot see them all.
    boolean alike =
        partial != null
            && !read.vouches
            && endAlike(read, partial)
            && (endsAlike(read, version.value)
                || (version.updates != null
                    && ((run.open != null
                            && !run.hasRoutes
                            && gatesAnyOf(read, version.past(run.joins)))
                        || isBeforeAny(read, version))));
    alike = alike || UnequalUpdates.endAlike(run, read, version);
    if (!alike && run.keeps(Rule.LATER_WRITES_END_ALIKE)) {
      run.doubt(Attempt.Reason.CONTESTED, word, read.position(), write.position());
    }
    run.words.requireExact(word, version);
    requireNoLess(word, read, version);
  }

  /** Those who wait together mostly have one condition, which is then tried once. */
  private boolean endAlike(StrongRead read, long[] values) {
    if (values == cleared && read.condition == clearedBy && read.value == clearedBeside) {
      return true;
    }
    for (long value : values) {
      if (!endsAlike(read, value)) {
        return false;
      }
    }
    cleared = values;
    clearedBy = read.condition;
    clearedBeside = read.value;
    return true;
  }

  static boolean endsAlike(StrongRead read, long value) {
    return value == read.value || (read.condition != null && read.condition.holds(value));
  }

  /** No update can now get ahead of this version's, so what is before any of them is past. */
  private void take(SyncWord word, Version version) {
    offerUpdates(word);
    if (!version.taken && !version.unordered && version.updates != null && word.openReads > 0) {
      Clock past = version.past(run.joins);
      for (StrongRead read = word.reads; read != null; read = read.next) {
        if (read.open && gatesAnyOf(read, past)) {
          close(word, read);
        }
      }
    }
    version.taken = true;
  }

  /** Whether a read is forced before one of the writes that have this past. */
  private static boolean gatesAnyOf(StrongRead read, Clock past) {
    return read.gates && past.get(read.key) >= read.time;
  }

  private static boolean isBeforeAny(StrongRead read, Version version) {
    for (StrongWrite write = version.writes; write != null; write = write.next) {
      // By another route it would take a fence.
      if (write.route == read.route && write.follows(read)) {
        return true;
      }
    }
    return false;
  }

  private static void close(SyncWord word, StrongRead read) {
    read.open = false;
    read.closedBy = word.last;
    read.condition = null;
    word.openReads--;
  }

  /** Drops the closed reads that a new one follows, and that can race only where it does. */
  private void prune(SyncWord word, StrongRead newer) {
    StrongRead kept = null;
    word.readCount = 0;
    for (StrongRead read = word.reads, next; read != null; read = next) {
      next = read.next;
      // A write of narrow scope is within that of the newer read's block, or after earlier
      // launches.
      boolean sameBlock = read.place == newer.place;
      boolean alike =
          read.scope == newer.scope
              && read.route == newer.route
              && (newer.writes || !read.writes)
              && (sameBlock
                  || (read.place.launchKey() == newer.place.launchKey()
                      && read.place.launch() < newer.place.launch()));
      if (read.open || read.closedBy == word.last || !alike || !by.follows(read)) {
        read.next = kept;
        kept = read;
        word.readCount++;
      }
    }
    word.reads = kept;
    word.prunedCount = word.readCount;
  }

  private void contest(SyncWord word, StrongWrite earlier) {
    run.doubt(Attempt.Reason.CONTESTED, word, earlier.position(), by.position());
  }
}
