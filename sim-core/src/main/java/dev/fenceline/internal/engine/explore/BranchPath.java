package dev.fenceline.internal.engine.explore;

import org.jspecify.annotations.Nullable;

/**
 * Names a branch as plain data, which any worker can follow from the start of the search.
 *
 * @param parent the branch in whose descent it was found; null for the first descent
 * @param ordinal how many branches that descent had found before it
 */
record BranchPath(@Nullable BranchPath parent, int ordinal, int depth) {
  static BranchPath below(@Nullable BranchPath parent, int ordinal) {
    return new BranchPath(parent, ordinal, parent == null ? 0 : parent.depth + 1);
  }

  /** The ordinals, from the first descent down. */
  int[] ordinals() {
    int[] ordinals = new int[depth + 1];
    for (BranchPath at = this; at != null; at = at.parent) {
      ordinals[at.depth] = at.ordinal;
    }
    return ordinals;
  }
}
