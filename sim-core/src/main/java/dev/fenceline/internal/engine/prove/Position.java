package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Site;
import java.util.Comparator;

/** An instruction of one thread, by its positions in the program's lists. */
record Position(int launch, int block, int thread, int pc) {
  static final Comparator<Position> ORDER =
      Comparator.comparingInt(Position::launch)
          .thenComparingInt(Position::block)
          .thenComparingInt(Position::thread);

  Position at(int other) {
    return new Position(launch, block, thread, other);
  }

  Site siteIn(Program program) {
    Code code = program.launches().get(launch).blocks().get(block).threads().get(thread);
    return code.instructions().isEmpty()
        ? Site.of(program.launches().get(launch).name(), 1, "")
        : code.sites().at(Math.min(pc, code.instructions().size() - 1));
  }
}
