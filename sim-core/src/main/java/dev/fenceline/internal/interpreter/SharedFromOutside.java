package dev.fenceline.internal.interpreter;

import dev.fenceline.internal.program.Region;
import it.unimi.dsi.fastutil.longs.LongAVLTreeSet;
import it.unimi.dsi.fastutil.longs.LongSortedSet;
import java.util.List;

/**
 * The shared memory that other blocks or agents have been seen to access. Only that can race with
 * its block's exit, so the exit writes no more. A lesson that comes too late starts the run again.
 */
final class SharedFromOutside {
  /** The addresses of the parts, each of {@link #grain} bytes. */
  private LongSortedSet parts = new LongAVLTreeSet();

  /** It doubles with each late lesson, so that there are few. */
  private long grain = AccessPartition.WORD;

  private boolean answered;
  private long version;

  SharedFromOutside copy() {
    SharedFromOutside copy = new SharedFromOutside();
    copy.parts.addAll(parts);
    copy.grain = grain;
    copy.answered = answered;
    return copy;
  }

  long version() {
    return version;
  }

  void startAgain() {
    answered = false;
  }

  void note(int region, long offset, int bytes) {
    int known = parts.size();
    long start = Region.address(region, offset);
    for (long at = start & -grain; at < start + bytes; at += grain) {
      parts.add(at);
    }
    version += parts.size() - known;
    if (answered && parts.size() > known) {
      grain = Math.min(2 * grain, 1L << Region.PEER_SHIFT);
      LongSortedSet fine = parts;
      parts = new LongAVLTreeSet();
      fine.forEach((long part) -> parts.add(part & -grain));
      answered = false;
      throw new Restart(Restart.Reason.SHARED_FROM_OUTSIDE);
    }
  }

  /** The address of each of its words; at the end of a region, of each byte that is left. */
  long[] pieces(List<Region> regions) {
    answered = true;
    LongSortedSet pieces = new LongAVLTreeSet();
    for (long part : parts) {
      for (long at = part;
          at < part + grain && sizeAt(regions, at) > 0;
          at += sizeAt(regions, at)) {
        pieces.add(at);
      }
    }
    return pieces.toLongArray();
  }

  static int sizeAt(List<Region> regions, long piece) {
    long left = regions.get((int) Region.regionOf(piece)).bytes() - Region.offsetOf(piece);
    return left >= AccessPartition.WORD ? AccessPartition.WORD : (int) Math.min(1, left);
  }
}
