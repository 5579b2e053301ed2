package dev.fenceline.internal.engine.simulate;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.TraceListener;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.LaunchOrder;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.ints.Int2ObjectMap;
import it.unimi.dsi.fastutil.ints.Int2ObjectOpenHashMap;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Starts launches when {@link LaunchQueue} says so, and gives blocks an SM, which they hold until
 * they exit.
 */
final class Launches {
  /** A straggler loses this share of its delay at each instruction. */
  private static final int DRAG = 32;

  /** A launch that has started. Times are in picoseconds. */
  static final class Grid {
    final int launch;
    final int gpu;
    final boolean host;
    final long startedAt;
    final List<Block> blocks = new ArrayList<>();
    final Map<SyncPoint, BarrierPhases.Gathering> gatherings = new HashMap<>();

    /** By cluster, the departures of its threads. */
    final Map<Integer, List<Event>> departures = new HashMap<>();

    /** How many of its blocks have yet to end, and to let a dependent launch start. */
    int unfinished;

    int untriggered;
    long endedAt;
    long waited;

    Grid(int launch, Launch declared, long startedAt) {
      this.launch = launch;
      this.startedAt = startedAt;
      gpu = declared.gpu();
      host = declared.host();
      endedAt = startedAt;
    }
  }

  private final World world;
  private final LaunchIndex layout;
  private final Threads threads;
  private final LaunchQueue ready;
  private final @Nullable Grid[] grids;

  /**
   * By launch, where its threads arrive as they end, and how many launches have yet to take that.
   */
  private final Int2ObjectMap<BarrierPhases.Gathering> ends = new Int2ObjectOpenHashMap<>();

  private final int[] takers;
  private final int[] takenSlots;

  /** For each GPU, the clusters that wait for SMs. The blocks of one become resident together. */
  private final List<Deque<List<Block>>> queues = new ArrayList<>();

  private final Set<Block> resident = new LinkedHashSet<>();
  private final Set<SimulatedThread> agents = new LinkedHashSet<>();
  private long lastEnd;

  Launches(World world) {
    this.world = world;
    layout = world.layout;
    threads = layout.threads;
    grids = new Grid[layout.launches()];
    takers = new int[grids.length];
    ready = new LaunchQueue(world, this::start);
    takenSlots = new int[layout.gpus()];
    Arrays.stream(takenSlots).forEach(unused -> queues.add(new ArrayDeque<>()));
  }

  void start() {
    ready.begin();
  }

  /** Hears that a thread of a block has triggered, or that all have ended. */
  void trigger(Block block, long time) {
    if (!block.triggered) {
      block.triggered = true;
      if (--block.grid.untriggered == 0) {
        ready.triggered(block.grid.launch, time);
      }
    }
  }

  /**
   * Hears that a thread has waited for the end of a launch. The first to do so fences its block.
   */
  void passed(SimulatedThread runner, SyncPoint meeting) {
    if (threads.usesProxies() && runner.block.boundaries.add(meeting.owner())) {
      BarrierPhases.Gathering end = requireNonNull(runner.block.grid.gatherings.get(meeting));
      // It stands for the launch's end in this block, and so only for what is before that end.
      Event event =
          new Event(
              runner.thread,
              0,
              1,
              0,
              new Action.Arrive(meeting, 0),
              0,
              Sources.NONE,
              Sources.NONE,
              Sources.NONE);
      world.ordering.fencesBlock(boundary(end, event, Stamp.ENDED));
    }
  }

  List<Integer> held() {
    return ready.held();
  }

  /** Starts the agent that a thread's last event forked. */
  void fork(SimulatedThread issuer, ThreadState state) {
    long time =
        issuer.time
            + Timing.NS * world.hardware.agentNs()
            + world.delays.of(Delay.Kind.LATE_AGENT, state.thread());
    SimulatedThread agent =
        new SimulatedThread(state, threads.place(state.thread()), issuer.block, time);
    issuer.forks++;
    issuer.block.agents++;
    agents.add(agent);
    world.agenda.book(agent, time);
  }

