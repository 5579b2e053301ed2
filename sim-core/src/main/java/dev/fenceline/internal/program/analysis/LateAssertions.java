package dev.fenceline.internal.program.analysis;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Operands;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/**
 * What the code of a wait tells of the traps that its counters lead to.
 *
 * @param mayNeedNewValue whether one may be no watchdog: it follows the wait, or turns on a poll
 *     too
 * @param sharesWatchdog whether threads meet in a loop with a trap, so that another's may fire
 */
record LateAssertions(boolean mayNeedNewValue, boolean sharesWatchdog) {
  static LateAssertions of(Repetition loops, Loop wait, int[] counters) {
    List<Instruction> body = loops.code.subList(wait.head(), wait.end() + 1);
    BitSet counted = new BitSet();
    Arrays.stream(counters).forEach(counted::set);
    spread(body, counted, step -> false);
    BitSet polled = new BitSet();
    spread(body, polled, Operands::polls);

    List<Instruction> guards =
        IntStream.rangeClosed(wait.head(), wait.end())
            .filter(loops.traps::guards)
            .mapToObj(loops.code::get)
            .toList();
    boolean outlives =
        IntStream.concat(
                IntStream.of(wait.end() + 1),
                body.stream()
                    .filter(Branch.class::isInstance)
                    .mapToInt(step -> ((Branch) step).destination()))
            .filter(exit -> !wait.contains(exit) && !loops.traps.isSureFrom(exit))
            .filter(exit -> loops.liveButForTime(exit).intersects(counted))
            .anyMatch(exit -> isUsedOutsideWaits(loops, exit, counted));
    return new LateAssertions(
        outlives || guards.stream().anyMatch(guard -> Operands.readsAny(guard, polled)),
        !guards.isEmpty()
            && body.stream().anyMatch(step -> step instanceof Barrier || step instanceof Exchange));
  }

  /** A count that only later waits go on with is one budget for them all, and so a watchdog. */
  private static boolean isUsedOutsideWaits(Repetition loops, int exit, BitSet counted) {
    Map<Integer, BitSet> reached = new HashMap<>(Map.of(exit, (BitSet) counted.clone()));
    Deque<Integer> open = new ArrayDeque<>(List.of(exit));
    while (!open.isEmpty()) {
      int pc = open.pop();
      if (pc >= loops.code.size() || loops.traps.isSureFrom(pc)) {
        continue;
      }
      Instruction step = loops.code.get(pc);
      BitSet after = (BitSet) requireNonNull(reached.get(pc)).clone();
      boolean reads = Operands.readsAny(step, after);
      if (reads && !(step instanceof Compute || step instanceof Convert || loops.isInWait(pc))) {
        return true;
      }
      Operands.written(step).forEach(register -> after.set(register, reads));
      for (int next : successors(step, pc)) {
        BitSet known = reached.computeIfAbsent(next, unused -> new BitSet());
        int before = known.cardinality();
        known.or(after);
        if (known.cardinality() > before) {
          open.push(next);
        }
      }
    }
    return false;
  }

  private static List<Integer> successors(Instruction step, int pc) {
    if (step instanceof Branch branch) {
      return Liveness.isUnconditional(branch)
          ? List.of(branch.destination())
          : List.of(branch.destination(), pc + 1);
    }
    return step instanceof Exit ? List.of() : List.of(pc + 1);
  }

  /** Adds what some instructions give, and all that the loop makes from that or the registers. */
  private static void spread(
      List<Instruction> body, BitSet registers, Predicate<Instruction> source) {
    for (int known = -1; known < registers.cardinality(); ) {
      known = registers.cardinality();
      for (Instruction step : body) {
        if (source.test(step) || Operands.readsAny(step, registers)) {
          Operands.written(step).forEach(registers::set);
        }
      }
    }
  }
}
