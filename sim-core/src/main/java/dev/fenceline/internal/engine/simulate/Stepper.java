package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.execution.Event;

/** Moves threads past the steps that they have performed. */
final class Stepper {
  private final World world;
  private final Waits waits;

  Stepper(World world, Waits waits) {
    this.world = world;
    this.waits = waits;
  }

  /** The step's events are given with their values. */
  void advance(SimulatedThread runner, Event[] step) {
    int pass = runner.state.waitingSince();
    if (runner.pending == null) {
      world.interpreter.resumeInPlace(runner.state, step);
    } else {
      // A pending load holds an earlier state.
      runner.state = world.interpreter.resumeStep(runner.state, step);
      runner.pending.passed.add(step);
    }
    world.promises.passed(step);
    waits.moved(runner, pass);
  }
}
