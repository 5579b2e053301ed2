package dev.fenceline.internal.verify;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.ChosenBlocks;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.LaunchOrder;
import dev.fenceline.internal.program.Operands;
import dev.fenceline.internal.program.Program;
import dev.fenceline.kernel.Order;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Uses the blocks at fault to show a suspect again: with only those, or with them timed for it. */
final class FewerBlocks {
  private FewerBlocks() {}

  /** First those blocks alone, and then with the launches that may give them their values. */
  static Stream<Program> around(Attempt.Suspect suspect, Program program) {
    if (suspect.kind() == FindingKind.HANG && !waitsOnlyWithinClusters(suspect, program)) {
      return Stream.empty();
    }
    LaunchOrder order = new LaunchOrder(program.launches());
    Map<Integer, Set<Integer>> alone = new TreeMap<>(suspect.blocks());
    Map<Integer, Set<Integer>> withOthers = new TreeMap<>(suspect.blocks());
    for (int position = 0; position < program.launches().size(); position++) {
      int launch = position;
      alone.putIfAbsent(launch, Set.of());
      if (suspect.blocks().keySet().stream().noneMatch(own -> order.precedes(launch, own))) {
        withOthers.putIfAbsent(launch, Set.of());
      }
    }
    return Stream.of(alone, withOthers).distinct().map(chosen -> ChosenBlocks.of(program, chosen));
  }

  /**
   * The runs that may show it. Each {@code fence.sc} orders what is before earlier ones, so a race
   * that lacks an acquire shows only if the reader's block has had its fences first.
   */
  static Stream<Schedule> schedules(Attempt.Suspect suspect, Program program) {
    List<Schedule.Block> blocks =
        new TreeMap<>(suspect.blocks())
            .entrySet().stream()
                .flatMap(
                    own ->
                        own.getValue().stream()
                            .sorted()
                            .map(block -> new Schedule.Block(own.getKey(), block)))
                .toList();
    boolean hidden =
        suspect.kind() == FindingKind.RACE
            && blocks.size() > 1
            && instructions(suspect, program)
                .anyMatch(
                    step -> step instanceof Instruction.Fence fence && fence.order() == Order.SC);
    return hidden
        ? Stream.of(Schedule.overtaking(blocks.get(1)), Schedule.realistic(1))
        : Stream.of(Schedule.realistic(1));
  }

  /** Otherwise a block by itself would hang for want of those that were left out. */
  private static boolean waitsOnlyWithinClusters(Attempt.Suspect suspect, Program program) {
    return instructions(suspect, program)
        .noneMatch(step -> Operands.polls(step) && !(step instanceof Instruction.TestPhase));
  }

  private static Stream<Instruction> instructions(Attempt.Suspect suspect, Program program) {
    return suspect.blocks().entrySet().stream()
        .flatMap(
            own -> own.getValue().stream().map(program.launches().get(own.getKey()).blocks()::get))
        .flatMap(block -> block.threads().stream().distinct())
        .flatMap(code -> code.instructions().stream());
  }
}
