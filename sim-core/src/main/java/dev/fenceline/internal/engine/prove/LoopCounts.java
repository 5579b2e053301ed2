package dev.fenceline.internal.engine.prove;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** How long a warp has been going round, so that it does not starve those that it waits for. */
final class LoopCounts {
  private static final int SLICE = 4096;

  /** Most loops that spin do so from the start, and a whole slice for each warp would be slow. */
  private static final int FIRST_LOOK = 32;

  /** What to do about lanes that are about to repeat. */
  enum Advice {
    GO_ON,
    LET_OTHERS_RUN,
    /** They change nothing, and read only what it would be a race to write. */
    SPINNING
  }

  long passes;

  private int quietPasses;
  private long @Nullable [] registers;
  private int pc;
  private int lanes;
  private boolean met;
  private boolean hasSpun;

  private long polls;
  private long lastPolled;
  private int rereads;
  private int patience = 8;
  private long lastState;

  /** The warp has written, or has read what others may rightly change. */
  void effect() {
    quietPasses = 0;
    registers = null;
  }

  /** The warp has come to a barrier or a vote, across which others may rightly change memory. */
  void meets() {
    met = true;
  }

  /** Whether neither the warp nor any strong word has changed since this was last asked. */
  boolean isAsBefore(Warp warp, long strongWrites) {
    long before = lastState;
    lastState = strongWrites << Integer.SIZE ^ Arrays.hashCode(warp.registers);
    return before == lastState;
  }

  Advice repeat(Warp warp, int head, int active) {
    if (registers != null) {
      boolean same = pc == head && lanes == active && Arrays.equals(registers, warp.registers);
      if (same || quietPasses == SLICE) {
        hasSpun = same;
        effect();
        return same && !met ? Advice.SPINNING : Advice.LET_OTHERS_RUN;
      }
      registers = null;
    }
    if (++quietPasses == (hasSpun ? 2 : FIRST_LOOK) || quietPasses == SLICE) {
      met = false;
      registers = warp.registers.clone();
      pc = head;
      lanes = active;
    }
    return Advice.GO_ON;
  }

  /**
   * Returns whether to let others run: a loop with effects may be waiting on a word that it
   * rereads.
   */
  boolean polled(long address) {
    effect();
    // A new word is watched at each power of two, so a cycle of any length is found.
    if (Long.bitCount(++polls) == 1 && address != lastPolled) {
      lastPolled = address;
      rereads = 0;
    }
    if (address != lastPolled || ++rereads < patience) {
      return false;
    }
    rereads = 0;
    patience = Math.min(patience + patience / 8, SLICE);
    return true;
  }
}
