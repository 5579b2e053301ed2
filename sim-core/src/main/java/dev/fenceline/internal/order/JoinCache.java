package dev.fenceline.internal.order;

import org.jspecify.annotations.Nullable;

/** Remembers recent joins of branches of clocks. It changes no result, and serves one thread. */
@SuppressWarnings("ReferenceEquality") // Equal branches are shared.
public final class JoinCache {
  private static final int FIRST_ENTRIES = 1 << 5;
  private static final int MOST_ENTRIES = 1 << 12;

  private @Nullable Clock[] table = new Clock[3 * FIRST_ENTRIES];

  private @Nullable Clock[] branches = new Clock[FIRST_ENTRIES];
  private int added;

  /** A recent branch that is the same, if there is one: joins skip the branches that they share. */
  Clock shared(Clock branch) {
    Clock known = branches[branch.hash & (branches.length - 1)];
    if (known != null && known.isCopyOf(branch)) {
      return known;
    }
    makeRoom();
    branches[branch.hash & (branches.length - 1)] = branch;
    return branch;
  }

  @Nullable Clock get(Clock a, Clock b) {
    int at = indexOf(a, b);
    return table[at] == a && table[at + 1] == b ? table[at + 2] : null;
  }

  void put(Clock a, Clock b, Clock joined) {
    makeRoom();
    int at = indexOf(a, b);
    table[at] = a;
    table[at + 1] = b;
    table[at + 2] = joined;
  }

  /** To clear the full size would take longer than the whole run of a small program. */
  private void makeRoom() {
    if (branches.length < MOST_ENTRIES && ++added > 8 * FIRST_ENTRIES) {
      table = new Clock[3 * MOST_ENTRIES];
      branches = new Clock[MOST_ENTRIES];
    }
  }

  private int indexOf(Clock a, Clock b) {
    return 3 * ((31 * a.hash + b.hash) & (branches.length - 1));
  }
}
