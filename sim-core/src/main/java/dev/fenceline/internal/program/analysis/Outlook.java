package dev.fenceline.internal.program.analysis;

import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Where a thread gets to by failing a pass again and again. Passes that no test of the counters
 * tells apart are of one <em>kind</em>, and the first of a kind stands for the rest.
 *
 * @param first the registers after one pass
 * @param next those at the next pass that must really be run; null if the thread spins first
 * @param passes how many it takes to get there
 * @param overdue for one that spins until a watchdog fires: the registers at that last pass, if
 *     other responses could lead somewhere new from there
 * @param again for one that spins, and that has made passes of kinds that do not recur: registers
 *     from which to tell the recurring ones apart
 * @param isInexact whether the passes that are left out could have led somewhere else
 * @param stores the instructions that they could have given other values to store
 * @param onlyCounters if not null, the next pass stands for those before it only if it has no
 *     effect, and changes no other live registers than these
 * @param failsAgain whether the next pass is known to come back on these responses, so that only a
 *     new value could lead it to a trap
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
public record Outlook(
    long[] first,
    long @Nullable [] next,
    long passes,
    long @Nullable [] overdue,
    long @Nullable [] again,
    History history,
    boolean isInexact,
    BitSet stores,
    @Nullable BitSet onlyCounters,
    boolean failsAgain) {
  /** A limit that takes more nanoseconds than this to reach, and that traps, is a watchdog. */
  public static final long MILLISECOND = 1_000_000;

  /** The nanoseconds that a try counts for, beside its sleeps. */
  public static final long TRY = 1_000;

  public boolean spins() {
    return next == null;
  }

  public long[] registers() {
    return requireNonNull(next);
  }

  /**
   * What a caller asks for.
   *
   * @param watchdogs whether a long watchdog fires only in a hang; asked only where that matters
   * @param mostPasses where to stop at the latest
   * @param mostExact how many passes it would rather run one by one than be inexact
   */
  public record Request(BooleanSupplier watchdogs, long mostPasses, int mostExact) {
    static final Request EXACT = new Request(() -> false, Long.MAX_VALUE, 0);
  }

  /**
   * A thread's stay in a loop so far.
   *
   * @param kinds the truths of the tests in the passes that it has made, by what else they began
   *     with
   */
  public record History(long elapsed, long passes, Map<List<Object>, Set<BitSet>> kinds) {
    public static final History NONE = new History(0, 0, Map.of());

    /** For when the responses have changed. */
    public History withoutKinds() {
      return new History(elapsed, passes, Map.of());
    }
  }
}
