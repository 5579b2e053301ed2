package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives registers whose values are never needed together one number, by a linear scan. An engine
 * keeps every register of each live thread.
 *
 * <p>The analyses of loops ask which registers feed a branch without regard to order, so those keep
 * their numbers to themselves throughout the outermost loop. An atomic's unused result goes to a
 * register that nothing reads, by which it is known to be unused.
 */
final class RegisterAllocator {
  private final List<Instruction> code;
  private final List<List<Integer>> written = new ArrayList<>();
  private final List<List<Integer>> read = new ArrayList<>();
  private final Map<Integer, List<Integer>> jumpsTo = new HashMap<>();
  private final List<Life> lives = new ArrayList<>();
  private final @Nullable Life[] byRegister;

  /** The positions between which a register's value must be kept. */
  private static final class Life {
    final int register;
    final List<Integer> uses = new ArrayList<>(2);
    final List<Integer> definitions = new ArrayList<>(1);
    int start;
    int end;
    int number;
    boolean steers;

    Life(int register, int start) {
      this.register = register;
      this.start = start;
    }
  }

  private RegisterAllocator(List<Instruction> code, int registers) {
    this.code = code;
    byRegister = new Life[registers];
    for (int pc = 0; pc < code.size(); pc++) {
      Instruction instruction = code.get(pc);
      read.add(Operands.read(instruction));
      written.add(Operands.written(instruction));
      for (int register : read.get(pc)) {
        mention(register, pc).uses.add(pc);
      }
      for (int register : written.get(pc)) {
        mention(register, pc).definitions.add(pc);
      }
      if (instruction instanceof Branch || instruction instanceof Fork) {
        jumpsTo.computeIfAbsent(destination(instruction), unused -> new ArrayList<>(1)).add(pc);
      }
    }
  }

  /** Renumbers the registers of some code in place, and returns how many it then uses. */
  static int allocate(List<Instruction> code, int registers) {
    RegisterAllocator allocator = new RegisterAllocator(code, registers);
    int[] visited = new int[code.size()];
    Arrays.fill(visited, -1);
    allocator.lives.forEach(life -> allocator.extendToUses(life, visited));
    allocator.extendOverLoops();
    int count = allocator.scan();
    code.replaceAll(
        instruction ->
            Operands.replace(
                instruction,
                operand ->
                    operand instanceof Operand.Register register
                        ? new Operand.Register(allocator.life(register.index()).number)
                        : operand,
                target -> allocator.life(target).number));
    return count;
  }

  private Life mention(int register, int pc) {
    if (byRegister[register] == null) {
      byRegister[register] = new Life(register, pc);
      lives.add(life(register));
    }
    life(register).end = pc;
    return life(register);
  }

  private Life life(int register) {
    return Objects.requireNonNull(byRegister[register]);
  }

  /** Covers each path from a definition to a use. A use with none relies on the initial 0. */
  private void extendToUses(Life life, int[] visited) {
    Deque<Integer> pending = new ArrayDeque<>(life.uses);
    while (!pending.isEmpty()) {
      for (int pc = pending.pop(); visited[pc] != life.register; pc--) {
        visited[pc] = life.register;
        life.start = Math.min(life.start, pc);
        for (int jump : jumpsTo.getOrDefault(pc, List.of())) {
          life.end = Math.max(life.end, jump);
          pending.push(jump);
        }
        if (pc == 0
            || !fallsThrough(code.get(pc - 1))
            || written.get(pc - 1).contains(life.register)) {
          break;
        }
      }
    }
  }

  private void extendOverLoops() {
    int[] heads = IntStream.range(0, code.size()).toArray();
    int[] ends = heads.clone();
    Deque<Integer> steering = new ArrayDeque<>();
    for (int pc = code.size() - 1, head = code.size(), end = pc; pc >= 0; pc--) {
      end = pc < head ? pc : end;
      head = Math.min(head, pc);
      if (code.get(pc) instanceof Branch branch) {
        head = Math.min(head, branch.destination());
        steering.addAll(read.get(pc));
      }
      ends[pc] = end;
    }
    for (int pc = 1; pc < code.size(); pc++) {
      heads[pc] = ends[pc] == ends[pc - 1] ? heads[pc - 1] : pc;
    }
    while (!steering.isEmpty()) {
      Life life = life(steering.pop());
      if (!life.steers) {
        life.steers = true;
        life.start = heads[life.start];
        life.end = ends[life.end];
        life.definitions.forEach(pc -> steering.addAll(read.get(pc)));
      }
    }
  }

  private int scan() {
    lives.sort(Comparator.comparingInt(life -> life.start));
    Queue<Life> held = new PriorityQueue<>(Comparator.comparingInt(life -> life.end));
    BitSet taken = new BitSet();
    int count = 0;
    for (Life life : lives) {
      if (isUnusedResult(life)) {
        continue;
      }
      while (!held.isEmpty() && held.element().end < life.start) {
        taken.clear(held.remove().number);
      }
      life.number = taken.nextClearBit(0);
      taken.set(life.number);
      held.add(life);
      count = Math.max(count, life.number + 1);
    }
    List<Life> unused = lives.stream().filter(this::isUnusedResult).toList();
    for (Life life : unused) {
      life.number = count;
    }
    return count + (unused.isEmpty() ? 0 : 1);
  }

  private boolean isUnusedResult(Life life) {
    return life.uses.isEmpty()
        && life.definitions.stream().anyMatch(pc -> code.get(pc) instanceof Atomic);
  }

  private static int destination(Instruction jump) {
    return jump instanceof Fork fork ? fork.entry() : ((Branch) jump).destination();
  }

  private static boolean fallsThrough(Instruction instruction) {
    return !(instruction instanceof Exit
        || instruction instanceof Trap
        || (instruction instanceof Branch branch && branch.condition().equals(Operand.ONE)));
  }
}
