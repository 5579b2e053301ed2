package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Operands;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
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
            .anyMatch(exit -> loops.liveButForTime(exit).intersects(counted));
    return new LateAssertions(
        outlives || guards.stream().anyMatch(guard -> Operands.readsAny(guard, polled)),
        !guards.isEmpty()
            && body.stream().anyMatch(step -> step instanceof Barrier || step instanceof Exchange));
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
