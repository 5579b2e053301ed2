package dev.fenceline.internal.interpreter;

import static dev.fenceline.internal.program.Machine.WARP;
import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.admission.SlotOrders;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.*;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Instruction.Join;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import org.jspecify.annotations.Nullable;

/** Turns barriers, votes, forks, joins and the ends of threads into arrivals and waits. */
public final class SyncInstructions {

  private final Interpreter interpreter;
  private final Threads threads;

  /** For the order of admission in force: by block, its exit; by cluster, the exits it awaits. */
  private final Map<Integer, SyncPoint> exits = new HashMap<>();

  private final Map<Integer, List<SyncPoint>> awaitedExits = new HashMap<>();

  private BitSet held = new BitSet();

  SyncInstructions(Interpreter interpreter) {
    this.interpreter = interpreter;
    threads = interpreter.threads();
  }

  /** The meeting that starts an agent. */
  public static SyncPoint forkOf(int agent, boolean relaxed) {
    return new SyncPoint(SyncPoint.Kind.FORK, agent, relaxed ? SyncPoint.RELAXED_FORK : 0, 0, 1, 0);
  }

  /** The value that a wait takes from its arrivals: 0, unless it ends a vote or shuffle. */
  public static long result(Threads threads, Event wait, List<Event> arrivals) {
    Action.Wait action = (Action.Wait) wait.action();
    if (action.meeting().kind() != SyncPoint.Kind.EXCHANGE) {
      return action.meeting().passesValue() ? arrivals.get(0).value() : 0;
    }
    if (action.meeting().isRollCall()) {
      return arrivals.stream().mapToLong(Event::value).min().orElseThrow();
    }
    long ballot = 0;
    long shuffled = 0;
    long sum = 0;
    for (Event arrival : arrivals) {
      int lane = threads.place(arrival.thread()).thread() % WARP;
      sum += arrival.value();
      ballot |= arrival.value() == 0 ? 0 : 1L << lane;
      shuffled = lane == action.key() ? arrival.value() : shuffled;
    }
    return switch (kindOf(threads, wait)) {
      case ALL -> Long.bitCount(ballot) == arrivals.size() ? 1 : 0;
      case ANY -> ballot != 0 ? 1 : 0;
      case BALLOT -> ballot;
      case SHUFFLE -> shuffled;
      case SUM, LEAVE -> sum;
    };
  }

  /** A wait with that value, and with its mark. */
  public static Event passing(Threads threads, Event wait, List<Event> arrivals) {
    SyncPoint meeting = ((Action.Wait) wait.action()).meeting();
    if (meeting.isOfProduct()) {
      return wait.withAction(new Action.Wait(meeting, 0, arrivals));
    }
    return wait.withValue(result(threads, wait, arrivals))
        .withTaint(taintOfResult(threads, wait, arrivals));
  }

  private static @Nullable Taint taintOfResult(Threads threads, Event wait, List<Event> arrivals) {
    Action.Wait action = (Action.Wait) wait.action();
    if (action.meeting().kind() != SyncPoint.Kind.EXCHANGE) {
      return null;
    }
    Taint result = null;
    for (Event arrival : arrivals) {
      if (arrival.taint() != null) {
        int lane = threads.place(arrival.thread()).thread() % WARP;
        Exchange.Kind kind = kindOf(threads, wait);
        if (kind != Exchange.Kind.SHUFFLE) {
          result = Taint.union(result, Taint.ofVote(kind, lane, arrival.taint()));
        } else if (lane == action.key()) {
          result = arrival.taint();
        }
      }
    }
    return result;
  }

  /** Which exchange an event is part of. */
  public static Exchange.Kind kindOf(Threads threads, Event event) {
    SyncPoint meeting =
        event.action() instanceof Action.Wait wait ? wait.meeting() : Misuses.meetingOf(event);
    if (meeting.isRollCall() || meeting.isOfProduct()) {
      return Exchange.Kind.ALL;
    }
    Exchange.Kind kind = ((Exchange) threads.instruction(event.thread(), event.pc())).kind();
    return kind == Exchange.Kind.LEAVE ? Exchange.Kind.SUM : kind;
  }