  void ended(SimulatedThread runner) {
    Block block = runner.block;
    long time = Math.max(runner.time, runner.loadedAt);
    lastEnd = Math.max(lastEnd, time);
    if (runner.isAgent) {
      agents.remove(runner);
      block.agents--;
      world.tracer.span(block, TraceListener.Activity.AGENT, runner.startedAt, time);
    } else {
      block.endedAt = Math.max(block.endedAt, time);
      if (--block.running == 0) {
        leave(block);
      }
    }
    if (block.running == 0 && block.agents == 0) {
      forget(block);
    }
  }

  /** The threads of resident blocks, and the agents that have not ended. */
  List<SimulatedThread> live() {
    return Stream.concat(resident.stream().flatMap(block -> block.lanes.stream()), agents.stream())
        .sorted(Comparator.comparingInt(runner -> runner.thread))
        .toList();
  }

  /** The first thread of each block that waits for an SM. */
  List<Integer> queued() {
    return queuedBlocks().map(block -> block.id).sorted().toList();
  }

  long lastEnd() {
    return lastEnd;
  }

  /** The time of each launch that started, in a run that ends at a given time. */
  List<RunResult.LaunchTime> finish(long end) {
    resident.forEach(block -> world.tracer.left(block, Math.max(block.startedAt, end)));
    queuedBlocks()
        .forEach(
            block ->
                world.tracer.span(
                    block,
                    TraceListener.Activity.QUEUED,
                    block.grid.startedAt,
                    Math.max(block.grid.startedAt, end)));
    List<RunResult.LaunchTime> times = new ArrayList<>();
    for (Grid grid : grids) {
      if (grid != null) {
        long endedAt = grid.unfinished == 0 ? grid.endedAt : Math.max(grid.endedAt, end);
        times.add(
            new RunResult.LaunchTime(
                grid.launch,
                grid.startedAt / Timing.NS,
                endedAt / Timing.NS,
                grid.waited / Timing.NS));
      }
    }
    return times;
  }

  private Stream<Block> queuedBlocks() {
    return queues.stream().flatMap(Deque::stream).flatMap(List::stream);
  }

  private void start(int launch, long time) {
    int first = layout.firstThread(launch);
    Grid grid =
        new Grid(
            launch,
            layout.program.launches().get(launch),
            time + world.delays.of(Delay.Kind.LATE_LAUNCH, first));
    LaunchOrder order = threads.order();
    order.predecessors(launch).forEach(other -> takeEnd(grid, other));
    if (order.primary(launch) >= 0) {
      takeEnd(grid, order.primary(launch));
    }
    if (order.isFollowed(launch)) {
      BarrierPhases.Gathering end = new BarrierPhases.Gathering(SyncPoint.endOf(threads, launch));
      grid.gatherings.put(end.meeting, end);
      ends.put(launch, end);
      takers[launch] = order.followers(launch).size() + (order.dependent(launch) < 0 ? 0 : 1);
    }
    grids[launch] = grid;
    Map<Integer, List<Block>> clusters = new LinkedHashMap<>();
    for (int id = first; id < threads.firstOfLaunch(launch + 1); ) {
      Threads.Place place = threads.place(id);
      Block block = new Block(place, grid);
      grid.blocks.add(block);
      grid.unfinished++;
      grid.untriggered++;
      clusters.computeIfAbsent(place.clusterId(), unused -> new ArrayList<>(1)).add(block);
      id = place.blockEnd();
    }
    // Blocks queue when they are ready, so those of one launch or of several get SMs in any order.
    for (List<Block> cluster : clusters.values()) {
      long due = grid.startedAt + world.delays.of(Delay.Kind.LATE_BLOCK, cluster.get(0).id);
      world.agenda.at(
          due,
          () -> {
            if (grid.host) {
              admit(cluster, due);
            } else {
              queues.get(grid.gpu).add(cluster);
              dispatch(grid.gpu, due);
            }
          });
    }
  }

