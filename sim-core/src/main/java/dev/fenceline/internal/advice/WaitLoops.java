package dev.fenceline.internal.advice;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.edit.Placement.Span;
import java.util.ArrayList;
import java.util.List;

/**
 * The loops of some code that only read and test. An addition inside one would stop it being a
 * wait.
 */
record WaitLoops(List<Instruction> code, List<Span> loops) {
  static WaitLoops of(List<Instruction> code) {
    List<Span> loops = new ArrayList<>();
    for (int pc = 0; pc < code.size(); pc++) {
      if (code.get(pc) instanceof Instruction.Branch branch
          && branch.destination() <= pc
          && code.subList(branch.destination(), pc).stream().noneMatch(WaitLoops::works)) {
        loops.add(new Span(branch.destination(), pc + 1));
      }
    }
    return new WaitLoops(code, loops);
  }

  private static boolean works(Instruction instruction) {
    return instruction instanceof Instruction.Store
        || instruction instanceof Instruction.Barrier
        || instruction instanceof Instruction.Transfer
        || instruction instanceof Instruction.Mbarrier
        || instruction instanceof Instruction.Fork;
  }

  boolean endsAt(int pc) {
    return loops.stream().anyMatch(loop -> loop.end() == pc + 1);
  }

  /** Whether a span lies in a wait, and is not the whole of it. */
  boolean encloses(Span span) {
    return loops.stream().anyMatch(loop -> loop.start() <= span.start() && span.end() < loop.end());
  }

  /** Whether a load reads one address again and again. */
  boolean polls(int pc) {
    return code.get(pc) instanceof Instruction.Load load
        && loops.stream()
            .filter(loop -> loop.start() <= pc && pc < loop.end())
            .anyMatch(
                loop ->
                    code.subList(loop.start(), loop.end()).stream()
                        .noneMatch(
                            other ->
                                other instanceof Instruction.Compute step
                                    && load.address().equals(new Operand.Register(step.target()))));
  }
}
