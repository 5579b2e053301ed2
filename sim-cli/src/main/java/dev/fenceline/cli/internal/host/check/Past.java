package dev.fenceline.cli.internal.host.check;

import it.unimi.dsi.fastutil.HashCommon;
import java.util.Arrays;
import java.util.Collection;
import java.util.stream.IntStream;

/** The tasks that are before some point: how many of each chain. Immutable. */
final class Past {
  static final Past NONE = new Past(new long[0]);

  private final long[] counts;

  private Past(long[] counts) {
    this.counts = counts;
  }

  long of(int chain) {
    return chain != Queued.NO_CHAIN && chain < counts.length ? counts[chain] : 0;
  }

  boolean holds(Queued task) {
    return of(task.chain) >= task.turn;
  }

  boolean covers(Past other) {
    return IntStream.range(0, other.counts.length)
        .allMatch(chain -> of(chain) >= other.counts[chain]);
  }

  boolean holdsAll(Collection<Queued> tasks) {
    return tasks.stream().allMatch(this::holds);
  }

  Past with(int chain, long count) {
    long[] more = Arrays.copyOf(counts, Math.max(counts.length, chain + 1));
    more[chain] = count;
    return new Past(more);
  }

  Past join(Past other) {
    long[] both = new long[Math.max(counts.length, other.counts.length)];
    Arrays.setAll(both, chain -> Math.max(of(chain), other.of(chain)));
    return new Past(both);
  }

  /** Equal for equal pasts. */
  long digest() {
    long digest = 0;
    for (int chain = 0; chain < counts.length; chain++) {
      digest += counts[chain] * HashCommon.mix(chain + 1L);
    }
    return digest;
  }
}
