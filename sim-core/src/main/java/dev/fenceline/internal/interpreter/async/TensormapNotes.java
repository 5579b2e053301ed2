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
import java.util.function.Consumer;

/**
 * Runs the fences of the tensormap proxy. A map in global memory needs an acquire even if nothing
 * in the run has written it, so each acquire leaves a note in its block, as a wait does beside an
 * mbarrier. A copy that can miss the note need not follow any.
 */
final class TensormapNotes {
  private static final String NOT_ACQUIRED =
      "this copy's tensor map is in global memory, and its block may not have acquired it, which the start of a launch does not do; add `fence.proxy.tensormap::generic.acquire.sys [map], 128` before this line. A narrower scope serves only for a map that a kernel has released";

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
          if (fence.order().releases() || isKnown(fenced, map)) {
            fenced.advance();
          } else {
            fenced.transfers = fenced.transfers.seeing(map, map);
            accesses.writeNote(fenced, map, ThreadState::advance);
          }
        });
  }

  /** Goes on if the thread may use the map at an address. */
  void requireAcquired(ThreadState state, long map, Consumer<ThreadState> then) {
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
            Interpreter.trap(loaded, FindingKind.MISUSE, NOT_ACQUIRED, Sources.NONE);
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
