package dev.fenceline.models.nccl;

import dev.fenceline.kernel.GpuThread;
import dev.fenceline.models.internal.Inputs;

/**
 * The threads of a block that make a call together ({@code coop.h}), as one of them sees it. Lanes
 * that the block does not have are left out, so a warp of a two-thread block has size 2.
 */
public final class Coop {
  /** How many C++ types of coop there are: six sizes of tile, and three more. */
  static final int TYPES = 9;

  private static final int WARP = 32;
  private static final int WARP_TYPE = 5;
  private static final int LANES_TYPE = 6;
  private static final int SPAN_TYPE = 7;
  private static final int CTA_TYPE = 8;
  private static final int LAST_SPAN_ID = 14;

  private final GpuThread thread;
  private final int threadRank;
  private final int size;
  private final int type;
  private final Runnable sync;

  Coop(GpuThread thread, int threadRank, int size, int type, Runnable sync) {
    this.type = type;
    this.thread = thread;
    this.threadRank = threadRank;
    this.size = size;
    this.sync = sync;
  }

  /** {@code ncclCoopThread}: the thread alone. Its sync does nothing. */
  public static Coop thread(GpuThread t) {
    return new Coop(t, 0, 1, 0, () -> {});
  }

  /** {@code ncclCoopTile}: the aligned group of lanes, a power of two up to 32, that holds it. */
  public static Coop tile(GpuThread t, int lanes) {
    if (lanes < 1 || lanes > WARP || Integer.bitCount(lanes) != 1) {
      throw new IllegalArgumentException("a tile has 1, 2, 4, 8, 16 or 32 lanes, not " + lanes);
    }
    int first = t.threadIdx() % WARP / lanes * lanes;
    return lanes == 1
        ? thread(t)
        : lanes(t, firstLanes(lanes) << first, Integer.numberOfTrailingZeros(lanes));
  }

  /** {@code ncclCoopWarp}: its warp. */
  public static Coop warp(GpuThread t) {
    return tile(t, WARP);
  }

  /** {@code ncclCoopLanes}: the given lanes of its warp, its own among them. */
  public static Coop lanes(GpuThread t, int mask) {
    return lanes(t, mask, LANES_TYPE);
  }

  private static Coop lanes(GpuThread t, int mask, int type) {
    int lane = t.threadIdx() % WARP;
    if ((mask >>> lane & 1) == 0) {
      throw new IllegalArgumentException(
          "the mask 0x" + Integer.toHexString(mask) + " must hold the calling lane, " + lane);
    }
    int present = mask & firstLanes(t.blockDim() - (t.threadIdx() - lane));
    int before = Integer.bitCount(present & firstLanes(lane));
    return new Coop(t, before, Integer.bitCount(present), type, () -> t.syncWarp(present));
  }

  /**
   * {@code ncclCoopWarpSpan}: neighbouring warps, its own among them.
   *
   * @param id from 0 to 14; they meet on named barrier {@code id + 1}
   */
  public static Coop warpSpan(GpuThread t, int firstWarp, int warps, int id) {
    int warp = t.threadIdx() / WARP;
    if (firstWarp < 0 || warp < firstWarp || warp - firstWarp >= warps) {
      throw new IllegalArgumentException(
          warps + " warps from warp " + firstWarp + " do not hold the calling warp, " + warp);
    }
    if (id < 0 || id > LAST_SPAN_ID) {
      throw new IllegalArgumentException("a warp span's id is from 0 to 14, not " + id);
    }
    int first = firstWarp * WARP;
    int size = (int) Math.min((long) warps * WARP, t.blockDim() - first);
    return new Coop(t, t.threadIdx() - first, size, SPAN_TYPE, () -> t.barrierSync(id + 1, size));
  }

  /** {@code ncclCoopCta}: its block. */
  public static Coop cta(GpuThread t) {
    return new Coop(t, t.threadIdx(), t.blockDim(), CTA_TYPE, t::syncThreads);
  }

  /** Returns the thread whose view this is. */
  public GpuThread caller() {
    return thread;
  }

  /** Returns the caller's number in the coop, from 0. */
  public int threadRank() {
    return threadRank;
  }

  /** Returns how many threads the coop has. */
  public int size() {
    return size;
  }

  /** Waits for every thread of the coop, and orders their accesses. */
  public void sync() {
    sync.run();
  }

  /** Which C++ type it has, below {@link #TYPES}. A template has static memory for each. */
  int type() {
    return type;
  }

  boolean isWarp() {
    return type == WARP_TYPE;
  }

  boolean leads() {
    return threadRank == 0;
  }

  /** The caller's share of the numbers below {@code count}, when they are dealt out in turn. */
  int[] share(int count) {
    return Inputs.strided(threadRank, count, size);
  }

  /** Has thread 0 act for all, between two syncs. */
  void byLeader(Runnable action) {
    sync();
    if (threadRank == 0) {
      action.run();
    }
    sync();
  }

  private static int firstLanes(int count) {
    return count >= WARP ? GpuThread.ALL_LANES : (1 << count) - 1;
  }
}
