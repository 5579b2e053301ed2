package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One pass of a loop, run by a thread alone on given responses. It ends on coming back to the
 * instruction at which it began, with the same address if that is an access.
 */
final class Pass {
  private static final int MOST_STEPS = 1 << 18;
  private static final int LONGEST_REPORT = 256;

  final long[] registers;

  /** Whether it came back. If not, it met something new, or an effect. */
  boolean returns;

  /** Whether it is on its way to a trap instead. */
  boolean traps;

  /** How often it came to its first instruction: more than once if it polls words in turn. */
  int rounds;

  /** Whether it asked for any response. */
  boolean asks;

  /** How long it takes, to its end or to its trap. */
  long duration;

  /** For one that returns, the innermost loop that holds all of it. */
  @Nullable Loop loop;

  private final Repetition loops;
  private final List<Instruction> code;
  private final Responses responses;
  private int pc;
  private long polled;
  private int tries;
  private long slept;
  private int lowest;
  private int highest;

  Pass(Repetition loops, int start, long[] from, Responses responses) {
    this.loops = loops;
    this.responses = responses;
    code = loops.code;
    registers = from.clone();
    pc = start;
  }

  Pass run() {
    int start = pc;
    long address = addressAt(start);
    long[] before = registers.clone();
    lowest = start;
    for (int steps = 0, repeats = 0; !returns && steps < MOST_STEPS; steps++) {
      int from = pc;
      lowest = Math.min(lowest, pc);
      highest = Math.max(highest, pc);
      if (!computes() && !responds()) {
        traps = leadsToTrap();
        duration = Outlook.TRY * (asks ? Math.max(1, tries) : 0) + slept;
        return this;
      } else if (pc == start) {
        rounds++;
        returns = addressAt(start) == address;
      } else if (pc <= from && Repetition.isTimeToSkip(++repeats)) {
        loops.skipDelay(pc, registers, responses);
      }
    }
    if (!returns) {
      return this;
    }
    loop = loops.loopAround(lowest, highest);
    int clock = loops.clockOf(loop);
    tries = asks && tries == 0 ? loops.triesInPass(loop) : tries;
    duration = Outlook.TRY * tries + (clock < 0 ? 0 : registers[clock] - before[clock]);
    if (clock >= 0) {
      registers[clock] = before[clock] + duration;
    }
    return this;
  }

  /** Whether it has kept within a loop. */
  boolean staysIn(Loop around) {
    return around.contains(lowest) && around.contains(highest);
  }

  /** Whether the thread does no more than report something before it traps. */
  boolean leadsToTrap() {
    for (int steps = 0; steps < LONGEST_REPORT && pc < code.size(); steps++) {
      Instruction instruction = code.get(pc);
      if (loops.traps.isSureFrom(pc)) {
        return true;
      } else if (Traps.canReport(instruction) && Operands.written(instruction).isEmpty()) {
        pc++;
      } else if (!computes()) {
        break;
      }
    }
    return false;
  }

  private boolean computes() {
    Instruction instruction =
        pc < code.size() && responses.knowsOperandsAt(pc) ? code.get(pc) : null;
    if (instruction instanceof Compute c) {
      slept += c.operator() == Operator.SLEEP ? get(c.b()) : 0;
      registers[c.target()] =
          Arithmetic.apply(c.operator(), c.type(), get(c.a()), get(c.b()), get(c.c()));
    } else if (instruction instanceof Convert c) {
      registers[c.target()] = Arithmetic.convert(c.to(), c.from(), get(c.value()));
    } else if (instruction instanceof Branch branch) {
      pc = get(branch.condition()) != 0 ? branch.destination() - 1 : pc;
    } else if (!(instruction instanceof Check check
        && Arithmetic.normalise(check.type(), get(check.actual()) ^ get(check.expected())) == 0)) {
      return false;
    }
    pc++;
    return true;
  }

  private boolean responds() {
    if (pc >= code.size() || code.get(pc) instanceof Check) {
      return false;
    }
    Instruction instruction = code.get(pc);
    List<Operand> inputs = Operands.of(instruction);
    long[] operands = new long[inputs.size()];
    Arrays.setAll(operands, i -> get(inputs.get(i)));
    long[] results = responses.to(pc, operands);
    if (results == null) {
      return false;
    }
    asks = true;
    if (Operands.polls(instruction) && (tries == 0 || operands[0] == polled)) {
      polled = operands[0];
      tries++;
    }
    List<Integer> targets = Operands.written(instruction);
    for (int i = 0; i < targets.size(); i++) {
      registers[targets.get(i)] = results[i];
    }
    pc++;
    return true;
  }

  private long addressAt(int at) {
    return Operands.polls(code.get(at)) ? get(Operands.of(code.get(at)).get(0)) : 0;
  }

  private long get(Operand operand) {
    if (operand instanceof Operand.Register register) {
      return registers[register.index()];
    }
    return operand instanceof Operand.Constant constant
        ? constant.bits()
        : responses.valueOf((Operand.Special) operand);
  }
}
