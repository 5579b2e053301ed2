package dev.fenceline.internal.staging;

import dev.fenceline.internal.Cancellation;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Type;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Lays buffers out as regions: a global buffer takes one for each GPU, in rank order. */
final class DeclaredMemory {
  /** Computed contents are held element by element, unlike a fill. */
  private static final long MAX_COMPUTED = 1 << 24;

  private static final long MAX_REGIONS = 1 << 22;

  /**
   * A declared buffer.
   *
   * @param first the position of its first region
   * @param original for an alias, the buffer that owns the memory
   */
  record Allocation(
      DeclaredMemory memory,
      String name,
      Region.Space space,
      Type type,
      long count,
      int first,
      long fill,
      Host.@Nullable Contents contents,
      @Nullable Allocation original) {
    boolean isShared() {
      return space == Region.Space.SHARED;
    }

    int copies() {
      return isShared() ? 1 : memory.gpus;
    }
  }

  private final int gpus;
  private final Map<String, Allocation> allocations = new LinkedHashMap<>();
  private int regions;
  private double bytes;
  private double computed;

  DeclaredMemory(int gpus) {
    this.gpus = gpus;
  }

  Buffer global(String name, Type type, long count, long fill, Host.@Nullable Contents contents) {
    return add(
        new Allocation(
            this, name, Region.Space.GLOBAL, type, count, regions, fill, contents, null));
  }

  Buffer shared(String name, Type type, long count) {
    return add(
        new Allocation(this, name, Region.Space.SHARED, type, count, regions, 0, null, null));
  }

  Buffer alias(String name, BufferView view) {
    Allocation of = owned(view.allocation());
    if (of.isShared() || view.rank() != null) {
      throw new Refusal(
          "alias or endpoint `"
              + name
              + "` must map a whole global buffer, as `host.buffer` returns it");
    }
    Allocation original = Objects.requireNonNullElse(of.original(), of);
    return add(
        new Allocation(this, name, of.space(), of.type(), of.count(), regions, 0, null, original));
  }

  Allocation owned(Allocation allocation) {
    if (!allocation.memory().equals(this)) {
      throw new Refusal(
          "buffer `"
              + allocation.name()
              + "` belongs to another call of `define`; keep buffers in"
              + " local variables, not in fields");
    }
    return allocation;
  }

  private Buffer add(Allocation buffer) {
    String name = "buffer `" + buffer.name() + "`";
    if (buffer.count() < 1) {
      throw new Refusal(name + " has " + buffer.count() + " elements; it needs at least 1");
    }
    if (allocations.putIfAbsent(buffer.name(), buffer) != null) {
      throw new Refusal(name + " is declared twice; give each its own name");
    }
    double elements = (double) buffer.count() * buffer.copies();
    bytes += buffer.original() == null ? elements * buffer.type().bytes() : 0;
    computed += buffer.contents() == null ? 0 : elements;
    regions += buffer.copies();
    if (bytes > Program.MAX_BYTES) {
      throw new Refusal(
          name + " takes the memory of all GPUs past the limit of 4 GiB; use smaller buffers");
    }
    if (computed > MAX_COMPUTED) {
      throw new Refusal(
          name
              + " passes the limit of "
              + MAX_COMPUTED
              + " elements with computed contents; use"
              + " smaller buffers, or one value for all elements");
    }
    if (regions > MAX_REGIONS) {
      throw new Refusal(
          name + " passes the limit of " + MAX_REGIONS + " buffers on all GPUs together");
    }
    return new BufferView(buffer, null);
  }

  List<Region> regions() {
    List<Region> laidOut = new ArrayList<>();
    for (Allocation buffer : allocations.values()) {
      Allocation original = buffer.original();
      for (int rank = 0; rank < buffer.copies(); rank++) {
        laidOut.add(
            new Region(
                buffer.name(),
                buffer.space(),
                buffer.isShared() ? Region.NO_GPU : rank,
                buffer.type(),
                buffer.count(),
                initial(buffer, rank),
                buffer.fill(),
                original == null ? Region.NO_ALIAS : original.first() + rank));
      }
    }
    return laidOut;
  }

  private static List<Long> initial(Allocation buffer, int rank) {
    Host.Contents contents = buffer.contents();
    List<Long> bits = new ArrayList<>();
    for (int index = 0; contents != null && index < buffer.count(); index++) {
      Cancellation.check();
      Number number = contents.at(rank, index);
      try {
        bits.add(Constants.bitsOfNumber(buffer.type(), number));
      } catch (Refusal misfit) {
        throw new Refusal(
            "element "
                + index
                + " of buffer `"
                + buffer.name()
                + "` on GPU "
                + rank
                + ": "
                + misfit.getMessage());
      }
    }
    return bits;
  }
}
