package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import org.jspecify.annotations.Nullable;

/**
 * Lets a plain load take a later write through another proxy, which no fence keeps from it. The
 * load is long past by then, so the run is played again with the value promised, and that second
 * run counts only if the write comes and nothing but an assertion used the value.
 */
final class CrossProxyReads {
  /** The value that the load of a cell at some step of a thread is to take. */
  record Promise(int thread, int step, long cell, long value) {}

  private final Delays delays;
  private final Log log;
  private final @Nullable Promise given;
  private @Nullable Promise wanted;
  private @Nullable Event load;
  private int logged;
  private boolean came;
  private boolean used;

  CrossProxyReads(Delays delays, Log log, @Nullable Promise given) {
    this.delays = delays;
    this.log = log;
    this.given = given;
  }

  /** What a second run could promise. */
  @Nullable Promise wanted() {
    return wanted;
  }

  boolean isKept() {
    return came && !used;
  }

  /** Whether a step is the load that has a promise. */
  boolean concerns(Event step) {
    return given != null && given.thread() == step.thread() && given.step() == step.step();
  }

  /** Logs a load with the promised value and returns it; null for any other load. */
  @Nullable Event take(SimulatedThread runner, Event read) {
    if (given == null
        || !isOf(given, read.thread(), read.step(), read)
        || read.access().spansCells()
        || runner.state.loopHead() >= 0) {
      return null;
    }
    delays.of(Delay.Kind.OVERTAKEN_LOAD, read.thread(), read.pc());
    load = read.withValue(given.value());
    logged = log.read(load, null, runner.time);
    return load;
  }

  /** Looks at a write that races with an earlier read. */
  void raced(Stamp read, Write write) {
    if (!read.isPlain() || !read.isLinkedTo(write)) {
      return;
    }
    if (given == null) {
      if (wanted == null && delays.of(Delay.Kind.OVERTAKEN_LOAD, read.thread, read.pc) > 0) {
        wanted = new Promise(read.thread, read.step, write.event.access().cell(), write.value);
      }
    } else if (load != null
        && !came
        && isOf(given, read.thread, read.step, write.event)
        && write.value == given.value()) {
      came = true;
      log.retake(logged, load, write);
    }
  }

  /** Looks at the events of a step that a thread has made. */
  void passed(Event[] step) {
    if (load != null && load.thread() == step[0].thread()) {
      for (Event event : step) {
        boolean watches = event.action() instanceof Action.Fault && event.control().isEmpty();
        // An agent would get a copy of the registers.
        used |= (LateLoads.dependsOn(event, load) && !watches) || event.meets(SyncPoint.Kind.FORK);
      }
    }
  }

  private static boolean isOf(Promise promise, int thread, int step, Event access) {
    return promise.thread() == thread
        && promise.step() == step
        && promise.cell() == access.access().cell();
  }
}
