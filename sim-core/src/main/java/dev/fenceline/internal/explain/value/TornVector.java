package dev.fenceline.internal.explain.value;

import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.race.Causes;
import dev.fenceline.internal.model.MoralStrength;

/** Recognises a vector load that took only a part of a vector store. */
public final class TornVector {
  private TornVector() {}

  /** Reports the nearest strong load that tore on the way to a fault, if there is one. */
  public static void explainAny(ExecutionIndex run, Causes causes, int fault) {
    Execution execution = run.execution();
    for (int read : new Feeds(run, fault).reads.keySet()) {
      for (int missed : execution.writesAt(read)) {
        int whole = partThatTook(run, read, missed);
        if (whole >= 0
            && MoralStrength.order(run.event(read)).isStrong()
            && run.co(execution.source(read), missed)) {
          causes.show(read);
          causes.show(missed);
          explain(run, causes, read, whole, missed);
          return;
        }
      }
    }
  }

  /** Another part of the read's instruction that did take the given write's instruction, or -1. */
  static int partThatTook(ExecutionIndex run, int read, int write) {
    Execution execution = run.execution();
    return write < 0
        ? -1
        : run.eventsOfStep(read)
            .intStream()
            .filter(
                part ->
                    part != read
                        && execution.source(part) >= 0
                        && run.step(execution.source(part)) == run.step(write))
            .findFirst()
            .orElse(-1);
  }

  static void explain(ExecutionIndex run, Causes causes, int read, int whole, int missed) {
    causes.add(
        "A vector access tore: one load took "
            + run.memory(whole)
            + " from "
            + run.the(missed)
            + ", but not "
            + run.memory(read)
            + ". PTX treats each element as an access of its own, in no order, so the value is torn.",
        "Put the data and its flag in one element (of up to 64 bits), here and in the store.",
        read);
  }
}
