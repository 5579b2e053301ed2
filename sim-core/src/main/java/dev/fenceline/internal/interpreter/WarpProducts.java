package dev.fenceline.internal.interpreter;

import static dev.fenceline.internal.program.Machine.WARP;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.async.Transfers;
import dev.fenceline.internal.interpreter.loop.LoopWatch;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Instruction.Multiply;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.matrix.Fragments;
import dev.fenceline.internal.program.matrix.ProductForm;
import dev.fenceline.internal.program.matrix.SharedFactors;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Runs a product as one exchange: each lane shows the others its factors, and works out its part.
 */
final class WarpProducts {
  private static final int MOST_KEPT = 256;

  private record Taken(SharedFactors shared, long tile) {}

  /** What the threads of a product have shown, in their order. */
  private record Meeting(
      List<Event> arrivals, List<List<Action.Shown>> shown, @Nullable String brokenRule) {}

  private final Interpreter interpreter;
  private final Threads threads;

  /** The lanes of a warp all take their factors from one tile. */
  private final Map<Taken, SharedFactors.Read> recent = new HashMap<>();

  private @Nullable Meeting last;

  WarpProducts(Interpreter interpreter) {
    this.interpreter = interpreter;
    threads = interpreter.threads();
  }

  void run(ThreadState state, Multiply multiply) {
    Threads.Place place = threads.place(state.thread);
    int warps = multiply.form().warps();
    long id = Multiply.meetingId(place.thread() / WARP / warps * warps, warps);
    SyncPoint meeting =
        new SyncPoint(
            SyncPoint.Kind.EXCHANGE,
            place.blockId(),
            id,
            state.nextPhase(SyncPoint.Kind.EXCHANGE, id),
            warps * WARP,
            0);
    List<Action.Shown> shown = new ArrayList<>();
    Sources data = Sources.NONE;
    for (int position = 0; position < multiply.form().firstOfC(); position++) {
      Word word = interpreter.read(state, multiply.inputs().get(position));
      shown.add(new Action.Shown(word.bits(), word.taint()));
      data = data.union(word.sources());
    }
    state.effects++;
    state.emit(
        state.event(new Action.Arrive(meeting, 0, false, shown), 0, data, Sources.NONE),
        (arrived, events) ->
            arrived.emit(
                new Action.Wait(meeting, 0), (met, waits) -> finish(met, multiply, waits[0])));
  }

  private void finish(ThreadState state, Multiply multiply, Event wait) {
    List<Event> arrivals = ((Action.Wait) wait.action()).met();
    if (arrivals.isEmpty()) {
      // An engine is only looking ahead, to see how a try of a wait would end.
      LoopWatch.giveUp(state, "a wait has a matrix product in it");
      return;
    }
    ProductForm form = multiply.form();
    int thread = threads.place(state.thread).thread();
    Meeting meeting = meetingOf(arrivals, multiply);
    String broken = meeting.brokenRule();
    if (broken != null) {
      Interpreter.trap(state, FindingKind.MISUSE, broken, Sources.of(wait.index()));
      return;
    }
    int first = thread / WARP % form.warps() * WARP;
    List<List<Action.Shown>> byLane = meeting.shown().subList(first, first + WARP);
    SharedFactors.Read read = null;
    if (form.shared() != null) {
      // Nothing runs ahead of the meeting, so no lane is still at a wait that came before it.
      state.control = state.control.union(Sources.of(wait.index()));
      read = factors(form.shared(), byLane.get(0).get(ProductForm.TILE).bits());
      if (threads.clusterOf(state.thread).size() > 1
          && threads.holds(Assumption.CLUSTER_MBARRIERS)) {
        for (int other = 0; other < meeting.shown().size(); other += WARP) {
          if (other != first) {
            Transfers.adopt(
                interpreter, state, meeting.shown().get(other).get(ProductForm.TILE).bits());
          }
        }
      }
    }
    Fragments.multiply(
        form,
        read,
        multiply.targets().size(),
        new OwnLane(state, multiply, byLane, wait.index()),
        1 << (thread % WARP),
        threads.program().grounds());
    state.advance();
  }

  @SuppressWarnings("ReferenceEquality") // The lanes of a meeting mostly share one list.
  private Meeting meetingOf(List<Event> arrivals, Multiply multiply) {
    if (last != null && last.arrivals() == arrivals) {
      return last;
    }
    List<List<Action.Shown>> shown =
        new ArrayList<>(Collections.nCopies(multiply.form().warps() * WARP, List.of()));
    String broken = null;
    for (Event arrival : arrivals) {
      shown.set(threads.place(arrival.thread()).thread() % shown.size(), shownBy(arrival));
      broken = broken != null ? broken : brokenRule(multiply, arrivals.get(0), arrival);
    }
    last = new Meeting(arrivals, shown, broken);
    return last;
  }

  private static List<Action.Shown> shownBy(Event arrival) {
    return ((Action.Arrive) arrival.action()).shown();
  }

  private static @Nullable String brokenRule(Multiply multiply, Event one, Event other) {
    if (one.pc() != other.pc()) {
      return Multiply.APART;
    }
    for (int at = ProductForm.DESCRIPTOR_OF_A;
        multiply.form().shared() != null && at <= ProductForm.DESCRIPTOR_OF_B;
        at++) {
      if (shownBy(one).get(at).bits() != shownBy(other).get(at).bits()) {
        return "the threads of a warpgroup give this wgmma different descriptors; each warp finds its own rows of A from the same one";
      }
    }
    return null;
  }

  private SharedFactors.Read factors(SharedFactors shared, long tile) {
    if (recent.size() > MOST_KEPT) {
      recent.clear();
    }
    return recent.computeIfAbsent(
        new Taken(shared, tile), unused -> shared.factors(interpreter.tileResults().get(tile)));
  }

  /** The warp as one lane sees it. */
  private final class OwnLane implements Fragments.Lanes {
    private final ThreadState state;
    private final Multiply multiply;
    private final List<List<Action.Shown>> shown;
    private final int met;
    private final Sources sources;

    OwnLane(ThreadState state, Multiply multiply, List<List<Action.Shown>> shown, int met) {
      this.state = state;
      this.multiply = multiply;
      this.shown = shown;
      this.met = met;
      Sources all = Sources.of(met);
      for (int at = multiply.form().firstOfC(); at < multiply.inputs().size(); at++) {
        all = all.union(own(at).sources());
      }
      sources = all;
    }

    @Override
    public long input(int lane, int position) {
      List<Action.Shown> words = shown.get(lane);
      return position < words.size() ? words.get(position).bits() : own(position).bits();
    }

    @Override
    public @Nullable Taint markOf(int lane, int position) {
      List<Action.Shown> words = shown.get(lane);
      return position < words.size() ? words.get(position).taint() : own(position).taint();
    }

    @Override
    public void result(int lane, int target, long bits, @Nullable Taint mark) {
      state.registers.set(
          multiply.targets().get(target), new Word(bits, sources, met, false, mark));
    }

    private Word own(int position) {
      return interpreter.read(state, multiply.inputs().get(position));
    }
  }
}
