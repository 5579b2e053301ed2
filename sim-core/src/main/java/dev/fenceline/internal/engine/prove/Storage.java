package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Region;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** One copy of a region: the only one, or a block's of shared memory. Pages are made on demand. */
final class Storage {
  final int index;
  final Region region;

  /** The same in every run of a program, and different for each storage. */
  final long id;

  private final @Nullable Page[] pages;

  /** Tells it from the others of one run, in fewer bits. */
  final int serial;

  /** For shared memory, the position of its block in the launch. */
  int owner = -1;

  /** Null until an undefined or unspecified value is stored in it. */
  @Nullable TaintedBytes taints;

  /** False only if it has had nothing but writes. */
  boolean isRead;

  Storage(int index, Region region, long id, int serial) {
    this.serial = serial;
    this.index = index;
    this.region = region;
    this.id = id;
    pages = new Page[(int) (region.bytes() >>> Page.BITS) + 1];
  }

  boolean isShared() {
    return region.space() == Region.Space.SHARED;
  }

  /** The page of an offset, with granules no larger than an access of so many bytes. */
  Page page(long offset, int bytes) {
    int at = (int) (offset >>> Page.BITS);
    Page page = pages[at];
    if (page == null) {
      page = new Page(this, (long) at << Page.BITS, bytes);
      pages[at] = page;
    } else if (bytes < 1 << page.shift) {
      page.split(bytes);
    }
    return page;
  }

  /** Gives each page that has been used, after its offset. */
  void forEachPage(BiConsumer<Long, Page> action) {
    for (int at = 0; at < pages.length; at++) {
      Page page = pages[at];
      if (page != null) {
        action.accept((long) at << Page.BITS, page);
      }
    }
  }

  Attempt.Word wordAt(long offset) {
    return new Attempt.Word(index, offset);
  }
}
