package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A thread or agent that has started and not ended. Times are in picoseconds. */
final class SimulatedThread {
  static final int WARP = 32;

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

  /** The index of its last arrival at a vote or shuffle. */
  int votedAt = -1;

  boolean done;
  Clock clock;

  /** The steps from which a pattern through the fabric can run to here. */
  Clock carried;

  /** Its release fences, and its release writes by cell. */
  @Nullable ReleaseHeads fences;

  @Nullable Long2ObjectMap<ReleaseHeads> releases;

  /** What it has observed, and a later acquire could still synchronise with. */
  final List<Ordering.Observed> unacquired = new ArrayList<>(0);

  /** The meeting that its next event waits for, once it has joined it. */
  BarrierPhases.@Nullable Gathering gathering;

  /** The arrivals at the last barrier that it passed. */
  List<Event> followed = List.of();

  Waits.@Nullable Wait wait;

  /** Its reads in the current passes of its loops. */
  final List<Waits.Poll> polls = new ArrayList<>(0);

  long waited;
  LateLoads.@Nullable Pending pending;

  SimulatedThread(ThreadState state, Threads.Place place, Block block, Clock clock, long time) {
    thread = state.thread();
    isAgent = place.agent() > 0;
    warp = place.thread() / WARP;
    this.state = state;
    this.block = block;
    this.clock = clock;
    carried = clock;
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