  /**
   * A thread that is about to arrive at a barrier, with that arrival moved to a phase. A thread can
   * count only its own arrivals, which falls short where others have used the barrier without it.
   */
  public static ThreadState inPhase(ThreadState state, int phase) {
    Event next = state.next();
    Action.Arrive arrive = (Action.Arrive) next.action();
    ThreadState moved = state.copy();
    moved.batch =
        new Event[] {
          next.withAction(
              new Action.Arrive(arrive.meeting().inPhase(phase), arrive.key(), arrive.relaxed()))
        };
    return moved;
  }

  void awaitPredecessors(ThreadState state, Consumer<ThreadState> then) {
    List<Integer> awaited = threads.order().predecessors(threads.place(state.thread).launch());
    awaitEach(state, awaited.size(), index -> SyncPoint.endOf(threads, awaited.get(index)), then);
  }

  /** Only a thread's first wait, and its first trigger, do anything. */
  void awaitPrimary(ThreadState state) {
    int primary = threads.order().primary(threads.place(state.thread).launch());
    if (primary < 0 || state.nextPhase(SyncPoint.Kind.LAUNCH, 0) > 0) {
      state.advance();
    } else {
      state.effects++;
      state.emit(new Action.Wait(SyncPoint.endOf(threads, primary), 0), Interpreter.ADVANCE);
    }
  }

  void launchDependents(ThreadState state) {
    if (threads.order().dependent(threads.place(state.thread).launch()) < 0
        || state.nextPhase(SyncPoint.Kind.TRIGGER, 0) > 0) {
      state.advance();
    } else {
      state.effects++;
      SyncPoint trigger = new SyncPoint(SyncPoint.Kind.TRIGGER, state.thread, 0, 0, 1, 0);
      state.emit(new Action.Arrive(trigger, 0), Interpreter.ADVANCE);
    }
  }

  /** Sets who gets whose SM, and which launches get none, for threads that start from now on. */
  public void admit(List<SlotOrders.Handover> handovers, BitSet heldLaunches) {
    held = heldLaunches;
    exits.clear();
    awaitedExits.clear();
    for (SlotOrders.Handover handover : handovers) {
      SlotOrders.Block from = handover.from();
      SyncPoint exit = new SyncPoint(SyncPoint.Kind.ADMISSION, from.id(), 0, 0, from.threads(), 0);
      exits.put(from.id(), exit);
      awaitedExits.computeIfAbsent(handover.toCluster(), unused -> new ArrayList<>()).add(exit);
    }
  }

  void admitAs(SyncInstructions other) {
    held = other.held;
    exits.putAll(other.exits);
    awaitedExits.putAll(other.awaitedExits);
  }

  void awaitSm(ThreadState state, Consumer<ThreadState> then) {
    List<SyncPoint> awaited =
        held.get(threads.place(state.thread).launch())
            ? List.of(SyncPoint.HELD_BACK)
            : awaitedExits.getOrDefault(threads.place(state.thread).clusterId(), List.of());
    awaitEach(state, awaited.size(), awaited::get, then);
  }

  private static void awaitEach(
      ThreadState state, int count, IntFunction<SyncPoint> meetings, Consumer<ThreadState> then) {
    Steps.forEach(
        state,
        count,
        (at, index, next) ->
            at.emit(
                new Action.Wait(meetings.apply(index), 0), (after, events) -> next.accept(after)),
        then);
  }

  void barrier(ThreadState state, Barrier barrier) {
    Word id = interpreter.read(state, barrier.id());
    Word members = interpreter.read(state, barrier.members());
    Word key = interpreter.read(state, barrier.key());
    Sources inputs = id.sources().union(members.sources()).union(key.sources());
    if (members.bits() < 1 || members.bits() > Instruction.Barrier.MOST_MEMBERS) {
      Interpreter.trap(
          state,
          FindingKind.MISUSE,
          "a barrier cannot have " + members.bits() + " threads",
          inputs);
      return;
    }
    Threads.Place place = threads.place(state.thread);
    boolean ofBlock = barrier.level() == Scope.CTA;
    SyncPoint.Kind kind = ofBlock ? SyncPoint.Kind.BARRIER : SyncPoint.Kind.CLUSTER_BARRIER;
    SyncPoint meeting =
        new SyncPoint(
            kind,
            ofBlock ? place.blockId() : place.clusterId(),
            id.bits(),
            state.nextPhase(kind, id.bits()),
            (int) members.bits(),
            barrier.quorum());
    state.effects++;
    if (interpreter.waiting() == Waiting.WIDE && state.softFrom >= 0) {
      state.met(meeting);
    }
    state.emit(
        state.event(
            new Action.Arrive(
                meeting,
                key.bits(),
                barrier.relaxed() && interpreter.semantics().model() == MemoryModel.PTX),
            0,
            Sources.NONE,
            inputs),
        barrier.waits()
            ? (arrived, events) ->
                arrived.emit(
                    new Action.Wait(Misuses.meetingOf(events[0]), key.bits()), Interpreter.ADVANCE)
            : (arrived, events) -> {
              arrived.clusterArrival =
                  ofBlock ? arrived.clusterArrival : Misuses.meetingOf(events[0]);
              arrived.advance();
            });
  }

