package dev.fenceline.internal.engine.simulate;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.confirm.RecordedRun;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.PhaseNotes;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.model.MoralStrength;
import dev.fenceline.internal.order.LinkedClock;
import it.unimi.dsi.fastutil.longs.Long2LongMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Performs accesses. Timing says which write a read would find and where a write would land; the
 * clocks then move either on as far as the model demands.
 */
final class SimulatedMemory {
  private static final int SURELY_STALE = 64;

  /**
   * How many writes of a cell can be read at most, and how many stay readable once all see them.
   */
  private static final int MOST_RECENT = 16;

  private static final int RECENT_WHEN_HUNTING = 4;

  /** The cells of one load, and the position that it takes in each. */
  private static final class Plan {
    final SimulatedThread runner;
    final Event[] events;
    final Cell[] cells;
    final int[] positions;

    Plan(SimulatedThread runner) {
      this.runner = runner;
      events = runner.state.step();
      cells = new Cell[events.length];
      positions = new int[events.length];
    }
  }

  private final World world;
  private final Waits waits;
  private final Stepper stepper;
  private final LateLoads lateLoads;
  private final boolean sequential;
  private final boolean hunts;
  private long wholes;

  SimulatedMemory(World world, Waits waits, Stepper stepper, LateLoads lateLoads) {
    this.world = world;
    this.waits = waits;
    this.stepper = stepper;
    this.lateLoads = lateLoads;
    sequential = world.interpreter.semantics().model() == MemoryModel.SC;
    hunts = world.schedule.hunts();
  }

  /** Performs the next instruction of some threads, which is an access, all in one instant. */
  void access(List<SimulatedThread> runners) {
    List<Plan> loads = new ArrayList<>(runners.size());
    wholes++;
    for (SimulatedThread runner : runners) {
      Event first = runner.state.next();
      if (first.isWrite()) {
        store(runner, null);
      } else if (first.access().role() != Action.Role.PLAIN) {
        atomic(runner);
      } else {
        loads.add(new Plan(runner));
      }
    }
    boolean spans = false;
    for (Plan load : loads) {
      choose(load);
      spans |= load.events[0].access().spansCells();
    }
    if (spans) {
      keepWhole(loads);
    }
    for (Plan load : loads) {
      load(load);
    }
  }

  private void choose(Plan load) {
    SimulatedThread runner = load.runner;
    for (int part = 0; part < load.events.length; part++) {
      Event event = load.events[part];
      Cell cell = world.cells.inFull(runner, event.access());
      load.cells[part] = cell;
      boolean atomic = event.access().role() != Action.Role.PLAIN;
      // No clock tells whether a chain of events leads from a note, so its time in this run
      // decides.
      if (sequential
          || Waits.mustSeeAll(runner)
          || (atomic && event.access().spansCells())
          || PhaseNotes.isNote(world.layout.threads, event)) {
        load.positions[part] = cell.last();
        continue;
      }
      int position = world.timing.visible(runner, cell);
      if (position == cell.last() && !hunts) {
        load.positions[part] = position;
        continue;
      }
      ClockedEvent read = world.ordering.act(runner, event);
      int floor = floor(cell, read, atomic);
      position = Math.max(floor, position);
      if (position > floor
          && !Waits.hasFailed(runner)
          && world.delays.of(Delay.Kind.STALE_LOAD, runner, event) > 0
          && staysStale(runner)) {
        position = floor;
      }
      load.positions[part] = atomic ? pastAtomics(cell, position, read) : position;
    }
  }

  /**
   * A loop that is no plain wait must see a store in the end too, however often its load is
   * delayed.
   */
  private static boolean staysStale(SimulatedThread runner) {
    return ++runner.staleLoads <= SURELY_STALE
        || (SeededHash.mix(runner.thread, runner.staleLoads) & 7) != 0;
  }

  /**
   * The position of the last write that is causally before an access. For one that writes, proxies
   * are ignored, so that coherence order never goes against base causality.
   */
  private int floor(Cell cell, ClockedEvent access, boolean writing) {
    int position = cell.last();
    while (position > cell.oldest) {
      Write write = cell.get(position);
      if (writing
          ? world.ordering.mayBeSeenBy(write, access)
          : world.ordering.isSeenBy(write, access)) {
        break;
      }
      position--;
    }
    return position;
  }

  /** The first position from a given one after which a write splits no morally strong atomic. */
  private int pastAtomics(Cell cell, int from, ClockedEvent access) {
    int position = from;
    for (int later = from + 1; later <= cell.last(); later++) {
      Write atomic = cell.get(later);
      if (atomic.sourceNumber >= 0
          && world.ordering.morallyStrong(atomic, access)
          && cell.recent().subList(position + 1, later).stream()
              .noneMatch(write -> write.number == atomic.sourceNumber)) {
        position = later;
      }
    }
    return position;
  }

  /**
   * Writes that must not tear go to the end of all their cells at once. So a unit of a load is
   * whole if, having seen one of them, it sees all those before it too.
   */
  private static void keepWhole(List<Plan> loads) {
    Long2LongMap newest = new Long2LongOpenHashMap();
    for (Plan load : loads) {
      for (int part = 0; part < load.events.length; part++) {
        Write source = load.cells[part].at(load.positions[part]);
        if (source != null) {
          newest.mergeLong(unitOf(load.events[part]), source.whole, Math::max);
        }
      }
    }
    for (Plan load : loads) {
      for (int part = 0; part < load.events.length; part++) {
        Cell cell = load.cells[part];
        for (int later = load.positions[part] + 1; later <= cell.last(); later++) {
          long whole = cell.get(later).whole;
          if (whole > 0 && whole <= newest.get(unitOf(load.events[part]))) {
            load.positions[part] = later;
          }
        }
      }
    }
  }

