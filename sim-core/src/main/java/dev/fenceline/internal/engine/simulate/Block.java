package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.TraceListener;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.ints.IntArraySet;
import it.unimi.dsi.fastutil.ints.IntSet;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A block whose launch has started. Times are in picoseconds. */
final class Block {
  /** The number of its first thread. */
  final int id;

  final Launches.Grid grid;
  final TraceListener.Track track;

  /** How many thread numbers it has, agents included, and how many threads. */
  final int numbers;

  final int threads;

  final boolean sharesCode;

  /** Its threads, by index, while it is resident. */
  final List<SimulatedThread> lanes = new ArrayList<>();

  /** How many of its threads, and of their agents, have started and not ended. */
  int running;

  int agents;

  /** Whether it lets a dependent launch start. */
  boolean triggered;

  long startedAt;
  long endedAt;

  /** When all its writes so far will be known to have reached its own GPU, and any GPU. */
  long drainedNear;

  long drainedAll;

  /** Until when its writes hold up the end of its launch. */
  long settledAt;

  /** Its threads that wait to access a line together with their warp. */
  final List<SimulatedThread> parked = new ArrayList<>();

  final Map<SyncPoint, BarrierPhases.Gathering> gatherings = new HashMap<>();

  /** The launches for whose ends some of its threads have waited, if the program has proxies. */
  final IntSet boundaries = new IntArraySet();

  final List<ClockedEvent> releaseFences = new ArrayList<>();
  final List<FabricSightings.Sighting> sightings = new ArrayList<>();
  final LongList sharedPages = new LongArrayList();

  /** Intervals for the trace. */
  final List<long[]> waits = new ArrayList<>();

  final List<long[]> fences = new ArrayList<>();

  Block(Threads.Place first, Launches.Grid grid) {
    id = first.blockId();
    numbers = first.blockEnd() - id;
    sharesCode = first.sharesCode();
    threads = first.blockSize();
    this.grid = grid;
    track = new TraceListener.Track(grid.launch, first.block());
  }
}
