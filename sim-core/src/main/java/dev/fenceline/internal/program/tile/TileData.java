package dev.fenceline.internal.program.tile;

import dev.fenceline.internal.program.Taint;
import it.unimi.dsi.fastutil.HashCommon;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The bytes of a tile, and their marks. Only whoever makes one changes it. */
public final class TileData {
  private final ByteBuffer bytes;

  /** One for each eight bytes; null while there are none. */
  private @Nullable Taint @Nullable [] taints;

  /** All zeros. */
  public TileData(int size) {
    bytes = ByteBuffer.allocate(size).order(ByteOrder.LITTLE_ENDIAN);
  }

  public int size() {
    return bytes.capacity();
  }

  /** The bytes themselves, and no copy. */
  public byte[] array() {
    return bytes.array();
  }

  /** 1, 2, 4 or 8 bytes, extended with zeros. */
  public long get(int position, int width) {
    return switch (width) {
      case Byte.BYTES -> Byte.toUnsignedLong(bytes.get(position));
      case Short.BYTES -> Short.toUnsignedLong(bytes.getShort(position));
      case Integer.BYTES -> Integer.toUnsignedLong(bytes.getInt(position));
      default -> bytes.getLong(position);
    };
  }

  public void set(int position, int width, long bits) {
    switch (width) {
      case Byte.BYTES -> bytes.put(position, (byte) bits);
      case Short.BYTES -> bytes.putShort(position, (short) bits);
      case Integer.BYTES -> bytes.putInt(position, (int) bits);
      default -> bytes.putLong(position, bits);
    }
  }

  public boolean hasTaints() {
    return taints != null;
  }

  public boolean hasUnknown() {
    return taints != null
        && Arrays.stream(taints).anyMatch(taint -> taint != null && taint.isUnknown());
  }

  /** The mark of up to eight bytes. */
  public @Nullable Taint taint(int position, int width) {
    if (taints == null) {
      return null;
    }
    int skipped = position % Long.BYTES;
    int first = Math.min(width, Long.BYTES - skipped);
    Taint taint = Taint.part(taints[position / Long.BYTES], skipped, first, 0);
    return first == width
        ? taint
        : Taint.union(taint, Taint.part(taint(position + first, width - first), 0, width, first));
  }

  /** Adds a mark to up to eight bytes. */
  public void mark(int position, int width, @Nullable Taint taint) {
    if (taint == null) {
      return;
    }
    if (taints == null) {
      taints = new Taint[(size() + Long.BYTES - 1) / Long.BYTES];
    }
    int skipped = position % Long.BYTES;
    int first = Math.min(width, Long.BYTES - skipped);
    int word = position / Long.BYTES;
    taints[word] = Taint.union(taints[word], Taint.part(taint, 0, first, skipped));
    if (first < width) {
      mark(position + first, width - first, Taint.part(taint, first, width - first, 0));
    }
  }

  public TileData copy() {
    TileData copy = new TileData(size());
    copy.bytes.put(0, array());
    copy.taints = taints == null ? null : taints.clone();
    return copy;
  }

  /** A hash of its bytes and of which are marked, the same in every run. */
  public long digest() {
    long hash = size();
    for (int at = 0, width; at < size(); at += width) {
      width = Tile.widestAt(at, Math.min(Long.BYTES, size() - at));
      Taint taint = taint(at, width);
      hash = HashCommon.murmurHash3(hash + 1) + get(at, width);
      if (taint != null) {
        hash = HashCommon.murmurHash3(hash + taint.origin().name().hashCode()) + taint.bits();
      }
    }
    return HashCommon.murmurHash3(hash);
  }

  public boolean hasBytesOf(TileData other) {
    return Arrays.equals(array(), other.array());
  }
}
