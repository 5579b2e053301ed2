package dev.fenceline.internal.engine.simulate;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.longs.Long2IntMap;
import it.unimi.dsi.fastutil.longs.Long2IntOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Spots races and faults on the path taken, and keeps the history that races need. */
final class RaceDetector {
  /**
   * How many pairs of instructions are kept for each kind of finding; then one for each pair of
   * lines.
   */
  private static final int MOST_SUSPECTS = 256;

  private static final int FEW_THREADS = 256;

  private static final int PLAIN_READS = 128;

  private final Threads threads;
  private final Ordering ordering;
  private final Superseded superseded;
  private final Semantics semantics;
  private final boolean needsValues;
  private final Log log;
  private final CrossProxyReads promises;
  private final Map<FindingKind, LongSet> seen = new EnumMap<>(FindingKind.class);
  private final LongSet seenLines = new LongOpenHashSet();
  private final Map<Site, Integer> lines = new HashMap<>();
  private final Long2IntMap lineByName = new Long2IntOpenHashMap();
  private final List<Suspect> suspects = new ArrayList<>();

  /** {@code needsValues} says that a race may be excused by the values of its accesses. */
  RaceDetector(
      Threads threads,
      Ordering ordering,
      Superseded superseded,
      Semantics semantics,
      boolean needsValues,
      Log log,
      CrossProxyReads promises) {
    this.promises = promises;
    this.threads = threads;
    this.ordering = ordering;
    this.superseded = superseded;
    this.semantics = semantics;
    this.needsValues = needsValues;
    this.log = log;
  }

  List<Suspect> suspects() {
    return suspects;
  }

  void fault(ClockedEvent event, FindingKind kind) {
    if (isNew(kind, event, event)) {
      suspects.add(
          new Suspect(
              kind,
              List.of(event.event),
              event.event.isAccess() ? event.event.access().cell() : 0,
              log.size()));
    }
  }

  /** Notes two arrivals that do not fit one meeting. */
  void clash(ClockedEvent first, ClockedEvent second) {
    if (isNew(FindingKind.MISUSE, first, second)) {
      suspects.add(
          new Suspect(FindingKind.MISUSE, List.of(first.event, second.event), 0, log.size()));
    }
  }

  /** What to remember a read by; the cells of a plain load share {@code previous}. */
  Stamp remembered(ClockedEvent read, @Nullable Stamp previous) {
    if (needsValues || !read.isPlain()) {
      return read;
    }
    return previous != null
        ? previous
        : new Stamp(read.thread, read.step, read.pc, read.region, true);
  }

  void read(Cell cell, ClockedEvent read, Stamp remembered) {
    testWrites(cell, read);
    if (cell.keep(remembered)
        > (remembered instanceof ClockedEvent
            ? cell.readLimit
            : Math.max(cell.readLimit, PLAIN_READS))) {
      cell.readLimit = Math.max(cell.readLimit, 2 * cell.thinReads(superseded::remove));
    }
  }

  /** Looks at a write that has joined its cell's history. */
  void write(Cell cell, Write write) {
    testWrites(cell, write);
    // Whatever is before a plain store and races with a later access, the store races with too.
    boolean covers = passesOnOverwritten(write) && !needsValues;
    cell.thinReads(reads -> reads.removeIf(read -> isOrdered(read, write) && covers));
    if (covers && !cell.old.isEmpty()) {
      cell.old.removeIf(older -> ordering.preserved(older, write));
    }
  }

  /**
   * Notes a race if there is one; otherwise says whether a read is before a write that it could
   * race with.
   */
  private boolean isOrdered(Stamp read, Write write) {
    if (ordering.cannotRace(read, write)) {
      return false;
    }
    boolean ordered = ordering.preserved(read, write);
    if (!ordered) {
      race(read.inFull(write), write);
      promises.raced(read, write);
    }
    return ordered;
  }

