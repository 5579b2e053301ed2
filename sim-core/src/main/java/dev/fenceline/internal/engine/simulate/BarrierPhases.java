package dev.fenceline.internal.engine.simulate;

import static dev.fenceline.internal.program.Machine.WARP;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Misuses;
import dev.fenceline.internal.interpreter.SyncInstructions;
import dev.fenceline.internal.model.Fabric;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.LinkedClock;
import dev.fenceline.internal.program.Instruction;
import it.unimi.dsi.fastutil.longs.Long2ObjectArrayMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Barriers, votes, forks, joins and launch boundaries. */
final class BarrierPhases {
  /** The arrivals at one meeting. */
  static final class Gathering {
    final SyncPoint meeting;
    final List<Event> arrivals = new ArrayList<>();
    final List<SimulatedThread> waiters = new ArrayList<>();

    /** All that is before the arrivals with each key. Only litmus tests use a key but 0. */
    final Long2ObjectMap<LinkedClock.Builder> clocks = new Long2ObjectArrayMap<>(1);

    /** What a pattern through the fabric can run from, if it can run through this meeting. */
    @Nullable Clock carried;

    /** The arrivals whose threads went on without waiting. */
    final List<Event> departed = new ArrayList<>(0);

    /**
     * The arrivals of the barrier's phase before, where phases follow from the order of arrivals.
     */
    List<Event> previous = List.of();

    long time;

    Gathering(SyncPoint meeting) {
      this.meeting = meeting;
    }

    /** All that is before the arrivals with a key so far. */
    LinkedClock clock(long key) {
      LinkedClock.Builder builder = clocks.get(key);
      return builder == null ? LinkedClock.ZERO : builder.build();
    }

    /** The arrivals that a wait follows, or null if they are too few yet. */
    @Nullable List<Event> followedBy(long key) {
      if (meeting.quorum() == 0 && arrivals.size() < meeting.members()) {
        return null;
      }
      if (meeting.quorum() == 0 && clocks.size() == 1) {
        return arrivals;
      }
      List<Event> alike =
          arrivals.stream()
              .filter(arrival -> ((Action.Arrive) arrival.action()).key() == key)
              .toList();
      return alike.size() >= meeting.quorum() ? alike : null;
    }
  }

  private final World world;
  private final Waits waits;
  private final Stepper stepper;

  /** The meetings that belong to no one block. */
  private final Map<SyncPoint, Gathering> wide = new HashMap<>();

  /** The start of each transfer whose completion nobody has waited for. */
  private final Map<Integer, ClockedEvent> unawaited = new LinkedHashMap<>();

  BarrierPhases(World world, Waits waits, Stepper stepper) {
    this.waits = waits;
    this.stepper = stepper;
    this.world = world;
  }

  Collection<ClockedEvent> unawaited() {
    return unawaited.values();
  }

  /** Returns false if the arrival does not fit the others, which stops its thread. */
  boolean arrive(SimulatedThread runner, Action.Arrive arrive) {
    if (arrive.meeting().kind() == SyncPoint.Kind.DEPARTURE) {
      depart(runner);
      return true;
    } else if (arrive.meeting().kind() == SyncPoint.Kind.TRIGGER) {
      world.log.add(runner.state.next(), runner.time);
      stepper.advance(runner, runner.state.step());
      return true;
    }
    boolean byOrder = Misuses.isMatchedByOrder(world.layout.threads, arrive.meeting());
    Gathering gathering =
        byOrder ? joinPhase(runner, arrive.meeting()) : open(runner, arrive.meeting());
    SyncPoint meeting = gathering.meeting;
    Event event = runner.state.next();
    world.log.add(event, runner.time);
    if ((byOrder || meeting.kind() == SyncPoint.Kind.EXCHANGE) && !fits(runner, event, gathering)) {
      return false;
    }
    boolean opens = gathering.arrivals.isEmpty();
    boolean known = false;
    if (gathering.arrivals.size() == meeting.members()) {
      world.caveat(event, Caveat.Reason.SURPLUS_ARRIVAL);
    } else {
      gathering.arrivals.add(event);
      if (opens && meeting.excusesDeparted()) {
        departuresOf(runner).forEach(departure -> excuse(gathering, departure));
      }
      gathering.time = Math.max(gathering.time, runner.time);
      // A transfer's completion orders its own accesses, and nothing that came before them.
      boolean cumulative =
          meeting.ordersMemory()
              && meeting.kind() != SyncPoint.Kind.COMPLETION
              && !arrive.relaxed();
      LinkedClock.Builder clock = gathering.clocks.get(arrive.key());
      if (clock == null) {
        clock = new LinkedClock.Builder(world.ordering.cache);
        gathering.clocks.put(arrive.key(), clock);
      }
      if (cumulative) {
        clock.add(runner.clock);
        known = true;
      }
      if (arrive.relaxed()) {
        publishFences(runner, clock);
      } else if (meeting.ordersMemory()) {
        publish(runner, event, meeting, clock);
      }
      if (world.layout.threads.usesFabric() && meeting.ordersMemory()) {
        Clock carried = Objects.requireNonNullElse(gathering.carried, Clock.ZERO);
        gathering.carried =
            carried
                .join(cumulative ? runner.carried : Clock.ZERO)
                .with(runner.thread, event.step());
      }
    }
    stepper.advance(runner, runner.state.step());
    if (runner.state.isRunning()
        && runner.state.next().action() instanceof Action.Wait wait
        && wait.meeting().equals(meeting)) {
      runner.gathering = gathering;
      runner.hasArrived = known && wait.key() == arrive.key();
    } else if (byOrder) {
      gathering.departed.add(event);
    }
    if (meeting.kind() == SyncPoint.Kind.EXCHANGE && opens) {
      waits.voteOpened(runner);
    }
    wakeIfFull(runner, gathering, event);
    return true;
  }

