package dev.fenceline.internal.interpreter.loop;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Restart;
import dev.fenceline.internal.interpreter.SyncInstructions;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.interpreter.Waiting;
import dev.fenceline.internal.interpreter.Word;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.analysis.Answers;
import dev.fenceline.internal.program.analysis.Loop;
import dev.fenceline.internal.program.analysis.Outlook;
import dev.fenceline.internal.program.analysis.Repetition;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Follows a thread round its loops, to block it when it spins and to flag it at the bound. */
public final class LoopWatch {
  public static final String OUT_OF_STEP =
      "some lanes repeat this vote while others leave the loop, which is not explored";

  /** Where a loop that nothing contests is given up as endless. */
  static final int MOST_REPEATS = 1_000_000;

  /** How many passes a thread that spins could leave out. */
  static final long ALL_PASSES = Long.MAX_VALUE;

  private static final int PASSES_BEFORE_WIDENING = 3;

  private static final int MOST_LED_PASSES = 12;

  private LoopWatch() {}

  /** Called when a thread is about to start a pass of a loop. */
  public static void atStart(Interpreter interpreter, ThreadState state, Loop loop, int bound) {
    long[] carried = carried(state, loop);
    Instruction first = interpreter.code(state.thread).instructions().get(loop.start());
    long address =
        loop.endsByPolling() && Operands.polls(first)
            ? interpreter.valueOf(state, Operands.of(first).get(0))
            : 0;
    Iteration last = lastPass(state, loop);
    if (last == null) {
      Iteration rest = Iteration.outside(state.iterations, loop);
      if (rest == null) {
        state.touches = null;
        state.answers = state.waitTime == null ? state.answers.forgotten() : state.answers;
      }
      state.iterations = Iteration.first(loop, state, carried, address, rest);
      return;
    }
    PassEnd end =
        new PassEnd(
            last, carried, address, state.touches, state.exchangedAt >= last.firstEvent(), bound);
    boolean quiet = last.effects() == state.effects;
    if (!quiet && interpreter.waiting() == Waiting.WIDE) {
      quiet = last.isIdle(state, end.meets());
    } else if (!quiet
        && interpreter.mayWiden()
        && last.repeats() >= Math.min(bound, PASSES_BEFORE_WIDENING)
        && last.isIdle(state, true)) {
      throw new Restart(Restart.Reason.WIDER_WAITS);
    }
    boolean wasted = quiet && Arrays.equals(last.carried(), carried);
    if (progressesAtLimit(end, quiet)) {
      giveUp(
          state,
          "this wait does some work in the tries before its limit, and not every number of them was tried");
    } else if (wasted) {
      agree(
          interpreter,
          state,
          end,
          end.isKept(false) ? ALL_PASSES : 1,
          (agreed, passes) -> {
            if (passes == ALL_PASSES) {
              end.spin(agreed, last, true);
            } else {
              Retries retries = last.retries().with(last, agreed.answers.changes()).ended();
              end.repeat(agreed, retries, isLedOn(interpreter, retries));
            }
          });
    } else if (quiet && loop.kind() == Loop.Kind.DELAY) {
      delay(interpreter, state, end);
    } else if (quiet && loop.kind() != Loop.Kind.RELOADING_WAIT && loop.endsByPolling()) {
      CountedPass pass = new CountedPass(interpreter, state, end);
      agree(interpreter, state, end, pass.passes(), pass::finish);
    } else {
      agree(
          interpreter,
          state,
          end,
          1,
          (agreed, passes) -> end.repeat(agreed, last.retries().ended(), true));
    }
  }

  private static boolean progressesAtLimit(PassEnd end, boolean quiet) {
    BitSet counters = end.last().retries().onlyCounters();
    int[] live = end.last().loop().carried();
    if (counters == null) {
      return false;
    }
    int[] changed =
        IntStream.range(0, live.length)
            .filter(i -> end.carried()[i] != end.last().carried()[i])
            .map(i -> live[i])
            .toArray();
    return Arrays.stream(changed).anyMatch(counters::get)
        && (!quiet || !Arrays.stream(changed).allMatch(counters::get));
  }

  /**
   * A thread that others take round and round at barriers may hold the only poll that bounds them.
   */
  static boolean isLedOn(Interpreter interpreter, Retries retries) {
    return interpreter.waiting() == Waiting.WIDE && retries.count() > MOST_LED_PASSES;
  }

  /** Threads that meet in a pass leave out only as many as all of them can. */
  private static void agree(
      Interpreter interpreter,
      ThreadState state,
      PassEnd end,
      long passes,
      BiConsumer<ThreadState, Long> then) {
    if (interpreter.isLockstep() && end.meets()) {
      SyncInstructions.rollCall(state, passes, then);
    } else {
      then.accept(state, passes);
    }
  }

