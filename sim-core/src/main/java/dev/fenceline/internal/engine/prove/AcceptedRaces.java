package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.engine.prove.RacyHistory.Group;
import dev.fenceline.internal.engine.prove.RacyHistory.Manner;
import dev.fenceline.internal.engine.prove.RacyHistory.Origin;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.program.Taint;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes a proof past accepted races. One run finds their bytes. The next keeps a {@link
 * RacyHistory} for those, and takes each value that a race could change for unknown. If nothing
 * acts on such a value, every execution makes the run's accesses, and so has no other race.
 */
@SuppressWarnings({"NullAway.Init", "ReferenceEquality"}) // Set before each use.
final class AcceptedRaces {
  /** A longer list is dropped, as most often only later launches look at it. */
  private static final int LONGEST_LIST = 256;

  private final ProofRun run;
  private final Accessor by;
  private final RacyWords racy;
  private final AcceptedFindings findings;
  private final List<Page> pages = new ArrayList<>();
  private boolean standInUsesShared;

  /** Whether the store in hand is one that some executions do not make. */
  boolean mayBeSkipped;

  /** Whether any value has been taken for unknown. */
  boolean hasMarked;

  // The access that is being judged.
  private Page page;
  private @Nullable BitSet racyInPage;
  private long offset;
  private int bytes;
  private boolean races;
  private boolean racesWithWrite;

  // The lanes of a plain instruction whose values are unknown, and those whose may be undefined.
  private boolean isPlain;
  private int unknown;
  private int maybeUnwritten;

  // The last list that was found to be wholly before a clock.
  private @Nullable WarpAccess cleared;
  private @Nullable Clock clearedFor;

  AcceptedRaces(ProofRun run, Accessor by, RacyWords racy, AcceptedFindings findings) {
    this.run = run;
    this.by = by;
    this.racy = racy;
    this.findings = findings;
  }

  /** Hears that the accessor is about to run a thread's own weak load or store. */
  void beginPlain() {
    isPlain = true;
    unknown = 0;
    maybeUnwritten = 0;
  }

  /** Once it has run, marks the values that the races leave open. */
  void endPlain(Step step, Storage storage) {
    isPlain = false;
    if (unknown != 0 && run.takesRacyValues()) {
      findings.cannotFollow(by.position());
      return;
    }
    hasMarked |= unknown != 0;
    for (int left = unknown; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      Taint mark = (maybeUnwritten >>> lane & 1) != 0 ? Taint.UNWRITTEN : Taint.RACY;
      int width = step.type().bytes();
      for (int i = 0; i < step.bytes() / width; i++) {
        long at = by.base + (long) by.stride * lane + (long) i * width;
        Taint taint = Taint.union(Taints.stored(storage, at, width), mark);
        if (step.kind == Step.Kind.STORE) {
          run.taints.put(storage, at, width, taint);
        } else {
          // A load that acts on its value at once has been judged for unwritten memory.
          Taint own = step.usesAtOnce ? null : Taints.of(by.warp, step.outputs[i], lane);
          Taints.set(
              by.warp, step.outputs[i], lane, Taint.cut(Taint.union(own, taint), step.type()));
        }
      }
    }
  }

  /** Hears of each access by some lanes of the accessor, before it is judged in the usual way. */
  void access(Page in, long at, int size, int lanes, boolean writes, boolean strong) {
    racyInPage = in == page ? racyInPage : racy.inPage(in.storage, at);
    page = in;
    offset = at;
    bytes = size;
    races = false;
    racesWithWrite = false;
    standInUsesShared |= by.warp.block.standIn != null && in.storage.isShared();
    if (mayBeSkipped && !isAllRacy()) {
      // It must not stand for the accesses before it.
      racy.add(page.storage, offset, bytes);
    }
    if (racyInPage == null) {
      return;
    }
    if (page.racy == null) {
      page.racy = new RacyHistory[page.writes.length];
      pages.add(page);
    }
    if (!hasAny(racyInPage, offset, bytes)) {
      return;
    }
    if (Winners.standsForOtherLines(by.warp)) {
      // Their races would be findings of their own.
      findings.cannotFollow(by.position());
    }
    Origin origin =
        new Origin(
            findings.lineOf(by.warp, by.pc),
            writes,
            strong ? Manner.STRONG : isPlain && by.tensorCore == null ? Manner.PLAIN : Manner.OTHER,
            by.place().launch(),
            !by.path.isOfTransfer()
                && by.route.isDirect()
                && !by.warp.isAgent()
                && by.tensorCore == null);
    int lane = by.lane;
    for (long granule = offset; granule < offset + bytes; granule += 1L << page.shift) {
      if (hasAny(racyInPage, granule, 1 << page.shift)) {
        judge(origin, granule, lanes);
      }
    }
    by.lane = lane;
    if (writes) {
      wrote(origin);
    }
  }

