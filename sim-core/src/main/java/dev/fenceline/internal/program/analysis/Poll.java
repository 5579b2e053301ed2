package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.kernel.Order;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The load on which a wait depends, in one that only loads, computes and fences. Every try makes
 * it. Tries that leave the wait after equally many loads leave it for the same place.
 *
 * @param isSole whether it is the only load. If not, it is a guess that holds only while the words
 *     of the others have one possible value, as a pointer to the flag has.
 * @param isUsedAfter whether what it read can matter once the wait has ended
 */
record Poll(int pc, boolean isSole, boolean isUsedAfter) {
  static Optional<Poll> of(List<Instruction> code, Loop loop, Liveness liveness) {
    int poll = -1;
    int loads = 0;
    boolean fenced = false;
    Set<Integer> exits = new HashSet<>();
    Set<Integer> sinceLoad = new HashSet<>();
    for (int pc = loop.head(); pc <= loop.end(); pc++) {
      Instruction instruction = code.get(pc);
      if (instruction instanceof Branch branch) {
        if (!loop.contains(branch.destination())) {
          sinceLoad.add(branch.destination());
        } else if (branch.destination() != loop.head() && branch.destination() != pc + 1) {
          return Optional.empty();
        }
        if (pc == loop.end() && !Liveness.isUnconditional(branch)) {
          sinceLoad.add(pc + 1);
        }
        exits.addAll(sinceLoad);
        // With two ways out, the value would pick between them.
        if ((loop.start() == loop.head() ? sinceLoad : exits).size() > 1) {
          return Optional.empty();
        }
      } else if (instruction instanceof Load load && !fenced) {
        loads++;
        sinceLoad.clear();
        if (pc < loop.firstFork()
            && (poll < 0 || strength(load) > strength((Load) code.get(poll)))
            && !feedsAddress(code, pc, loop.end())) {
          poll = pc;
        }
      } else if (instruction instanceof Fence && pc < loop.firstFork()) {
        // It could release some of the loads and not the others.
        fenced = loads > 0;
      } else if (!(instruction instanceof Compute || instruction instanceof Convert)) {
        return Optional.empty();
      }
    }
    if (poll < 0 || exits.isEmpty()) {
      return Optional.empty();
    }
    BitSet written = new BitSet();
    for (int pc = loop.head(); pc <= loop.end(); pc++) {
      if (pc < loop.start() || pc >= poll) {
        Operands.written(code.get(pc)).forEach(written::set);
      }
    }
    boolean used = false;
    for (int exit : exits) {
      used |= liveness.at(exit).intersects(written);
    }
    return Optional.of(new Poll(poll, loads == 1, used));
  }

  private static int strength(Load load) {
    Order order = load.mode().order();
    return order.acquires() ? 2 : order.isStrong() ? 1 : 0;
  }

  private static boolean feedsAddress(List<Instruction> code, int load, int end) {
    BitSet derived = new BitSet();
    Operands.written(code.get(load)).forEach(derived::set);
    for (Instruction instruction : code.subList(load + 1, end + 1)) {
      boolean depends = Operands.readsAny(instruction, derived);
      if (depends && instruction instanceof Load) {
        return true;
      }
      Operands.written(instruction).forEach(target -> derived.set(target, depends));
    }
    return false;
  }
}
