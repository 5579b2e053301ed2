package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Operator;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Finds the reads whose values a branch or a compare-and-swap tests. An assertion is no test. A
 * value is followed through arithmetic, votes and shuffles, and through a plain variable at a fixed
 * address, by which one thread tells its block.
 */
public final class TestedReads {
  /** The most instructions that one assertion's condition is taken to have. */
  private static final int LONGEST_ASSERTION = 64;

  private final List<Instruction> code;
  private final BitSet tested = new BitSet();
  private final BitSet deciding = new BitSet();
  private final Map<Integer, BitSet> atLabel = new HashMap<>();
  private final Set<Operand> variables = new HashSet<>();

  private TestedReads(List<Instruction> code) {
    this.code = code;
    for (int pc = 0; pc < code.size(); pc++) {
      if (code.get(pc) instanceof Branch branch) {
        atLabel.put(branch.destination(), new BitSet());
        deciding.set(pc, !Liveness.isUnconditional(branch) && !isAssertion(pc, branch));
      }
    }
  }

  /** Their positions. */
  public static BitSet of(List<Instruction> code) {
    TestedReads reads = new TestedReads(code);
    for (boolean learnt = true; learnt; ) {
      learnt = reads.sweep();
    }
    reads.addValidated();
    return reads.tested;
  }

  /** A sequence lock compares two reads of one word, and that test is of the loads between them. */
  private void addValidated() {
    Map<Operand, Integer> loadedAt = new HashMap<>();
    for (int pc = 0; pc < code.size(); pc++) {
      Instruction instruction = code.get(pc);
      Integer source = tested.get(pc) ? Integer.valueOf(pc) : null;
      if (instruction instanceof Compute compute) {
        Integer a = loadedAt.get(compute.a());
        Integer b = loadedAt.get(compute.b());
        source = compute.operator() == Operator.MOVE ? a : null;
        if (a != null
            && b != null
            && (compute.operator() == Operator.EQ || compute.operator() == Operator.NE)
            && Operands.of(code.get(a)).get(0).equals(Operands.of(code.get(b)).get(0))) {
          IntStream.range(Math.min(a, b), Math.max(a, b))
              .filter(between -> code.get(between) instanceof Load)
              .forEach(tested::set);
        }
      }
      for (int target : Operands.written(instruction)) {
        Operand register = new Operand.Register(target);
        if (source == null) {
          loadedAt.remove(register);
        } else {
          loadedAt.put(register, source);
        }
      }
    }
  }

  /** One backward pass over the registers that are on their way to a test. */
  private boolean sweep() {
    int variablesBefore = variables.size();
    boolean learnt = false;
    BitSet wanted = new BitSet();
    for (int pc = code.size() - 1; pc >= 0; pc--) {
      stepBack(pc, wanted);
      BitSet known = atLabel.get(pc);
      if (known != null && !known.equals(wanted)) {
        known.or(wanted);
        learnt = true;
      }
    }
    return learnt || variables.size() > variablesBefore;
  }

  private void stepBack(int pc, BitSet wanted) {
    Instruction instruction = code.get(pc);
    boolean feeds = Operands.written(instruction).stream().anyMatch(wanted::get);
    Operands.written(instruction).forEach(wanted::clear);
    if (instruction instanceof Exit || instruction instanceof Trap) {
      wanted.clear();
    } else if (instruction instanceof Branch branch) {
      if (Liveness.isUnconditional(branch)) {
        wanted.clear();
      }
      wanted.or(atLabel.getOrDefault(branch.destination(), wanted));
      if (deciding.get(pc)) {
        want(branch.condition(), wanted);
      }
    } else if (instruction instanceof Atomic atomic && atomic.operator() == Operator.CAS) {
      tested.set(pc);
      want(atomic.compare(), wanted);
    } else if (instruction instanceof Store store) {
      if (!store.mode().order().isStrong() && variables.contains(store.address())) {
        store.values().forEach(value -> want(value, wanted));
      }
    } else if (feeds && (instruction instanceof Load || instruction instanceof Atomic)) {
      tested.set(pc);
      if (instruction instanceof Load load && load.address() instanceof Operand.Constant) {
        variables.add(load.address());
      }
    } else if (feeds
        && (computes(instruction)
            || instruction instanceof Exchange
            || instruction instanceof Instruction.Multiply)) {
      Operands.read(instruction).forEach(wanted::set);
    }
  }

  private static void want(Operand operand, BitSet wanted) {
    if (operand instanceof Operand.Register register) {
      wanted.set(register.index());
    }
  }

  /** Whether all that a branch decides is whether to trap, alone or with the branches after it. */
  private boolean isAssertion(int pc, Branch branch) {
    Set<Integer> taken = endsFrom(branch.destination());
    Set<Integer> next = endsFrom(pc + 1);
    if (taken.stream().allMatch(this::traps) || next.stream().allMatch(this::traps)) {
      return true;
    }
    if (!taken.equals(next)) {
      taken.removeIf(this::traps);
      next.removeIf(this::traps);
      return taken.size() == 1 && taken.equals(next);
    }
    return false;
  }

  /** Where a thread next does more than compute, check and branch forwards. */
  private Set<Integer> endsFrom(int start) {
    Set<Integer> ends = new HashSet<>();
    Set<Integer> seen = new HashSet<>();
    Deque<Integer> open = new ArrayDeque<>(List.of(start));
    while (!open.isEmpty()) {
      int pc = open.remove();
      if (!seen.add(pc)) {
        continue;
      }
      Instruction next = pc < code.size() ? code.get(pc) : new Exit();
      if (seen.size() > LONGEST_ASSERTION) {
        ends.add(pc);
      } else if (computes(next) || next instanceof Check) {
        open.add(pc + 1);
      } else if (next instanceof Branch branch && Liveness.isUnconditional(branch)) {
        open.add(branch.destination());
      } else if (next instanceof Branch branch && branch.destination() > pc) {
        open.add(branch.destination());
        open.add(pc + 1);
      } else {
        ends.add(next instanceof Exit ? code.size() : pc);
      }
    }
    // A loop that only computes has no end, and is no assertion.
    return ends.isEmpty() ? new HashSet<>(Set.of(start)) : ends;
  }

  private boolean traps(int pc) {
    return pc < code.size() && code.get(pc) instanceof Trap;
  }

  private static boolean computes(Instruction instruction) {
    return instruction instanceof Compute || instruction instanceof Convert;
  }
}
