package dev.fenceline.internal.interpreter;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Threads;
import dev.fenceline.kernel.Type;
import java.util.List;
import java.util.function.Consumer;

/** Frees a block's shared memory: its threads meet, and the first overwrites it. */
final class BlockExit {
  /** The first id past those of PTX's named barriers. */
  private static final int BARRIER = 16;

  private final Interpreter interpreter;
  private final Accesses accesses;

  BlockExit(Interpreter interpreter, Accesses accesses) {
    this.interpreter = interpreter;
    this.accesses = accesses;
  }

  void run(ThreadState state, Consumer<ThreadState> then) {
    Threads.Place place = interpreter.threads().place(state.thread);
    SyncPoint all =
        new SyncPoint(SyncPoint.Kind.BARRIER, place.blockId(), BARRIER, 0, place.blockSize(), 0);
    ThreadState.Continuation met =
        place.thread() == 0
            ? (first, events) -> free(first, then)
            : (other, events) -> then.accept(other);
    state.emit(
        new Action.Arrive(all, 0), (arrived, events) -> arrived.emit(new Action.Wait(all, 0), met));
  }

  private void free(ThreadState state, Consumer<ThreadState> then) {
    List<Region> regions = interpreter.threads().program().regions();
    long[] pieces = interpreter.cells().fromOutside().pieces(regions);
    Steps.forEach(
        state,
        pieces.length,
        (writer, i, next) ->
            accesses.write(
                writer,
                Word.constant(pieces[i]),
                SharedFromOutside.sizeAt(regions, pieces[i]) == 1 ? Type.U8 : Type.U64,
                new Word[] {Word.ZERO},
                Mode.WEAK,
                next),
        then);
  }
}