  void awaitCluster(ThreadState state) {
    SyncPoint meeting = state.clusterArrival;
    state.clusterArrival = null;
    if (meeting == null) {
      Interpreter.trap(
          state,
          FindingKind.MISUSE,
          "this waits at the cluster barrier without having arrived there",
          Sources.NONE);
    } else {
      state.effects++;
      state.emit(new Action.Wait(meeting, 0), Interpreter.ADVANCE);
    }
  }

  /** A sum goes with a barrier, so it is an effect. */
  private void sum(ThreadState state, Exchange exchange) {
    Word members = interpreter.read(state, exchange.lanes());
    Word group = interpreter.read(state, exchange.lane());
    Word value = interpreter.read(state, exchange.value());
    long id = SyncPoint.FIRST_SUM + (group.bits() & 0xFF);
    SyncPoint meeting =
        new SyncPoint(
            SyncPoint.Kind.EXCHANGE,
            threads.place(state.thread).blockId(),
            id,
            state.nextPhase(SyncPoint.Kind.EXCHANGE, id),
            (int) Math.max(1, Math.min(Instruction.Barrier.MOST_MEMBERS, members.bits())),
            0);
    ThreadState.Continuation then =
        exchange.kind() == Exchange.Kind.SUM
            ? Interpreter.takeInto(exchange.target())
            : (told, answer) -> {
              if (answer[0].value() == 0) {
                told.advance();
              }
            };
    state.effects++;
    state.emit(
        state
            .event(
                new Action.Arrive(meeting, 0),
                value.bits(),
                value.sources(),
                members.sources().union(group.sources()))
            .withTaint(value.taint()),
        (arrived, events) -> arrived.emit(new Action.Wait(meeting, 0), then));
  }

  /** An exchange is no effect: lanes that spin on a vote spin together, which the engines check. */
  void exchange(ThreadState state, Exchange exchange) {
    if (exchange.kind() == Exchange.Kind.SUM || exchange.kind() == Exchange.Kind.LEAVE) {
      sum(state, exchange);
      return;
    }
    Threads.Place place = threads.place(state.thread);
    Word mask = interpreter.read(state, exchange.lanes());
    Word value = interpreter.read(state, exchange.value());
    Word from = interpreter.read(state, exchange.lane());
    int lanes = (int) mask.bits();
    long lane = exchange.kind() == Exchange.Kind.SHUFFLE ? from.bits() : place.thread() % WARP;
    Sources inputs = mask.sources().union(from.sources());
    if ((lanes >>> (place.thread() % WARP) & 1) == 0
        || lane < 0
        || lane >= WARP
        || (lanes >>> lane & 1) == 0) {
      String rule =
          "the mask 0x"
              + Integer.toHexString(lanes)
              + " must hold the calling lane, and the lane that a shuffle reads";
      Interpreter.trap(state, FindingKind.MISUSE, rule, inputs);
      return;
    }
    long id = exchange.meetingId(place.thread() / WARP, lanes);
    SyncPoint meeting =
        new SyncPoint(
            SyncPoint.Kind.EXCHANGE,
            place.blockId(),
            id,
            state.nextPhase(SyncPoint.Kind.EXCHANGE, id),
            Integer.bitCount(lanes),
            0);
    if (!exchange.isAttendance()) {
      state.met(meeting);
    }
    state.emit(
        state
            .event(new Action.Arrive(meeting, 0), value.bits(), value.sources(), inputs)
            .withTaint(value.taint()),
        (arrived, events) ->
            arrived.emit(new Action.Wait(meeting, lane), Interpreter.takeInto(exchange.target())));
  }

