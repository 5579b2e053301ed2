package dev.fenceline.internal.engine.prove;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * What open orders leave on a page, byte by byte. Any access of such a page is first shown to it.
 */
@SuppressWarnings("ReferenceEquality") // The bytes of one store share one entry.
final class PageSymbols {
  private static final int BYTES = 1 << Page.BITS;

  private record Stored(Symbol symbol, long offset, int bytes) {}

  /** For the shared memory of a stand-in block, how it began. */
  @Nullable SharedState start;

  private @Nullable Stored @Nullable [] stored;
  private @Nullable GuardedWord @Nullable [] guards;

  private final int size;

  PageSymbols(Page page) {
    size = page.writes.length << page.shift;
  }

  /** Null if the bytes are the same in every execution. */
  @Nullable Symbol get(long offset, int bytes) {
    if (stored == null) {
      return null;
    }
    Stored first = stored[indexOf(offset)];
    boolean whole = true;
    for (int i = 1; i < bytes; i++) {
      whole &= stored[indexOf(offset + i)] == first;
    }
    if (whole && (first == null || (first.offset() == offset && first.bytes() == bytes))) {
      return first == null ? null : first.symbol();
    }
    return pin(offset, bytes) ? null : Symbol.UNKNOWN;
  }

  boolean pin(long offset, int bytes) {
    for (int i = 0; stored != null && i < bytes; i++) {
      Stored part = stored[indexOf(offset + i)];
      if (part != null && !part.symbol().pin()) {
        return false;
      }
    }
    return true;
  }

  void set(long offset, int bytes, @Nullable Symbol symbol) {
    if (stored == null && symbol != null) {
      stored = new Stored[size];
    }
    if (stored != null) {
      Stored entry = symbol == null ? null : new Stored(symbol, offset, bytes);
      Arrays.fill(stored, indexOf(offset), indexOf(offset) + bytes, entry);
    }
  }

  @Nullable GuardedWord guardAt(long offset) {
    return guards == null ? null : guards[indexOf(offset)];
  }

  void setGuard(long offset, int bytes, @Nullable GuardedWord guard) {
    if (guards == null) {
      guards = new GuardedWord[size];
    }
    Arrays.fill(guards, indexOf(offset), indexOf(offset) + bytes, guard);
  }

  private static int indexOf(long offset) {
    return (int) offset & (BYTES - 1);
  }
}
