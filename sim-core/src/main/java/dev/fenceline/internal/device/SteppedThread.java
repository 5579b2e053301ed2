package dev.fenceline.internal.device;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.device.Memory;
import dev.fenceline.device.Run.Step;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.SyncInstructions;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Performs on real memory the events that the interpreter gives for one thread or agent. */
final class SteppedThread {
  final SpinWatch spins = new SpinWatch();
  private final SteppedRun run;
  private final Interpreter interpreter;

  /** The backend's number for this thread, or for the one that started this agent. */
  private final int owner;

  private final List<SteppedThread> agents = new ArrayList<>();
  private ThreadState state;
  private int turn;
  private int waits;
  private int repeats;
  private int loopEnd;
  private volatile boolean begun;
  private ArrivalCounter.@Nullable Phase arrivedAt;
  private ArrivalCounter.@Nullable Phase clusterPhase;
  private volatile ArrivalCounter.@Nullable Phase awaited;
  private volatile boolean ended;

  SteppedThread(SteppedRun run, int owner, ThreadState state) {
    this.run = run;
    this.owner = owner;
    this.state = state;
    interpreter = run.interpreter;
  }

  /** Agents take turns with the thread that started them. */
  Step stepWithAgents(Memory memory) {
    if (agents.isEmpty()) {
      return step(memory);
    }
    for (int tried = 0; tried <= agents.size(); tried++) {
      turn = (turn + 1) % (agents.size() + 1);
      if ((turn == 0 ? this : agents.get(turn - 1)).step(memory) == Step.RAN) {
        return Step.RAN;
      }
    }
    agents.removeIf(SteppedThread::hasEnded);
    return ended && agents.isEmpty() ? Step.ENDED : Step.WAITING;
  }

  private Step step(Memory memory) {
    if (!state.isRunning()) {
      ended = true;
      return Step.ENDED;
    }
    Event next = state.next();
    Action action = next.action();
    if (action instanceof Action.Access access) {
      access(access, memory);
    } else if (action instanceof Action.Wait wait) {
      return await(next, wait.meeting(), memory);
    } else if (action instanceof Action.Arrive arrive) {
      arrive(next, arrive.meeting(), memory);
    } else if (action instanceof Action.PastBound) {
      repeat();
      return Step.WAITING;
    } else if (action instanceof Action.Choice choice) {
      resume(taking(next, run.choose(choice.options())));
    } else {
      resume(next);
      if (action instanceof Action.Fence fence) {
        memory.fence(fence.order(), fence.scope());
      } else if (action instanceof Action.RestrictedFence) {
        memory.fence(Order.ACQ_REL, Scope.CLUSTER);
      } else if (action instanceof Action.Fault fault) {
        run.report(
            new Observation.Fault(fault.kind(), message(next, fault), next.thread(), next.pc()),
            state.status() == ThreadState.Status.TRAPPED);
      }
    }
    return Step.RAN;
  }

  private void resume(Event... step) {
    interpreter.resumeInPlace(state, step);
  }

  /** All values come from event 0, or what a sum depends on would grow with each pass of a loop. */
  private static Event taking(Event event, long value) {
    Sources none = Sources.NONE;
    return new Event(event.thread(), 0, 0, event.pc(), event.action(), value, none, none, none);
  }

  private void access(Action.Access first, Memory memory) {
    Event[] step = state.step();
    Order order = first.mode().order();
    Scope scope = first.mode().scope();
    if (first.writes()) {
      // The interpreter goes first, so that a load can follow soon enough to overtake the store.
      resume(step);
      run.noteEffect(owner);
      for (Event write : step) {
        Action.Access part = write.access();
        memory.store(run.workload.locate(part), part.bytes(), write.value(), order, scope);
      }
    } else if (first.role() == Action.Role.PLAIN) {
      for (int at = 0; at < step.length; at++) {
        Action.Access part = step[at].access();
        step[at] =
            taking(step[at], memory.load(run.workload.locate(part), part.bytes(), order, scope));
      }
      resume(step);
    } else {
      update(step[0], memory);
    }
  }

