package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operands;
import java.util.BitSet;
import java.util.List;

/** Finds the first try of a wait where the compiler has copied it out in front of the loop. */
final class FirstTries {
  private static final int FARTHEST = 48;

  private FirstTries() {}

  /**
   * The poll of a wait to which a branch on the same poll leads, or -1. Engines take that as a
   * hint, and check it by running the tries.
   */
  static int retryOf(List<Instruction> code, int pc, BitSet inWait) {
    if (!Operands.polls(code.get(pc))) {
      return -1;
    }
    BitSet reached = new BitSet();
    BitSet fed = new BitSet();
    Operands.written(code.get(pc)).forEach(fed::set);
    reached.set(pc + 1);
    boolean tested = false;
    for (int at = pc + 1, steps = 0;
        at >= 0 && at < code.size() && steps < FARTHEST;
        at = reached.nextSetBit(at + 1), steps++) {
      Instruction next = code.get(at);
      boolean depends = Operands.readsAny(next, fed);
      if (tested && inWait.get(at) && formOf(next).equals(formOf(code.get(pc)))) {
        return at;
      } else if (next instanceof Branch branch) {
        tested |= depends;
        reached.set(branch.destination());
        reached.set(at + 1, reached.get(at + 1) || !Liveness.isUnconditional(branch));
      } else if ((next instanceof Barrier || !Operands.alwaysHasEffect(next))
          && !(next instanceof Trap || next instanceof Exit)) {
        Operands.written(next).forEach(target -> fed.set(target, depends || fed.get(target)));
        reached.set(at + 1);
      }
    }
    return -1;
  }

  private static Instruction formOf(Instruction instruction) {
    return Operands.replace(instruction, operand -> operand, target -> 0);
  }
}
