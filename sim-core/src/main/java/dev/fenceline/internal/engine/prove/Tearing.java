package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.engine.prove.Try.Touch;
import dev.fenceline.kernel.Scope;
import org.jspecify.annotations.Nullable;

/** Rules out the tries that would tear an access of sixteen bytes, which is two words. */
@SuppressWarnings("ReferenceEquality")
final class Tearing {
  static final int BYTES = 16;

  private final ProofRun run;

  Tearing(ProofRun run) {
    this.run = run;
  }

  /**
   * Whether one indivisible load takes one word of an indivisible store, and misses the other. The
   * first word then vouches for the second, which no write that is yet to come may be trusted to
   * do.
   */
  boolean rulesOut(Try tried, Warp warp) {
    for (Touch fresh : tried.touches()) {
      for (Touch stale : tried.touches()) {
        PolledWord taken = fresh.polled();
        PolledWord missed = stale.polled();
        if (taken != null
            && missed != null
            && missed.choice >= 0
            && fresh.step() == stale.step()
            && (taken.word.offset ^ missed.word.offset) == Long.BYTES
            && misses(missed, wholeWriteOf(taken, warp, fresh))
            && isWhole(warp, fresh)) {
          taken.vouches |= run.keeps(Rule.WHOLE_WRITES_ALONE_VOUCH);
          return true;
        }
      }
    }
    return false;
  }

  private boolean isWhole(Warp warp, Touch touch) {
    return run.qualifiers.isWhole(warp, touch.step(), touch.mode())
        || !run.keeps(Rule.BOTH_SIDES_ARE_WHOLE);
  }

  private @Nullable StrongWrite wholeWriteOf(PolledWord polled, Warp warp, Touch read) {
    Version version = polled.choice < 0 ? polled.word.last : polled.versions.get(polled.choice);
    StrongWrite write = version.writes;
    return write != null
            && version.count == 1
            && (write.whole || !run.keeps(Rule.BOTH_SIDES_ARE_WHOLE))
            && write.route == polled.route
            && isInScope(write, warp, read)
        ? write
        : null;
  }

  private static boolean isInScope(StrongWrite write, Warp warp, Touch read) {
    Scope distance = write.place.distance(warp.block.place);
    return write.scope.includes(distance) && read.mode().scope().includes(distance);
  }

  private static boolean misses(PolledWord polled, @Nullable StrongWrite whole) {
    for (int later = polled.choice + 1; whole != null && later < polled.versions.size(); later++) {
      Version version = polled.versions.get(later);
      StrongWrite write = version.writes;
      if (write != null
          && version.count == 1
          && write.key == whole.key
          && write.time == whole.time) {
        return true;
      }
    }
    return false;
  }
}
