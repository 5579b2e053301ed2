package dev.fenceline.internal.interpreter;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.async.PendingTransfers;
import dev.fenceline.internal.interpreter.async.Transfers;
import dev.fenceline.internal.interpreter.loop.Iteration;
import dev.fenceline.internal.interpreter.loop.SoftEffects;
import dev.fenceline.internal.interpreter.loop.StoredCounts;
import dev.fenceline.internal.interpreter.loop.WaitTime;
import dev.fenceline.internal.program.analysis.Answers;
import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A thread between two events. Only the interpreter and its subpackages write to one, and only
 * before handing it out, so engines keep them as snapshots, unless they ask for a step in place.
 */
public final class ThreadState {
  /** Whether a thread can go on. */
  public enum Status {
    /** It has a {@link #next} event. */
    RUNNING,
    /** Its last loop iteration changed nothing. */
    SPINNING,
    /** It was stopped in a loop that seems endless. */
    RUNAWAY,
    TRAPPED,
    DONE
  }

  /** What to do once an instruction's events have their values. */
  @FunctionalInterface
  public interface Continuation {
    void accept(ThreadState state, Event[] events);
  }

  /** How often the thread has arrived at a barrier. */
  private record Phase(SyncPoint.Kind kind, long id, int count, @Nullable Phase others) {}

  public static final Continuation NOTHING = (state, events) -> {};
  private static final Event[] NO_EVENTS = {};

  public final int thread;
  public final Registers registers;
  public Status status = Status.RUNNING;
  public int pc;

  /** How many of the loops whose passes start at {@link #pc} have been dealt with. */
  public int startsPassed;

  public int index;
  public int step;
  public Sources control = Sources.NONE;
  public int controlSettledAt = -1;
  public Event[] batch = NO_EVENTS;
  int position;
  Continuation then = NOTHING;
  public int effects;
  public SoftEffects soft = SoftEffects.NONE;

  /** {@link #effects} before the instruction under way, if those that it has are soft; or -1. */
  public int softFrom = -1;

  public int forks;
  int checks;

  /** Stands in for an identity hash in {@link Successors}. */
  int serial;

  public PendingTransfers transfers = PendingTransfers.EMPTY;

  /** The fabric operations that start only at the next submit. */
  public List<Transfers.Issue> held = List.of();

  /** Transfers whose phase a relaxed test saw end. Only an acquire orders them. */
  public List<Integer> glimpsed = List.of();

  @Nullable SyncPoint exchanged;
  @Nullable SyncPoint clusterArrival;
  public int exchangedAt = -1;
  public @Nullable Iteration iterations;
  public Iteration.@Nullable Touch touches;
  @Nullable ThreadState forked;
  TaintedUses.@Nullable Unspecified unspecified;
  private @Nullable Phase phases;
  public Answers answers = Answers.NONE;

  /** The instruction whose answer is awaited, and its operands. */
  public int askedAt;

  public long @Nullable [] asked;
  public @Nullable WaitTime waitTime;
  public boolean excused;
  public boolean gaveUp;

  /** See {@link StoredCounts}. Never changed once set. */
  public @Nullable BitSet storesCounts;

  @Nullable Iteration spinsSince;
  private int spinSettledAt;

  ThreadState(int thread, Registers registers, int pc) {
    this.thread = thread;
    this.registers = registers;
    this.pc = pc;
  }

  ThreadState copy() {
    ThreadState copy = new ThreadState(thread, registers.copy(), pc);
    copy.startsPassed = startsPassed;
    copy.exchanged = exchanged;
    copy.clusterArrival = clusterArrival;
    copy.exchangedAt = exchangedAt;
    copy.index = index;
    copy.step = step;
    copy.control = control;
    copy.controlSettledAt = controlSettledAt;
    copy.batch = batch;
    copy.position = position;
    copy.then = then;
    copy.effects = effects;
    copy.soft = soft;
    copy.softFrom = softFrom;
    copy.forks = forks;
    copy.checks = checks;
    copy.transfers = transfers;
    copy.held = held;
    copy.glimpsed = glimpsed;
    copy.iterations = iterations;
    copy.touches = touches;
    copy.phases = phases;
    copy.answers = answers;
    copy.askedAt = askedAt;
    copy.asked = asked;
    copy.waitTime = waitTime;
    copy.storesCounts = storesCounts;
    copy.unspecified = unspecified;
    return copy;
  }

  /** A thread that is done, without the registers that it no longer needs. */
  public ThreadState withoutRegisters() {
    ThreadState rest = new ThreadState(thread, new Registers(0), pc);
    rest.status = status;
    return rest;
  }

  public int thread() {
    return thread;
  }

  public Status status() {
    return status;
  }

  /** Whether it has come to a watchdog's trap, in an execution that is taken not to happen. */
  public boolean isExcused() {
    return excused;
  }

  /** Whether it has stopped with no fault, at something that is not modelled. */
  public boolean hasGivenUp() {
    return gaveUp;
  }