  /** Takes over a write that can no longer be read, because of a newer one. */
  void retire(Cell cell, Write write, Write newest) {
    if (passesOnOverwritten(newest) && !needsValues && ordering.preserved(write, newest)) {
      return;
    }
    write.heads = null;
    write.ends = null;
    cell.old = cell.old.isEmpty() ? new ArrayList<>(2) : cell.old;
    cell.old.add(write);
    if (cell.old.size() > cell.oldLimit) {
      superseded.remove(cell.old);
      cell.oldLimit = Math.max(cell.oldLimit, 2 * cell.old.size());
    }
  }

  private void testWrites(Cell cell, ClockedEvent access) {
    for (int i = cell.last(); i >= 0; i--) {
      testWrite(cell, cell.get(i), access);
    }
    for (int i = cell.old.size() - 1; i >= 0; i--) {
      testWrite(cell, cell.old.get(i), access);
    }
  }

  private void testWrite(Cell cell, Write write, ClockedEvent access) {
    if (!write.generic && isKnownRace(write, access)) {
      // Two tiles race in thousands of cells.
      return;
    }
    // The usual case comes first, as it needs no look at the write's event.
    if (!(access.isPlain() && write.generic && ordering.preserved(write, access))
        && !write.equals(access)
        && !ordering.cannotRace(write, access)
        && !ordering.isSeenBy(write, access)
        && !(write.extended
            && (isObserved(write, cell.recent(), access) || isObserved(write, cell.old, access)))
        && !(threads.restrictsOrder() && isOverwrittenFor(cell, write, access))) {
      race(write, access);
    }
  }

  private static boolean passesOnOverwritten(Write store) {
    return store.isPlain() || (!store.generic && store.event.tensorCore() != null);
  }

  private boolean isOverwrittenFor(Cell cell, Write write, ClockedEvent access) {
    return Stream.concat(cell.recent().stream(), cell.old.stream())
        .anyMatch(
            store ->
                passesOnOverwritten(store)
                    && ordering.isSeenBy(store, access)
                    && ordering.isSeenBy(write, store));
  }

  /** Whether an access follows an observation of a write through some of the atomics. */
  private boolean isObserved(Write write, List<Write> atomics, ClockedEvent access) {
    for (int i = atomics.size() - 1; i >= 0; i--) {
      Write atomic = atomics.get(i);
      if (atomic.chain == write.chain
          && atomic.number > write.number
          && (atomic.equals(access) || ordering.isSeenBy(atomic, access))) {
        return true;
      }
    }
    return false;
  }

  private void race(ClockedEvent earlier, ClockedEvent later) {
    if (!ordering.cannotRace(earlier, later)
        && !semantics.excuses(earlier.event, later.event)
        && isNew(FindingKind.RACE, earlier, later)) {
      suspects.add(
          new Suspect(
              FindingKind.RACE,
              List.of(earlier.event, later.event),
              later.event.access().cell(),
              log.size()));
    }
  }

  private boolean isKnownRace(ClockedEvent first, ClockedEvent second) {
    LongSet pairs = seen.get(FindingKind.RACE);
    return pairs != null && pairs.contains(SeededHash.mix(nameOf(first), nameOf(second)));
  }

  private boolean isNew(FindingKind kind, ClockedEvent first, ClockedEvent second) {
    LongSet pairs = seen.computeIfAbsent(kind, unused -> new LongOpenHashSet());
    // The threads of one accepted race can reach the limit, and must hide no other lines.
    return pairs.size() < MOST_SUSPECTS
        ? pairs.add(SeededHash.mix(nameOf(first), nameOf(second)))
        : seenLines.add(SeededHash.mix(kind.name().hashCode(), lineOf(first), lineOf(second)));
  }

  private int lineOf(ClockedEvent act) {
    long name = nameOf(act);
    if (!lineByName.containsKey(name)) {
      lineByName.put(
          name,
          (int) lines.computeIfAbsent(threads.site(act.thread, act.pc), unused -> lines.size()));
    }
    return lineByName.get(name);
  }

  /**
   * Stands in for the source line, which is slow to find. In a large run, threads count as alike.
   */
  private long nameOf(ClockedEvent act) {
    return SeededHash.mix(
        act.pc,
        threads.launchOf(act.thread).name().hashCode(),
        threads.count() <= FEW_THREADS
            ? threads.place(act.thread).thread() << 8 | threads.launchOf(act.thread).gpu()
            : 0);
  }
}
