package dev.fenceline.internal.interpreter.async;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.interpreter.Accesses;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.interpreter.Word;
import dev.fenceline.internal.interpreter.loop.LoopWatch;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Instruction.TileOperation;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Operand;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.program.tile.TensorMapRead;
import dev.fenceline.internal.program.tile.TileData;
import dev.fenceline.internal.program.tile.TileMisuse;
import dev.fenceline.internal.program.tile.TilePlan;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The issuer's side of work on tiles. Where it has a result, or a whole warp issues it, the lanes
 * meet its agent once that has read. The meeting orders no memory, so the reads still race with all
 * that no wait puts after them.
 */
public final class TileIssuer {
  private final Interpreter interpreter;
  private final Accesses accesses;
  private final Transfers transfers;
  private final TensormapNotes maps;

  public TileIssuer(Interpreter interpreter, Accesses accesses, Transfers transfers) {
    this.interpreter = interpreter;
    this.accesses = accesses;
    this.transfers = transfers;
    maps = new TensormapNotes(interpreter, accesses);
  }

  public void fence(ThreadState state, Instruction.TensormapFence fence) {
    maps.fence(state, fence);
  }

  public void issue(ThreadState state, TileOperation operation) {
    Threads.Place place = interpreter.threads().place(state.thread);
    int lane = operation.isOfWarp() ? place.thread() % Machine.WARP : 0;
    long issuer = 2L * (place.thread() - lane) + (operation.isOfWarp() ? 1 : 0);
    SyncPoint handover =
        operation.isOfWarp() || operation.hasResult()
            ? new SyncPoint(
                SyncPoint.Kind.HANDOVER,
                place.blockId(),
                issuer,
                state.nextPhase(SyncPoint.Kind.HANDOVER, issuer),
                1,
                0)
            : null;
    Consumer<ThreadState> then =
        handover == null
            ? ThreadState::advance
            : started ->
                started.emit(
                    new Action.Wait(handover, 0),
                    (told, events) -> take(told, operation, events[0], lane > 0));
    if (lane > 0) {
      state.effects++;
      then.accept(state);
    } else if (operation.work() instanceof TensorMapRead) {
      maps.requireAcquired(
          state,
          interpreter.valueOf(state, operation.inputs().get(0)),
          acquired -> start(acquired, operation, handover, then));
    } else {
      start(state, operation, handover, then);
    }
  }

  private void start(
      ThreadState state,
      TileOperation operation,
      @Nullable SyncPoint handover,
      Consumer<ThreadState> then) {
    Sources handed = Sources.NONE;
    for (Operand operand : operation.operands()) {
      handed = handed.union(interpreter.read(state, operand).sources());
    }
    TilePlan plan;
    try {
      plan =
          operation
              .work()
              .plan(
                  operation.inputs().stream()
                      .mapToLong(input -> interpreter.valueOf(state, input))
                      .toArray())
              .within(interpreter.threads().program().regions());
    } catch (TileMisuse misuse) {
      if (misuse.isUnsupported()) {
        LoopWatch.giveUp(state, misuse.rule());
      } else {
        Interpreter.trap(state, FindingKind.MISUSE, misuse.rule(), handed);
      }
      return;
    }
    TileAgent agent = new TileAgent(accesses, interpreter.tileResults(), plan, handover);
    String broken = agent.brokenRule();
    if (broken != null) {
      Interpreter.trap(state, FindingKind.MISUSE, broken, handed);
      return;
    }
    Operand mbarrier = operation.mbarrier();
    Word address = mbarrier == null ? Word.ZERO : interpreter.read(state, mbarrier);
    transfers.track(
        state, new Transfers.Issue(state.pc, operation, agent, address, handed, false), then);
  }

  private void take(ThreadState state, TileOperation operation, Event told, boolean joins) {
    TileResults results = interpreter.tileResults();
    Word handle = new Word(told.value(), Sources.of(told.index()), told.index(), false, null);
    if (joins) {
      state.transfers = state.transfers.with(results.agentOf(handle.bits()), operation, 0, true);
    }
    if (operation.target() != Instruction.NO_TARGET) {
      state.registers.set(operation.target(), handle);
    }
    TileData data = results.get(handle.bits());
    for (int word = 0; word < operation.words().size(); word++) {
      int at = word * Long.BYTES;
      state.registers.set(
          operation.words().get(word),
          new Word(
              data.get(at, Long.BYTES),
              handle.sources(),
              handle.settledAt(),
              false,
              data.taint(at, Long.BYTES)));
    }
    if (operation.work() instanceof TensorMapRead) {
      long map = interpreter.valueOf(state, operation.inputs().get(0));
      maps.requireScope(state, map, data, ThreadState::advance);
    } else {
      state.advance();
    }
  }
}