  /** Hears that the usual judgement of that access has found a race of which one side is weak. */
  void race(Position first, int key, int time) {
    if (!isAllRacy()) {
      racy.add(page.storage, offset, bytes);
      if (!findings.seemsAccepted(first, by)) {
        run.race(first, key, time, by);
      }
    } else if (!races) {
      run.race(first, key, time, by);
    }
  }

  /** Whether a plain load may act on unwritten memory, and go on with an unknown value. */
  boolean acceptsUnwritten(int lanes) {
    boolean accepted = isPlain && findings.accepts(FindingKind.MISUSE, by.warp, by.pc);
    unknown |= accepted ? lanes : 0;
    return accepted;
  }

  /** Whether a weak read of some bytes might take an unknown value. */
  boolean areAt(Storage storage, long at, int size) {
    BitSet inPage = racy.inPage(storage, at);
    return inPage != null && hasAny(inPage, at, size);
  }

  /** Whether a store may take no short cut past {@link #access}. */
  boolean mustSee(Storage storage, long at, int size) {
    return mayBeSkipped || areAt(storage, at, size);
  }

  /** Locks and stand-ins go by the usual history, which a race leaves with gaps. */
  void finish() {
    for (Page used : pages) {
      if (used.symbols != null || (standInUsesShared && used.storage.isShared())) {
        findings.cannotFollow(racy.parties.toArray(Position[]::new));
      }
    }
  }

  private void judge(Origin origin, long at, int lanes) {
    @Nullable RacyHistory[] histories = requireNonNull(page.racy);
    RacyHistory history = histories[page.granuleOf(at)];
    history = history == null ? RacyHistory.EMPTY : history;
    for (Group group : history.groups()) {
      if (group.origin().conflictsWith(origin) && races(group, origin, at, lanes)) {
        races = true;
        racesWithWrite |= group.origin().writes();
      }
    }
    if (!origin.writes() && origin.manner() == Manner.PLAIN && origin.line().isRacy) {
      unknown |= lanes;
      requireWritten(history, at, lanes);
    }
    by.lane = Integer.numberOfTrailingZeros(lanes);
    if (mayBeSkipped
        && (page.word(page.granuleOf(at)) != null
            || (startsUndefined(at) && !history.isWrittenBefore(by, at)))) {
      // The store would end the history of atomics, or count as the first write.
      findings.cannotFollow(by.position());
    }
    Group own = history.of(origin);
    WarpAccess rest = own == null ? null : run.weak.pruned(own.accesses());
    boolean drops =
        rest != null
            && rest.length >= LONGEST_LIST
            && origin.endsWithLaunch()
            && !page.storage.isShared()
            && !run.listsReads(page.storage.region);
    WarpAccess accesses = new WarpAccess(by, drops ? null : rest);
    histories[page.granuleOf(at)] =
        history.with(new Group(origin, accesses, !drops && (own == null || own.isWhole())), by);
  }

