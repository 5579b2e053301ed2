package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.order.Clock;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Type;
import org.jspecify.annotations.Nullable;

/**
 * The weak accesses that some lanes made by one instruction, in a list. Neighbouring granules with
 * the same history share it, and the lane at each follows from its offset.
 */
final class WarpAccess {
  /** How an access reaches memory, which decides what orders it. */
  enum Path {
    GENERIC,
    /** A load that only the start and the end of its launch order. */
    NON_COHERENT,
    ASYNC,
    /** A fabric operation's write to shared memory, which is in the async proxy too. */
    FETCH,
    FABRIC;

    boolean isAsync() {
      return this == ASYNC || this == FETCH;
    }

    /** What a transfer follows is not before those who see it complete. */
    boolean isOfTransfer() {
      return isAsync() || this == FABRIC;
    }
  }

  /** What a bulk or tensor reduction does to each element. */
  record Reduction(Operator operator, Type type) {}

  final BlockPlace place;
  final Path path;
  final Route route;

  /** The key and the thread of lane 0. */
  final int key;

  final int thread;
  final int lanes;
  final int time;
  final int pc;

  /** Lane i is at {@code base + i * stride}; with no stride, all are at each granule. */
  final long base;

  final int stride;
  final TensorCores.@Nullable Issue tensorCore;
  final @Nullable Reduction reduction;

  /** As in {@link Accessor}. */
  final @Nullable Clock replacesAfter;

  final int length;
  final @Nullable WarpAccess next;

  WarpAccess(Accessor by, @Nullable WarpAccess next) {
    this(by, by.path.isOfTransfer() ? by.lane : 0, next);
  }

  /** A copy is one lane of its own, whichever lane issued it. */
  private WarpAccess(Accessor by, int first, @Nullable WarpAccess next) {
    this(
        by.place(),
        by.path,
        by.route,
        by.key + first,
        by.thread + first,
        by.lanes >>> first,
        by.time,
        by.pc,
        by.base,
        by.stride,
        by.tensorCore,
        by.reduction,
        by.replacesAfter,
        next);
  }

  private WarpAccess(
      BlockPlace place,
      Path path,
      Route route,
      int key,
      int thread,
      int lanes,
      int time,
      int pc,
      long base,
      int stride,
      TensorCores.@Nullable Issue tensorCore,
      @Nullable Reduction reduction,
      @Nullable Clock replacesAfter,
      @Nullable WarpAccess next) {
    this.place = place;
    this.path = path;
    this.route = route;
    this.key = key;
    this.thread = thread;
    this.lanes = lanes;
    this.time = time;
    this.pc = pc;
    this.base = base;
    this.stride = stride;
    this.replacesAfter = replacesAfter;
    this.tensorCore = tensorCore;
    this.reduction = reduction;
    this.next = next;
    length = next == null ? 1 : next.length + 1;
  }

  WarpAccess before(@Nullable WarpAccess rest) {
    return new WarpAccess(
        place,
        path,
        route,
        key,
        thread,
        lanes,
        time,
        pc,
        base,
        stride,
        tensorCore,
        reduction,
        replacesAfter,
        rest);
  }

  int lanesAt(long offset) {
    return stride == 0 ? lanes : 1 << ((offset - base) / stride);
  }

  /** Whether it is all before a point, in the band of its clock that starts at some key. */
  boolean isIn(Clock clock, int band) {
    return path == Path.NON_COHERENT ? isLaunchIn(clock) : clock.covers(band + key, lanes, time);
  }

  boolean isLaunchIn(Clock clock) {
    return clock.get(place.launchKey()) >= time;
  }

  /** The key whose time tells whether a lane's access is before some point. */
  int keyOf(int lane) {
    return path == Path.NON_COHERENT ? place.launchKey() : key + lane;
  }

  Position at(int lane) {
    return place.at(thread + lane, pc);
  }
}
