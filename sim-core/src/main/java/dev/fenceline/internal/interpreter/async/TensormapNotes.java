package dev.fenceline.internal.interpreter.async;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Sources;
import dev.fenceline.internal.interpreter.Accesses;
import dev.fenceline.internal.interpreter.Interpreter;
import dev.fenceline.internal.interpreter.ThreadState;
import dev.fenceline.internal.interpreter.Word;
import dev.fenceline.internal.program.Instruction.TensormapFence;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.tile.TensorMap;
import dev.fenceline.internal.program.tile.TileData;
import dev.fenceline.kernel.Scope;
import java.util.function.Consumer;

/**
 * Runs the fences of the tensormap proxy. A map in global memory needs an acquire even if nothing
 * in the run has written it, so each acquire leaves a note in its block, as a wait does beside an
 * mbarrier. A copy that can miss the note need not follow any.
 */
final class TensormapNotes {
  private static final String NOT_ACQUIRED =
      "this copy's tensor map is in global memory, and its block may not have acquired it, which the start of a launch does not do; add `fence.proxy.tensormap::generic.acquire.sys [map], 128` before this line. A narrower scope serves only for a map that a kernel has released";

  private static final String FROM_HOST =
      "the host wrote this copy's tensor map, which only an acquire of system scope reaches; use `fence.proxy.tensormap::generic.acquire.sys [map], 128` before this line";

  /** Added to a map's address, it names the note of an acquire of system scope. */
  private static final long OF_SYSTEM = 1;

  private final Interpreter interpreter;
  private final Accesses accesses;

  TensormapNotes(Interpreter interpreter, Accesses accesses) {
    this.interpreter = interpreter;
    this.accesses = accesses;
  }

  void fence(ThreadState state, TensormapFence fence) {
    long map = interpreter.valueOf(state, fence.map());
    state.emit(
        new Action.TensormapFence(fence.order(), fence.scope(), map),
        (fenced, events) -> {
          if (fence.order().releases()) {
            fenced.advance();
          } else if (fence.scope() == Scope.SYS) {
            note(fenced, map, noted -> note(noted, map + OF_SYSTEM, ThreadState::advance));
          } else {
            note(fenced, map, ThreadState::advance);
          }
        });
  }

  /** Goes on if the thread may use the map at an address. */
  void requireAcquired(ThreadState state, long map, Consumer<ThreadState> then) {
    require(state, map, NOT_ACQUIRED, then);
  }

  /** The same once the map has been read, which shows who wrote it. */
  void requireScope(ThreadState state, long map, TileData read, Consumer<ThreadState> then) {
    Region region = interpreter.threads().program().regions().get((int) Region.regionOf(map));
    if (TensorMap.isFromHost(at -> read.get(at, Long.BYTES), region, Region.offsetOf(map))) {
      require(state, map + OF_SYSTEM, FROM_HOST, then);
    } else {
      then.accept(state);
    }
  }

  private void note(ThreadState state, long map, Consumer<ThreadState> then) {
    if (isKnown(state, map)) {
      then.accept(state);
    } else {
      state.transfers = state.transfers.seeing(map, map);
      accesses.writeNote(state, map, then);
    }
  }

  private void require(ThreadState state, long map, String rule, Consumer<ThreadState> then) {
    if (isKnown(state, map)) {
      then.accept(state);
      return;
    }
    accesses.readNote(
        state,
        map,
        (loaded, words) -> {
          Word note = words[0];
          loaded.control = loaded.control.union(note.sources());
          if (note.bits() == 0) {
            Interpreter.trap(loaded, FindingKind.MISUSE, rule, Sources.NONE);
          } else {
            loaded.transfers = loaded.transfers.seeing(map, map);
            then.accept(loaded);
          }
        });
  }

  private boolean isKnown(ThreadState state, long map) {
    return interpreter.semantics().model() == MemoryModel.SC
        || !accesses.isIn(Region.Space.GLOBAL, map)
        || !accesses.hasSharedMemory()
        || state.transfers.hasSeen(map, map);
  }
}
