package dev.fenceline.internal.program;

import static dev.fenceline.internal.program.Machine.WARP;

import java.util.ArrayList;
import java.util.List;

/** How many blocks of each launch an H100's SM holds. PTX does not tell the registers. */
public final class Occupancy {
  /** An H100's, and the default. */
  public static final int SMS = 132;

  private static final int BLOCKS = 32;
  private static final int WARPS = 64;
  private static final int SHARED_BYTES = 228 << 10;

  /** CUDA keeps this much shared memory of each block for itself. */
  private static final int RESERVED_BYTES = 1 << 10;

  public static final int MOST_SHARED_BYTES = SHARED_BYTES - RESERVED_BYTES;

  private Occupancy() {}

  /** For blocks of some threads and shared memory, where a launch has its GPU to itself. */
  public static int of(long threads, long sharedBytes) {
    long warps = (threads + WARP - 1) / WARP;
    long byMemory = SHARED_BYTES / (sharedBytes + RESERVED_BYTES);
    return (int) Math.max(1, Math.min(BLOCKS, Math.min(WARPS / warps, byMemory)));
  }

  /**
   * The engines count blocks and not their sizes. So where launches that may overlap do not all
   * fit, each of their blocks counts as one of the largest.
   */
  public static List<Launch> shared(List<Launch> alone, int sms) {
    LaunchOrder order = new LaunchOrder(alone);
    List<Launch> launches = new ArrayList<>(alone);
    for (List<Integer> group : order.competing()) {
      if (group.size() > 1) {
        long filled =
            order.mostAtOnce(
                group, at -> (alone.get(at).blocks().size() - 1) / alone.get(at).occupancy() + 1);
        int common =
            filled <= sms
                ? BLOCKS
                : group.stream().mapToInt(at -> alone.get(at).occupancy()).min().orElseThrow();
        group.forEach(at -> launches.set(at, alone.get(at).withOccupancy(common)));
      }
    }
    return launches;
  }
}
