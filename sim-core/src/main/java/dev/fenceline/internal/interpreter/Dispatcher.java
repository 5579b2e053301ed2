package dev.fenceline.internal.interpreter;

import static dev.fenceline.internal.interpreter.Interpreter.ADVANCE;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.async.Mbarriers;
import dev.fenceline.internal.interpreter.async.TileIssuer;
import dev.fenceline.internal.interpreter.async.Transfers;
import dev.fenceline.internal.interpreter.loop.LoopWatch;
import dev.fenceline.internal.interpreter.loop.StoredCounts;
import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.AliasFence;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Barrier;
import dev.fenceline.internal.program.Instruction.Branch;
import dev.fenceline.internal.program.Instruction.Check;
import dev.fenceline.internal.program.Instruction.Choose;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Drain;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Instruction.Exit;
import dev.fenceline.internal.program.Instruction.FabricFence;
import dev.fenceline.internal.program.Instruction.Fence;
import dev.fenceline.internal.program.Instruction.Fork;
import dev.fenceline.internal.program.Instruction.Join;
import dev.fenceline.internal.program.Instruction.Load;
import dev.fenceline.internal.program.Instruction.Mbarrier;
import dev.fenceline.internal.program.Instruction.ProxyFence;
import dev.fenceline.internal.program.Instruction.Store;
import dev.fenceline.internal.program.Instruction.Submit;
import dev.fenceline.internal.program.Instruction.TestPhase;
import dev.fenceline.internal.program.Instruction.Transfer;
import dev.fenceline.internal.program.Instruction.Trap;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Restriction;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import java.util.function.Consumer;

/** Runs one instruction, or a thread's start or exit, by the class of its family if it has one. */
final class Dispatcher {
  private static final Action LAUNCH_FENCE = new Action.Fence(Order.ACQ_REL, Scope.SYS);

  private static final Action REPEAT = new Action.PastBound(Sources.NONE, 0);

  private final Interpreter interpreter;
  private final Threads threads;
  private final Accesses accesses;
  private final SyncInstructions meetings;
  private final Mbarriers mbarriers;
  private final Transfers transfers;
  private final TileIssuer tiles;
  private final WarpProducts products;
  private final BlockExit blockExit;

  Dispatcher(Interpreter interpreter) {
    this.interpreter = interpreter;
    threads = interpreter.threads();
    accesses = new Accesses(interpreter);
    meetings = interpreter.meetings();
    mbarriers = new Mbarriers(interpreter, accesses);
    transfers = new Transfers(interpreter, accesses, mbarriers);
    tiles = new TileIssuer(interpreter, accesses, transfers);
    products = new WarpProducts(interpreter);
    blockExit = new BlockExit(interpreter, accesses);
  }

  void execute(ThreadState state, Instruction instruction) {
    if (instruction instanceof Compute c) {
      state.registers.set(
          c.target(), Word.compute(c, read(state, c.a()), read(state, c.b()), read(state, c.c())));
      state.advance();
    } else if (instruction instanceof Branch branch) {
      branch(state, branch);
    } else {
      LoopWatch.before(interpreter, state, instruction);
      if (state.storesCounts != null && state.storesCounts.get(state.pc)) {
        StoredCounts.run(state, instruction, () -> act(state, instruction));
      } else {
        act(state, instruction);
      }
    }
  }

