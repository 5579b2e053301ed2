package dev.fenceline.internal.model;

import dev.fenceline.internal.Budget;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.Sources;
import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * Decides whether a read could take a write that follows it in porf. Where no explored execution
 * has such a pair, a search of the porf-acyclic executions misses none that NTA+ allows. That is a
 * conjecture, held against the reference enumerator by property tests, and not a theorem.
 */
public final class LoadBuffering {
  private LoadBuffering() {}

  /**
   * Whether the pair is a load-buffering race; {@code write} may be a failed {@code cas}.
   *
   * @param movable the reads whose reads-from edges must not count as dependencies
   */
  public static boolean isRace(
      Execution explored, int read, int write, IntPredicate movable, Budget budget) {
    int half = explored.writeHalf(read);
    if (half < 0) {
      return isRace(explored, read, half, write, movable, budget);
    }
    // An atomic that read something else would write something else, so its readers prove nothing.
    // An exchange would write the same, so its readers can also carry the cycle.
    Execution unread =
        explored.withSources(
            id -> explored.source(id) == half ? Execution.NO_SOURCE : explored.source(id));
    return isRace(unread, read, half, write, movable, budget)
        || (ignoresItsRead(explored.event(half))
            && isRace(explored, read, half, write, movable, budget));
  }

  /** Whether the write of an atomic does not depend on what the atomic read. */
  public static boolean ignoresItsRead(Event half) {
    Sources data = half.data();
    return data.isEmpty() || data.get(data.size() - 1) < half.index() - half.access().parts();
  }

  private static boolean isRace(
      Execution execution, int read, int half, int write, IntPredicate movable, Budget budget) {
    if (!ProgramOrder.withReadsFrom(execution).reaches(read, write)) {
      return false;
    }
    Causality causality = new Causality(execution, budget);
    if (causality.causes(read, write)
        || Dependencies.plus(causality, movable).reaches(read, write)) {
      return false;
    }
    return half < 0
        || !causality.morallyStrong(read, write)
        || !isCoherenceBefore(causality, half, write);
  }

  /** An atomic writes after what it observes, so it cannot observe a write forced after its own. */
  private static boolean isCoherenceBefore(Causality causality, int first, int last) {
    int[] writes =
        IntStream.concat(Arrays.stream(causality.execution().writesAt(first)), IntStream.of(last))
            .toArray();
    Digraph forced = new Digraph(causality.execution().size());
    for (int a : writes) {
      for (int b : writes) {
        if (a != b
            && a != last
            && (causality.causes(a, b) || causality.observedBy(b).contains(a))) {
          forced.add(a, b);
        }
      }
    }
    return forced.reaches(first, last);
  }
}
