package dev.fenceline.internal.engine;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Execution;
import dev.fenceline.internal.execution.Stall;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.TaintedUses;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.Demands;
import dev.fenceline.internal.model.Orders;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;

/** The state of the threads when none can go on. */
public final class Ending {
  /** Why nothing more happens. */
  public enum Kind {
    FINISHED,
    TRAPPED,
    /**
     * A loop was cut short, or a watchdog did not fire after all, so what the others wait for may
     * yet come.
     */
    CUT,
    /** Some threads wait. It is a hang if none of them is ignoring a later write. */
    BLOCKED
  }

  private final List<ThreadState> states;
  private final List<Stall> stalls = new ArrayList<>();
  private final List<ThreadState> cut = new ArrayList<>();
  private boolean trapped;
  private boolean excused;
  private long checks;

  /** Takes the last state of every thread, and of every agent that was started. */
  public Ending(List<ThreadState> states) {
    this.states = states;
    for (ThreadState state : states) {
      checks += state.checks();
      switch (state.status()) {
        case DONE -> {}
        case TRAPPED -> {
          trapped = true;
          excused |= state.isExcused();
        }
        case SPINNING ->
            stalls.add(new Stall(state.thread(), state.pc(), null, state.waitingSince()));
        case RUNAWAY -> cut.add(state);
        case RUNNING -> {
          if (state.next().action() instanceof Action.Wait wait) {
            stalls.add(
                new Stall(state.thread(), state.next().pc(), wait.meeting(), state.next().index()));
          } else {
            cut.add(state);
          }
        }
      }
    }
  }

  public Kind kind() {
    if (!cut.isEmpty() || excused) {
      return Kind.CUT;
    }
    if (trapped) {
      return Kind.TRAPPED;
    }
    return stalls.isEmpty() ? Kind.FINISHED : Kind.BLOCKED;
  }

  public List<Stall> stalls() {
    return stalls;
  }

  long checks() {
    return checks;
  }

  long register(int thread, int register) {
    for (ThreadState state : states) {
      if (state.thread() == thread) {
        return state.register(register);
      }
    }
    throw new IllegalArgumentException("thread " + thread + " has not run");
  }

  /**
   * Tells the tally of unspecified values that mattered, of loops that were cut, and of lanes that
   * fell out of step while voting.
   *
   * @return whether the lanes are in step; if not, those that wait are no sign of a hang
   */
  public boolean reportGaps(SearchResults tally, IntFunction<List<Event>> eventsOf) {
    for (ThreadState state : states) {
      TaintedUses.Unspecified use = state.unspecified();
      if (use != null) {
        tally.gap(new Point(state.thread(), use.pc()), use.reason());
        if (use.origin() != null) {
          tally.threads().program().grounds().choices().noteActedOn(use.origin());
        }
      }
    }
    for (ThreadState state : cut) {
      tally.gap(
          new Point(state.thread(), state.pc()),
          state.isRunning()
              ? "this loop has effects and its exit depends on other threads, so it was cut at the bound; try a larger --bound"
              : "this loop had not ended after a million iterations");
    }
    Map<SyncPoint, List<Event>> wastedVotes = new LinkedHashMap<>();
    for (Stall stall : stalls) {
      List<Event> events = stall.meeting() == null ? eventsOf.apply(stall.thread()) : List.of();
      for (int index = stall.iteration(); index < events.size(); index++) {
        if (events.get(index).action() instanceof Action.Arrive arrive
            && !arrive.meeting().isAttendance()
            && !arrive.meeting().isOfBlock()) {
          wastedVotes
              .computeIfAbsent(arrive.meeting(), unused -> new ArrayList<>())
              .add(events.get(index));
        }
      }
    }
    BitSet called = new BitSet();
    wastedVotes.forEach(
        (vote, spinners) ->
            spinners.stream()
                .filter(one -> vote.isRollCall())
                .forEach(one -> called.set(one.thread())));
    List<Point> outOfStep = new ArrayList<>();
    wastedVotes.forEach(
        (vote, spinners) -> {
          // A roll call has shown that those who made it are in step.
          if (spinners.size() < vote.members() && !called.get(spinners.get(0).thread())) {
            outOfStep.add(Point.of(spinners.get(0)));
          }
        });
    stalls.stream()
        .filter(stall -> stall.meeting() != null && stall.meeting().isRollCall())
        .forEach(stall -> outOfStep.add(new Point(stall.thread(), stall.pc())));
    // A lane that was cut short has left the others behind, and that is reported already.
    if (cut.isEmpty() && !excused) {
      outOfStep.forEach(point -> tally.gap(point, InconclusiveReasons.OUT_OF_STEP));
    }
    return outOfStep.isEmpty();
  }

  public static boolean isRollCall(Event event) {
    return event.action() instanceof Action.Wait wait && wait.meeting().isRollCall();
  }

  /**
   * Threads that spin as a group tell each other by weak accesses, which follow from their polls.
   */
  public static boolean mustBeFair(Event event, boolean inGroup) {
    return event.isRead() && (!inGroup || event.access().mode().order().isStrong());
  }

  /** What makes a blocked execution a hang: no spinning read is behind any write. */
  public Demands fairness(Execution execution) {
    BitSet wasted = new BitSet();
    BitSet polls = new BitSet();
    for (Stall stall : stalls) {
      IntList own = execution.ofThread(stall.thread());
      IntList pass = own.subList(stall.iteration(), own.size());
      pass.forEach((int id) -> wasted.set(id));
      boolean inGroup = pass.intStream().mapToObj(execution::event).anyMatch(Ending::isRollCall);
      pass.intStream().filter(id -> mustBeFair(execution.event(id), inGroup)).forEach(polls::set);
    }
    List<Orders.Edge> notBefore = new ArrayList<>();
    for (int read : polls.stream().toArray()) {
      // An atomic that changes nothing still writes, and the next try would read that.
      int latest =
          execution.writeHalf(read) >= 0 ? execution.writeHalf(read) : execution.source(read);
      for (int write : execution.writesAt(read)) {
        if (write != latest && !wasted.get(write)) {
          notBefore.add(new Orders.Edge(latest, write));
        }
      }
    }
    return Demands.notBefore(notBefore);
  }
}
