package dev.fenceline.internal.explain.index;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * A range of instructions that ends in a jump back to its first.
 *
 * @param end the position of that jump
 */
public record LoopRange(int head, int end) {
  /** The innermost loop that holds an instruction, with every jump back to its head. */
  public static Optional<LoopRange> around(List<Instruction> code, int pc) {
    LoopRange found = null;
    for (int at = Math.max(pc, 0); at < code.size(); at++) {
      if (code.get(at) instanceof Instruction.Branch branch
          && branch.destination() <= pc
          && (found == null || branch.destination() >= found.head())) {
        found = new LoopRange(branch.destination(), at);
      }
    }
    return Optional.ofNullable(found);
  }

  /** Whether an instruction reads in a loop that waits for its value. */
  public static boolean polls(List<Instruction> code, int pc) {
    return around(code, pc).filter(loop -> loop.spinsOn(code, pc)).isPresent();
  }

  /** The registers that an instruction writes. */
  static List<Integer> targets(Instruction instruction) {
    if (instruction instanceof Instruction.Load load) {
      return load.targets();
    } else if (instruction instanceof Instruction.Compute compute) {
      return List.of(compute.target());
    } else if (instruction instanceof Instruction.Convert convert) {
      return List.of(convert.target());
    } else if (instruction instanceof Instruction.Atomic atomic) {
      return List.of(atomic.target());
    } else if (instruction instanceof Instruction.Exchange exchange) {
      return List.of(exchange.target());
    } else if (instruction instanceof Instruction.Choose choose) {
      return List.of(choose.target());
    }
    return instruction instanceof Instruction.Fork fork ? List.of(fork.target()) : List.of();
  }

  public boolean holds(int pc) {
    return pc >= head && pc <= end;
  }

  /** Whether the loop stores nothing, and goes round or not by what one instruction reads. */
  private boolean spinsOn(List<Instruction> code, int pc) {
    if (code.subList(head, end + 1).stream().anyMatch(Instruction.Store.class::isInstance)) {
      return false;
    }
    Set<Operand> fed = new HashSet<>();
    targets(code.get(pc)).forEach(target -> fed.add(new Operand.Register(target)));
    int length = end - head + 1;
    for (int ahead = 1; ahead < length; ahead++) {
      Instruction instruction = code.get(head + (pc - head + ahead) % length);
      if (inputs(instruction).stream().anyMatch(fed::contains)) {
        if (instruction instanceof Instruction.Branch) {
          return true;
        }
        targets(instruction).forEach(target -> fed.add(new Operand.Register(target)));
      }
    }
    return false;
  }

  private static List<Operand> inputs(Instruction instruction) {
    if (instruction instanceof Instruction.Compute compute) {
      return List.of(compute.a(), compute.b(), compute.c());
    } else if (instruction instanceof Instruction.Convert convert) {
      return List.of(convert.value());
    } else if (instruction instanceof Instruction.Exchange exchange) {
      return List.of(exchange.value());
    }
    return instruction instanceof Instruction.Branch branch
        ? List.of(branch.condition())
        : List.of();
  }
}
