package dev.fenceline.internal.program;

import dev.fenceline.check.FindingKind;

/** What a program is run for. It decides what fails, when to stop, and which rules are kept. */
public enum Goal {
  /** A kernel must be free of findings. */
  NO_FINDINGS,

  /** A litmus test asks which outcomes it has. */
  OUTCOMES;

  public static Goal of(Program program) {
    return program.question() == null ? NO_FINDINGS : OUTCOMES;
  }

  /** Whether a finding fails the program. A litmus test's races are only listed. */
  public boolean isFailedBy(FindingKind kind) {
    return this == NO_FINDINGS || kind != FindingKind.RACE;
  }

  /** Whether no finding lets a search stop, or leave out values that a read could take. */
  public boolean needsEveryOutcome() {
    return this == OUTCOMES;
  }

  /** Whether weak accesses are data, which a repair leaves weak. A litmus test has none. */
  public boolean hasPlainData() {
    return this == NO_FINDINGS;
  }

  /**
   * Whether the user gave launches, blocks and streams. A litmus test's only place its threads:
   * they all run at once, and go by their numbers.
   */
  public boolean hasLaunches() {
    return this == NO_FINDINGS;
  }

  /** Whether shared memory starts with values. In a kernel, a read before any write is a misuse. */
  public boolean initialisesSharedMemory() {
    return this == OUTCOMES;
  }

  /**
   * Whether barriers are the litmus format's, which can have a quorum or a computed ID, and whose
   * phases follow from counting each thread's arrivals.
   */
  public boolean hasLitmusBarriers() {
    return this == OUTCOMES;
  }

  /** Whether the exact model applies, and not NTA+, under which no load runs ahead of a fence. */
  public boolean asksExactModel() {
    return this == OUTCOMES;
  }
}
