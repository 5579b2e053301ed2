package dev.fenceline.internal.program.analysis;

import java.util.BitSet;

/**
 * A range of instructions that ends in a jump back to its first.
 *
 * @param start where a pass is taken to begin: the head, or a poll that only tests come before
 * @param carried the registers that are live at the start
 * @param firstFork the first instruction from the start on at which passes can part; see {@link
 *     Forks}
 * @param exitTests see {@link ExitTests}
 * @param endsByPolling whether it branches on what other threads can change
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared, and on a hot path.
public record Loop(
    int head,
    int start,
    int end,
    int[] carried,
    int firstFork,
    Kind kind,
    BitSet exitTests,
    boolean endsByPolling) {
  /** What a pass can leave behind. */
  public enum Kind {
    /** Nothing: it does not store, meet a barrier or write a carried register. */
    WAIT,
    /** Only what it has just read, in carried registers. */
    RELOADING_WAIT,
    /** Also a count or the time. {@link Repetition} finds whether that can matter. */
    COUNTING_WAIT,
    /** The same, in a loop that only computes. */
    DELAY,
    WORK
  }

  public boolean isWait() {
    return kind != Kind.WORK && kind != Kind.DELAY;
  }

  /** Whether it is a wait in which no pass can be told from the one before by a count. */
  public boolean isPlainWait() {
    return kind == Kind.WAIT || kind == Kind.RELOADING_WAIT;
  }

  public boolean contains(int pc) {
    return head <= pc && pc <= end;
  }

  public boolean isSameAs(Loop other) {
    return head == other.head && end == other.end;
  }

  public boolean encloses(Loop other) {
    return contains(other.head) && contains(other.end) && !isSameAs(other);
  }

  public boolean isExitTest(int pc) {
    return contains(pc) && exitTests.get(pc - head);
  }
}