  private void act(ThreadState state, Instruction instruction) {
    if (instruction instanceof Load load) {
      accesses.load(state, load);
    } else if (instruction instanceof Store store) {
      accesses.store(state, store);
    } else if (instruction instanceof Atomic atomic) {
      accesses.atomic(state, atomic);
    } else if (instruction instanceof Check check) {
      check(state, check);
    } else if (instruction instanceof Convert convert) {
      Word value = read(state, convert.value());
      state.registers.set(convert.target(), value.convert(convert.to(), convert.from()));
      state.advance();
    } else if (instruction instanceof Fence fence) {
      state.emit(
          new Action.Fence(fence.order(), fence.scope()),
          fence.order().acquires() && !state.glimpsed.isEmpty()
              ? (fenced, events) -> Transfers.acquire(fenced, ThreadState::advance)
              : ADVANCE);
    } else if (instruction instanceof Instruction.RestrictedFence fence) {
      state.emit(
          new Action.RestrictedFence(fence.restriction()),
          fence.restriction() != Restriction.CLUSTER_SHARED
              ? ADVANCE
              : (fenced, events) -> Transfers.acquire(fenced, ThreadState::advance));
    } else if (instruction instanceof ProxyFence fence) {
      state.emit(new Action.ProxyFence(fence.proxy()), ADVANCE);
    } else if (instruction instanceof AliasFence) {
      state.emit(new Action.AliasFence(), ADVANCE);
    } else if (instruction instanceof Barrier barrier) {
      meetings.barrier(state, barrier);
    } else if (instruction instanceof Instruction.ClusterWait) {
      meetings.awaitCluster(state);
    } else if (instruction instanceof Instruction.Depart) {
      state.emit(new Action.Arrive(SyncPoint.departureOf(state.thread), 0, true), ADVANCE);
    } else if (instruction instanceof Instruction.AwaitPrimary) {
      meetings.awaitPrimary(state);
    } else if (instruction instanceof Instruction.LaunchDependents) {
      meetings.launchDependents(state);
    } else if (instruction instanceof Exchange exchange) {
      meetings.exchange(state, exchange);
    } else if (instruction instanceof Instruction.Multiply multiply) {
      products.run(state, multiply);
    } else if (instruction instanceof Fork fork) {
      meetings.fork(state, fork);
    } else if (instruction instanceof Join join) {
      meetings.join(state, join);
    } else if (instruction instanceof FabricFence fence) {
      state.emit(
          new Action.FabricFence(fence.order(), fence.producer(), fence.consumer()), ADVANCE);
    } else if (instruction instanceof Transfer transfer) {
      transfers.issue(state, transfer);
    } else if (instruction instanceof Instruction.TileOperation operation) {
      tiles.issue(state, operation);
    } else if (instruction instanceof Instruction.TensormapFence fence) {
      tiles.fence(state, fence);

    } else if (instruction instanceof Submit submit) {
      transfers.submit(state, submit);
    } else if (instruction instanceof Drain drain) {
      transfers.drain(state, drain);
    } else if (instruction instanceof Mbarrier mbarrier) {
      mbarriers.run(state, mbarrier);
    } else if (instruction instanceof TestPhase test) {
      mbarriers.test(state, test);
    } else if (instruction instanceof Choose choose) {
      state.effects++;
      state.emit(new Action.Choice(choose.options()), Interpreter.takeInto(choose.target()));
    } else if (instruction instanceof Instruction.Warning warning
        && warning.reading() != null
        && !threads.holds(warning.reading())) {
      Interpreter.trap(state, FindingKind.MISUSE, warning.message(), state.control);
    } else if (instruction instanceof Instruction.Limit
        || instruction instanceof Instruction.Warning) {
      state.advance();
    } else if (instruction instanceof Trap trap) {
      Interpreter.trap(state, trap.kind(), trap.message(), state.control);
    } else if (instruction instanceof Exit) {
      exit(state);
    } else {
      throw new IllegalStateException("cannot run " + instruction);
    }
  }

  private void branch(ThreadState state, Branch branch) {
    Word condition = read(state, branch.condition());
    if (interpreter.isForDevice() && condition.bits() != 0 && branch.destination() <= state.pc) {
      state.emit(REPEAT, (repeating, events) -> repeating.jump(branch.destination()));
      return;
    }
    state.control = state.control.union(condition.sources());
    if (branch.destination() != state.pc + 1) {
      state.controlSettledAt = Math.max(state.controlSettledAt, condition.settledAt());
      if (!interpreter.isSimulation()) {
        state.iterations = LoopWatch.afterBranch(state.iterations, state.pc, condition.sources());
      }
    }
    boolean repeatsInnerWait =
        condition.bits() != 0 && interpreter.loops(state.thread).repeatsInnerWait(state.pc);
    state.jump(condition.bits() != 0 ? branch.destination() : state.pc + 1);
    state.startsPassed = repeatsInnerWait ? 1 : 0;
  }

  private void check(ThreadState state, Check check) {
    Word actual = read(state, check.actual());
    Word expected = read(state, check.expected());
    long seen = Arithmetic.normalise(check.type(), actual.bits());
    long wanted = Arithmetic.normalise(check.type(), expected.bits());
    state.checks++;
    if (state.iterations != null) {
      // An assertion in a wasted iteration can fail, so its inputs matter as a branch's do.
      state.controlSettledAt =
          Math.max(state.controlSettledAt, Math.max(actual.settledAt(), expected.settledAt()));
    }
    if (seen == wanted) {
      state.advance();
      return;
    }
    Action.Mismatch mismatch =
        check.showsValues() ? new Action.Mismatch(check.type(), wanted) : null;
    Action fault =
        new Action.Fault(
            FindingKind.ASSERTION, check.messageAt(read(state, check.index()).bits()), mismatch);
    state.emit(
        state.event(fault, seen, actual.sources().union(expected.sources()), Sources.NONE),
        ADVANCE);
  }

  void begin(ThreadState state) {
    meetings.awaitSm(state, admitted -> fenceLaunch(admitted, ThreadState.NOTHING));
  }

  void exit(ThreadState state) {
    state.iterations = null;
    if (threads.place(state.thread).agent() > 0) {
      meetings.end(state);
    } else {
      Consumer<ThreadState> end =
          last -> fenceLaunch(last, (fenced, events) -> meetings.end(fenced));
      boolean frees =
          threads.instruction(state.thread, state.pc) instanceof Exit exit
              && exit.freesShared()
              && !interpreter.isForDevice();
      transfers.finish(state, frees ? finished -> blockExit.run(finished, end) : end);
    }
  }

  private void fenceLaunch(ThreadState state, ThreadState.Continuation then) {
    if (interpreter.semantics().fencesLaunch(state.thread, state.pc)) {
      state.emit(LAUNCH_FENCE, then);
    } else {
      then.accept(state, state.batch);
    }
  }

  private Word read(ThreadState state, Operand operand) {
    return interpreter.read(state, operand);
  }
}
