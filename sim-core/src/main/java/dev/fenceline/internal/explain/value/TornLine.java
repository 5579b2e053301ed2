package dev.fenceline.internal.explain.value;

import static dev.fenceline.internal.program.Machine.WARP;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.index.Signals;
import dev.fenceline.internal.explain.race.Causes;
import dev.fenceline.internal.model.Indivisibility;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import java.util.OptionalInt;
import java.util.stream.IntStream;

/** Recognises a line that a warp stores at once, with one lane's word as the flag for them all. */
final class TornLine {

  private TornLine() {}

  /** Reports a read that missed one lane's store, although its warp had seen another lane's. */
  static boolean explain(ExecutionIndex run, Causes causes, int missed, int read) {
    Signals signals = new Signals(run);
    OptionalInt poll =
        IntStream.range(0, run.execution().size())
            .filter(id -> signals.polls(id) && inOneWarp(run, id, read))
            .filter(id -> inOneStore(run, run.execution().source(id), missed))
            .reduce((earlier, later) -> later);
    if (poll.isEmpty()) {
      return false;
    }
    causes.show(poll.getAsInt());
    causes.show(run.execution().source(poll.getAsInt()));
    causes.add(
        "A warp's store tore: the wait at "
            + run.line(poll.getAsInt())
            + " took "
            + run.memory(poll.getAsInt())
            + " from "
            + run.the(missed)
            + ", but another lane's part of that store, "
            + run.memory(read)
            + ", had not come. PTX puts the lanes' accesses in no order, so the line is torn.",
        "Put a flag in each element that this store writes, or send the flag apart, with a release after a barrier.",
        missed);
    return true;
  }

  private static boolean inOneStore(ExecutionIndex run, int flag, int data) {
    if (flag < 0
        || run.event(flag).thread() == run.event(data).thread()
        || !inOneWarp(run, flag, data)
        || MoralStrength.order(run.event(flag)) != Order.RELAXED
        || !run.site(flag).equals(run.site(data))) {
      return false;
    }
    Action.Access one = run.event(flag).access();
    Action.Access other = run.event(data).access();
    return one.region() == other.region()
        && one.offset() / Indivisibility.LINE == other.offset() / Indivisibility.LINE;
  }

  private static boolean inOneWarp(ExecutionIndex run, int one, int other) {
    Threads.Place first = run.threads().place(run.event(one).thread());
    Threads.Place second = run.threads().place(run.event(other).thread());
    return first.blockId() == second.blockId()
        && first.agent() == 0
        && second.agent() == 0
        && first.thread() / WARP == second.thread() / WARP;
  }
}
