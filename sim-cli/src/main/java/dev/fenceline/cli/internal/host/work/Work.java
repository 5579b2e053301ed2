package dev.fenceline.cli.internal.host.work;

import dev.fenceline.ptx.internal.launch.Extent;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import java.util.List;
import java.util.Optional;

/** What a task does. Each address is within an {@link Allocation}, or the task is a misuse. */
public sealed interface Work {
  /** Rows of equal length. A plain range is one row. */
  record Rows(long address, long width, long height, long pitch) {
    public static Rows of(long address, long bytes) {
      return new Rows(address, bytes, 1, bytes);
    }

    public long bytes() {
      return width * height;
    }
  }

  /** A launch that CUDA would accept, with the bytes of each parameter. */
  record Kernel(
      PtxModule module,
      Routine kernel,
      Extent blocks,
      Extent threads,
      Optional<Extent> cluster,
      int sharedBytes,
      List<byte[]> arguments,
      boolean cooperative)
      implements Work {}

  /** A copy between device, pinned or managed memory. */
  record Copy(Rows to, Rows from) implements Work {}

  /** A copy from pageable memory, whose rows were read at the call. */
  record Upload(Rows to, List<byte[]> parts) implements Work {}

  /** A copy to pageable memory; {@link Gpus#download} gives the bytes. */
  record Download(Rows from) implements Work {}

  /** A memset, with a value of one, two or four bytes. */
  record Fill(Rows to, int value, int valueBytes) implements Work {}

  /**
   * A free, which counts as a write of the whole allocation.
   *
   * @param inStream if not, no task follows it, and yet every later one finds the memory gone
   */
  record Free(Allocation allocation, boolean inStream) implements Work {}

  /** An allocation in stream order, which every use of the memory must follow. */
  record Allocate(Allocation allocation) implements Work {}

  /** Only joins its predecessors, as an event or an empty node of a graph does. */
  record Nothing() implements Work {}
}
