package dev.fenceline.internal.program;

import dev.fenceline.check.FindingKind;
import java.util.Set;

/**
 * The findings that a user has accepted. They do not fail a kernel, and every engine goes on past
 * them. It may be asked from any thread.
 */
@FunctionalInterface
public interface Acceptance {
  Acceptance NONE = (kind, sites) -> false;

  /** Ask only about what has been seen, or cannot be ruled out: it then counts as still there. */
  boolean accepts(FindingKind kind, Set<Site> sites);

  /** An acceptance that takes in each finding that a check confirms. */
  interface Recording extends Acceptance {
    void add(FindingKind kind, Set<Site> sites);
  }
}
