package dev.fenceline.internal.engine.prove;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** When each thread of a block last waited, so that a section can show that it waited for none. */
final class BlockWaits {
  /** The sections that its threads hold. */
  final List<Section> sections = new ArrayList<>(0);

  boolean hasForked;

  // By thread: the time of its last wait for memory, and of that at a barrier beyond its warp.
  private final int[] waited;
  private final int[] met;
  private boolean agentWaited;

  BlockWaits(int threads, int since) {
    waited = new int[threads];
    met = new int[threads];
    Arrays.fill(waited, since);
    Arrays.fill(met, since);
  }

  /** Hears that a lane comes to something whose end may depend on another block, or on a lock. */
  void waits(Warp warp, int lane) {
    if (warp.key == warp.block.place.key() + warp.firstThread) {
      waited[warp.firstThread + lane] = warp.time;
    } else {
      agentWaited = true;
    }
  }

  /** Hears that some lanes come to a barrier, a vote or a shuffle within the block. */
  @SuppressWarnings("ReferenceEquality")
  void meet(Warp warp, int lanes, Section.Met whom) {
    agentWaited |= warp.isAgent();
    for (int left = whom == Section.Met.BLOCK ? lanes : 0; left != 0; left &= left - 1) {
      met[warp.firstThread + Integer.numberOfTrailingZeros(left)] = warp.time;
    }
    for (Section section : sections) {
      if (section.warp == warp
          && (lanes >>> section.lane & 1) != 0
          && section.met.compareTo(whom) < 0) {
        section.met = whom;
      }
    }
  }

  /** Whether all that a section's end could have waited for was over before it began. */
  boolean endsByItself(Section section) {
    StrongWrite taken = section.taken;
    int first = taken.thread;
    int end = first + 1;
    if (section.met != Section.Met.NOBODY) {
      first -= first % Warp.LANES;
      end = Math.min(waited.length, first + Warp.LANES);
    }
    if (section.met == Section.Met.BLOCK || !areBefore(met, first, end, taken)) {
      first = 0;
      end = waited.length;
    }
    return areBefore(waited, first, end, taken)
        && (section.met == Section.Met.NOBODY || !agentWaited);
  }

  private static boolean areBefore(int[] times, int first, int end, StrongWrite taken) {
    for (int thread = first; thread < end; thread++) {
      int key = taken.place.key() + thread;
      if ((key == taken.key ? taken.time : taken.causal.get(key)) < times[thread]) {
        return false;
      }
    }
    return true;
  }
}
