package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.program.Threads;

/**
 * Vector clocks, which are never changed once shared. In a program with fabric operations a base
 * clock has three parts, each with an entry for every thread: base causality; links, which also
 * follow synchronisation at fabric fences; and the order along which a pattern can run.
 */
final class Clocks {
  /** The parts of a clock that an edge advances. */
  enum Parts {
    CAUSAL(0, 2),
    LINK(1, 2),
    ALL(0, 3);

    private final int first;
    private final int end;

    Parts(int first, int end) {
      this.first = first;
      this.end = end;
    }
  }

  final int[] emptyPorf;
  final int[] emptyBase;
  private final int threads;

  Clocks(Threads program) {
    threads = program.count();
    emptyPorf = new int[threads];
    emptyBase = program.usesFabric() ? new int[3 * threads] : emptyPorf;
  }

  /** The join of a clock with another whose entry for {@code thread} is {@code own}. */
  int[] join(int[] clock, int[] other, int thread, int own, Parts parts) {
    int[] joined = clock;
    int end = Math.min(clock.length, parts.end * threads);
    int first = clock == other ? end : parts.first * threads;
    while (first < end && other[first] <= clock[first]) {
      first++;
    }
    if (first < end) {
      joined = clock.clone();
      for (int i = first; i < end; i++) {
        joined[i] = Math.max(joined[i], other[i]);
      }
    }
    for (int i = parts.first * threads + thread; i < end; i += threads) {
      if (own > joined[i]) {
        joined = joined == clock ? clock.clone() : joined;
        joined[i] = own;
      }
    }
    return joined;
  }

  /** The join of two clocks; the first itself if the second adds nothing. */
  int[] union(int[] clock, int[] other) {
    return join(clock, other, 0, 0, Parts.ALL);
  }

  /** As {@link #join} for all parts, in place: for a clock that is not yet shared. */
  void raise(int[] clock, int[] other, int thread, int own) {
    for (int i = 0; clock != other && i < clock.length; i++) {
      clock[i] = Math.max(clock[i], other[i]);
    }
    for (int i = thread; i < clock.length; i += threads) {
      clock[i] = Math.max(clock[i], own);
    }
  }
}
