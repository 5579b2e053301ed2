package dev.fenceline.internal.interpreter;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.analysis.LockedUpdates;
import dev.fenceline.internal.program.analysis.TestedReads;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.BitSet;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;

/**
 * Tells CUDA's {@code volatile} flags from its {@code volatile} data: a word is a flag if its value
 * is tested anywhere. That shows only as a program runs, so at first every such word counts as a
 * flag. If some were then never tested, the caller {@link #separate}s the two kinds and starts
 * again.
 *
 * <p>A lock's holder that loads a word and stores it relies on the lock to give it the latest
 * value. So that load is of data whatever tests there are, unless the word is also written outside
 * the lock.
 */
public final class VolatileWords {
  // What is known of a line of 64 bytes: five masks, with a bit for each byte.
  private static final int VOLATILE = 0;
  private static final int TESTED = 1;
  private static final int CALLED_DATA = 2;
  private static final int ATOMIC = 3;
  private static final int UNLOCKED = 4;
  private static final int MASKS = 5;

  /**
   * By storage and line. It is empty until the first volatile access, and costs nothing so long.
   */
  private final Long2ObjectMap<Long2ObjectMap<long[]>> lines = new Long2ObjectOpenHashMap<>();

  private record Uses(BitSet tests, Map<Integer, LockedUpdates.Address> locks) {}

  private final IdentityHashMap<Code, Uses> uses = new IdentityHashMap<>();

  /** By storage and offset, the lock under which a word was first updated. */
  private final Map<List<Long>, LockedUpdates.Address> locks = new HashMap<>();

  private boolean hasLockedUpdates;

  /** The constant addresses that tests name, whether or not this run comes to them. */
  private final LongSet fixedFlags = new LongOpenHashSet();

  private long untestedBytes;
  private long version;
  private boolean separated;
  private boolean contradicted;

  VolatileWords copy() {
    VolatileWords copy = new VolatileWords();
    lines.forEach(
        (storage, own) -> {
          Long2ObjectMap<long[]> copied = new Long2ObjectOpenHashMap<>(own.size());
          own.forEach((at, line) -> copied.put(at, line.clone()));
          copy.lines.put(storage, copied);
        });
    copy.uses.putAll(uses);
    copy.locks.putAll(locks);
    copy.hasLockedUpdates = hasLockedUpdates;
    copy.fixedFlags.addAll(fixedFlags);
    copy.untestedBytes = untestedBytes;
    copy.separated = separated;
    return copy;
  }

  /** How often what is known of some word has changed. */
  long version() {
    return version;
  }

  /** Whether {@link #isData} needs to hear of an access. */
  public boolean concerns(Code code, int pc, Mode written) {
    return written.isVolatile()
        || (!lines.isEmpty() && (written.order().isStrong() || isTest(code, pc)));
  }

  /**
   * Hears of an aligned access, and says whether it is one of volatile data.
   *
   * @param storage names the copy of the address's region
   */
  public boolean isData(Code code, int pc, Mode written, long storage, long address, int bytes) {
    long offset = Region.offsetOf(address);
    long[] line = lineOf(storage, offset);
    long own = maskOf(offset, bytes);
    long flags = line[TESTED] | (isTest(code, pc) || fixedFlags.contains(address) ? own : 0);
    long volatiles = line[VOLATILE] | (written.isVolatile() ? own : 0);
    if (flags != line[TESTED] || volatiles != line[VOLATILE]) {
      contradicted |= (flags & ~line[TESTED] & line[CALLED_DATA]) != 0;
      untestedBytes +=
          Long.bitCount(volatiles & ~flags) - Long.bitCount(line[VOLATILE] & ~line[TESTED]);
      line[TESTED] = flags;
      line[VOLATILE] = volatiles;
      version++;
    }
    line[ATOMIC] |= !written.isVolatile() && written.order().isStrong() ? own : 0;
    boolean locked = hasLockedUpdates && isLockedLoad(code, pc, written, storage, offset, own);
    boolean data = separated && written.isVolatile() && ((flags & own) == 0 || locked);
    line[CALLED_DATA] |= data ? own : 0;
    return data;
  }

  /** Whether a holder of a lock loads a word to update it, which only such holders write. */
  private boolean isLockedLoad(
      Code code, int pc, Mode written, long storage, long offset, long own) {
    long[] line = lineOf(storage, offset);
    boolean loads = code.instructions().get(pc) instanceof Instruction.Load;
    LockedUpdates.Address lock = usesOf(code).locks().get(pc);
    boolean unlocked = !loads && written.order().isStrong();
    if (lock != null) {
      LockedUpdates.Address first = locks.putIfAbsent(List.of(storage, offset), lock);
      version += first == null ? 1 : 0;
      unlocked = first != null && !first.equals(lock);
    }
    if (unlocked && (own & ~line[UNLOCKED]) != 0) {
      contradicted |= (own & line[TESTED] & line[CALLED_DATA]) != 0;
      line[UNLOCKED] |= own;
      version++;
    }
    return loads && lock != null && (own & line[UNLOCKED]) == 0;
  }

  /** Whether any of some bytes has had a strong access that is not volatile. */
  public boolean hasAtomics(long storage, long offset, int bytes) {
    return (lineOf(storage, offset)[ATOMIC] & maskOf(offset, bytes)) != 0;
  }

  /** Whether a word has counted as a flag that may be data. */
  public boolean mustSeparate(Grounds grounds) {
    return !separated
        && (untestedBytes > 0 || !locks.isEmpty())
        && !grounds.holds(Assumption.ATOMIC_VOLATILE);
  }

  /** From now on, a word is data until it is tested. */
  public void separate() {
    separated = true;
  }

  public boolean areSeparated() {
    return separated;
  }

  /** Whether a word that was called data since the last start has been tested. */
  public boolean wasContradicted() {
    return contradicted;
  }

  /** Forgets the answers given, and keeps what was learnt. */
  public void startAgain() {
    contradicted = false;
    lines.values().forEach(own -> own.values().forEach(line -> line[CALLED_DATA] = 0));
  }

  void forgetLessons() {
    lines.clear();
    uses.clear();
    locks.clear();
    hasLockedUpdates = false;
    fixedFlags.clear();
    untestedBytes = 0;
    separated = false;
  }

  private boolean isTest(Code code, int pc) {
    return usesOf(code).tests().get(pc);
  }

  private Uses usesOf(Code code) {
    return uses.computeIfAbsent(code, this::findUses);
  }

  private Uses findUses(Code code) {
    BitSet found = TestedReads.of(code.instructions());
    for (int pc : found.stream().toArray()) {
      if (Operands.of(code.instructions().get(pc)).get(0) instanceof Operand.Constant address) {
        fixedFlags.add(address.bits());
      }
    }
    Uses all = new Uses(found, LockedUpdates.of(code.instructions(), found));
    hasLockedUpdates |= !all.locks().isEmpty();
    return all;
  }

  private long[] lineOf(long storage, long offset) {
    return lines
        .computeIfAbsent(storage, unused -> new Long2ObjectOpenHashMap<>(2))
        .computeIfAbsent(offset / Long.SIZE, unused -> new long[MASKS]);
  }

  private static long maskOf(long offset, int bytes) {
    return -1L >>> (Long.SIZE - Math.min(bytes, Long.SIZE)) << (offset % Long.SIZE);
  }
}