  public boolean isRunning() {
    return status == Status.RUNNING;
  }

  /** What a running thread does next. A read, choice or exchange has no value yet. */
  public Event next() {
    return batch[position];
  }

  /** All the events of the step that {@link #next} is in. The array is shared: do not change it. */
  public Event[] step() {
    return batch;
  }

  /** The head of the innermost loop that it is in, or -1. */
  public int loopHead() {
    for (Iteration pass = iterations; pass != null; pass = pass.older()) {
      if (pass.loop().contains(pc)) {
        return pass.loop().head();
      }
    }
    return -1;
  }

  /**
   * The first event of the current pass of its outermost loop, or of those that it retries; or -1.
   */
  public int passSince() {
    int since = -1;
    for (Iteration pass = iterations; pass != null; pass = pass.older()) {
      Iteration earlier = pass.retries().since();
      since = pass.loop().contains(pc) ? (earlier == null ? pass : earlier).firstEvent() : since;
    }
    return since;
  }

  /** Whether the next event is the write of an atomic whose read has happened. */
  public boolean isMidAtomic() {
    return isRunning() && next().isWrite() && next().access().role() != Action.Role.PLAIN;
  }

  /** The instruction that it is at; for a spinning thread, the head of its loop. */
  public int pc() {
    return pc;
  }

  public long register(int register) {
    return registers.get(register).bits();
  }

  /** How many assertions it has run. */
  public int checks() {
    return checks;
  }

  /** Where it first acted on an unspecified value, if it has. */
  public TaintedUses.@Nullable Unspecified unspecified() {
    return unspecified;
  }

  /** The agent that the previous event started, if it did. */
  public @Nullable ThreadState forked() {
    return forked;
  }

  /** The index of the first event of the current iteration of a wait, or -1 outside one. */
  public int waitingSince() {
    if (spinsSince != null) {
      return spinsSince.firstEvent();
    }
    return iterations != null && iterations.loop().isWait() && iterations.loop().contains(pc)
        ? iterations.firstEvent()
        : -1;
  }

  /** Whether the try of a wait that the thread was in as {@code earlier} has ended in failure. */
  public boolean hasFailedTry(ThreadState earlier) {
    if (status == Status.SPINNING && waitingSince() == earlier.waitingSince()) {
      return true;
    }
    // A failed try whose accesses another might not make is kept, and the next one begins.
    Iteration before = earlier.iterations;
    return before != null
        && iterations != null
        && iterations.loop().isSameAs(before.loop())
        && iterations.enteredAt() == before.enteredAt()
        && iterations.firstEvent() > before.firstEvent();
  }

  /** For a spinning thread: it would spin whatever its reads after this index took. */
  public int spinSettledAt() {
    return spinSettledAt;
  }

  public void spin(Iteration wasted, boolean alwaysAlike) {
    status = Status.SPINNING;
    spinsSince = wasted;
    spinSettledAt = alwaysAlike ? controlSettledAt : index;
  }

  /** Notes that what the thread does here may not stand for all that it could. */
  public void doubt(String reason) {
    unspecified = unspecified == null ? new TaintedUses.Unspecified(pc, reason, null) : unspecified;
  }

  /** How many effects it has had that no wait can have. */
  public int lastingEffects() {
    return effects - soft.count();
  }

  /** Notes a meeting for the roll call at the end of the pass, which asks the largest group. */
  void met(SyncPoint meeting) {
    boolean inPass = iterations != null && exchangedAt >= iterations.firstEvent();
    if (!inPass || exchanged == null || exchanged.members() <= meeting.members()) {
      exchanged = meeting;
    }
    exchangedAt = index;
  }

  public boolean isIdle() {
    return status == Status.RUNNING && position == batch.length;
  }

  /** Makes the next event of the current step. */
  public Event event(Action action, long value, Sources data, Sources address) {
    Event event = new Event(thread, index++, step + 1, pc, action, value, data, address, control);
    control = Sources.NONE;
    return event;
  }

  /** Ends a step made of the given events. */
  public void emit(Event[] events, Continuation next) {
    step++;
    batch = events;
    position = 0;
    then = next;
  }

  public void emit(Event event, Continuation next) {
    emit(new Event[] {event}, next);
  }

  public void emit(Action action, Continuation next) {
    emit(event(action, 0, Sources.NONE, Sources.NONE), next);
  }

  public void jump(int destination) {
    pc = destination;
    startsPassed = 0;
  }

  public void advance() {
    jump(pc + 1);
  }

  /** Counts an arrival, and returns how many came before it. */
  public int nextPhase(SyncPoint.Kind kind, long id) {
    int count = 0;
    Phase rest = null;
    for (Phase phase = phases; phase != null; phase = phase.others()) {
      if (phase.kind() == kind && phase.id() == id) {
        count = phase.count();
      } else {
        rest = new Phase(phase.kind(), phase.id(), phase.count(), rest);
      }
    }
    phases = new Phase(kind, id, count + 1, rest);
    return count;
  }
}
