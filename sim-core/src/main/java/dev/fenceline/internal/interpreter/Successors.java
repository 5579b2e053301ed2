package dev.fenceline.internal.interpreter;

import it.unimi.dsi.fastutil.HashCommon;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Remembers where values led, since a search meets one history of a thread in many executions. The
 * table is emptied when half full, so neither its memory nor its hits vary from run to run.
 */
public final class Successors {
  private static final int SLOTS = 1 << 15;

  private record Entry(ThreadState before, long value, ThreadState after) {}

  private final @Nullable Entry[] entries = new Entry[SLOTS];
  private int size;
  private int serial;

  @Nullable ThreadState get(ThreadState before, long value) {
    Entry entry = entries[slot(before, value)];
    return entry == null ? null : entry.after;
  }

  void put(ThreadState before, long value, ThreadState after) {
    if (++size > SLOTS / 2) {
      Arrays.fill(entries, null);
      size = 1;
    }
    after.serial = ++serial;
    entries[slot(before, value)] = new Entry(before, value, after);
  }

  private int slot(ThreadState before, long value) {
    int slot =
        (int) HashCommon.mix(HashCommon.mix((long) before.serial << 32 | before.thread) + value);
    while (true) {
      Entry entry = entries[slot & (SLOTS - 1)];
      if (entry == null || (entry.before == before && entry.value == value)) {
        return slot & (SLOTS - 1);
      }
      slot++;
    }
  }
}
