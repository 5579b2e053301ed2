package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.engine.Operation;
import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.order.JoinCache;
import dev.fenceline.internal.order.ReleaseHeads;
import dev.fenceline.kernel.Scope;
import org.jspecify.annotations.Nullable;

/** A strong store, the write of an atomic, or an operation on an mbarrier. */
final class StrongWrite extends StrongAccess {
  /** What was before it in each order. */
  final Clock causal;

  final Clock forced;

  /** Its thread's release writes to the word, itself included. */
  @Nullable ReleaseHeads<Release> own;

  /** Those, and its thread's release fences. */
  @Nullable ReleaseHeads<Release> heads;

  /** Whether it does not tear from its neighbour, with which it makes sixteen bytes. */
  boolean whole;

  /** What it does to the word, if it is one of a link's updates. */
  @Nullable Operation update;

  /** The one before it in its {@link Version}. */
  @Nullable StrongWrite next;

  StrongWrite(Accessor by, Scope scope, JoinCache joins) {
    super(by, scope);
    writes = true;
    FabricTransfer transfer = by.transfer;
    if (transfer == null) {
      by.warp.join(by.lane, joins);
    }
    causal = transfer == null ? by.warp.causal[by.lane].toClock(joins) : transfer.causal();
    forced = transfer == null ? by.warp.forced[by.lane].toClock(joins) : transfer.forced();
  }

  /** For a swap that fails in some executions, and so releases nothing. */
  void mayBeLeftOut() {
    own = null;
    heads = null;
  }

  /** Whether it is base-causally after an access that was made earlier in the run. */
  boolean follows(StrongAccess earlier) {
    return key == earlier.key ? time >= earlier.time : causal.get(earlier.key) >= earlier.time;
  }
}
