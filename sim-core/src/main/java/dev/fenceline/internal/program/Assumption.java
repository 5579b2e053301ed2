package dev.fenceline.internal.program;

import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** Ways in which hardware may be stronger than the model. Each is off unless granted. */
public enum Assumption {
  ATOMIC_8("aligned 8-byte parts of a vector access do not tear"),
  ATOMIC_16("aligned 16-byte parts of a vector access do not tear"),
  ATOMIC_128("a warp's store of a 128-byte line does not tear"),
  LAUNCH_FENCES("every thread starts and ends with a system-scope fence"),
  PLAIN_FLAGS("a plain access to a polled word counts as relaxed at system scope"),
  SAME_VALUE_RACES("a race is harmless when every value involved is equal"),
  POLLS_ACQUIRE("a strong load that ends a wait acquires at system scope"),
  FLAGS_RELEASE("a strong store or atomic that a wait reads releases at system scope"),
  COOP_PATTERNS(
      "a release or acquire pattern through the fabric may span threads joined by a barrier"),
  FABRIC_RELEASE_STAGES("a Generic-to-Fabric release fence also publishes staged shared memory"),
  FETCH_NEEDS_NO_FENCE(
      "a buffer that a fabric operation fetched is readable after the flush, with no fence"),
  MERGED_FABRIC_FENCES("a fabric acquire fence and the release fence right after it act as one");

  private final String grants;

  Assumption(String grants) {
    this.grants = grants;
  }

  /** What it grants, in a phrase. */
  public String grants() {
    return grants;
  }

  /** The reading of the fabric rules that this names, if it is one. */
  public Optional<Reading> reading() {
    return Arrays.stream(Reading.values())
        .filter(reading -> reading.name().equals(name()))
        .findFirst();
  }

  /** The name that users type. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
