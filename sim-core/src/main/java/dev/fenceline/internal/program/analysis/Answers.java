package dev.fenceline.internal.program.analysis;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * What a thread's instructions have given it in a loop that polls, the latest for each instruction
 * and its operands. Immutable.
 *
 * @param changes how often an instruction has given something else than the time before
 */
public record Answers(@Nullable Answer newest, int size, int changes) {
  public static final Answers NONE = new Answers(null, 0, 0);

  private static final int MOST = 256;

  /**
   * One instruction's.
   *
   * @param at the index of the thread's next event when it was given
   * @param before that of the time before, if that gave the same; otherwise -1
   */
  @SuppressWarnings("ArrayRecordComponent") // Never compared.
  public record Answer(
      int pc, long[] operands, long[] results, int at, int before, @Nullable Answer older) {
    boolean isFor(int otherPc, long[] others) {
      return pc == otherPc && Arrays.equals(operands, others);
    }
  }

  public Answers with(int pc, long[] operands, long[] results, int at) {
    Answer old = find(pc, operands, 0);
    if (old == null && size == MOST) {
      return new Answers(new Answer(pc, operands, results, at, -1, null), 1, changes + 1);
    }
    boolean same = old != null && Arrays.equals(old.results, results);
    Answer rest = old == null ? newest : without(newest, old);
    return new Answers(
        new Answer(pc, operands, results, at, same ? requireNonNull(old).at : -1, rest),
        size + (old == null ? 1 : 0),
        changes + (old == null || same ? 0 : 1));
  }

  public Answers forgotten() {
    return newest == null ? this : new Answers(null, 0, changes);
  }

  /** Those given since an event, to a thread with certain indices. */
  public Responses asResponses(int since, ToLongFunction<Operand.Special> indices) {
    return new Responses() {
      @Override
      public long @Nullable [] to(int pc, long[] operands) {
        Answer answer = find(pc, operands, since);
        return answer == null ? null : answer.results();
      }

      @Override
      public long valueOf(Operand.Special which) {
        return indices.applyAsLong(which);
      }
    };
  }

  private @Nullable Answer find(int pc, long[] operands, int since) {
    Answer answer = newest;
    while (answer != null && !answer.isFor(pc, operands)) {
      answer = answer.older;
    }
    return answer != null && answer.at > since ? answer : null;
  }

  public List<Answer> since(int event) {
    List<Answer> recent = new ArrayList<>();
    for (Answer answer = newest; answer != null && answer.at > event; answer = answer.older) {
      recent.add(answer);
    }
    return recent;
  }

  /** Whether the polls since an event have found one value in each word. */
  public boolean agreeSince(int event, List<Instruction> code) {
    Map<List<Long>, Long> found = new HashMap<>();
    for (Answer answer : since(event)) {
      Instruction poll = code.get(answer.pc);
      long bytes =
          poll instanceof Load load
              ? load.type().bytes()
              : poll instanceof Atomic atomic ? atomic.type().bytes() : 0;
      if (bytes > 0 && answer.results.length > 0) {
        long value = answer.results[0] << (Long.SIZE - Byte.SIZE * bytes);
        if (found.computeIfAbsent(List.of(answer.operands[0], bytes), key -> value) != value) {
          return false;
        }
      }
    }
    return true;
  }

  /**
   * Whether the model lets a thread be given all that it has been since an event again and again.
   * An acquire of one word could rule out the old value of another, unless that has been read after
   * it.
   */
  public boolean canRepeat(int event, List<Instruction> code) {
    List<Answer> polls =
        since(event).stream().filter(answer -> Operands.polls(code.get(answer.pc))).toList();
    return agreeSince(event, code)
        && (polls.stream().mapToLong(answer -> answer.operands[0]).distinct().count() == 1
            || polls.stream().allMatch(answer -> answer.before >= 0));
  }

  @SuppressWarnings("ReferenceEquality")
  private static @Nullable Answer without(@Nullable Answer list, Answer gone) {
    Answer first = requireNonNull(list);
    return first == gone
        ? gone.older
        : new Answer(
            first.pc,
            first.operands,
            first.results,
            first.at,
            first.before,
            without(first.older, gone));
  }
}
