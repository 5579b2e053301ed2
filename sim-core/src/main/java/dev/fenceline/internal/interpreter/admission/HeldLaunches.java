package dev.fenceline.internal.interpreter.admission;

import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.analysis.Spins;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * CUDA may hold a launch back for as long as one of another stream runs on its GPU (Programming
 * Guide 5.8.3.1). That adds only hangs, in which some launches never start. So a search is repeated
 * with each choice of such launches, at most one for each stream.
 */
final class HeldLaunches {
  /** For each stream, the launches that a spinning launch of another stream could hold back. */
  private final List<List<Integer>> streams;

  /** For each of those streams, 0 or the position of its held launch, from 1. */
  private final int[] picks;

  HeldLaunches(Threads threads) {
    Program program = threads.program();
    Map<List<Integer>, List<Integer>> byStream = new LinkedHashMap<>();
    for (int index = 0;
        index < program.launches().size() && Goal.of(program).hasLaunches();
        index++) {
      Launch launch = program.launches().get(index);
      if (!launch.host() && !launch.blocks().isEmpty()) {
        byStream
            .computeIfAbsent(List.of(launch.gpu(), launch.stream()), unused -> new ArrayList<>())
            .add(index);
      }
    }
    List<List<Integer>> exposed = new ArrayList<>();
    byStream.forEach(
        (stream, own) -> {
          if (byStream.entrySet().stream()
              .filter(
                  other ->
                      other.getKey().get(0).equals(stream.get(0)) && !other.getKey().equals(stream))
              .flatMap(other -> other.getValue().stream())
              .anyMatch(launch -> Spins.anyIn(threads, launch))) {
            exposed.add(own);
          }
        });
    streams =
        exposed.isEmpty() || program.grounds().holds(Assumption.CONCURRENT_STREAMS)
            ? List.of()
            : exposed;
    picks = new int[streams.size()];
  }

  /** The launches that are held back now; at first, none. */
  BitSet current() {
    BitSet held = new BitSet();
    for (int i = 0; i < picks.length; i++) {
      if (picks[i] > 0) {
        held.set(streams.get(i).get(picks[i] - 1));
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
}