  /** Whether some lanes may race with a group. A race that is not accepted fails the run. */
  private boolean races(Group group, Origin origin, long at, int lanes) {
    Origin earlier = group.origin();
    WarpAccess list = group.accesses();
    if (earlier.endsWithLaunch() && by.route.isDirect() && list.isLaunchIn(by.fenced)) {
      return false;
    }
    boolean plainly = earlier.racesPlainlyWith(origin);
    if (plainly && earlier.line().hasAcceptedRaceWith(origin.line())) {
      // To look would take as long as the list, and could only make a value known.
      return true;
    }
    boolean generic = by.path == WarpAccess.Path.GENERIC && by.route.isDirect();
    boolean common = generic;
    WarpAccess known = generic && clearedFor == by.fenced ? cleared : null;
    for (WarpAccess access = list; access != null && access != known; access = access.next) {
      if (by.allFollow(access)) {
        continue;
      }
      common = false;
      int other = unordered(access, at, lanes);
      if (other < 0) {
        continue;
      }
      if (!racy.acceptsRace(earlier.line(), access.at(other), origin.line(), by.position())) {
        run.failAtRace(access.at(other), access.keyOf(other), access.time, by);
      } else if (!plainly) {
        findings.cannotFollow(access.at(other), by.position());
      }
      return true;
    }
    if (!group.isWhole()) {
      throw run.againListingReads(page.storage.region);
    }
    if (common && list.length > 1) {
      cleared = list;
      clearedFor = by.fenced;
    }
    return false;
  }

  /** A lane of an access that one of ours, left in the accessor, does not follow; or else -1. */
  private int unordered(WarpAccess access, long at, int lanes) {
    for (int left = lanes; left != 0; left &= left - 1) {
      by.lane = Integer.numberOfTrailingZeros(left);
      for (int others = access.lanesAt(at); others != 0; others &= others - 1) {
        int other = Integer.numberOfTrailingZeros(others);
        if (!run.weak.follows(page, access, other)) {
          return other;
        }
      }
    }
    return -1;
  }

  /** The run may have made the write first, where another execution does not. */
  private void requireWritten(RacyHistory history, long at, int lanes) {
    for (int left = startsUndefined(at) ? lanes : 0; left != 0; left &= left - 1) {
      by.lane = Integer.numberOfTrailingZeros(left);
      if (history.isWrittenBefore(by, at)) {
        continue;
      }
      if (run.weak.copies) {
        maybeUnwritten |= left & -left;
      } else if (!acceptsUnwritten(left & -left)) {
        run.failLater(FindingKind.MISUSE, by.position());
      }
    }
  }

  private void wrote(Origin origin) {
    Step step = by.warp.code.steps[by.pc];
    if (movesUndefined(step)) {
      // A racy read would have to know of every such value that it could take.
      findings.cannotFollow(by.position());
    }
    if ((racesWithWrite || mayBeSkipped)
        && origin.manner() == Manner.PLAIN
        && !leavesAsItIs(step)) {
      unknown |= 1 << by.lane;
    }
  }

  /** Whichever of some equal stores comes last, the value is known. */
  private boolean leavesAsItIs(Step step) {
    int width = step.type().bytes();
    for (int i = 1; i < step.inputs.length; i++) {
      long value =
          by.warp.read(step.inputs[i], by.lane) & (-1L >>> (Long.SIZE - Byte.SIZE * width));
      if (page.get(offset + (i - 1L) * width, width) != value) {
        return false;
      }
    }
    return storedMark() == null;
  }

  private boolean movesUndefined(Step step) {
    Taint taint = storedMark();
    for (int input : step.inputs) {
      taint = Taint.union(taint, Taints.of(by.warp, input, by.lane));
    }
    return taint != null && taint.isUndefined();
  }

  private @Nullable Taint storedMark() {
    Taint taint = null;
    for (int done = 0; done < bytes; done += Long.BYTES) {
      taint =
          Taint.union(
              taint,
              Taints.stored(page.storage, offset + done, Math.min(Long.BYTES, bytes - done)));
    }
    return taint;
  }

  private boolean isAllRacy() {
    int start = RacyWords.placeInPage(offset);
    return racyInPage != null && racyInPage.nextClearBit(start) >= start + bytes;
  }

  private boolean startsUndefined(long at) {
    return page.startsUndefined
        && page.firstTaint(at, Math.min(Long.BYTES, 1 << page.shift)) != null;
  }

  private static boolean hasAny(BitSet inPage, long at, int size) {
    int start = RacyWords.placeInPage(at);
    int next = inPage.nextSetBit(start);
    return next >= 0 && next < start + size;
  }
}
