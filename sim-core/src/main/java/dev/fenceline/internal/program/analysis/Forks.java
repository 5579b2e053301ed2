package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import java.util.BitSet;
import java.util.List;

/** Finds where the passes of a loop can part ways. */
final class Forks {
  private Forks() {}

  /**
   * The first branch from {@code start} on that one pass may take and another not, or the loop's
   * end. A branch on values that the loop does not change, such as a lane's guard of its poll, is
   * none.
   *
   * @param live the registers that are live at the start
   */
  static int first(List<Instruction> code, int head, int start, int end, BitSet live) {
    BitSet varying = new BitSet();
    code.subList(head, end + 1).forEach(step -> Operands.written(step).forEach(varying::set));
    varying.and(live);
    for (int pc = start; pc < end; pc++) {
      Instruction step = code.get(pc);
      boolean steady = !Operands.readsAny(step, varying);
      if (step instanceof Branch branch) {
        int to = branch.destination();
        boolean skips = to == head || (to > pc && to <= end && !isEnteredLater(code, pc, to, end));
        if (to != pc + 1 && !(steady && skips)) {
          return pc;
        }
      } else if (!steady || !onlyComputes(step)) {
        Operands.written(step).forEach(varying::set);
      }
    }
    return end;
  }

  /** Whether an inner loop can lead back into what a branch jumps over. */
  private static boolean isEnteredLater(List<Instruction> code, int from, int to, int end) {
    return code.subList(to, end + 1).stream()
        .anyMatch(
            step ->
                step instanceof Branch back
                    && back.destination() > from
                    && back.destination() < to);
  }

  private static boolean onlyComputes(Instruction step) {
    return step instanceof Convert
        || (step instanceof Compute compute
            && compute.operator() != Operator.CLOCK
            && compute.operator() != Operator.SLEEP);
  }
}
