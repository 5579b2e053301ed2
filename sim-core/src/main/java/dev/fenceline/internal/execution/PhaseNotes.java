package dev.fenceline.internal.execution;

import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.HashCommon;

/**
 * The hidden words in which a wait notes that it has seen an mbarrier's phase end. PTX asks only
 * that such a wait be performed before the next arrival (9.7.13.15), so any chain of events leads
 * from a note to a read of it, with no release or acquire.
 */
public final class PhaseNotes {
  /** Set in the offsets of their cells, which is beyond any shared memory. */
  public static final long MARK = 1L << 31;

  private static final long OF_MAP = 1L << 23;

  private PhaseNotes() {}

  /** Where a block notes that it has acquired a tensor map, among the notes of no mbarrier. */
  public static long offsetFor(long map) {
    return MARK | OF_MAP | (HashCommon.mix(map) & (MARK - Long.BYTES));
  }

  public static boolean isNote(Threads threads, Event access) {
    long cell = access.access().cell();
    return (cell & MARK) != 0 && threads.ownerOfStorage(cell >>> Integer.SIZE) >= 0;
  }
}
