package dev.fenceline.internal.engine.prove;

import org.jspecify.annotations.Nullable;

/**
 * Unordered plain stores of one value, where {@code same-value-races} is granted. The first
 * replaces the history of its bytes as any store does, so the others must show in another way that
 * they follow that history: by a barrier that the first had passed too. All stay listed, as later
 * accesses must follow each.
 */
final class RepeatedStores {
  /** Enough for every thread of a block. */
  private static final int MOST = 2 * BlockPlace.KEYS;

  private final Accessor by;

  RepeatedStores(Accessor by) {
    this.by = by;
  }

  /**
   * Lists a lane's store and returns true, if it follows its warp's last barrier alone, but for
   * stores of its own value. Otherwise it must be judged as any other.
   */
  boolean store(Page page, long offset, Step step, int lane) {
    int first = page.granuleOf(offset);
    int end = first + (step.bytes() >> page.shift);
    if (!by.route.isDirect()
        || by.tensorCore != null
        || page.readingLaunches != null
        || page.symbols != null) {
      return false;
    }
    boolean equal = isEqual(page, offset, step, lane);
    for (int granule = first; granule < end; granule++) {
      WarpAccess writes = page.writes[granule];
      if (page.word(granule) != null
          || !isCommon(page.reads[granule])
          || !(isCommon(writes) || (equal && mayRepeat(writes)))) {
        return false;
      }
    }
    by.replacesAfter = by.warp.common;
    for (int granule = first; granule < end; granule++) {
      WarpAccess writes = page.writes[granule];
      page.writes[granule] = new WarpAccess(by, isCommon(writes) ? null : writes);
      page.reads[granule] = null;
    }
    by.replacesAfter = null;
    return true;
  }

  private boolean isEqual(Page page, long offset, Step step, int lane) {
    int width = step.type().bytes();
    long difference = 0;
    for (int i = 1; i < step.inputs.length; i++) {
      difference |= page.get(offset + (i - 1L) * width, width) ^ by.warp.read(step.inputs[i], lane);
    }
    return difference << (Long.SIZE - Byte.SIZE * width) == 0;
  }

  private boolean mayRepeat(@Nullable WarpAccess writes) {
    return writes != null
        && writes.replacesAfter != null
        && writes.length < MOST
        && by.warp.common.includes(writes.replacesAfter);
  }

  private boolean isCommon(@Nullable WarpAccess list) {
    for (WarpAccess access = list; access != null; access = access.next) {
      if (!by.allFollow(access)) {
        return false;
      }
    }
    return true;
  }
}