  private static long unitOf(Event event) {
    return event.access().cell() / event.access().unit() * event.access().unit();
  }

  /** Returns the reads, which for an atomic are yet to be looked at for races. */
  private ClockedEvent[] load(Plan load) {
    SimulatedThread runner = load.runner;

    world.timing.load(runner, load.cells[0].home, load.events[0]);
    Event[] taken = new Event[load.events.length];
    ClockedEvent[] reads = new ClockedEvent[taken.length];
    Stamp remembered = null;
    LinkedClock before = runner.clock;
    for (int part = 0; part < taken.length; part++) {
      Cell cell = load.cells[part];
      Event event = load.events[part];
      Write source = cell.at(load.positions[part]);
      boolean unwritten =
          source == null
              && (cell.home == Cell.SHARED || Misuses.needsWrite(world.layout.threads, event));
      Event promised = unwritten ? null : world.promises.take(runner, event);
      taken[part] =
          promised != null
              ? promised
              : Misuses.taking(world.layout.threads, event, source == null ? null : source.event);
      int logged =
          promised != null
              ? RecordedRun.LEFT_OUT
              : world.log.read(taken[part], source, runner.time);
      // The elements of a vector are unordered, so none gains from what another acquires.
      LinkedClock gained = runner.clock;
      runner.clock = before;
      ClockedEvent issued = world.ordering.act(runner, taken[part]);
      reads[part] = world.ordering.read(runner, issued, source);
      runner.clock = part == 0 ? runner.clock : gained.join(runner.clock, world.ordering.cache);
      cell.readCount++;
      if (unwritten && Misuses.failsUnwritten(world.layout.threads, event)) {
        world.detector.fault(reads[part], FindingKind.MISUSE);
      }
      waits.read(runner, taken[part], source);
      if (event.access().role() == Action.Role.PLAIN) {
        // What an acquire gains is a clock of its own, too large to keep for every flag.
        remembered = world.detector.remembered(issued, remembered);
        world.detector.read(cell, reads[part], remembered);
        if (promised == null) {
          lateLoads.offer(runner, cell, reads[part], source, logged);
        }
      }
    }
    if (MoralStrength.order(taken[0]).acquires()) {
      runner.time = runner.loadedAt;
    }
    stepper.advance(runner, taken);
    return reads;
  }

  private void atomic(SimulatedThread runner) {
    Plan plan = new Plan(runner);
    long issued = runner.time;
    long loadedAt = runner.loadedAt;
    choose(plan);
    ClockedEvent[] reads = load(plan);
    if (plan.events[0].access().role() == Action.Role.REDUCTION) {
      runner.loadedAt = loadedAt;
    }
    if (runner.state.isMidAtomic()) {
      long answered = runner.time;
      runner.time = issued;
      store(runner, plan);
      runner.time = answered;
      return;
    }
    for (int part = 0; part < reads.length; part++) {
      world.detector.read(plan.cells[part], reads[part], reads[part]);
    }
  }

  /** Performs a store or, given its read, the write of an atomic. */
  private void store(SimulatedThread runner, @Nullable Plan read) {
    Event[] events = runner.state.step();
    long sent = 0;
    if (MoralStrength.order(events[0]).releases()) {
      runner.clock = world.ordering.publish(runner);
    }
    for (int part = 0; part < events.length; part++) {
      Event event = events[part];
      Cell cell = world.cells.inFull(runner, event.access());
      sent = part == 0 ? world.timing.store(runner, cell.home, event) : sent;
      Write write = new Write(event, runner.clock, world.ordering.kindOf(event));
      write.number = world.cells.nextWrite();
      write.chain = write.number;
      write.whole = event.access().spansCells() ? wholes : 0;
      write.sentAt = runner.time;
      write.noise = world.timing.noise(runner.thread, runner.occasion(event) + unitOf(event) * 31);
      write.delay = world.delays.of(Delay.Kind.LATE_STORE, runner, event);
      write.landsAt = world.timing.landing(runner, cell.home, sent, write.noise) + write.delay;
      insert(
          runner,
          cell,
          write,
          read == null ? place(cell, write) : read.positions[part],
          read == null ? null : read.events[part]);
    }
    runner.writes++;
    stepper.advance(runner, events);
  }

  /** The position of the write that a store comes after. */
  private int place(Cell cell, Write write) {
    int position = cell.last();
    if (sequential || write.whole > 0) {
      return position;
    }
    int floor = floor(cell, write, true);
    while (position > floor && cell.get(position).landsAt > write.landsAt) {
      position--;
    }
    return pastAtomics(cell, position, write);
  }

  private void insert(
      SimulatedThread runner, Cell cell, Write write, int position, @Nullable Event readHalf) {
    Write previous = cell.at(position);
    Write observed = null;
    if (readHalf != null) {
      write.sourceNumber = previous == null ? 0 : previous.number;
      if (previous != null && world.ordering.observes(readHalf, previous)) {
        observed = previous;
        observed.extended = true;
        write.chain = observed.chain;
      }
    }
    write.landsAt = Math.max(write.landsAt, previous == null ? 0 : previous.landsAt);
    world.timing.awaitAcknowledgement(runner, cell.home, write.landsAt, write.delay);
    world.ordering.write(runner, write, observed);
    cell.insert(position + 1, write);
    world.log.write(write, previous, runner.time);
    world.detector.write(cell, write);
    waits.written(cell, write);
    while (cell.last() >= MOST_RECENT
        || (cell.last() >= (hunts ? RECENT_WHEN_HUNTING : 1)
            && cell.get(1).landsAt + world.timing.spread() < world.agenda.now())) {
      world.detector.retire(cell, cell.dropOldest(), write);
    }
  }
}
