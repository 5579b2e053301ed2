package dev.fenceline.internal.engine.simulate;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.TraceListener;
import dev.fenceline.internal.engine.EffectCollector;
import dev.fenceline.internal.engine.FinalState;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.AccessPartition;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.Restart;
import dev.fenceline.internal.interpreter.Semantics;
import dev.fenceline.internal.interpreter.VolatileWords;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Threads;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Plays schedules, one at a time. A run owes nothing to those before it but staged code. */
final class Replayer {
  private static final int MOST_FORKS = 1024;

  private final LaunchIndexes layouts;
  private final Setup setup;
  private final Map<Integer, Interpreter> interpreters = new HashMap<>();
  private final boolean stopsEarly;
  private int forksEach;
  private @Nullable Schedule last;
  private CrossProxyReads.@Nullable Promise promise;

  /** Plays each run to its end. */
  Replayer(LaunchIndexes layouts, Setup setup) {
    this(layouts, setup, false);
  }

  /** Ends a large run soon after its first suspect. */
  static Replayer stoppingEarly(LaunchIndexes layouts, Setup setup) {
    // Under an assumption about flags, a later poll can change what an earlier access meant.
    return new Replayer(
        layouts,
        setup,
        setup.grants().stream()
            .map(Grant::assumption)
            .noneMatch(Set.of(Assumption.PLAIN_FLAGS, Assumption.FLAGS_RELEASE)::contains));
  }

  private Replayer(LaunchIndexes layouts, Setup setup, boolean stopsEarly) {
    this.stopsEarly = stopsEarly;
    this.layouts = layouts;
    this.setup = setup;
  }

  RawRun play(Schedule schedule) {
    return play(schedule, TraceListener.NONE);
  }

  /** Starts the run again until it has learnt how to cut memory and how many agents it needs. */
  RawRun play(Schedule schedule, TraceListener listener) {
    last = schedule;
    forksEach = 1;
    interpreter().cells().forgetLessons();
    boolean mayPromise = true;
    promise = null;
    while (true) {
      Tracer tracer =
          new Tracer(layouts.withRoomFor(forksEach), !listener.equals(TraceListener.NONE));
      try {
        World world = world(schedule, new Log(), tracer);
        RawRun played = new Engine(world, stopsEarly()).run();
        // The axioms must see a promise together with its write.
        boolean small = played.log().size() < FindingConfirmer.WHOLE_RUN;
        VolatileWords volatiles = interpreter().cells().volatiles();
        if (volatiles.mustSeparate(interpreter().threads().program().grounds())) {
          volatiles.separate();
          promise = null;
        } else if (interpreter().cells().wasContradicted()) {
          promise = null;
        } else if (promise != null && !(small && world.promises.isKept())) {
          promise = null;
          mayPromise = false;
        } else if (mayPromise && small && world.promises.wanted() != null) {
          promise = world.promises.wanted();
        } else {
          tracer.tell(listener);
          return played;
        }
      } catch (Restart restart) {
        promise = null;
        if (restart.reason() == Restart.Reason.MORE_AGENTS) {
          makeRoomForAgents();
        }
      }
    }
  }

  /** Plays a run again for a log that records it, until that is full. */
  RawRun record(Schedule schedule, Log log) {
    if (!schedule.equals(last)) {
      play(schedule);
    }
    Tracer none = new Tracer(layouts.withRoomFor(forksEach), false);
    return new Engine(world(schedule, log, none), stopsEarly()).run();
  }

  /** Plays the last run again, and tells what it does to memory. */
  void replayFor(EffectCollector effects) {
    Map<Long, Event> stores = new LinkedHashMap<>();
    Log log =
        new Log(
            Long.MAX_VALUE,
            event -> {
              if (event.isAccess()) {
                effects.accessed(event);
              }
              if (event.isWrite()) {
                stores.put(event.access().cell(), event);
              }
              return false;
            });
    World world =
        world(requireNonNull(last), log, new Tracer(layouts.withRoomFor(forksEach), false));
    if (new Engine(world, false).run().result().end() == RunResult.End.FINISHED) {
      List<List<Event>> lastWrites = new ArrayList<>();
      stores.forEach(
          (cell, store) -> {
            List<Event> inOrder = world.cells.lastWrite(cell);
            lastWrites.add(inOrder.isEmpty() ? List.of(store) : inOrder);
          });
      effects.finished(new FinalState(lastWrites, picked -> true));
    }
  }

  /** What the instructions of the last run meant. */
  Semantics semantics() {
    return interpreter().semantics();
  }

  /** A later test can show that what raced as volatile data is a flag. */
  private boolean stopsEarly() {
    return stopsEarly && !interpreter().cells().volatiles().areSeparated();
  }

  private World world(Schedule schedule, Log log, Tracer tracer) {
    interpreter().cells().startAgain();
    return new World(
        layouts.withRoomFor(forksEach),
        interpreter(),
        setup.hardware(),
        schedule,
        log,
        tracer,
        promise);
  }

  private void makeRoomForAgents() {
    if (forksEach == MOST_FORKS) {
      throw new BadInputException(
          "one instruction of a thread starts asynchronous work more than "
              + MOST_FORKS
              + " times, which is the limit; use a smaller size");
    }
    forksEach *= 2;
    interpreter().cells().forgetLessons();
  }

  private Interpreter interpreter() {
    return interpreters.computeIfAbsent(
        forksEach,
        forks -> {
          Threads threads = layouts.withRoomFor(forks).threads;
          return new Interpreter(
              threads,
              Semantics.forgetful(threads, setup.model(), setup.grants()),
              AccessPartition.learningFast(threads.program().regions()),
              Interpreter.NO_BOUND,
              new Budget(setup.expired(), Long.MAX_VALUE));
        });
  }
}
