package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.order.LinkedClock;
import dev.fenceline.kernel.Proxy;

/** An event, and what is base-before it in other threads. */
class ClockedEvent extends Stamp {
  final Event event;
  final LinkedClock clock;
  private final long kind;

  ClockedEvent(Event event, LinkedClock clock, long kind) {
    this(event.thread(), event.step(), event, clock, kind);
  }

  /** An event that stands for another step, as one thread's end stands for its whole launch's. */
  ClockedEvent(int thread, int step, Event event, LinkedClock clock, long kind) {
    super(
        thread,
        step,
        event.pc(),
        event.isAccess() ? event.access().region() : -1,
        !event.isAccess()
            || (event.access().mode().proxy() == Proxy.GENERIC && event.tensorCore() == null));
    this.event = event;
    this.clock = clock;
    this.kind = kind;
  }

  @Override
  final long kind() {
    return kind;
  }

  @Override
  final ClockedEvent inFull(ClockedEvent neighbour) {
    return this;
  }
}
