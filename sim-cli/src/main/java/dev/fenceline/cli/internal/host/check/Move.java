package dev.fenceline.cli.internal.host.check;

import static java.util.Objects.requireNonNull;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.Work;
import dev.fenceline.internal.program.Effect;
import dev.fenceline.internal.program.Footprint;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.ImageEditor;
import dev.fenceline.internal.program.Ranges;
import dev.fenceline.internal.program.Region;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A task that is no kernel, as weak accesses: it reads some rows, writes some, or both. A side that
 * is null is pageable memory, or for a write with a {@code pattern}, no memory at all.
 *
 * @param pattern the bytes that a memset repeats
 * @param changes false for a free, which only counts as a write
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Move(
    Work.@Nullable Rows to, Work.@Nullable Rows from, byte @Nullable [] pattern, boolean changes) {
  static Move of(Work work) {
    if (work instanceof Work.Copy copy) {
      return new Move(copy.to(), copy.from(), null, true);
    } else if (work instanceof Work.Upload upload) {
      return new Move(upload.to(), null, null, true);
    } else if (work instanceof Work.Download download) {
      return new Move(null, download.from(), null, true);
    } else if (work instanceof Work.Fill fill) {
      byte[] value =
          ByteBuffer.allocate(Integer.BYTES)
              .order(ByteOrder.LITTLE_ENDIAN)
              .putInt(fill.value())
              .array();
      return new Move(fill.to(), null, Arrays.copyOf(value, fill.valueBytes()), true);
    }
    Allocation whole = work instanceof Work.Free free ? free.allocation() : null;
    Work.Rows to = whole == null ? null : Work.Rows.of(whole.address(), whole.bytes());
    return new Move(to, null, new byte[1], false);
  }

  /** What an upload read at its call. */
  static Image staged(Work.Upload upload) {
    ImageEditor image = Image.unwritten(upload.to().bytes()).edit();
    long offset = 0;
    for (byte[] part : upload.parts()) {
      image.write(offset, part, 0, part.length);
      offset += part.length;
    }
    return image.build();
  }

  /** Rows of the same shape, one after another. */
  static Work.Rows packed(Work.Rows like, long address) {
    return new Work.Rows(address, like.width(), like.height(), like.width());
  }

  static Ranges rangesOf(Work.@Nullable Rows rows) {
    Ranges.Builder ranges = new Ranges.Builder();
    for (long row = 0; rows != null && row < rows.height(); row++) {
      long start = rows.address() + row * rows.pitch();
      ranges.add(start, start + rows.width());
    }
    return ranges.build();
  }

  Footprint footprint() {
    return Footprint.weak(rangesOf(from), rangesOf(to));
  }

  boolean isEmpty() {
    return (to == null || to.bytes() == 0) && (from == null || from.bytes() == 0);
  }

  /** Its effect when nothing else is about. A download's bytes go to its task. */
  Effect apply(Queued task, GpuMemory memory) {
    Map<Integer, Image> after = new HashMap<>();
    if (changes && !isEmpty()) {
      Image source =
          task.task.work() instanceof Work.Upload upload
              ? staged(upload)
              : from == null ? null : memory.at(from.address()).image;
      Work.Rows shape = to == null ? requireNonNull(from) : to;
      Work.Rows target = to == null ? packed(shape, Region.address(0, 0)) : to;
      Work.Rows origin = from == null ? packed(shape, Region.address(0, 0)) : from;
      ImageEditor editor =
          (to == null ? Image.unwritten(shape.bytes()) : memory.at(to.address()).image).edit();
      for (long row = 0; row < shape.height(); row++) {
        long offset = Region.offsetOf(target.address()) + row * target.pitch();
        if (source == null) {
          editor.fill(offset, shape.width(), requireNonNull(pattern));
        } else {
          long start = Region.offsetOf(origin.address()) + row * origin.pitch();
          editor.copy(offset, source, start, shape.width());
        }
      }
      if (to == null) {
        task.received = editor.build();
      } else {
        after.put(memory.at(to.address()).region, editor.build());
      }
    }
    return new Effect(footprint(), rangesOf(from).regions(), after, Map.of());
  }
}
