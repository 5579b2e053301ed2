package dev.fenceline.internal.order;

import org.jspecify.annotations.Nullable;

/** Remembers recent joins of branches of clocks. It changes no result, and serves one thread. */
@SuppressWarnings("ReferenceEquality") // Equal branches are shared.
public final class JoinCache {
  private static final int ENTRIES = 1 << 12;

  private final @Nullable Clock[] table = new Clock[3 * ENTRIES];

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
    return 3 * ((31 * System.identityHashCode(a) + System.identityHashCode(b)) & (ENTRIES - 1));
  }
}
