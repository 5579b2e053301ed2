package dev.fenceline.internal.interpreter.loop;

import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.interpreter.Word;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Taint;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * A count of tries that a thread only stores, once some tries have been left out. What it stores is
 * marked as unspecified, so the verdict is open only if somebody acts on that.
 */
public final class StoredCounts {
  private static final Taint MARK = new Taint(-1, Taint.Origin.TRIES, false);

  private StoredCounts() {}

  static boolean areMarked(ThreadState state, BitSet stores) {
    BitSet known = state.storesCounts;
    return stores.stream().allMatch(pc -> known != null && known.get(pc));
  }

  static void mark(ThreadState state, BitSet stores) {
    if (!areMarked(state, stores)) {
      BitSet all = (BitSet) stores.clone();
      if (state.storesCounts != null) {
        all.or(state.storesCounts);
      }
      state.storesCounts = all;
    }
  }

  /** Runs such a store. The thread's own tests of the count are exact, so it keeps no mark. */
  public static void run(ThreadState state, Instruction instruction, Runnable action) {
    Map<Integer, Word> plain = new TreeMap<>();
    List<Operand> operands = Operands.of(instruction);
    for (Operand operand : operands.subList(1, operands.size())) {
      if (operand instanceof Operand.Register value && !operand.equals(operands.get(0))) {
        Word word = plain.computeIfAbsent(value.index(), state.registers::get);
        state.registers.set(
            value.index(),
            new Word(
                word.bits(),
                word.sources(),
                word.settledAt(),
                false,
                Taint.union(word.taint(), MARK)));
      }
    }
    action.run();
    // An atomic takes its operand only once it has read.
    if (instruction instanceof Store) {
      plain.forEach(state.registers::set);
    }
  }
}
