package dev.fenceline.internal.execution;

import dev.fenceline.internal.program.Threads;

/**
 * The hidden words in which a wait notes that it has seen an mbarrier's phase end. PTX asks only
 * that such a wait be performed before the next arrival (9.7.13.15), so any chain of events leads
 * from a note to a read of it, with no release or acquire.
 */
public final class PhaseNotes {
  /** Set in the offsets of their cells, which is beyond any shared memory. */
  public static final long MARK = 1L << 31;

  private PhaseNotes() {}

  public static boolean isNote(Threads threads, Event access) {
    long cell = access.access().cell();
    return (cell & MARK) != 0 && threads.ownerOfStorage(cell >>> Integer.SIZE) >= 0;
  }
}
