package dev.fenceline.internal.engine.prove;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.Operation;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Unordered updates that differ, as where one party to a barrier adds and the other subtracts. A
 * value then tells which have come, so it matters that a read sees all those that are before it,
 * and none that is after it.
 */
@SuppressWarnings("ReferenceEquality")
final class UnequalUpdates {
  /** Each read goes through them all. */
  private static final int MOST = 64;

  private UnequalUpdates() {}

  /**
   * The values short of the whole that the accessor could find in a link. Null unless it follows
   * some of its updates, and so can take no earlier link.
   */
  static long @Nullable [] valuesFor(ProofRun run, Accessor by, Version version) {
    if (!concern(run, version) || version.previous == null) {
      return null;
    }
    long sure = version.start;
    List<Operation> others = new ArrayList<>();
    for (StrongWrite write = version.writes; write != null; write = write.next) {
      Operation update = requireNonNull(write.update);
      if (by.follows(write) || (write.next == null && !run.keeps(Rule.SURE_UPDATES_ARE_BEFORE))) {
        sure = update.applyTo(sure);
      } else {
        others.add(update);
      }
    }
    LongSet values = others.size() == version.count ? null : Operation.partial(sure, others);
    return values == null ? null : values.longStream().sorted().toArray();
  }

  /** Whether a read would end as it did on all that it could find in a later link. */
  static boolean endAlike(ProofRun run, StrongRead read, Version later) {
    if (!concern(run, later) || read.vouches || later == read.source || later == read.partOf) {
      return false;
    }
    List<Operation> visible = new ArrayList<>();
    for (StrongWrite write = later.writes; write != null; write = write.next) {
      boolean after =
          write.follows(read) || (read.gates && write.forced.get(read.key) >= read.time);
      if (!after && (write == later.writes || run.keeps(Rule.MISSED_UPDATES_ARE_AFTER))) {
        visible.add(requireNonNull(write.update));
      }
    }
    LongSet values = Operation.partial(later.start, visible);
    return values != null
        && Chains.endsAlike(read, Operation.applyAll(later.start, visible))
        && values.longStream().allMatch(value -> Chains.endsAlike(read, value));
  }

  private static boolean concern(ProofRun run, Version version) {
    return version.updates != null
        && version.count > 1
        && version.count <= MOST
        && !version.unordered
        && !run.hasRoutes
        && !version.updates.areEqual();
  }
}
