package dev.fenceline.internal.model;

import dev.fenceline.internal.execution.Execution;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** PTX ISA 8.7.1: data races. An atomic is one access, and its write stands for it. */
public final class Races {
  private Races() {}

  /** Whether two accesses of one cell race. */
  public static boolean race(Causality causality, int a, int b) {
    Execution execution = causality.execution();
    return (execution.event(a).isWrite() || execution.event(b).isWrite())
        && !MoralStrength.cannotRace(execution.threads(), execution.event(a), execution.event(b))
        && !isOrdered(causality, a, b)
        && !isOrdered(causality, b, a);
  }

  /**
   * A restricted fence may pass on a store without what it overwrote, which then races with nothing
   * later.
   */
  private static boolean isOrdered(Causality causality, int a, int b) {
    if (causality.causes(a, b)) {
      return true;
    }
    Execution execution = causality.execution();
    return execution.threads().restrictsOrder()
        && Arrays.stream(execution.writesAt(a))
            .anyMatch(
                store ->
                    execution.event(store).access().mode().passesOnOverwritten()
                        && causality.causes(store, b)
                        && causality.causes(a, store));
  }

  /** Every racing pair of an execution in which no atomic is half done. */
  public static List<Orders.Edge> in(Causality causality) {
    Execution execution = causality.execution();
    List<Orders.Edge> races = new ArrayList<>();
    for (IntList cell : execution.cells()) {
      int[] accesses = cell.intStream().filter(id -> execution.writeHalf(id) < 0).toArray();
      for (int a : accesses) {
        for (int b : accesses) {
          if (a < b && race(causality, a, b)) {
            races.add(new Orders.Edge(a, b));
          }
        }
      }
    }
    return races;
  }
}