  private void takeEnd(Grid grid, int launch) {
    BarrierPhases.Gathering end = --takers[launch] == 0 ? ends.remove(launch) : ends.get(launch);
    grid.gatherings.put(end.meeting, end);
  }

  private void dispatch(int gpu, long time) {
    Deque<List<Block>> queue = queues.get(gpu);
    while (!queue.isEmpty()
        && takenSlots[gpu] + queue.element().size() <= slotsOf(queue.element().get(0).grid)) {
      takenSlots[gpu] += queue.element().size();
      admit(queue.remove(), time);
    }
  }

  private int slotsOf(Grid grid) {
    return world.hardware.slots(layout.program.launches().get(grid.launch));
  }

  private void admit(List<Block> cluster, long time) {
    for (Block block : cluster) {
      Grid grid = block.grid;
      if (time > grid.startedAt) {
        world.tracer.span(block, TraceListener.Activity.QUEUED, grid.startedAt, time);
      }
      block.startedAt = Math.max(time, grid.startedAt) + world.timing.startOf(block);
      block.running = block.threads;
      resident.add(block);
      world.agenda.at(block.startedAt, () -> startThreads(block));
    }
  }

  private void startThreads(Block block) {
    for (int thread = block.id; thread < block.id + block.numbers; thread++) {
      ThreadState state = world.interpreter.start(thread);
      if (state != null) {
        Threads.Place place = threads.place(thread);
        // Only a hunt starts the lanes of a warp apart. Together, they use memory in its order.
        int unit = world.schedule.hunts() ? thread : block.id + place.thread() / Machine.WARP;
        long start =
            block.startedAt
                + SeededHash.upTo(
                    world.timing.noise(unit, -2), Timing.NS * world.hardware.barrierNs());
        SimulatedThread runner = new SimulatedThread(state, place, block, start);
        runner.drag = world.delays.of(Delay.Kind.STRAGGLER, thread) / DRAG;
        block.lanes.add(runner);
        world.agenda.book(runner, start);
      }
    }
  }

  /** Lets go of a block that has ended, with all its agents. */
  private void forget(Block block) {
    world.cells.forget(block);
    world.ordering.forget(block);
    block.lanes.clear();
    block.gatherings.clear();
    world.interpreter.release(block.id, block.numbers);
  }

  private void leave(Block block) {
    Grid grid = block.grid;
    resident.remove(block);
    world.tracer.left(block, block.endedAt);
    grid.endedAt = Math.max(grid.endedAt, Math.max(block.endedAt, block.settledAt));
    lastEnd = Math.max(lastEnd, grid.endedAt);
    if (!grid.host) {
      takenSlots[grid.gpu]--;
      dispatch(grid.gpu, block.endedAt);
    }
    trigger(block, block.endedAt);
    if (--grid.unfinished > 0) {
      return;
    }
    BarrierPhases.Gathering end = grid.gatherings.get(SyncPoint.endOf(threads, grid.launch));
    if (end != null && threads.usesProxies()) {
      for (Event arrival : end.arrivals) {
        if (threads.place(arrival.thread()).blockId() == arrival.thread()) {
          world.ordering.fencesBlock(boundary(end, arrival, Stamp.ENDED - 1));
        }
      }
      world.ordering.launchEnded(boundary(end, end.arrivals.get(0), Stamp.ENDED - 1));
    }
    ready.ended(grid.launch, grid.endedAt);
    grid.blocks.clear();
    grid.gatherings.clear();
    grid.departures.clear();
  }

  /**
   * A launch boundary as a fence in the block of an event. Whoever is after one of a launch's ends
   * is after them all, so any one thread can stand for the launch.
   */
  private static ClockedEvent boundary(BarrierPhases.Gathering ends, Event event, int step) {
    return new ClockedEvent(ends.arrivals.get(0).thread(), step, event, ends.clock(0), 0);
  }
}
