package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Operands;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/**
 * What explanations and repairs ask of {@link Loops}. They look at every loop that has no effect: a
 * wait, or one that would be a wait if it did not count its tries.
 */
public final class PollingLoops {
  private final List<Instruction> code;
  private final List<Loop> all = new ArrayList<>();
  private final List<Loop> effectFree;

  public PollingLoops(List<Instruction> code) {
    this.code = code;
    Loops loops = new Loops(code, new BitSet());
    for (int pc = 0; pc < code.size(); pc++) {
      Optional.ofNullable(loops.startingAt(pc, 0)).ifPresent(all::add);
      Optional.ofNullable(loops.startingAt(pc, 1)).ifPresent(all::add);
    }
    all.sort(Comparator.comparingInt(loop -> loop.end() - loop.head()));
    effectFree =
        all.stream()
            .filter(loop -> body(loop).stream().noneMatch(Operands::alwaysHasEffect))
            .toList();
  }

  /** The innermost loop of any kind that holds an instruction. */
  public Optional<Loop> around(int pc) {
    return all.stream().filter(loop -> loop.contains(pc)).findFirst();
  }

  /** Whether an instruction is the last of a loop with no effect. */
  public boolean endsAt(int pc) {
    return effectFree.stream().anyMatch(loop -> loop.end() == pc);
  }

  /** Whether a loop with no effect holds the instructions from one up to another, and that too. */
  public boolean encloses(int from, int to) {
    return effectFree.stream().anyMatch(loop -> loop.contains(from) && loop.contains(to));
  }

  /**
   * Whether an instruction is in a loop with no effect, which goes round or not by what it reads.
   */
  public boolean polls(int pc) {
    return around(pc)
        .filter(effectFree::contains)
        .filter(loop -> feedsBranch(loop, pc))
        .isPresent();
  }

  /** Whether a loop with no effect loads from one address again and again. */
  public boolean reloads(int pc) {
    return code.get(pc) instanceof Instruction.Load load
        && effectFree.stream()
            .anyMatch(loop -> loop.contains(pc) && !computes(loop, load.address()));
  }

  private boolean computes(Loop loop, Operand operand) {
    return operand instanceof Operand.Register register
        && body(loop).stream()
            .anyMatch(
                other ->
                    other instanceof Instruction.Compute step && step.target() == register.index());
  }

  private boolean feedsBranch(Loop loop, int pc) {
    BitSet fed = new BitSet();
    Operands.written(code.get(pc)).forEach(fed::set);
    List<Instruction> body = body(loop);
    for (int ahead = 1; ahead < body.size(); ahead++) {
      Instruction next = body.get((pc - loop.head() + ahead) % body.size());
      if (Operands.read(next).stream().anyMatch(fed::get)) {
        if (next instanceof Instruction.Branch) {
          return true;
        } else if (next instanceof Instruction.Compute
            || next instanceof Instruction.Convert
            || next instanceof Instruction.Exchange) {
          Operands.written(next).forEach(fed::set);
        }
      }
    }
    return false;
  }

  private List<Instruction> body(Loop loop) {
    return code.subList(loop.head(), loop.end() + 1);
  }
}
