package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.ImageEditor;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Taint;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Some memory, and its history. That is kept for each granule: the bytes that have only been
 * accessed together. Granules start at up to 16 bytes, and are split when a smaller access comes.
 */
final class Page {
  static final int BITS = Image.PAGE_BITS;
  static final int WIDEST_GRANULE = 16;

  private static final int BYTES = 1 << BITS;
  private static final VarHandle SHORTS = view(short[].class);
  private static final VarHandle INTS = view(int[].class);
  private static final VarHandle LONGS = view(long[].class);

  final Storage storage;

  /** Whether any of it may be undefined until this run writes it. */
  final boolean startsUndefined;

  int shift;

  /** The last weak write by a thread, behind any by bulk copies since. */
  @Nullable WarpAccess[] writes;

  /** The weak reads since that write, but for some that another one follows. */
  @Nullable WarpAccess[] reads;

  /** The strong accesses since that write; null until the page has any. */
  @Nullable SyncWord @Nullable [] words;

  /** Null until an open order has to do with it. */
  @Nullable PageSymbols symbols;

  /** Null unless some of it has an accepted race. */
  @Nullable RacyHistory @Nullable [] racy;

  /** How many entries have been made for reads since the last write. */
  int readEntries;

  /** Where reads were too many to list, the launches that made them. */
  @Nullable WarpAccess readingLaunches;

  private final byte[] data;

  Page(Storage storage, long start, int bytes) {
    this.storage = storage;
    Region region = storage.region;
    int size = (int) Math.min(BYTES, region.bytes() - start);
    data = new byte[(size + WIDEST_GRANULE - 1) & -WIDEST_GRANULE];
    shift = Integer.numberOfTrailingZeros(Math.min(WIDEST_GRANULE, bytes));
    writes = new WarpAccess[data.length >> shift];
    reads = new WarpAccess[data.length >> shift];
    Image image = region.image();
    startsUndefined = storage.isShared() || (image != null && image.hasMarksAt(start));
    if (image != null) {
      image.read(start, data, 0, size);
      return;
    }
    long listed = (long) region.initial().size() * region.type().bytes() - start;
    long fill = region.initialBits((listed + start + Long.BYTES) & -Long.BYTES, Long.BYTES);
    for (int at = 0; at < data.length && (at < listed || fill != 0); at += Long.BYTES) {
      LONGS.set(data, at, at < listed ? region.initialBits(start + at, Long.BYTES) : fill);
    }
  }

  int granuleOf(long offset) {
    return ((int) offset & (BYTES - 1)) >> shift;
  }

  @Nullable SyncWord word(int granule) {
    return words == null ? null : words[granule];
  }

  boolean isUnwritten(int granule) {
    SyncWord word = word(granule);
    return writes[granule] == null && (word == null || !word.isWritten());
  }

  /** The mark of up to eight bytes that this run has not written. */
  @Nullable Taint firstTaint(long offset, int bytes) {
    return storage.isShared()
        ? Taint.part(Taint.UNWRITTEN, 0, bytes, 0)
        : storage.region.initialTaint(offset, bytes);
  }

  void setWord(int granule, @Nullable SyncWord word) {
    if (words == null) {
      words = new SyncWord[writes.length];
    }
    words[granule] = word;
  }

  /** Up to eight bytes, extended with zeros. */
  long get(long offset, int bytes) {
    int at = (int) offset & (BYTES - 1);
    return switch (bytes) {
      case Byte.BYTES -> Byte.toUnsignedLong(data[at]);
      case Short.BYTES -> Short.toUnsignedLong((short) SHORTS.get(data, at));
      case Integer.BYTES -> Integer.toUnsignedLong((int) INTS.get(data, at));
      default -> (long) LONGS.get(data, at);
    };
  }

  /** An element for each lane of a warp, extended as {@link LaneArithmetic} does. */
  void getEach(
      long offset, int bytes, int stride, long[] registers, int place, int spare, long keep) {
    int at = (int) offset & (BYTES - 1);
    if (bytes == Integer.BYTES) {
      for (int lane = 0; lane < Warp.LANES; lane++) {
        registers[place + lane] = (int) INTS.get(data, at + lane * stride) & keep;
      }
      return;
    }
    for (int lane = 0; lane < Warp.LANES; lane++) {
      registers[place + lane] = (get(at + (long) lane * stride, bytes) << spare >> spare) & keep;
    }
  }

  void set(long offset, int bytes, long bits) {
    int at = (int) offset & (BYTES - 1);
    switch (bytes) {
      case Byte.BYTES -> data[at] = (byte) bits;
      case Short.BYTES -> SHORTS.set(data, at, (short) bits);
      case Integer.BYTES -> INTS.set(data, at, (int) bits);
      default -> LONGS.set(data, at, bits);
    }
  }

  void copyTo(long offset, byte[] bytes, int position, int length) {
    System.arraycopy(data, (int) offset & (BYTES - 1), bytes, position, length);
  }

  void copyFrom(long offset, byte[] bytes, int position, int length) {
    System.arraycopy(bytes, position, data, (int) offset & (BYTES - 1), length);
  }

  /** From an offset to the end of its page. */
  static int bytesLeft(long offset) {
    return BYTES - ((int) offset & (BYTES - 1));
  }

  void copyTo(ImageEditor editor, long offset, int bytes) {
    editor.write(offset, data, (int) offset & (BYTES - 1), bytes);
  }

  void split(int bytes) {
    int by = shift - Integer.numberOfTrailingZeros(bytes);
    shift -= by;
    writes = spread(writes, by);
    reads = spread(reads, by);
    words = words == null ? null : spread(words, by);
    racy = racy == null ? null : spread(racy, by);
  }

  private static <T> @Nullable T[] spread(@Nullable T[] entries, int by) {
    @Nullable T[] finer = Arrays.copyOf(entries, entries.length << by);
    for (int i = 0; i < finer.length; i++) {
      finer[i] = entries[i >> by];
    }
    return finer;
  }

  private static VarHandle view(Class<?> type) {
    return MethodHandles.byteArrayViewVarHandle(type, ByteOrder.LITTLE_ENDIAN);
  }
}
