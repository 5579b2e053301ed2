package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Taint;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The undefined or unspecified values that were stored in one storage. */
final class TaintedBytes {
  private static final int LINE_BITS = 8;
  private static final int LINE = 1 << LINE_BITS;
  private static final List<Taint.Origin> ORIGINS = List.of(Taint.Origin.values());

  /** For each byte of a line its marked bits, and after all those its origin. */
  private final Long2ObjectMap<byte[]> lines = new Long2ObjectOpenHashMap<>();

  /** The mark of an aligned element. Undefined results are never stored, so it is a copy's. */
  @Nullable Taint get(long offset, int bytes) {
    byte[] line = lines.get(offset >>> LINE_BITS);
    int start = (int) offset & (LINE - 1);
    long bits = 0;
    int origin = ORIGINS.size();
    for (int i = 0; line != null && i < bytes; i++) {
      if (line[start + i] != 0) {
        bits |= Byte.toUnsignedLong(line[start + i]) << (Byte.SIZE * i);
        origin = Math.min(origin, line[LINE + start + i]);
      }
    }
    return bits == 0 ? null : new Taint(bits, ORIGINS.get(origin), false);
  }

  @SuppressWarnings("EnumOrdinal") // The number is never kept.
  void set(long offset, int bytes, @Nullable Taint taint) {
    byte[] line =
        taint == null
            ? lines.get(offset >>> LINE_BITS)
            : lines.computeIfAbsent(offset >>> LINE_BITS, unused -> new byte[2 * LINE]);
    int start = (int) offset & (LINE - 1);
    for (int i = 0; line != null && i < bytes; i++) {
      line[start + i] = taint == null ? 0 : (byte) (taint.bits() >>> (Byte.SIZE * i));
      line[LINE + start + i] = taint == null ? 0 : (byte) taint.origin().ordinal();
    }
  }
}
