package dev.fenceline.internal.engine.simulate;

import it.unimi.dsi.fastutil.HashCommon;

/**
 * Randomness as a function of the seed and of what it is for. Nothing is drawn in sequence, so
 * taking one delay out of a run leaves the others as they were.
 */
final class SeededHash {
  private static final long GOLDEN = 0x9E3779B97F4A7C15L;

  private SeededHash() {}

  static long mix(long a, long b) {
    return HashCommon.murmurHash3(a * GOLDEN + b + GOLDEN);
  }

  static long mix(long a, long b, long c) {
    return mix(mix(a, b), c);
  }

  /** A number from 0 to {@code most}. */
  static long upTo(long noise, long most) {
    return (noise >>> 1) % (most + 1);
  }
}
