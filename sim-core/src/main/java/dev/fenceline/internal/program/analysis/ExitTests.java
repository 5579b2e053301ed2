package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import java.util.BitSet;
import java.util.List;

/** Finds the branches that decide how often a loop goes round. */
public final class ExitTests {
  private ExitTests() {}

  /**
   * The branches that leave or repeat a loop, and those that decide whether an instruction runs
   * that feeds one of them, as in {@code if (ready) done = 1}.
   *
   * @param innerEnd the end of a wait that shares the loop's head, whose jumps there are its own
   * @return their distances from the head
   */
  public static BitSet of(List<Instruction> code, int head, int innerEnd, int end) {
    BitSet needed = new BitSet();
    BitSet ending = new BitSet();
    BitSet returning = new BitSet();
    boolean tested = false;
    for (int pc = head; pc <= end; pc++) {
      if (code.get(pc) instanceof Branch branch) {
        boolean leaves = branch.destination() < head || branch.destination() > end;
        boolean tests =
            branch.condition() instanceof Operand.Register
                && (leaves || pc == end || (branch.destination() == head && pc > innerEnd));
        returning.set(pc - head, leaves && pc < end && returns(code, branch.destination()));
        boolean ends =
            returning.get(pc - head)
                || ((leaves || pc == end) && traps(code, leaves ? branch.destination() : pc + 1));
        (ends ? ending : needed)
            .set(pc - head, tests || (leaves && Liveness.isUnconditional(branch)));
        tested |= tests && !ends;
      }
    }
    // A loop with a test of its own ends without the help of a return or a failed assertion.
    if (!tested) {
      needed.or(returning.isEmpty() ? ending : returning);
    }
    for (int pc = head; pc <= end && !tested; pc++) {
      if (code.get(pc) instanceof Exit) {
        needed.set(pc - head);
      }
    }
    BitSet inputs = new BitSet();
    for (int known = -1; known < needed.cardinality() + inputs.cardinality(); ) {
      known = needed.cardinality() + inputs.cardinality();
      for (int pc = end; pc >= head; pc--) {
        Instruction instruction = code.get(pc);
        if (needed.get(pc - head)
            || Operands.writesAny(instruction, inputs)
            || (instruction instanceof Branch branch
                && !ending.get(pc - head)
                && steers(needed, pc - head, branch.destination() - head))) {
          needed.set(pc - head);
          Operands.read(instruction).forEach(inputs::set);
        }
      }
    }
    return needed;
  }

  /** Whether the thread exits from here, with no more than a report of why. */
  private static boolean returns(List<Instruction> code, int start) {
    int pc = start;
    while (pc < code.size()
        && (code.get(pc) instanceof Instruction.Compute
            || code.get(pc) instanceof Instruction.Store
            || code.get(pc) instanceof Instruction.Fence
            || (code.get(pc) instanceof Branch jump
                && Liveness.isUnconditional(jump)
                && jump.destination() > pc))) {
      pc = code.get(pc) instanceof Branch jump ? jump.destination() : pc + 1;
    }
    return pc < code.size() && code.get(pc) instanceof Exit;
  }

  private static boolean traps(List<Instruction> code, int pc) {
    return pc < code.size() && code.get(pc) instanceof Instruction.Trap;
  }

  /** Whether a jump skips or repeats any of some instructions. */
  private static boolean steers(BitSet instructions, int from, int to) {
    int first = instructions.nextSetBit(to > from ? from + 1 : Math.max(to, 0));
    return first >= 0 && first < Math.max(from, to);
  }
}
