package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Instruction.TestPhase;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The phase that an mbarrier is in. Those that have ended are the chain of its word. */
final class MbarrierPhase {
  long count;
  long pending;
  long issued;
  long expected;

  /** Its operations so far, newest first. */
  @Nullable StrongWrite operations;

  final List<StrongWrite> arrivals = new ArrayList<>();

  /**
   * The operations that an arrival must follow: were they late, it would end without them, or on a
   * {@code .noComplete}.
   */
  final List<StrongWrite> announcements = new ArrayList<>();

  /** The keys of its transfers. */
  final IntList transfers = new IntArrayList();

  /** The tests that saw it begin. */
  final List<StrongRead> witnesses = new ArrayList<>();

  MbarrierPhase(long count) {
    this.count = count;
    pending = count;
  }

  /** What a test for a parity gives, once so many phases have ended. */
  static long resultOfTest(long phases, long parity) {
    return phases << TestPhase.PHASE_SHIFT | ((phases ^ parity) & TestPhase.ENDED);
  }
}
