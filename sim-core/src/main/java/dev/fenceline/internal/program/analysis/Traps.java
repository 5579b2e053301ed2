package dev.fenceline.internal.program.analysis;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Instruction.Warning;
import java.util.BitSet;
import java.util.List;

/** The places in some code from which a thread is sure to fail an assertion or to trap. */
final class Traps {
  private final List<Instruction> code;
  private final BitSet sure = new BitSet();

  Traps(List<Instruction> code) {
    this.code = code;
    for (int known = -1; known < sure.cardinality(); ) {
      known = sure.cardinality();
      for (int pc = code.size() - 1; pc >= 0; pc--) {
        sure.set(pc, leadsToTrap(pc));
      }
    }
  }

  boolean isSureFrom(int pc) {
    return sure.get(pc);
  }

  /** Whether an instruction is a branch that decides only whether to trap, or its check. */
  boolean guards(int pc) {
    int at = pc;
    if (code.get(pc) instanceof Check) {
      do {
        at++;
      } while (at < code.size() && code.get(at) instanceof Compute);
    }
    return at < code.size()
        && code.get(at) instanceof Branch branch
        && (sure.get(branch.destination())
            || (!Liveness.isUnconditional(branch) && sure.get(at + 1)));
  }

  /** Whether an instruction can be part of a report that a thread makes before it traps. */
  static boolean canReport(Instruction instruction) {
    return instruction instanceof Store
        || instruction instanceof Atomic
        || instruction instanceof Fence
        || instruction instanceof Check
        || instruction instanceof Warning;
  }

  private boolean leadsToTrap(int pc) {
    Instruction instruction = code.get(pc);
    if (instruction instanceof Branch branch) {
      return sure.get(branch.destination())
          && (Liveness.isUnconditional(branch) || sure.get(pc + 1));
    } else if (instruction instanceof Trap trap) {
      return trap.kind() == FindingKind.ASSERTION;
    }
    return sure.get(pc + 1)
        && (instruction instanceof Compute
            || instruction instanceof Convert
            || instruction instanceof Load
            || canReport(instruction));
  }
}
