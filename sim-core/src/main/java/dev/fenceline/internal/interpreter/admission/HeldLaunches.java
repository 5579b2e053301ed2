package dev.fenceline.internal.interpreter.admission;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.LaunchOrder;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.analysis.Spins;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * CUDA may hold a launch back for as long as one of another stream runs on its GPU (Programming
 * Guide 5.8.3.1), and a dependent launch until its primary has ended. That adds only hangs, in
 * which some launches never start. So a search is repeated with each choice of such launches, at
 * most one for each stream.
 */
final class HeldLaunches {
  private final Threads threads;
  private final LaunchOrder order;
  private final Map<Integer, Boolean> spinning = new HashMap<>();

  /** For each stream, the launches that a spinning launch could hold back. */
  private final List<List<Integer>> streams = new ArrayList<>();

  /** For each of those streams, 0 or the position of its held launch, from 1. */
  private final int[] picks;

  HeldLaunches(Threads threads) {
    this.threads = threads;
    order = threads.order();
    Program program = threads.program();
    for (List<Integer> group :
        Goal.of(program).hasLaunches() ? order.competing() : List.<List<Integer>>of()) {
      for (int launch : group) {
        if (followsSpinner(launch)
            || (meetsSpinner(launch, group)
                && !program.grounds().holds(Assumption.CONCURRENT_STREAMS))) {
          streamOf(launch).add(launch);
        }
      }
    }
    picks = new int[streams.size()];
  }

  /** The launches that are held back now; at first, none. */
  BitSet current() {
    BitSet held = new BitSet();
    for (int i = 0; i < picks.length; i++) {
      int first = picks[i] > 0 ? streams.get(i).get(picks[i] - 1) : -1;
      for (int launch = first; launch >= 0; launch = order.dependent(launch)) {
        held.set(launch);
      }
    }
    return held;
  }

  /** Moves on to the next choice, unless all have been made. */
  boolean next() {
    int turned = 0;
    while (turned < picks.length && ++picks[turned] > streams.get(turned).size()) {
      picks[turned++] = 0;
    }
    return turned < picks.length;
  }

  /** Whether some choice holds a launch back for its primary. */
  boolean followsSpinner(int launch) {
    int earlier = order.primary(launch);
    while (earlier >= 0 && !spins(earlier)) {
      earlier = order.primary(earlier);
    }
    return earlier >= 0;
  }

  private boolean meetsSpinner(int launch, List<Integer> group) {
    return group.stream()
        .anyMatch(
            other ->
                !order.inOneStream(launch, other)
                    && order.mayOverlap(launch, other)
                    && spins(other));
  }

  private boolean spins(int launch) {
    return spinning.computeIfAbsent(launch, unused -> Spins.anyIn(threads, launch));
  }

  private List<Integer> streamOf(int launch) {
    for (List<Integer> stream : streams) {
      if (order.inOneStream(stream.get(0), launch)) {
        return stream;
      }
    }
    streams.add(new ArrayList<>());
    return streams.get(streams.size() - 1);
  }
}
