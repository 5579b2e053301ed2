package dev.fenceline.cli.internal.host.runtime;

import dev.fenceline.internal.BadInputException;
import io.airlift.compress.Decompressor;
import io.airlift.compress.MalformedInputException;
import io.airlift.compress.lz4.Lz4Decompressor;
import io.airlift.compress.zstd.ZstdDecompressor;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;

/** Finds the PTX in what nvcc embeds in a program. The layout is undocumented, so it is checked. */
final class FatBinary {
  private static final int WRAPPER_MAGIC = 0x466243B1;
  private static final int MAGIC = 0xBA55ED50;
  private static final int LINKED = 2;
  private static final int PTX = 1;
  private static final int ENTRY_BYTES = 64;
  private static final long LZ4 = 0x2000;
  private static final long ZSTANDARD = 0x8000;
  private static final long FOR_ONE_ARCHITECTURE = 0x100000;

  /** One source's PTX for one architecture, still in the host's memory. */
  record Image(int architecture, long flags, long address, int storedBytes, int plainBytes) {
    String text(AddressSpace memory) {
      byte[] bytes = memory.read(address, storedBytes);
      if ((flags & (LZ4 | ZSTANDARD)) != 0) {
        Decompressor unpacker = (flags & LZ4) != 0 ? new Lz4Decompressor() : new ZstdDecompressor();
        byte[] plain = new byte[plainBytes];
        try {
          unpacker.decompress(bytes, 0, bytes.length, plain, 0, plain.length);
        } catch (MalformedInputException | IllegalArgumentException e) {
          throw unreadable();
        }
        bytes = plain;
      }
      String text = new String(bytes, StandardCharsets.UTF_8).replace("\0", "");
      if (!text.contains(".version")) {
        throw unreadable();
      }
      return text;
    }
  }

  private FatBinary() {}

  /** The PTX of each source that has some: one, unless nvcc linked device code. */
  static List<Image> images(long wrapper, HostCall call) {
    ByteBuffer head = call.struct(wrapper, 24);
    if (head.getInt(0) != WRAPPER_MAGIC) {
      throw unreadable();
    }
    List<Image> images = new ArrayList<>();
    if (head.getInt(4) == LINKED) {
      for (long at = head.getLong(16); call.longs(at, 1).get(0) != 0; at += Long.BYTES) {
        best(call.longs(at, 1).get(0), call).ifPresent(images::add);
      }
    } else {
      best(head.getLong(8), call).ifPresent(images::add);
    }
    return images;
  }

  /** What an H100 would run, or else the oldest. */
  private static Optional<Image> best(long start, HostCall call) {
    ByteBuffer head = call.struct(start, 16);
    if (head.getInt(0) != MAGIC) {
      throw unreadable();
    }
    List<Image> images = new ArrayList<>();
    long at = start + head.getShort(6);
    for (long end = at + head.getLong(8); at < end; ) {
      ByteBuffer entry = call.struct(at, ENTRY_BYTES);
      long payload = at + entry.getInt(4);
      long bytes = entry.getLong(8);
      long flags = entry.getLong(40);
      boolean isPacked = (flags & (LZ4 | ZSTANDARD)) != 0;
      long stored = isPacked ? entry.getInt(16) : bytes;
      if (payload < at + ENTRY_BYTES
          || stored < 0
          || stored > bytes
          || bytes > end - payload
          || entry.getInt(56) < 0) {
        throw unreadable();
      }
      if (entry.getShort(0) == PTX) {
        images.add(new Image(entry.getInt(28), flags, payload, (int) stored, entry.getInt(56)));
      }
      at = payload + bytes;
    }
    return images.stream()
        .max(
            Comparator.<Image>comparingInt(
                    image ->
                        image.architecture <= Registry.H100
                            ? image.architecture
                            : -image.architecture)
                .thenComparingLong(image -> image.flags & FOR_ONE_ARCHITECTURE));
  }

  private static BadInputException unreadable() {
    return new BadInputException(
        "its device code is packed in a way that Fenceline cannot read; build it with `--no-compress`, or name its sources");
  }
}
