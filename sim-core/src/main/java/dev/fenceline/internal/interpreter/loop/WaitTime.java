package dev.fenceline.internal.interpreter.loop;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.analysis.Answers;
import dev.fenceline.internal.program.analysis.Loop;
import dev.fenceline.internal.program.analysis.Loops;
import dev.fenceline.internal.program.analysis.Outlook;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How long a thread has been polling one word, in a loop or in copies of a try. A trap that it
 * comes to after more than a millisecond is a watchdog, which is taken to fire only in a hang.
 *
 * @param since the first event of the first try, or -1 if the hang is explored without this pass
 * @param effects how many the thread had had then, and as many {@code Answers.changes}
 * @param pass the last try, as a pass that the thread can block at; null before any sleep or skip
 * @param skipped whether that is a pass of a loop, after which the thread left some out
 */
public record WaitTime(
    long address,
    long elapsed,
    int since,
    int effects,
    int changes,
    @Nullable Iteration pass,
    boolean skipped,
    Looks looks) {

  /** The latest poll, what it gave if it has run, what the one before it gave, and when it was. */
  record Looks(int pc, @Nullable LongList latest, @Nullable LongList earlier, long at) {
    static final Looks NONE = new Looks(-1, LongList.of(), null, -1);
  }

  /** For a thread that has just left out some passes. */
  static WaitTime afterSkip(ThreadState state, long elapsed, Iteration failed, int since) {
    long address = state.waitTime == null ? 0 : state.waitTime.address;
    return new WaitTime(
        address,
        elapsed,
        since,
        state.lastingEffects(),
        state.answers.changes(),
        failed,
        true,
        Looks.NONE);
  }

  /** What the tries before a loop have taken. */
  static long before(ThreadState state, long address) {
    WaitTime time = state.waitTime;
    boolean goesOn =
        time != null
            && !time.skipped
            && time.effects == state.lastingEffects()
            && (address == 0 || address == time.address);
    return goesOn ? requireNonNull(time).elapsed : 0;
  }

  /** Returns whether the thread has stopped at a watchdog, in place of running an instruction. */
  public static boolean stops(Interpreter interpreter, ThreadState state, Instruction instruction) {
    WaitTime time = state.waitTime;
    time = time == null || time.effects != state.lastingEffects() ? null : time;
    if (time != null && time.looks.latest == null && time.looks.pc + 1 == state.pc) {
      time = time.answered(interpreter, state);
      state.waitTime = time;
    }
    if (instruction instanceof Compute compute) {
      if (time != null && compute.operator() == Operator.SLEEP) {
        state.waitTime = time.later(interpreter.valueOf(state, compute.b()), time.pass, time.looks);
      }
      return false;
    } else if (time != null && time.isOverdue(interpreter, state)) {
      return true;
    }
    if (Operands.polls(instruction)) {
      time = afterPoll(interpreter, state, time, Operands.of(instruction).get(0));
    } else if (time != null
        && !(instruction instanceof Branch
            || instruction instanceof Convert
            || instruction instanceof Check
            || instruction instanceof Fence
            || time.isInItsLoop(state))) {
      time = null;
    }
    state.waitTime = time;
    return false;
  }

  private static WaitTime afterPoll(
      Interpreter interpreter, ThreadState state, @Nullable WaitTime time, Operand word) {
    long address = interpreter.valueOf(state, word);
    Loops loops = interpreter.loops(state.thread);
    if (time != null
        && address != time.address
        && time.elapsed == time.looks.at
        && loops.sleeps()) {
      // With no sleep since the first word's poll, this is another word of the same try.
      return time.later(
          0, time.pass, new Looks(time.looks.pc, time.looks.latest, null, time.looks.at));
    }
    // Code often takes a last look at the word before it traps, but another wait starts afresh.
    boolean goesOn =
        time != null
            && (time.isInItsLoop(state)
                || (address == time.address && !(time.skipped && loops.anyWaitContains(state.pc))));
    if (time == null || !goesOn) {
      return new WaitTime(
          address,
          Outlook.TRY,
          state.index,
          state.lastingEffects(),
          state.answers.changes(),
          null,
          false,
          new Looks(state.pc, null, null, Outlook.TRY));
    }
    Iteration pass = time.pass;
    if (!time.skipped && loops.sleeps()) {
      Loop once = loops.onceAt(state.pc);
      pass =
          Iteration.first(once, state, LoopWatch.carried(state, once), address, state.iterations);
    }
    return time.later(
        address == time.address ? Outlook.TRY : 0,
        pass,
        time.skipped
            ? Looks.NONE
            : new Looks(state.pc, null, time.looks.latest, time.elapsed + Outlook.TRY));
  }

  private boolean isInItsLoop(ThreadState state) {
    return skipped && requireNonNull(pass).loop().contains(state.pc);
  }

  private WaitTime later(long nanoseconds, @Nullable Iteration last, Looks now) {
    return new WaitTime(
        address, elapsed + nanoseconds, since, effects, changes, last, skipped, now);
  }

  private WaitTime answered(Interpreter interpreter, ThreadState state) {
    LongList values = new LongArrayList();
    targetsOfPoll(interpreter, state).forEach(r -> values.add(state.registers.get(r).bits()));
    return later(0, pass, new Looks(looks.pc, values, looks.earlier, looks.at));
  }

  private List<Integer> targetsOfPoll(Interpreter interpreter, ThreadState state) {
    return Operands.written(interpreter.code(state.thread).instructions().get(looks.pc));
  }

  /** A trap that only a new value leads to is an assertion on that value, however late it comes. */
  private boolean trapsOnEarlierValue(Interpreter interpreter, ThreadState state, Iteration last) {
    LongList earlier = looks.earlier;
    if (earlier == null || earlier.equals(looks.latest) || last.loop().start() != looks.pc) {
      return true;
    }
    long[] registers = new long[interpreter.code(state.thread).registers()];
    for (int i = 0; i < last.carried().length; i++) {
      registers[last.loop().carried()[i]] = last.carried()[i];
    }
    List<Integer> targets = targetsOfPoll(interpreter, state);
    for (int i = 0; i < Math.min(targets.size(), earlier.size()); i++) {
      registers[targets.get(i)] = earlier.getLong(i);
    }
    return leadsToTrap(interpreter, state, looks.pc + 1, registers);
  }

  private static boolean leadsToTrap(
      Interpreter interpreter, ThreadState state, int pc, long[] registers) {
    return interpreter
        .loops(state.thread)
        .repetition()
        .leadsToTrap(pc, registers, interpreter.responses(state.thread, Answers.NONE, 0));
  }

  private boolean isOverdue(Interpreter interpreter, ThreadState state) {
    if (pass == null || elapsed <= Outlook.MILLISECOND) {
      return false;
    }
    if (!leadsToTrap(interpreter, state, state.pc, interpreter.registers(state))
        || !trapsOnEarlierValue(interpreter, state, pass)
        || !interpreter.excusesWatchdogs()) {
      return false;
    }
    // A pass that was skipped to may find the word at last, as an earlier one could have.
    if (!skipped
        || (since >= 0
            && state.answers.changes() == changes
            && state.answers.agreeSince(since, interpreter.code(state.thread).instructions()))) {
      state.iterations = skipped ? state.iterations : pass;
      LoopWatch.spinAgain(state, pass);
    } else {
      state.status = ThreadState.Status.TRAPPED;
      state.excused = true;
    }
    return true;
  }
}
