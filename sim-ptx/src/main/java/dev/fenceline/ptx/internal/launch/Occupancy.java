package dev.fenceline.ptx.internal.launch;

import static dev.fenceline.internal.program.Machine.WARP;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;

/** How many blocks of each launch an H100's SM holds. PTX does not tell the registers. */
final class Occupancy {
  private static final int BLOCKS = 32;
  private static final int WARPS = 64;
  private static final int SHARED_BYTES = 228 << 10;

  /** CUDA keeps this much shared memory of each block for itself. */
  private static final int RESERVED_BYTES = 1 << 10;

  static final int MOST_SHARED_BYTES = SHARED_BYTES - RESERVED_BYTES;

  private Occupancy() {}

  /**
   * The engines count blocks and not their sizes. So where the streams of a GPU do not all fit,
   * every block there counts as one of the largest.
   */
  static int[] of(List<Call> calls, ToLongFunction<Call> sharedBytes, int sms) {
    int[] occupancy = new int[calls.size()];
    Map<Integer, List<Integer>> byGpu = new TreeMap<>();
    for (int i = 0; i < occupancy.length; i++) {
      Call call = calls.get(i);
      long warps = (call.threads().size() + WARP - 1) / WARP;
      long byMemory = SHARED_BYTES / (sharedBytes.applyAsLong(call) + RESERVED_BYTES);
      occupancy[i] = (int) Math.min(BLOCKS, Math.min(WARPS / warps, byMemory));
      byGpu.computeIfAbsent(call.gpu(), unused -> new ArrayList<>()).add(i);
    }
    for (List<Integer> own : byGpu.values()) {
      Map<Integer, Long> smsByStream = new TreeMap<>();
      for (int i : own) {
        long filled = (calls.get(i).blocks().size() + occupancy[i] - 1) / occupancy[i];
        smsByStream.merge(calls.get(i).stream(), filled, Math::max);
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