  /** Tries an atomic on a copy of the state, until the word still holds what the copy read. */
  private void update(Event read, Memory memory) {
    int at = run.workload.locate(read.access());
    int bytes = read.access().bytes();
    Scope scope = read.access().mode().scope();
    Order order = ((Instruction.Atomic) instructionOf(read)).mode().order();
    while (true) {
      long old = memory.load(at, bytes, read.access().mode().order(), scope);
      ThreadState after = interpreter.resumeStep(state, new Event[] {taking(read, old)});
      if (!after.isMidAtomic()) {
        state = after;
        return;
      }
      long value = after.next().value();
      if (memory.compareAndExchange(at, bytes, old, value, order, scope) == old) {
        if (value != old) {
          run.noteEffect(owner);
        }
        state = after;
        resume(after.step());
        return;
      }
    }
  }

  private void arrive(Event arrival, SyncPoint point, Memory memory) {
    resume(arrival);
    ThreadState agent = state.forked();
    if (agent != null) {
      agents.add(run.add(new SteppedThread(run, owner, agent)));
      run.arrivals.fork(agent.thread());
    } else if (point.kind() == SyncPoint.Kind.DEPARTURE) {
      run.arrivals.depart(arrival, clusterPhase);
    } else {
      if (point.ordersMemory()) {
        memory.fence(Order.RELEASE, scopeOf(point));
      }
      arrivedAt = run.arrivals.arrive(arrival);
      clusterPhase = point.kind() == SyncPoint.Kind.CLUSTER_BARRIER ? arrivedAt : clusterPhase;
    }
  }

  private Step await(Event wait, SyncPoint point, Memory memory) {
    if (point.kind() == SyncPoint.Kind.FORK) {
      resume(wait);
      return Step.RAN;
    }
    boolean ofCluster = point.kind() == SyncPoint.Kind.CLUSTER_BARRIER;
    ArrivalCounter.Phase phase = awaited;
    if (phase == null) {
      phase =
          ArrivalCounter.isEnd(point)
              ? run.arrivals.end(point)
              : requireNonNull(ofCluster ? clusterPhase : arrivedAt);
      begun = point.kind() != SyncPoint.Kind.LAUNCH;
      awaited = phase;
    }
    if (!phase.isComplete()) {
      if (++waits % SpinWatch.LOOK == 0) {
        run.endIfStuck();
      }
      return Step.WAITING;
    }
    awaited = null;
    clusterPhase = ofCluster ? null : clusterPhase;
    if (point.ordersMemory()) {
      memory.fence(Order.ACQUIRE, scopeOf(point));
    }
    resume(taking(wait, SyncInstructions.result(interpreter.threads(), wait, phase.events)));
    return Step.RAN;
  }

  private static Scope scopeOf(SyncPoint point) {
    return switch (point.kind()) {
      case BARRIER -> Scope.CTA;
      case CLUSTER_BARRIER -> Scope.CLUSTER;
      default -> Scope.SYS;
    };
  }

  private void repeat() {
    loopEnd = state.pc();
    if (++repeats % SpinWatch.LOOK == 0) {
      int registers = interpreter.threads().place(state.thread()).code().registers();
      long effects = run.effects();
      spins.look(
          effects, IntStream.range(0, registers).mapToObj(state::register).toList().hashCode());
      if (spins.isStuckAt(effects)) {
        run.endIfStuck();
      }
    }
    resume(state.step());
  }

  /** The words that every backend has for a misuse, so that runs with one cause count together. */
  private String message(Event event, Action.Fault fault) {
    Instruction at = instructionOf(event);
    if (at instanceof Instruction.Load
        || at instanceof Instruction.Store
        || at instanceof Instruction.Atomic) {
      return Observation.Fault.ADDRESS;
    }
    return at instanceof Instruction.Barrier
            || at instanceof Instruction.ClusterWait
            || at instanceof Instruction.Exchange
        ? Observation.Fault.MEETING
        : fault.message();
  }

  private Instruction instructionOf(Event event) {
    return interpreter.threads().instruction(event.thread(), event.pc());
  }

  ThreadState state() {
    return state;
  }

  Observation.Fault hang() {
    int pc = isBlocked() ? state.pc() : loopEnd;
    return new Observation.Fault(FindingKind.HANG, Observation.Fault.WAIT, state.thread(), pc);
  }

  boolean hasBegun() {
    return begun;
  }

  boolean hasEnded() {
    return ended;
  }

  boolean isBlocked() {
    ArrivalCounter.Phase phase = awaited;
    return phase != null && !phase.isComplete();
  }
}
