package dev.fenceline.internal.engine.simulate;

import static dev.fenceline.internal.program.Machine.WARP;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.engine.Ending;
import dev.fenceline.internal.engine.Outcomes;
import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.model.Indivisibility;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.model.ProxyRule;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One run: takes turns off the agenda, and performs each thread's instructions. */
final class Engine {
  /** From this many events, it is worth ending a run that has a suspect. */
  private static final int LARGE = 1_000_000;

  private final World world;
  private final Schedule schedule;
  private final Waits waits;
  private final Stepper stepper;
  private final LateLoads lateLoads;
  private final SimulatedMemory memory;
  private final PlainAccesses plainAccesses;
  private final BarrierPhases gatherings;
  private final Launches launches;
  private final @Nullable Outcomes outcomes;

  /** The last states of a litmus test's threads. */
  private final List<ThreadState> ended = new ArrayList<>();

  private final boolean stopsEarly;
  private boolean stopped;
  private boolean clashed;
  private long fences;
  private long assertions;

  /** With {@code stopsEarly}, a large run ends soon after its first suspect. */
  Engine(World world, boolean stopsEarly) {
    this.stopsEarly = stopsEarly;
    this.world = world;
    schedule = world.schedule;
    waits = new Waits(world);
    stepper = new Stepper(world, waits);
    lateLoads = new LateLoads(world);
    memory = new SimulatedMemory(world, waits, stepper, lateLoads);
    plainAccesses = new PlainAccesses(world, waits, stepper);
    gatherings = new BarrierPhases(world, waits, stepper);
    launches = new Launches(world);
    outcomes = Outcomes.of(world.interpreter);
  }

  RawRun run() {
    boolean whole;
    try {
      launches.start();
      whole = drain();
      while (whole && waits.giveLastChance()) {
        whole = drain();
      }
    } catch (Budget.Spent spent) {
      whole = false;
    }
    return finish(whole);
  }

  private boolean drain() {
    for (SimulatedThread runner = world.agenda.next();
        runner != null;
        runner = world.agenda.next()) {
      stopped = stopsEarly && world.log.size() > LARGE && !world.detector.suspects().isEmpty();
      if (stopped || world.log.isFull()) {
        return false;
      }
      waits.wake(runner);
      takeTurn(runner);
      if (!runner.block.parked.isEmpty()) {
        accessLine(runner.block, runner.warp);
      }
    }
    return true;
  }

  private void takeTurn(SimulatedThread runner) {
    while (true) {
      world.interpreter.budget().tick();
      if (!lateLoads.settle(runner)) {
        break;
      }
      if (!runner.state.isRunning()) {
        stop(runner);
        return;
      }
      Event event = runner.state.next();
      if (runner.stalledFor != event.index()) {
        runner.stalledFor = event.index();
        boolean waits = event.action() instanceof Action.Wait || Waits.hasFailed(runner);
        long pause = waits ? 0 : world.delays.of(Delay.Kind.PAUSE, runner, event) + lateWait(event);
        runner.time += pause;
        runner.time = readyAt(runner, event);
        if (!world.agenda.isFirst(runner) && (pause > 0 || !mayRunAhead(runner, event))) {
          break;
        }
      }
      if (!perform(runner, event)) {
        return;
      }
      runner.time += Timing.NS * world.hardware.issueNs() + runner.drag;
      if (world.log.isFull()) {
        break;
      }
    }
    world.agenda.book(runner, runner.time);
  }

  /** A whole role of a pipeline falls behind, which delays of single threads seldom make it do. */
  private long lateWait(Event event) {
    Threads threads = world.layout.threads;
    return threads.usesTransfers()
            && event.isRead()
            && threads.instruction(event.thread(), event.pc()) instanceof Instruction.TestPhase
        ? world.delays.of(Delay.Kind.LATE_WAIT, threads.place(event.thread()).blockId(), event.pc())
        : 0;
  }

  /**
   * When a plain access is performed matters only if it races, and the race is found either way. So
   * a thread makes them in one turn, each at its own time, which spares a large run most of its
   * turns and lets threads end one by one instead of holding their registers all at once. A barrier
   * only notes the time of each arrival.
   */
  private static boolean mayRunAhead(SimulatedThread runner, Event event) {
    return runner.drag == 0
        && runner.state.loopHead() < 0
        && (event.isAccess()
            ? !event.access().mode().order().isStrong()
            : ProxyRule.isLaunchBoundary(event) || event.meets(SyncPoint.Kind.BARRIER));
  }

