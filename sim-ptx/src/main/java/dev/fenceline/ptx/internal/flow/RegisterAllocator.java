package dev.fenceline.ptx.internal.flow;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.analysis.ExitTests;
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
import org.jspecify.annotations.Nullable;

/**
 * Gives registers whose values are never needed together one number, by a linear scan. An engine
 * keeps every register of each live thread.
 *
 * <p>The analyses of loops ask which registers feed a loop's exit without regard to order, so those
 * keep their numbers to themselves throughout that loop. An atomic's unused result goes to a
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
    int[] ends = allocator.outermostEnds();
    allocator.lives.forEach(life -> allocator.extendToUses(life, visited, ends));
    allocator.jumpsTo.forEach(allocator::extendOverLoop);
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
  private void extendToUses(Life life, int[] visited, int[] outermostEnds) {
    Cancellation.check();
    Deque<Integer> pending = new ArrayDeque<>(life.uses);
    while (!pending.isEmpty()) {
      for (int pc = pending.pop(); visited[pc] != life.register; pc--) {
        if (pc <= life.start) {
          life.start = 0;
          life.end = outermostEnds[life.end];
          return;
        }
        visited[pc] = life.register;
        for (int jump : jumpsTo.getOrDefault(pc, List.of())) {
          life.end = Math.max(life.end, jump);
          pending.push(jump);
        }
        if (!fallsThrough(code.get(pc - 1)) || written.get(pc - 1).contains(life.register)) {
          break;
        }
      }
    }
  }

  /** For each position, the last one from which some jumps lead back to it, or else itself. */
  private int[] outermostEnds() {
    int[] ends = new int[code.size()];
    for (int pc = code.size() - 1, head = code.size(), end = pc; pc >= 0; pc--) {
      end = pc < head ? pc : end;
      head =
          Math.min(
              head, code.get(pc) instanceof Branch jump ? Math.min(pc, jump.destination()) : pc);
      ends[pc] = end;
    }
    return ends;
  }

  private void extendOverLoop(int head, List<Integer> jumps) {
    int end = jumps.get(jumps.size() - 1);
    if (end < head) {
      return;
    }
    Cancellation.check();
    BitSet tests = ExitTests.of(code, head, -1, end);
    // A wait may share its head with a loop around it, so it is enough that a pass starts as one.
    int quiet = head;
    while (quiet <= end && !Operands.alwaysHasEffect(code.get(quiet))) {
      quiet++;
    }
    for (int jump : jumps) {
      if (jump >= head && jump < quiet) {
        tests.set(0, jump - head + 1);
      }
    }
    tests.stream()
        .mapToObj(at -> read.get(head + at))
        .flatMap(List::stream)
        .map(this::life)
        .forEach(
            life -> {
              life.start = Math.min(life.start, head);
              life.end = Math.max(life.end, end);
            });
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
