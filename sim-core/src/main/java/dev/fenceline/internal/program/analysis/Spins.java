package dev.fenceline.internal.program.analysis;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Threads;
import java.util.BitSet;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** A quick test for code that may wait for memory to change: a loop that holds a tested read. */
public final class Spins {
  private Spins() {}

  public static boolean anyIn(Threads threads) {
    return anyOf(threads, 0, threads.count());
  }

  public static boolean anyIn(Threads threads, int launch) {
    return anyOf(threads, threads.firstOfLaunch(launch), threads.firstOfLaunch(launch + 1));
  }

  private static boolean anyOf(Threads threads, int first, int end) {
    Set<Code> seen = Collections.newSetFromMap(new IdentityHashMap<>());
    return IntStream.range(first, end)
        .mapToObj(thread -> threads.place(thread).code())
        .anyMatch(code -> seen.add(code) && !polls(code.instructions()).isEmpty());
  }

  /** The positions of such reads. */
  public static BitSet polls(List<Instruction> code) {
    BitSet looped = new BitSet();
    for (int pc = 0; pc < code.size(); pc++) {
      if (code.get(pc) instanceof Instruction.Branch branch && branch.destination() <= pc) {
        looped.set(branch.destination(), pc + 1);
      }
    }
    if (!looped.isEmpty()) {
      looped.and(TestedReads.of(code));
    }
    return looped;
  }
}