  /**
   * Finds the least of the numbers that those give whom a thread has met in a pass. Nothing depends
   * on it.
   */
  public static void rollCall(ThreadState state, long own, BiConsumer<ThreadState, Long> then) {
    SyncPoint last = requireNonNull(state.exchanged);
    SyncPoint meeting =
        new SyncPoint(
            SyncPoint.Kind.EXCHANGE,
            last.owner(),
            ~last.id(),
            state.nextPhase(SyncPoint.Kind.EXCHANGE, ~last.id()),
            last.members(),
            0);
    state.emit(
        state.event(new Action.Arrive(meeting, 0), own, Sources.NONE, Sources.NONE),
        (arrived, events) ->
            arrived.emit(
                new Action.Wait(meeting, 0),
                (told, answer) ->
                    then.accept(told, Math.max(1, Math.min(own, answer[0].value())))));
  }

  void fork(ThreadState state, Fork fork) {
    Threads.Place place = threads.place(state.thread);
    if (place.agent() > 0) {
      Interpreter.trap(
          state, FindingKind.MISUSE, "asynchronous work cannot start more of it", Sources.NONE);
      return;
    }
    // The whole agent depends on its start, and the start on all that the agent is handed.
    Map<Integer, Word> copied = new TreeMap<>();
    Sources handed = Sources.NONE;
    for (int register : interpreter.loops(state.thread).liveAt(fork.entry()).stream().toArray()) {
      Word word = state.registers.get(register);
      handed = handed.union(word.sources());
      copied.put(register, word.handedOver());
    }
    spawn(
        state,
        fork.entry(),
        fork.relaxed(),
        handed,
        (agent, events) -> copied.forEach(agent.registers::set),
        (issuer, id) -> {
          if (fork.target() != Instruction.NO_TARGET) {
            issuer.registers.set(fork.target(), Word.constant(id));
          }
          issuer.advance();
        });
  }

  /**
   * Starts a thread's next agent, which begins with {@code begin}; {@code then} gets its number.
   */
  public void spawn(
      ThreadState state,
      int entry,
      boolean relaxed,
      Sources handed,
      ThreadState.Continuation begin,
      BiConsumer<ThreadState, Integer> then) {
    Threads.Place place = threads.place(state.thread);
    if (interpreter.isForDevice()) {
      // A run cannot start again, and keeps no events, so agents may share a number.
      state.forks %= place.agents();
    } else if (state.forks == place.agents()) {
      throw new Restart(Restart.Reason.MORE_AGENTS);
    }
    int id = state.thread + ++state.forks;
    ThreadState agent = new ThreadState(id, new Registers(place.code().registers()), entry);
    agent.emit(new Action.Wait(forkOf(id, relaxed), 0), begin);
    state.effects++;
    state.emit(
        state.event(new Action.Arrive(forkOf(id, relaxed), 0), 0, handed, Sources.NONE),
        (issuer, events) -> {
          issuer.forked = agent;
          then.accept(issuer, id);
        });
  }

  void join(ThreadState state, Join join) {
    Word handle = interpreter.read(state, join.handle());
    if (handle.bits() < 0
        || handle.bits() >= threads.count()
        || threads.place((int) handle.bits()).agent() == 0) {
      Interpreter.trap(
          state, FindingKind.MISUSE, "there is no asynchronous work to wait for", handle.sources());
      return;
    }
    state.emit(
        state.event(
            new Action.Wait(joinOf((int) handle.bits()), 0), 0, Sources.NONE, handle.sources()),
        Interpreter.ADVANCE);
  }

  /** Ends a thread or agent, telling whoever may wait for that. */
  void end(ThreadState state) {
    Threads.Place place = threads.place(state.thread);
    SyncPoint exit = place.agent() == 0 ? exits.get(place.blockId()) : null;
    if (exit == null) {
      finish(state);
    } else {
      state.emit(new Action.Arrive(exit, 0), (left, events) -> finish(left));
    }
  }

  private void finish(ThreadState state) {
    Threads.Place place = threads.place(state.thread);
    if (place.agent() == 0 && !threads.order().isFollowed(place.launch())) {
      state.status = ThreadState.Status.DONE;
      return;
    }
    SyncPoint meeting =
        place.agent() > 0 ? joinOf(state.thread) : SyncPoint.endOf(threads, place.launch());
    state.emit(
        new Action.Arrive(meeting, 0), (ended, events) -> ended.status = ThreadState.Status.DONE);
  }

  private static SyncPoint joinOf(int agent) {
    return new SyncPoint(SyncPoint.Kind.JOIN, agent, 0, 0, 1, 0);
  }
}
