package dev.fenceline.internal.explain.value;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.interpreter.SyncInstructions;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Machine;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;

/** Follows a faulty value back through registers, shuffles and votes, and copies in memory. */
final class Feeds {
  /** For each read that fed the fault, the event that it fed; nearest first. */
  final Map<Integer, Integer> reads = new LinkedHashMap<>();

  boolean fromMbarrier;

  private final ExecutionIndex run;
  private final Deque<Integer> pending = new ArrayDeque<>();
  private final BitSet arrivals = new BitSet();

  /** An event that passes on a value, and the read or the fault that it feeds. */
  private record Step(int id, Sources inputs, int fed) {}

  Feeds(ExecutionIndex run, int fault) {
    this.run = run;
    Event event = run.event(fault);
    feed(new Step(fault, event.data().isEmpty() ? event.control() : event.data(), fault));
    while (!pending.isEmpty()) {
      int read = pending.remove();
      int write = run.execution().source(read);
      if (write >= 0) {
        feed(new Step(write, run.event(write).data(), read));
      }
    }
  }

  private void feed(Step first) {
    Deque<Step> steps = new ArrayDeque<>();
    for (Step step = first; step != null; step = steps.poll()) {
      for (int input : run.resolve(run.event(step.id).thread(), step.inputs)) {
        fromMbarrier |= run.isMbarrier(input);
        if (run.event(input).meets(SyncPoint.Kind.EXCHANGE)) {
          for (int arrival : run.execution().arrivals(input)) {
            if (gives(arrival, input) && !arrivals.get(arrival)) {
              arrivals.set(arrival);
              steps.add(new Step(arrival, run.event(arrival).data(), step.fed));
            }
          }
        } else if (run.event(input).isRead()
            && !run.isMbarrier(input)
            && reads.putIfAbsent(input, step.fed) == null) {
          pending.add(input);
        }
      }
    }
  }

  /** A shuffle takes one lane's value, and any other exchange takes all. */
  private boolean gives(int arrival, int wait) {
    return SyncInstructions.kindOf(run.threads(), run.event(wait))
            != Instruction.Exchange.Kind.SHUFFLE
        || run.threads().place(run.event(arrival).thread()).thread() % Machine.WARP
            == ((Action.Wait) run.event(wait).action()).key();
  }
}
