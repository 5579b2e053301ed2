package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.interpreter.async.Piece;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.internal.program.Instruction.Transfer;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A fabric operation, with all that was before its issue.
 *
 * @param key its own, which has the times {@link #READ} and {@link #WRITTEN}
 * @param phase that of the mbarrier which counts it
 * @param causal holds its issuer's steps too
 * @param fenced what has passed an async proxy fence in its block
 * @param staged what has passed a Generic-to-Fabric release fence there
 * @param heads those of its writes
 */
record FabricTransfer(
    Step step,
    int key,
    Side local,
    List<Side> replicas,
    long bytes,
    List<Piece> pieces,
    SyncWord mbarrier,
    long phase,
    Clock causal,
    Clock forced,
    Clock fenced,
    Clock staged,
    @Nullable ReleaseHeads<Release> heads) {
  static final int READ = 1;
  static final int WRITTEN = 2;

  /** Where its buffer or one of its replicas starts. */
  record Side(Storage storage, long offset, Route route) {}

  Transfer instruction() {
    return (Transfer) step.instruction;
  }
}
