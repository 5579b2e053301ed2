package dev.fenceline.internal.program;

import static dev.fenceline.internal.program.Machine.WARP;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** How many blocks of each launch an H100's SM holds. PTX does not tell the registers. */
public final class Occupancy {
  /** An H100's, and the default. */
  public static final int SMS = 132;

  /** What a launch asks of its GPU; the threads and the shared memory are each block's. */
  public record Demand(int gpu, int stream, long blocks, long threads, long sharedBytes) {}

  private static final int BLOCKS = 32;
  private static final int WARPS = 64;
  private static final int SHARED_BYTES = 228 << 10;

  /** CUDA keeps this much shared memory of each block for itself. */
  private static final int RESERVED_BYTES = 1 << 10;

  public static final int MOST_SHARED_BYTES = SHARED_BYTES - RESERVED_BYTES;

  private Occupancy() {}

  /**
   * The engines count blocks and not their sizes. So where the streams of a GPU do not all fit,
   * every block there counts as one of the largest.
   */
  public static int[] of(List<Demand> launches, int sms) {
    int[] occupancy = new int[launches.size()];
    Map<Integer, List<Integer>> byGpu = new TreeMap<>();
    for (int i = 0; i < occupancy.length; i++) {
      Demand launch = launches.get(i);
      long warps = (launch.threads() + WARP - 1) / WARP;
      long byMemory = SHARED_BYTES / (launch.sharedBytes() + RESERVED_BYTES);
      occupancy[i] = (int) Math.max(1, Math.min(BLOCKS, Math.min(WARPS / warps, byMemory)));
      byGpu.computeIfAbsent(launch.gpu(), unused -> new ArrayList<>()).add(i);
    }
    for (List<Integer> own : byGpu.values()) {
      Map<Integer, Long> smsByStream = new TreeMap<>();
      for (int i : own) {
        long filled = (launches.get(i).blocks() + occupancy[i] - 1) / occupancy[i];
        smsByStream.merge(launches.get(i).stream(), filled, Math::max);
      }
      if (smsByStream.size() > 1) {
        boolean fit = smsByStream.values().stream().mapToLong(filled -> filled).sum() <= sms;
        int common = fit ? BLOCKS : own.stream().mapToInt(i -> occupancy[i]).min().orElseThrow();
        own.forEach(i -> occupancy[i] = common);
      }
    }
    return occupancy;
  }
}