  /** When an instruction can take effect: its inputs have come, and any fence in it is complete. */
  private long readyAt(SimulatedThread runner, Event event) {
    if (event.action() instanceof Action.Wait && runner.gathering != null) {
      return runner.time;
    }

    Order order = MoralStrength.order(event);
    boolean fence = event.action() instanceof Action.Fence;
    if (fence || releases(runner, event)) {
      long done =
          world.timing.fence(runner, fence ? order : Order.RELEASE, MoralStrength.scope(event));
      world.tracer.during(runner.block.fences, runner.time, done);
      return done;
    }
    boolean independent =
        event.isAccess()
            && event.data().isEmpty()
            && event.address().isEmpty()
            && event.control().isEmpty();
    return independent ? runner.time : Math.max(runner.time, runner.loadedAt);
  }

  /** An atomic's release is in its write, which is not known until it has read. */
  private boolean releases(SimulatedThread runner, Event event) {
    if (event.isRead() && event.access().role() != Action.Role.PLAIN) {
      return world.layout.threads.place(runner.thread).code().instructions().get(event.pc())
              instanceof Instruction.Atomic atomic
          && atomic.mode().order().releases();
    }
    return MoralStrength.order(event).releases();
  }

  /** Returns false if the thread has to wait for others. */
  private boolean perform(SimulatedThread runner, Event event) {
    Action action = event.action();
    if (action instanceof Action.Access access) {
      if (access.unit() == Indivisibility.LINE && !runner.isAgent) {
        runner.block.parked.add(runner);
        return false;
      }
      if (!plainAccesses.perform(runner)) {
        memory.access(List.of(runner));
      }
    } else if (action instanceof Action.Wait wait) {
      boolean passed = gatherings.pass(runner, event, wait);
      if (passed && wait.meeting().kind() == SyncPoint.Kind.LAUNCH) {
        launches.passed(runner, wait.meeting());
      }
      if (!passed && runner.block.sharesCode && wait.meeting().kind() == SyncPoint.Kind.BARRIER) {
        // Most threads of a large run wait at once. Liveness is worth finding for shared code.
        world.interpreter.dropDeadRegisters(runner.state);
      }
      return passed;
    } else if (action instanceof Action.Arrive arrive) {
      runner.votedAt = arrive.meeting().ordersMemory() ? runner.votedAt : event.index();
      if (!gatherings.arrive(runner, arrive)) {
        clashed = true;
        return false;
      }
      if (arrive.meeting().kind() == SyncPoint.Kind.TRIGGER) {
        launches.trigger(runner.block, runner.time);
      }
      ThreadState agent = runner.state.forked();
      if (agent != null) {
        launches.fork(runner, agent);
      }
    } else {
      Event done = performAlone(runner, event);
      world.log.add(done, runner.time);
      if (action instanceof Action.Fault fault) {
        world.detector.fault(world.ordering.act(runner, event), fault.kind());
      }
      stepper.advance(runner, new Event[] {done});
    }
    return true;
  }

  private Event performAlone(SimulatedThread runner, Event event) {
    if (event.action() instanceof Action.Fence fence) {
      fences++;
      world.ordering.fence(runner, event, fence);
    } else if (event.action() instanceof Action.RestrictedFence fence) {
      world.ordering.restrictedFence(runner, event, fence);
    } else if (ProxyRule.isProxyFence(event)) {
      fences++;
      world.ordering.proxyFence(runner, event);
    } else if (event.action() instanceof Action.Choice choice && schedule.hunts()) {
      // Option 0 is the ordinary course: no time-out, and no failed transfer.
      return event.withValue(
          SeededHash.upTo(
              world.timing.noise(runner.thread, SeededHash.mix(event.pc(), runner.choices++)),
              choice.options() - 1));
    }
    return event;
  }

  /** A warp accesses a line at once, when none of its other lanes can still join in. */
  private void accessLine(Block block, int warp) {
    List<SimulatedThread> lanes =
        block.lanes.subList(warp * WARP, Math.min(block.lanes.size(), (warp + 1) * WARP));
    List<SimulatedThread> parked = lanes.stream().filter(block.parked::contains).toList();
    if (parked.isEmpty() || lanes.stream().anyMatch(lane -> lane.turn != null)) {
      return;
    }
    block.parked.removeAll(parked);
    long time = parked.stream().mapToLong(lane -> lane.time).max().orElseThrow();
    parked.forEach(lane -> lane.time = Math.max(time, world.agenda.now()));
    memory.access(parked);
    parked.forEach(
        lane -> world.agenda.book(lane, lane.time + Timing.NS * world.hardware.issueNs()));
  }

