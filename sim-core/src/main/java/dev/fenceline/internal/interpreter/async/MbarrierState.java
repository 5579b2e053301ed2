package dev.fenceline.internal.interpreter.async;

import it.unimi.dsi.fastutil.HashCommon;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What an mbarrier holds. Transfers count as complete from the moment they are issued; the waits
 * that see a phase end then wait for its transfers. Where the rules below hold, no other timing
 * ends a phase differently.
 *
 * @param generation tells this use of the memory from an earlier one
 * @param phase how many phases have ended
 * @param issued the transaction units that this phase's transfers complete
 * @param expected those announced by expect-tx
 * @param agents this phase's transfers, and {@code lastAgents} those of the one before
 */
record MbarrierState(
    long generation,
    int count,
    int phase,
    int pending,
    long issued,
    long expected,
    boolean failed,
    List<Integer> agents,
    boolean lastFailed,
    List<Integer> lastAgents) {
  private static final int PHASE_BITS = 24;

  static final long MOST_TX = (1 << 20) - 1;

  static MbarrierState initial(long generation, int count) {
    return new MbarrierState(generation, count, 0, count, 0, 0, false, List.of(), false, List.of());
  }

  MbarrierState expecting(long units) {
    return new MbarrierState(
        generation,
        count,
        phase,
        pending,
        issued,
        expected + units,
        failed,
        agents,
        lastFailed,
        lastAgents);
  }

  MbarrierState arrived(int arrivals, boolean forGood) {
    return new MbarrierState(
        generation,
        forGood ? count - arrivals : count,
        phase,
        pending - arrivals,
        issued,
        expected,
        failed,
        agents,
        lastFailed,
        lastAgents);
  }

  MbarrierState issuing(long units, List<Integer> more, boolean fails) {
    List<Integer> all = Stream.concat(agents.stream(), more.stream()).sorted().toList();
    return new MbarrierState(
        generation,
        count,
        phase,
        pending,
        issued + units,
        expected,
        failed || fails,
        all,
        lastFailed,
        lastAgents);
  }

  /** The rule that this state breaks, if any. */
  @Nullable String brokenRule() {
    if (pending < 0) {
      return "too many arrivals: more threads arrive at this mbarrier in one phase than it counts ("
          + count
          + "), as when several coops flush one object at once";
    }
    if (issued > MOST_TX || expected > MOST_TX) {
      return "over capacity: one mbarrier phase counts at most "
          + MOST_TX
          + " units (bytes fetched, plus bytes pushed / 16), and this makes "
          + Math.max(issued, expected)
          + "; flush sooner";
    }
    if (pending == 0 && issued > expected) {
      return "the phase can end before the data has moved: its last arrival is in, but only "
          + expected
          + " of the "
          + issued
          + " units issued were announced; every issuer must submit (expect-tx), and sync, before the flush";
    }
    return null;
  }

  /** The next phase, if this one is complete. */
  MbarrierState settled() {
    return pending == 0 && issued == expected
        ? new MbarrierState(
            generation, count, phase + 1, count, 0, 0, false, List.of(), failed, agents)
        : this;
  }

  /** Names the current phase of this generation. */
  long phaseToken() {
    return ((mix(generation, 0) | 1) << PHASE_BITS) + phase;
  }

  /** The bits that stand for this state in memory: a hash, above the phase's low 16 bits. */
  long bits() {
    long hash = generation;
    for (long part :
        new long[] {
          count, phase, pending, issued, expected, failed ? 1 : 0, lastFailed ? 1 : 0, agents.size()
        }) {
      hash = mix(hash, part);
    }
    for (int agent : Stream.concat(agents.stream(), lastAgents.stream()).toList()) {
      hash = mix(hash, agent);
    }
    return Long.MIN_VALUE | (hash & ~0xFFFFL) | (phase & 0xFFFF);
  }

  private static long mix(long hash, long part) {
    return HashCommon.murmurHash3(HashCommon.murmurHash3(hash + 1) + part);
  }
}