  private void wakeIfFull(SimulatedThread runner, Gathering gathering, Event last) {
    SyncPoint meeting = gathering.meeting;
    if (meeting.quorum() > 0 || gathering.arrivals.size() == meeting.members()) {
      gathering.waiters.forEach(waiter -> world.agenda.book(waiter, gathering.time));
      gathering.waiters.clear();
    }
    if (gathering.arrivals.size() == meeting.members() && isFinal(last, meeting)) {
      meetings(runner, meeting).remove(meeting);
    }
  }

  /** A departure stands in at the open meetings that still count on its thread. */
  private void depart(SimulatedThread runner) {
    Event departure = runner.state.next();
    world.log.add(departure, runner.time);
    departuresOf(runner).add(departure);
    int cluster = world.layout.threads.place(runner.thread).clusterId();
    Stream.concat(
            runner.block.gatherings.values().stream(),
            Stream.ofNullable(
                runner.block.grid.gatherings.get(
                    new SyncPoint(SyncPoint.Kind.CLUSTER_BARRIER, cluster, 0, 0, 0, 0))))
        .filter(
            open -> open.meeting.excusesDeparted() && open.arrivals.size() < open.meeting.members())
        .filter(
            open -> open.arrivals.stream().noneMatch(arrival -> arrival.thread() == runner.thread))
        .sorted(Comparator.comparingLong(open -> open.meeting.id()))
        .forEachOrdered(
            open -> {
              if (excuse(open, departure)) {
                open.time = Math.max(open.time, runner.time);
                wakeIfFull(runner, open, departure);
              }
            });
    stepper.advance(runner, runner.state.step());
  }

  private boolean excuse(Gathering gathering, Event departure) {
    return gathering.meeting.invites(world.layout.threads.place(departure.thread()))
        && gathering.arrivals.add(departure);
  }

  private List<Event> departuresOf(SimulatedThread runner) {
    return runner.block.grid.departures.computeIfAbsent(
        world.layout.threads.place(runner.thread).clusterId(), unused -> new ArrayList<>());
  }

  /** Moves an arrival to the first phase of its barrier that is not complete. */
  private Gathering joinPhase(SimulatedThread runner, SyncPoint counted) {
    Map<SyncPoint, Gathering> barriers = meetings(runner, counted);
    Gathering last = barriers.get(counted.barrier());
    Gathering open = last;
    if (open == null || open.arrivals.size() == open.meeting.members()) {
      open = new Gathering(counted.inPhase(last == null ? 0 : last.meeting.phase() + 1));
      open.previous = last == null ? List.of() : last.arrivals;
      barriers.put(counted.barrier(), open);
    }
    if (open.meeting.phase() != counted.phase()) {
      runner.state = SyncInstructions.inPhase(runner.state, open.meeting.phase());
    }
    return open;
  }

  @SuppressWarnings("ReferenceEquality") // The list stands for its meeting.
  private boolean fits(SimulatedThread runner, Event arrival, Gathering gathering) {
    for (int i = runner.followed == gathering.previous ? 0 : gathering.previous.size();
        i > 0;
        i--) {
      // With other timing it might have come in the phase before. The axioms' graph will tell.
      ClockedEvent earlier = new ClockedEvent(gathering.previous.get(i - 1), LinkedClock.ZERO, 0);
      ClockedEvent act = world.ordering.act(runner, arrival);
      if (!earlier.event.isRelaxedArrival() && !earlier.isBefore(act)) {
        world.detector.clash(earlier, act);
        break;
      }
    }
    boolean fits = gathering.arrivals.isEmpty() || !clashes(gathering.arrivals.get(0), arrival);
    for (int i = 0; fits && i < gathering.departed.size(); i++) {
      fits = !clashes(gathering.departed.get(i), arrival);
    }
    return fits;
  }

