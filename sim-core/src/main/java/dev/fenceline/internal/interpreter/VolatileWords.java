package dev.fenceline.internal.interpreter;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.analysis.TestedReads;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.BitSet;
import java.util.IdentityHashMap;

/**
 * Tells CUDA's {@code volatile} flags from its {@code volatile} data: a word is a flag if its value
 * is tested anywhere. That shows only as a program runs, so at first every such word counts as a
 * flag. If some were then never tested, the caller {@link #separate}s the two kinds and starts
 * again.
 */
public final class VolatileWords {
  // What is known of a line of 64 bytes: four masks, with a bit for each byte.
  private static final int VOLATILE = 0;
  private static final int TESTED = 1;
  private static final int CALLED_DATA = 2;
  private static final int ATOMIC = 3;
  private static final int MASKS = 4;

  /**
   * By storage and line. It is empty until the first volatile access, and costs nothing so long.
   */
  private final Long2ObjectMap<Long2ObjectMap<long[]>> lines = new Long2ObjectOpenHashMap<>();

  private final IdentityHashMap<Code, BitSet> tests = new IdentityHashMap<>();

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
    copy.tests.putAll(tests);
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
    boolean data = separated && written.isVolatile() && (flags & own) == 0;
    line[CALLED_DATA] |= data ? own : 0;
    return data;
  }

  /** Whether any of some bytes has had a strong access that is not volatile. */
  public boolean hasAtomics(long storage, long offset, int bytes) {
    return (lineOf(storage, offset)[ATOMIC] & maskOf(offset, bytes)) != 0;
  }

  /** Whether a word has counted as a flag that may be data. */
  public boolean mustSeparate(Grounds grounds) {
    return !separated && untestedBytes > 0 && !grounds.holds(Assumption.ATOMIC_VOLATILE);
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
    tests.clear();
    fixedFlags.clear();
    untestedBytes = 0;
    separated = false;
  }

  private boolean isTest(Code code, int pc) {
    return tests.computeIfAbsent(code, this::findTests).get(pc);
  }

  private BitSet findTests(Code code) {
    BitSet found = TestedReads.of(code.instructions());
    for (int pc : found.stream().toArray()) {
      if (Operands.of(code.instructions().get(pc)).get(0) instanceof Operand.Constant address) {
        fixedFlags.add(address.bits());
      }
    }
    return found;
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
