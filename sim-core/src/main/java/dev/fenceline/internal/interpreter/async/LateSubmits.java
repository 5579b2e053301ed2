package dev.fenceline.internal.interpreter.async;

import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Proxy;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * A fabric operation need not move until it is submitted. That can end in a hang only if its issuer
 * waits for others in between, so only then is it worth a branch of the search.
 */
final class LateSubmits {
  private final Interpreter interpreter;
  private final Map<Integer, Boolean> heldUp = new HashMap<>();

  LateSubmits(Interpreter interpreter) {
    this.interpreter = interpreter;
  }

  /** Whether a thread can come to a wait after an instruction, and before it next submits. */
  boolean mayWaitBeforeSubmit(int thread, int issue) {
    List<Instruction> code = interpreter.threads().place(thread).code().instructions();
    BitSet seen = new BitSet();
    IntArrayList pending = IntArrayList.of(issue + 1);
    while (!pending.isEmpty()) {
      for (int pc = pending.popInt(); pc < code.size() && !seen.get(pc); pc++) {
        seen.set(pc);
        Instruction instruction = code.get(pc);
        if (instruction instanceof Instruction.Submit submit && submit.path() == Proxy.FABRIC) {
          break;
        } else if (instruction instanceof Instruction.Branch branch) {
          pending.add(branch.destination());
        } else if (mayWait(thread, pc, instruction)) {
          return true;
        }
      }
    }
    return false;
  }

  private boolean mayWait(int thread, int pc, Instruction instruction) {
    if (instruction instanceof Instruction.Barrier || instruction instanceof Instruction.Exchange) {
      return neighbourPolls(thread);
    }
    return instruction instanceof Instruction.Join
        || instruction instanceof Instruction.TestPhase
        || polls(thread, pc, instruction);
  }

  /** Whether another thread of the cluster waits on memory anywhere, and so can hold up a sync. */
  private boolean neighbourPolls(int thread) {
    return heldUp.computeIfAbsent(
        thread,
        issuer -> {
          Threads threads = interpreter.threads();
          int cluster = threads.place(issuer).clusterId();
          return IntStream.iterate(
                  cluster,
                  id -> id < threads.count() && threads.place(id).clusterId() == cluster,
                  id -> id + 1 + threads.place(id).agents())
              .anyMatch(id -> id != issuer && pollsAnywhere(id));
        });
  }

  private boolean pollsAnywhere(int thread) {
    List<Instruction> code = interpreter.threads().place(thread).code().instructions();
    return IntStream.range(0, code.size()).anyMatch(pc -> polls(thread, pc, code.get(pc)));
  }

  private boolean polls(int thread, int pc, Instruction instruction) {
    return (instruction instanceof Instruction.Load || instruction instanceof Instruction.Atomic)
        && interpreter.loops(thread).polls(pc);
  }
}
