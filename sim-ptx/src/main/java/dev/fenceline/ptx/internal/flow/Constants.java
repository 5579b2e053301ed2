package dev.fenceline.ptx.internal.flow;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The known values among some numbered registers. It is an immutable trie, so the states at the
 * branches of a long kernel share nearly everything, and merging two costs only their difference.
 */
final class Constants {
  private static final int BITS = 4;
  private static final int WIDTH = 1 << BITS;

  /** Arrays of {@code WIDTH} down to a {@code Long}; null wherever nothing is known. */
  private final @Nullable Object root;

  private final int shift;

  private Constants(@Nullable Object root, int shift) {
    this.root = root;
    this.shift = shift;
  }

  static Constants none(int registers) {
    return new Constants(
        null, (Integer.SIZE - Integer.numberOfLeadingZeros(registers)) / BITS * BITS);
  }

  @Nullable Long get(int register) {
    Object at = root;
    for (int level = shift; level >= 0 && at != null; level -= BITS) {
      at = ((Object[]) at)[register >>> level & (WIDTH - 1)];
    }
    return (Long) at;
  }

  Constants with(int register, @Nullable Long value) {
    return Objects.equals(get(register), value)
        ? this
        : new Constants(with(root, shift, register, value), shift);
  }

  /** What both know; this very object if the other knows all that it does. */
  @SuppressWarnings("ReferenceEquality") // An unchanged part is the same object.
  Constants meet(Constants other) {
    Object common = meet(root, other.root);
    return common == root ? this : new Constants(common, shift);
  }

  private static @Nullable Object with(
      @Nullable Object trie, int level, int register, @Nullable Long value) {
    if (level < 0) {
      return value;
    }
    @Nullable Object[] parts = trie == null ? new Object[WIDTH] : ((Object[]) trie).clone();
    int at = register >>> level & (WIDTH - 1);
    parts[at] = with(parts[at], level - BITS, register, value);
    return parts;
  }

  private static @Nullable Object meet(@Nullable Object own, @Nullable Object other) {
    if (own == null || own.equals(other)) {
      return own;
    }
    if (!(own instanceof Object[] parts && other instanceof Object[] others)) {
      return null;
    }
    @Nullable Object[] common = null;
    for (int at = 0; at < WIDTH; at++) {
      Object part = meet(parts[at], others[at]);
      if (!Objects.equals(part, parts[at])) {
        common = common == null ? parts.clone() : common;
        common[at] = part;
      }
    }
    return common == null ? own : common;
  }
}