  private boolean clashes(Event present, Event arrival) {
    boolean clashes = Misuses.clash(world.layout.threads, present, arrival);
    if (clashes) {
      world.detector.clash(
          new ClockedEvent(present, LinkedClock.ZERO, 0),
          new ClockedEvent(arrival, LinkedClock.ZERO, 0));
    }
    return clashes;
  }

  /** Passes a wait, or returns false and has the thread woken when it might. */
  boolean pass(SimulatedThread runner, Event event, Action.Wait wait) {
    SyncPoint meeting = wait.meeting();
    Gathering gathering = runner.gathering != null ? runner.gathering : open(runner, meeting);
    runner.gathering = gathering;
    long key = meeting.ordersMemory() ? wait.key() : 0;
    List<Event> followed = gathering.followedBy(key);
    if (followed == null) {
      gathering.waiters.add(runner);
      return false;
    }
    runner.gathering = null;
    if (meeting.ordersMemory()) {
      LinkedClock met = gathering.clock(key);
      runner.clock = runner.hasArrived ? met : runner.clock.join(met, world.ordering.cache);
    }
    runner.hasArrived = false;
    if (gathering.carried != null && Fabric.carriesPatterns(world.layout.threads, event)) {
      runner.carried = runner.carried.join(gathering.carried);
    }
    if (meeting.kind() == SyncPoint.Kind.FORK) {
      wide.remove(meeting);
      if (Fabric.isAsynchronous(world.layout.threads, event)) {
        unawaited.put(runner.thread, world.ordering.act(runner, event));
      }
    } else if (completes(meeting)) {
      unawaited.remove(meeting.owner());
    }
    boolean barrier =
        meeting.kind() == SyncPoint.Kind.BARRIER
            || meeting.kind() == SyncPoint.Kind.CLUSTER_BARRIER;
    runner.time =
        Math.max(runner.time, gathering.time)
            + (barrier ? Timing.NS * world.hardware.barrierNs() : 0);
    Event passed = SyncInstructions.passing(world.layout.threads, event, followed);
    runner.followed = barrier ? followed : runner.followed;
    world.log.passed(passed, followed, runner.time);
    stepper.advance(runner, new Event[] {passed});
    return true;
  }

  /** Whether other lanes have come to a vote that a thread is to take part in. */
  static boolean isAwaitedAtVote(SimulatedThread runner) {
    int lane = runner.block.lanes.indexOf(runner) % WARP;
    return runner.block.gatherings.keySet().stream()
        .anyMatch(
            meeting ->
                meeting.kind() == SyncPoint.Kind.EXCHANGE
                    && Instruction.Exchange.warpOf(meeting.id()) == runner.warp
                    && (meeting.id() >>> lane & 1) != 0);
  }

  private static void publishFences(SimulatedThread runner, LinkedClock.Builder clock) {
    runner.patterns.forEachClusterFence(
        fence -> {
          clock.add(fence.clock);
          clock.add(fence.thread, Ordering.stepNamed(fence));
        });
  }

  /** A thread that ends is known whole, as are the agents that it never started. */
  private void publish(
      SimulatedThread runner, Event event, SyncPoint meeting, LinkedClock.Builder clock) {
    if (meeting.kind() != SyncPoint.Kind.LAUNCH
        && meeting.kind() != SyncPoint.Kind.JOIN
        && !completes(meeting)) {
      clock.add(runner.thread, event.step());
      return;
    }
    clock.add(runner.thread, Stamp.ENDED);
    for (int agent = world.layout.threads.place(runner.thread).agents();
        agent > runner.forks;
        agent--) {
      clock.add(runner.thread + agent, Stamp.ENDED);
    }
  }

  private static boolean completes(SyncPoint meeting) {
    return meeting.kind() == SyncPoint.Kind.COMPLETION && meeting.id() == SyncPoint.COMPLETE;
  }

  /** Whether nobody else can come to a full meeting, so that only its waiters need it. */
  private boolean isFinal(Event arrival, SyncPoint meeting) {
    return switch (meeting.kind()) {
      case EXCHANGE -> true;
      case JOIN -> Fabric.isAsynchronous(world.layout.threads, arrival);

      default -> false;
    };
  }

  private Gathering open(SimulatedThread runner, SyncPoint meeting) {
    return meetings(runner, meeting).computeIfAbsent(meeting, Gathering::new);
  }

  private Map<SyncPoint, Gathering> meetings(SimulatedThread runner, SyncPoint meeting) {
    return switch (meeting.kind()) {
      case BARRIER, EXCHANGE, HANDOVER -> runner.block.gatherings;
      // In a cluster, another block may wait for a copy, even after the issuer's has gone.
      case COMPLETION ->
          world.layout.threads.clusterOf(runner.thread).size() == 1
              ? runner.block.gatherings
              : wide;
      case CLUSTER_BARRIER, LAUNCH -> runner.block.grid.gatherings;
      default -> wide;
    };
  }
}
