package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import java.util.HashMap;
import java.util.Map;

/** A program's threads with room for so many agents, staged once for all workers. */
final class LaunchIndexes {
  private final Program program;

  private final Map<Integer, LaunchIndex> byForks = new HashMap<>();

  LaunchIndexes(Program program) {

    this.program = program;
  }

  synchronized LaunchIndex withRoomFor(int forksEach) {
    return byForks.computeIfAbsent(
        forksEach, forks -> new LaunchIndex(Threads.onDemand(program, forks)));
  }
}
