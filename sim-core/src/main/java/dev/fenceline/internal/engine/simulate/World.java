package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Assumption;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.ThreadState;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The parts of one run, which all need each other. */
@SuppressWarnings("NullAway.Init") // Each part only keeps the reference while it is being built.
final class World {
  final LaunchIndex layout;
  final Interpreter interpreter;
  final Hardware hardware;
  final Clock zero;
  final Log log;
  final Tracer tracer;
  final Agenda agenda = new Agenda();
  final Delays delays;
  final CrossProxyReads promises;
  final Timing timing;
  final Ordering ordering;
  final RaceDetector detector;
  final SimulatedMemory memory;
  final LateLoads lateLoads;
  final BarrierPhases gatherings;
  final Waits waits;
  final Launches launches;

  /** The first place at which each thing that limits the run's meaning happened. */
  final Map<Caveat.Reason, Point> caveats = new LinkedHashMap<>();

  World(
      LaunchIndex layout,
      Interpreter interpreter,
      Hardware hardware,
      Schedule schedule,
      Log log,
      Tracer tracer,
      CrossProxyReads.@Nullable Promise promise) {
    this.layout = layout;
    this.interpreter = interpreter;
    this.hardware = hardware;
    this.log = log;
    this.tracer = tracer;
    zero = Clock.zero(layout.threads.count());
    delays = new Delays(schedule, layout);
    promises = new CrossProxyReads(delays, log, promise);
    timing = new Timing(hardware, layout, agenda, schedule.seed());
    boolean byValue = interpreter.semantics().grants(Assumption.SAME_VALUE_RACES);
    Superseded superseded = new Superseded(layout, byValue);
    ordering = new Ordering(layout, superseded);
    detector =
        new RaceDetector(
            layout.threads, ordering, superseded, interpreter.semantics(), byValue, log, promises);
    memory = new SimulatedMemory(this, schedule.hunts());
    lateLoads = new LateLoads(this);
    gatherings = new BarrierPhases(this);
    waits = new Waits(this);
    launches = new Launches(this);
  }

  /** Moves a thread past a step, whose events are given with their values. */
  void advance(SimulatedThread runner, Event[] step) {
    int pass = runner.state.waitingSince();
    runner.state = interpreter.resumeStep(runner.state, step);
    if (runner.pending != null) {
      runner.pending.passed.add(step);
    }
    promises.passed(step);
    waits.moved(runner, pass);
    ThreadState agent = runner.state.forked();
    if (agent != null) {
      launches.fork(runner, agent);
    }
  }

  void caveat(Event event, Caveat.Reason reason) {
    caveats.putIfAbsent(reason, Point.of(event));
  }

  /** Lets go of a block that has ended, with all its agents. */
  void forget(Block block) {
    memory.forget(block);
    ordering.forget(block);
    block.lanes.clear();
    block.gatherings.clear();
    interpreter.release(block.id, block.numbers);
  }
}
