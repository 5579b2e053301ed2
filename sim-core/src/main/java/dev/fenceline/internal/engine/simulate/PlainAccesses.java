package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.kernel.Proxy;

/**
 * Performs the accesses that make up most of a large run: plain ones that are ordered after all
 * that they conflict with. Such a load takes the last store whatever the timing, so the cells need
 * no history. Any other access is left to {@link SimulatedMemory}.
 */
@SuppressWarnings("ReferenceEquality") // The cells of a vector share their stores and loads.
final class PlainAccesses {
  private final World world;
  private final Waits waits;
  private final Stepper stepper;
  private final boolean possible;

  PlainAccesses(World world, Waits waits, Stepper stepper) {
    this.world = world;
    this.waits = waits;
    this.stepper = stepper;
    // A litmus test asks for the last writes.
    possible = !world.needsValues && !Goal.of(world.layout.program).needsEveryOutcome();
  }

  /**
   * Performs a thread's next instruction, which is an access, or does nothing and returns false.
   */
  boolean perform(SimulatedThread runner) {
    Event[] events = runner.state.step();
    Action.Access access = events[0].access();
    if (!possible
        || access.role() != Action.Role.PLAIN
        || access.mode().order().isStrong()
        || access.mode().isVolatile()
        || access.mode().proxy() != Proxy.GENERIC
        || access.mode().tensorCore() != null
        || runner.isAgent
        || runner.state.waitingSince() >= 0
        || world.promises.concerns(events[0])) {
      return false;
    }
    CellTable.Page page = world.cells.pageOf(runner, access);
    if (!isOrdered(runner, events, page)) {
      return false;
    }
    if (access.writes()) {
      store(runner, events, page);
    } else {
      load(runner, events, page);
    }
    return true;
  }

  private boolean isOrdered(SimulatedThread runner, Event[] events, CellTable.Page page) {
    PlainStore knownStore = null;
    PlainLoad knownLoads = null;
    for (Event event : events) {
      Action.Access access = event.access();
      int slot = page.slotOf(access.cell());
      Delay.Kind late = access.writes() ? Delay.Kind.LATE_STORE : Delay.Kind.LATE_LOAD;
      if (slot < 0
          || access.spansCells()
          || event.taint() != null
          || world.delays.has(late, runner, event)) {
        return false;
      }
      PlainStore store = page.store(slot);
      if (store == null
          ? !access.writes()
              && (page.home == Cell.SHARED || Misuses.needsWrite(world.layout.threads, event))
          : store != knownStore && !isBefore(store, runner, access)) {
        return false;
      }
      knownStore = store;
      PlainLoad loads = access.writes() ? page.loads(slot) : null;
      for (PlainLoad load = loads; load != null && load != knownLoads; load = load.older) {
        if (!isBefore(load, runner, access)) {
          return false;
        }
      }
      knownLoads = loads;
    }
    return true;
  }

  private static boolean isBefore(Stamp earlier, SimulatedThread runner, Action.Access access) {
    return earlier.region == access.region()
        && (earlier.thread == runner.thread || runner.clock.knows(earlier.thread, earlier.step));
  }

  private void load(SimulatedThread runner, Event[] events, CellTable.Page page) {
    world.timing.load(runner, page.home, events[0]);
    Event[] taken = new Event[events.length];
    PlainLoad before = null;
    PlainLoad after = null;
    for (int part = 0; part < events.length; part++) {
      Action.Access access = events[part].access();
      int slot = page.slotOf(access.cell());
      PlainStore source = page.store(slot);
      taken[part] = events[part].withValue(source == null ? access.initial() : page.value(slot));
      world.log.readOf(taken[part], source, runner.time);
      waits.read(runner, taken[part], null);
      if (after == null || page.loads(slot) != before) {
        before = page.loads(slot);
        after = PlainLoad.add(events[part], before, world.superseded);
      }
      page.setLoads(slot, after);
    }
    stepper.advance(runner, taken);
  }

  private void store(SimulatedThread runner, Event[] events, CellTable.Page page) {
    Timing timing = world.timing;
    long sent = timing.store(runner, page.home, events[0]);
    long noise = timing.noise(runner.thread, runner.occasion(events[0]));
    long landsAt = timing.landing(runner, page.home, sent, noise);
    for (Event event : events) {
      PlainStore previous = page.store(page.slotOf(event.access().cell()));
      landsAt = Math.max(landsAt, previous == null ? 0 : previous.landsAt);
    }
    timing.awaitAcknowledgement(runner, page.home, landsAt, 0);
    PlainStore store =
        new PlainStore(events[0], world.cells.nextWrite(), runner.time, landsAt, noise);
    for (Event event : events) {
      int slot = page.slotOf(event.access().cell());
      world.log.store(event, store, page.store(slot), runner.time);
      page.add(slot, store, event.value());
    }
    runner.writes++;
    stepper.advance(runner, events);
  }
}