  private void stop(SimulatedThread runner) {
    if (runner.state.status() == ThreadState.Status.SPINNING) {
      waits.sleep(runner);
    } else if (runner.state.status() == ThreadState.Status.RUNAWAY) {
      world.caveats.putIfAbsent(
          Caveat.Reason.ENDLESS_LOOP, new Point(runner.thread, runner.state.pc()));
    } else if (runner.state.hasGivenUp()) {
      world.caveats.putIfAbsent(Caveat.Reason.GAVE_UP, new Point(runner.thread, runner.state.pc()));
    } else if (runner.state.status() == ThreadState.Status.DONE) {
      assertions += runner.state.checks();
      if (outcomes != null) {
        ended.add(runner.state);
      }

      runner.done = true;
      // Its block may stay for long.
      runner.state = runner.state.withoutRegisters();
      launches.ended(runner);
    }
  }

  private RawRun finish(boolean whole) {
    List<SimulatedThread> live = launches.live().stream().filter(runner -> !runner.done).toList();
    // A run that is cut may leave a thread in the middle of a step.
    Ending ending =
        new Ending(
            whole
                ? Stream.concat(ended.stream(), live.stream().map(runner -> runner.state)).toList()
                : List.of());
    List<Integer> queued = launches.queued();
    RunResult.End end =
        switch (!whole || !world.caveats.isEmpty()
            ? Ending.Kind.CUT
            : clashed ? Ending.Kind.TRAPPED : ending.kind()) {
          case FINISHED -> queued.isEmpty() ? RunResult.End.FINISHED : RunResult.End.HUNG;
          case BLOCKED -> RunResult.End.HUNG;
          case TRAPPED -> RunResult.End.TRAPPED;
          case CUT ->
              stopped && world.caveats.isEmpty() ? RunResult.End.STOPPED : RunResult.End.CUT;
        };
    if (end == RunResult.End.FINISHED) {
      gatherings.unawaited().forEach(start -> world.detector.fault(start, FindingKind.MISUSE));
    }
    List<Suspect> suspects = new ArrayList<>(world.detector.suspects());
    if (end == RunResult.End.HUNG) {
      suspects.add(new Suspect(FindingKind.HANG, List.of(), 0, world.log.size()));
    }
    List<List<Long>> outcome = new ArrayList<>();
    if (outcomes != null && end == RunResult.End.FINISHED) {
      outcomes.forEach(ending, world.cells::lastWrite, (values, picked) -> outcome.add(values));
    }
    long last =
        Math.max(
            launches.lastEnd(), live.stream().mapToLong(runner -> runner.time).max().orElse(0));
    long time = waits.finish(last, end == RunResult.End.HUNG);
    List<RunResult.LaunchTime> times = launches.finish(time);
    RunResult.Counts counts =
        new RunResult.Counts(
            world.log.size(),
            world.timing.messages,
            world.timing.bytes,
            fences,
            assertions + live.stream().mapToLong(runner -> runner.state.checks()).sum());
    RunResult result =
        new RunResult(
            world.layout.threads,
            schedule,
            end,
            List.of(),
            List.of(),
            List.of(),
            time / Timing.NS,
            ranks(times),
            times,
            List.of(),
            counts,
            SeededHash.mix(world.log.hash(), time),
            outcome.isEmpty() ? null : outcome.get(0));
    return new RawRun(
        result,
        suspects,
        ending,
        queued,
        launches.held(),
        waits.expired(),
        world.caveats,
        world.delays.taken(),
        world.log);
  }

  private List<RunResult.RankTime> ranks(List<RunResult.LaunchTime> times) {
    long[] ends = new long[world.layout.gpus()];
    long[] waits = new long[ends.length];
    for (RunResult.LaunchTime launch : times) {
      int gpu = world.layout.program.launches().get(launch.launch()).gpu();
      ends[gpu] = Math.max(ends[gpu], launch.endNs());
      waits[gpu] += launch.waitingNs();
    }
    return IntStream.range(0, ends.length)
        .mapToObj(gpu -> new RunResult.RankTime(gpu, ends[gpu], waits[gpu]))
        .toList();
  }
}
