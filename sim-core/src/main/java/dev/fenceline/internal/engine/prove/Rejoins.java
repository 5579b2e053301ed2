package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.analysis.Liveness;
import it.unimi.dsi.fastutil.ints.Int2IntMap;
import it.unimi.dsi.fastutil.ints.Int2IntOpenHashMap;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Collections;

/** Finds where the two sides of a branch meet again. Paths that trap do not count. */
final class Rejoins {
  /** For sides that meet only as they exit. */
  static final int AT_EXIT = -1;

  private Rejoins() {}

  static int[] successors(FlatCode code, int pc) {
    Step step = code.steps[pc];
    if (step.instruction instanceof Branch branch) {
      return Liveness.isUnconditional(branch)
          ? new int[] {code.destination(step)}
          : new int[] {pc + 1, code.destination(step)};
    }
    return step.instruction instanceof Exit || step.instruction instanceof Trap
        ? new int[0]
        : new int[] {pc + 1};
  }

  /** The first instruction that is on every path from a branch to an exit. */
  static int after(FlatCode code, int branch) {
    IntList path = pathToExit(code, branch);
    int[] position = new int[code.steps.length];
    Arrays.fill(position, -1);
    for (int i = 0; i < path.size(); i++) {
      position[path.getInt(i)] = i;
    }
    BitSet seen = new BitSet();
    int farthest = 0;
    for (int i = 0; i < path.size(); i++) {
      if (i > 0 && i == farthest) {
        return path.getInt(i);
      }
      IntArrayList left = IntArrayList.of(successors(code, path.getInt(i)));
      while (!left.isEmpty()) {
        int pc = left.popInt();
        if (position[pc] >= 0) {
          farthest = Math.max(farthest, position[pc]);
        } else if (code.steps[pc].instruction instanceof Exit) {
          return AT_EXIT;
        } else if (!seen.get(pc)) {
          seen.set(pc);
          left.addElements(left.size(), successors(code, pc));
        }
      }
    }
    return AT_EXIT;
  }

  /** The registers that may be written from one instruction on, until another is reached. */
  static BitSet written(FlatCode code, int from, int until) {
    BitSet registers = new BitSet();
    BitSet seen = new BitSet();
    IntArrayList left = IntArrayList.of(from);
    while (!left.isEmpty()) {
      int pc = left.popInt();
      if (!seen.get(pc) && (pc != until || pc == from)) {
        seen.set(pc);
        Arrays.stream(code.steps[pc].outputs).map(code::registerAt).forEach(registers::set);
        left.addElements(left.size(), successors(code, pc));
      }
    }
    return registers;
  }

  private static IntList pathToExit(FlatCode code, int start) {
    Int2IntMap cameFrom = new Int2IntOpenHashMap(new int[] {start}, new int[] {-1});
    IntList reached = IntArrayList.of(start);
    IntList path = new IntArrayList();
    for (int i = 0; i < reached.size() && path.isEmpty(); i++) {
      int pc = reached.getInt(i);
      for (int at = pc;
          code.steps[pc].instruction instanceof Exit && at >= 0;
          at = cameFrom.get(at)) {
        path.add(at);
      }
      for (int next : successors(code, pc)) {
        if (!cameFrom.containsKey(next)) {
          cameFrom.put(next, pc);
          reached.add(next);
        }
      }
    }
    Collections.reverse(path);
    return path;
  }
}
