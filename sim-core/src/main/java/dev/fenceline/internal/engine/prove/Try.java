package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.analysis.Answers;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a lane would do, alone, from a strong read until it has an effect or reads a word again.
 *
 * @param state where that leaves it
 * @param writes whether it ends with a {@code cas} that succeeds
 * @param branchedOn a bit for each polled word whose value reached a branch
 * @param answers what its accesses gave, if the code has a wait that counts
 * @param duration the nanoseconds that it counts for
 * @param checks how many assertions it ran
 */
record Try(
    Try.End end,
    Try.State state,
    List<Try.Touch> touches,
    int loads,
    boolean writes,
    int branchedOn,
    Answers answers,
    long duration,
    int checks) {
  /** Why a try is over. */
  enum End {
    /** The next instruction has an effect, or the try has gone far enough. */
    STOPS,
    /** It is about to read again the word with which it began. */
    REPEATS_FIRST,
    REPEATS_OTHER,
    /** It has come to the state that it was asked to look for. */
    ARRIVES
  }

  /** An instruction, and the registers that differ from the lane's own there. */
  @SuppressWarnings("ArrayRecordComponent") // Compared only by the probe.
  record State(int pc, int[] registers, long[] values) {
    static State at(int pc) {
      return new State(pc, new int[0], new long[0]);
    }
  }

  /**
   * A fence, a weak load, or one word of a strong read.
   *
   * @param operand a weak load's address, a test's parity, or what an atomic would write
   * @param rewrites whether it is an atomic that writes back what it read
   */
  record Touch(Step step, Mode mode, @Nullable PolledWord polled, long operand, boolean rewrites) {
    /** Whether the two order and race alike, though they may be of different instructions. */
    @SuppressWarnings("ReferenceEquality")
    boolean isLike(Touch other) {
      return step.kind == other.step.kind
          && step.bytes() == other.step.bytes()
          && mode.equals(other.mode)
          && polled == other.polled
          && operand == other.operand
          && rewrites == other.rewrites;
    }
  }

  /** This try, made again and again until the lane is in some state. */
  Try endingIn(State later) {
    return new Try(end, later, touches, loads, writes, branchedOn, answers, duration, checks);
  }

  boolean hasTouchesOf(Try other) {
    return writes == other.writes && areAlike(touches, other.touches);
  }

  static boolean areAlike(List<Touch> first, List<Touch> second) {
    boolean alike = first.size() == second.size();
    for (int i = 0; alike && i < first.size(); i++) {
      alike = first.get(i).isLike(second.get(i));
    }
    return alike;
  }
}
