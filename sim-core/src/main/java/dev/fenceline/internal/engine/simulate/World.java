package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.program.Assumption;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What the parts of one run share: its time, its memory, its order and its findings. */
final class World {
  final LaunchIndex layout;
  final Interpreter interpreter;
  final Hardware hardware;
  final Schedule schedule;
  final Log log;
  final Tracer tracer;
  final Agenda agenda = new Agenda();
  final Delays delays;
  final CrossProxyReads promises;
  final Timing timing;
  final Superseded superseded;
  final Ordering ordering;
  final RaceDetector detector;
  final CellTable cells;

  /** Whether a race may be excused by the values of its accesses. */
  final boolean needsValues;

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
    this.schedule = schedule;
    this.log = log;
    this.tracer = tracer;
    delays = new Delays(schedule, layout);
    promises = new CrossProxyReads(delays, log, promise);
    timing = new Timing(hardware, layout, agenda, schedule.seed());
    needsValues = interpreter.semantics().grants(Assumption.SAME_VALUE_RACES);
    superseded = new Superseded(layout, needsValues);
    ordering = new Ordering(layout, superseded);
    detector =
        new RaceDetector(
            layout.threads,
            ordering,
            superseded,
            interpreter.semantics(),
            needsValues,
            log,
            promises);
    cells = new CellTable(layout.threads, interpreter.cells());
  }

  void caveat(Event event, Caveat.Reason reason) {
    caveats.putIfAbsent(reason, Point.of(event));
  }
}
