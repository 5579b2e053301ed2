package dev.fenceline.internal.engine.simulate;

import static dev.fenceline.internal.program.Machine.WARP;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.LinkedClock;
import dev.fenceline.internal.order.Patterns;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A thread or agent that has started and not ended. Times are in picoseconds. */
final class SimulatedThread {

  final int thread;
  final Block block;
  final boolean isAgent;
  final int warp;
  ThreadState state;

  /** Its own time, which may run a little ahead of the agenda's. */
  long time;

  long startedAt;

  /** When the values of all its loads so far will have come. */
  long loadedAt;

  /** What each instruction costs it on top of the usual. */
  long drag;

  /** Its place in the agenda, if it has one. */
  Agenda.@Nullable Turn turn;

  /** The index of the event whose stall has been served. */
  int stalledFor = -1;

  /** How many writes it has made, which tells the passes of a loop apart. */
  int writes;

  int forks;
  int choices;
  int staleLoads;

  /** The index of its last arrival at a vote or shuffle. */
  int votedAt = -1;

  boolean done;
  LinkedClock clock = LinkedClock.ZERO;

  /** The steps from which a pattern through the fabric can run to here. */
  Clock carried = Clock.ZERO;

  Patterns<ClockedEvent> patterns = Ordering.NO_PATTERNS;

  /** Its release writes, by address. */
  @Nullable Long2ObjectMap<ReleaseHeads<ClockedEvent>> releases;

  /** By chain of atomics, the heads that it has last observed. */
  @Nullable Long2ObjectMap<ReleaseHeads<ClockedEvent>> observed;

  /** The meeting that its next event waits for, once it has joined it. */
  BarrierPhases.@Nullable Gathering gathering;

  /** Whether it has just arrived at that meeting, which so knows all that it does. */
  boolean hasArrived;

  /** The arrivals at the last barrier that it passed. */
  List<Event> followed = List.of();

  Waits.@Nullable Wait wait;

  /** Its reads in the current passes of its loops. */
  List<Waits.Poll> polls = List.of();

  long waited;
  LateLoads.@Nullable Pending pending;

  SimulatedThread(ThreadState state, Threads.Place place, Block block, long time) {
    thread = state.thread();
    isAgent = place.agent() > 0;
    warp = place.thread() / WARP;
    this.state = state;
    this.block = block;
    this.time = time;
    startedAt = time;
  }

  int gpu() {
    return block.grid.gpu;
  }

  /** Names an event in a way that the number of failed polls before it does not change. */
  long occasion(Event event) {
    return (long) writes << 32 | event.pc();
  }
}
