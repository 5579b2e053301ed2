package dev.fenceline.internal.explain.race;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.explain.index.CodeReader;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Scope;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * Looks in the code for a wait that the execution leaves out. An access that lacks a barrier after
 * its block's wait does not depend on that wait, so a slice does not hold it.
 */
final class UnseenWait {
  private UnseenWait() {}

  /** Reports a wait in the second access's block for a signal from the first's, if there is one. */
  static boolean explain(ExecutionIndex run, Causes causes, int first, int second) {
    Set<Long> signalled = new HashSet<>();
    for (int thread : block(run, first)) {
      new CodeReader(run, thread)
          .writesFrom(startOfPhase(run, thread, first))
          .keySet()
          .forEach(signalled::add);
    }
    for (int thread : block(run, second)) {
      List<Instruction> code = run.code(thread);
      IntList done = run.execution().ofThread(thread);
      int reached = done.isEmpty() ? -1 : run.event(done.getInt(done.size() - 1)).pc();
      int from = Math.max(reached + 1, startOfPhase(run, thread, second));
      int end = endOfSearch(run, thread, second);
      for (int pc = from; pc < end && !(code.get(pc) instanceof Instruction.Barrier); pc++) {
        if (thread != run.event(second).thread()
            && code.get(pc) instanceof Instruction.Load load
            && run.loops(thread).polls(pc)
            && new CodeReader(run, thread)
                .number(load.address(), pc)
                .filter(signalled::contains)
                .isPresent()) {
          BrokenPath.barrierAfterWait(run, causes, thread, pc, second);
          return true;
        }
      }
    }
    return false;
  }

  private static int[] block(ExecutionIndex run, int id) {
    Threads threads = run.threads();
    return IntStream.range(0, threads.count())
        .filter(
            thread ->
                threads.place(thread).agent() == 0
                    && threads.distance(thread, run.event(id).thread()) == Scope.CTA)
        .toArray();
  }

  /** Where a thread's code is past as many barriers as stand before an event in its own. */
  private static int startOfPhase(ExecutionIndex run, int thread, int id) {
    Event event = run.event(id);
    long barriers =
        run.code(event.thread()).stream()
            .limit(event.pc())
            .filter(Instruction.Barrier.class::isInstance)
            .count();
    List<Instruction> code = run.code(thread);
    int pc = 0;
    for (; barriers > 0 && pc < code.size(); pc++) {
      barriers -= code.get(pc) instanceof Instruction.Barrier ? 1 : 0;
    }
    return pc;
  }

  /** A wait that comes after the access in the text cannot be meant to guard it. */
  private static int endOfSearch(ExecutionIndex run, int thread, int access) {
    int twin = BarrierIntervals.twinIn(run, access, thread);
    return twin < 0 ? run.code(thread).size() : twin;
  }
}