  /** A loop that only computes is run, and as much of it as only counts is left out. */
  private static void delay(Interpreter interpreter, ThreadState state, PassEnd end) {
    Iteration last = end.last();
    Iteration earlier = last.retries().since();
    if (earlier != null && Arrays.equals(earlier.carried(), end.carried())) {
      end.spin(state, last, true);
      return;
    }
    Retries retries = last.retries();
    int repeats = last.repeats() + 1;
    if (Repetition.isTimeToSkip(repeats)) {
      // A state is watched for from each power of two, so a cycle of any length is found.
      retries = Retries.NONE.with(last, 0);
      Outlook outlook =
          interpreter
              .loops(state.thread)
              .repetition()
              .ahead(
                  last.loop().start(),
                  interpreter.registers(state),
                  interpreter.responses(state.thread, Answers.NONE, 0),
                  Outlook.History.NONE,
                  new Outlook.Request(interpreter::excusesWatchdogs, Long.MAX_VALUE, 0));
      if (outlook != null && outlook.spins()) {
        end.spin(state, last, true);
        return;
      } else if (outlook != null) {
        set(state, last.loop(), i -> outlook.registers()[last.loop().carried()[i]]);
      }
    }
    state.iterations = last.next(state, carried(state, last.loop()), 0, Set.of(), repeats, retries);
    state.status = repeats > MOST_REPEATS ? ThreadState.Status.RUNAWAY : state.status;
  }

  /** Ends a thread whose course cannot be followed, and with it any claim to have seen all. */
  public static void giveUp(ThreadState state, String reason) {
    state.doubt(reason);
    state.gaveUp = true;
    state.status = ThreadState.Status.TRAPPED;
  }

  static void needLockstep(Interpreter interpreter, ThreadState state, Runnable inSimulation) {
    if (interpreter.isSimulation()) {
      inSimulation.run();
    } else {
      giveUp(state, OUT_OF_STEP);
    }
  }

  /** Blocks a thread at the start of a pass that it has left. */
  static void spinAgain(ThreadState state, Iteration pass) {
    state.jump(pass.loop().start());
    state.startsPassed = pass.startsPassed();

    set(state, pass.loop(), i -> pass.carried()[i]);
    state.spin(pass, false);
  }

  /** Starts a new pass of the loop at whose head a thread was found to spin. */
  public static void again(ThreadState state, Iteration since) {
    Iteration last = requireNonNull(lastPass(state, since.loop()));
    if (Iteration.outside(state.iterations, last.loop()) == null) {
      state.touches = null;
    }
    state.iterations =
        last.next(
            state,
            since.carried(),
            since.address(),
            last.kept(),
            last.repeats(),
            last.retries().ended());
  }

  static long[] carried(ThreadState state, Loop loop) {
    long[] carried = new long[loop.carried().length];
    Arrays.setAll(carried, i -> state.registers.get(loop.carried()[i]).bits());
    return carried;
  }

  /** Gives the loop's live registers other values, by their positions. */
  static void set(ThreadState state, Loop loop, IntToLongFunction values) {
    for (int i = 0; i < loop.carried().length; i++) {
      Word old = state.registers.get(loop.carried()[i]);
      if (old.bits() != values.applyAsLong(i)) {
        state.registers.set(loop.carried()[i], old.withBits(values.applyAsLong(i)));
      }
    }
  }

  private static @Nullable Iteration lastPass(ThreadState state, Loop loop) {
    Iteration last = state.iterations;
    while (last != null && !last.loop().isSameAs(loop)) {
      last = last.older();
    }
    return last;
  }

  /** Notes what is needed of an instruction to tell later whether its pass was like another. */
  public static void before(Interpreter interpreter, ThreadState state, Instruction instruction) {
    boolean answered =
        state.waitTime != null && state.waitTime.skipped() && Operands.polls(instruction);
    boolean wide = interpreter.waiting() == Waiting.WIDE;
    boolean soft = false;
    for (Iteration pass = state.iterations; pass != null; pass = pass.older()) {
      Loop loop = pass.loop();
      if (loop.endsByPolling() && loop.contains(state.pc) && !loop.isPlainWait()) {
        soft |= (wide || interpreter.mayWiden()) && pass.hasOnlySoftEffects(state);
        answered |= pass.effects() == state.effects || (wide && pass.hasOnlySoftEffects(state));
      } else if (loop.endsByPolling() && loop.contains(state.pc)) {
        soft |= wide || interpreter.mayWiden();
      }
    }
    if (answered && !(instruction instanceof Check)) {
      state.askedAt = state.pc;
      state.asked = operands(interpreter, state, instruction);
    }
    if (soft && SoftEffects.mayBeOne(instruction)) {
      state.softFrom = state.effects;
      if (instruction instanceof Store) {
        state.soft = state.soft.storing(operands(interpreter, state, instruction));
      }
    }
  }

  private static long[] operands(
      Interpreter interpreter, ThreadState state, Instruction instruction) {
    return Operands.of(instruction).stream()
        .mapToLong(operand -> interpreter.valueOf(state, operand))
        .toArray();
  }

  /** Notes the reads behind a branch, for each loop whose trip count it has a say in. */
  public static @Nullable Iteration afterBranch(@Nullable Iteration list, int pc, Sources reads) {
    if (list == null || reads.isEmpty()) {
      return list;
    }
    return list.with(
        list.loop().isExitTest(pc) ? list.exitReads().union(reads) : list.exitReads(),
        afterBranch(list.older(), pc, reads));
  }

  /**
   * Notes that the latest access, a cas, writes. The try that ends a wait may not, so this one is
   * kept, once.
   */
  public static void touchAsWrite(ThreadState state) {
    Iteration.Touch read = state.touches;
    if (state.iterations != null && read != null) {
      state.touches =
          new Iteration.Touch(~read.pc(), read.address(), read.addressSettledAt(), read);
    }
  }

  public static void touch(ThreadState state, Word address) {
    if (state.iterations != null) {
      state.touches =
          new Iteration.Touch(state.pc, address.bits(), address.settledAt(), state.touches);
    }
  }
}
