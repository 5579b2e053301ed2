package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Operands;
import java.util.BitSet;
import java.util.List;
import java.util.function.Supplier;

/** Whether the course of a loop turns on what other threads do. */
final class PollTests {
  private PollTests() {}

  /** Whether a branch that does more than guard a trap tests what a poll or a meeting gives. */
  static boolean steers(List<Instruction> code, int head, int end, Supplier<Traps> traps) {
    BitSet fed = new BitSet();
    boolean met = false;
    for (int lap = 0; lap < 2; lap++) {
      for (int pc = head; pc <= end; pc++) {
        Instruction instruction = code.get(pc);
        boolean depends = !fed.isEmpty() && Operands.readsAny(instruction, fed);
        if (depends && instruction instanceof Branch && !traps.get().guards(pc)) {
          return true;
        }
        met |= instruction instanceof Barrier;
        boolean source =
            Operands.polls(instruction)
                || instruction instanceof Exchange
                || (met && instruction instanceof Load);
        // Another path may leave the register as it was.
        for (int target : Operands.written(instruction)) {
          fed.set(target, depends || source || (fed.get(target) && isSkippable(code, head, pc)));
        }
      }
    }
    return false;
  }

  static boolean onlyComputes(Instruction instruction) {
    return instruction instanceof Compute
        || instruction instanceof Convert
        || instruction instanceof Branch
        || instruction instanceof Check;
  }

  /** Whether a loop has no effect but for barriers, and for weak stores that go with them. */
  static boolean onlyMeets(List<Instruction> code, Loop loop) {
    List<Instruction> body = code.subList(loop.head(), loop.end() + 1);
    boolean meets = body.stream().anyMatch(Barrier.class::isInstance);
    return body.stream()
        .filter(Operands::alwaysHasEffect)
        .allMatch(
            step ->
                step instanceof Barrier
                    || (meets && step instanceof Store store && !store.mode().order().isStrong()));
  }

  private static boolean isSkippable(List<Instruction> code, int head, int pc) {
    for (int at = pc - 1; at >= head && at > pc - 64; at--) {
      if (code.get(at) instanceof Branch branch && branch.destination() > pc) {
        return true;
      }
    }
    return false;
  }
}
