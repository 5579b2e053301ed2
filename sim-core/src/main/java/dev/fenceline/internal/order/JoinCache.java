package dev.fenceline.internal.order;

import org.jspecify.annotations.Nullable;

/** Remembers recent joins of branches of clocks. It changes no result, and serves one thread. */
@SuppressWarnings("ReferenceEquality") // Equal branches are shared.
public final class JoinCache {
  private static final int ENTRIES = 1 << 12;

  private final @Nullable Clock[] table = new Clock[3 * ENTRIES];

  private final @Nullable Clock[] branches = new Clock[ENTRIES];

  /** A recent branch that is the same, if there is one: joins skip the branches that they share. */
  Clock shared(Clock branch) {
    int at = branch.hash & (ENTRIES - 1);
    Clock known = branches[at];
    if (known != null && known.isCopyOf(branch)) {
      return known;
    }
    branches[at] = branch;
    return branch;
  }

  @Nullable Clock get(Clock a, Clock b) {
    int at = indexOf(a, b);
    return table[at] == a && table[at + 1] == b ? table[at + 2] : null;
  }

  void put(Clock a, Clock b, Clock joined) {
    int at = indexOf(a, b);
    table[at] = a;
    table[at + 1] = b;
    table[at + 2] = joined;
  }

  private static int indexOf(Clock a, Clock b) {
    return 3 * ((31 * a.hash + b.hash) & (ENTRIES - 1));
  }
}
