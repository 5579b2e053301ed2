package dev.fenceline.internal.program;

import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a region holds between the launches of a whole program: immutable bytes, each perhaps marked
 * as {@link Taint} marks values. Images share the pages in which they agree.
 */
@SuppressWarnings({"ReferenceEquality", "EnumOrdinal"}) // The number of an origin is never kept.
public final class Image {
  public static final int PAGE_BITS = 12;
  public static final int PAGE = 1 << PAGE_BITS;

  static final List<Taint.Origin> ORIGINS = List.of(Taint.Origin.values());
  static final byte UNWRITTEN = markOf(Taint.Origin.UNWRITTEN_GLOBAL);

  /** Hears of a byte that has a mark. */
  @FunctionalInterface
  public interface MarkVisitor {
    void accept(long offset, Taint.Origin origin);
  }

  /** Never changed once an image has it. A mark is 0, or 1 plus the number of an origin. */
  static final class Page {
    final byte[] data;
    byte @Nullable [] marks;

    Page(byte[] data, byte @Nullable [] marks) {
      this.data = data;
      this.marks = marks;
    }

    static boolean same(@Nullable Page one, @Nullable Page other) {
      return one == other
          || (one != null
              && other != null
              && Arrays.equals(one.data, other.data)
              && Arrays.equals(one.marks, other.marks));
    }
  }

  private final long bytes;

  /** Null where nothing has been written. */
  final @Nullable Page[] pages;

  Image(long bytes, @Nullable Page[] pages) {
    this.bytes = bytes;
    this.pages = pages;
  }

  public static Image unwritten(long bytes) {
    return new Image(bytes, new Page[(int) ((bytes + PAGE - 1) >>> PAGE_BITS)]);
  }

  public static Image zeros(long bytes) {
    return unwritten(bytes).edit().fill(0, bytes, new byte[1]).build();
  }

  public long bytes() {
    return bytes;
  }

  public ImageEditor edit() {
    return new ImageEditor(this);
  }

  /** Whether the page of an offset may have any mark. */
  public boolean hasMarksAt(long offset) {
    Page page = offset < bytes ? pageAt(offset) : null;
    return page == null || page.marks != null;
  }

  public boolean agreesAt(long offset, Image other) {
    return Page.same(pageAt(offset), other.pageAt(offset));
  }

  public boolean agreesWith(Image other) {
    for (int i = 0; this != other && i < pages.length; i++) {
      if (!Page.same(pages[i], other.pages[i])) {
        return false;
      }
    }
    return true;
  }

  /** What nothing has written reads as zero. */
  public void read(long offset, byte[] into, int start, int length) {
    for (int done = 0, part; done < length; done += part) {
      int at = inPage(offset + done);
      part = Math.min(length - done, PAGE - at);
      Page page = pageAt(offset + done);
      if (page == null) {
        Arrays.fill(into, start + done, start + done + part, (byte) 0);
      } else {
        System.arraycopy(page.data, at, into, start + done, part);
      }
    }
  }

  /** Up to eight bytes, little-endian. */
  public long bits(long offset, int length) {
    long bits = 0;
    for (int i = 0; i < length && offset + i < bytes; i++) {
      Page page = pageAt(offset + i);
      bits |= page == null ? 0 : Byte.toUnsignedLong(page.data[inPage(offset + i)]) << (8 * i);
    }
    return bits;
  }

  /** The mark of up to eight bytes. */
  public @Nullable Taint taint(long offset, int length) {
    Taint taint = null;
    for (int i = 0; i < length && offset + i < bytes; i++) {
      byte mark = markAt(offset + i);
      if (mark != 0) {
        taint = Taint.union(taint, new Taint(0xFFL << (8 * i), ORIGINS.get(mark - 1), false));
      }
    }
    return taint;
  }

  /** Visits the marked bytes in a range, but for pages in which nothing has been written. */
  public void forEachMark(long start, long end, MarkVisitor visitor) {
    for (long at = start, stop; at < end; at = stop) {
      stop = Math.min(end, (at | (PAGE - 1)) + 1);
      Page page = pageAt(at);
      byte[] marks = page == null ? null : page.marks;
      for (long offset = at; marks != null && offset < stop; offset++) {
        if (marks[inPage(offset)] != 0) {
          visitor.accept(offset, ORIGINS.get(marks[inPage(offset)] - 1));
        }
      }
    }
  }

  public boolean has(Taint.Origin origin, long start, long end) {
    boolean[] found = {false};
    forEachMark(start, end, (offset, own) -> found[0] |= own == origin);
    return found[0];
  }

  /** These bytes, with a mark wherever another image has one or differs. */
  public Image markedAgainst(Image other, Taint.Origin ofDifference) {
    ImageEditor marked = edit();
    for (long page = 0; page < bytes; page += PAGE) {
      long end = agreesAt(page, other) ? page : Math.min(bytes, page + PAGE);
      for (long at = page; at < end; at++) {
        byte own = markAt(at);
        byte others = other.markAt(at);
        if (own == 0 && others != 0 && !ORIGINS.get(others - 1).isUndefined()) {
          marked.mark(at, 1, ORIGINS.get(others - 1));
        } else if (own != others || (own == 0 && bits(at, 1) != other.bits(at, 1))) {
          marked.mark(at, 1, ofDifference);
        }
      }
    }
    return marked.build();
  }

  static byte markOf(Taint.Origin origin) {
    return (byte) (origin.ordinal() + 1);
  }

  static int inPage(long offset) {
    return (int) offset & (PAGE - 1);
  }

  @Nullable Page pageAt(long offset) {
    return pages[(int) (offset >>> PAGE_BITS)];
  }

  private byte markAt(long offset) {
    Page page = pageAt(offset);
    return page == null ? UNWRITTEN : page.marks == null ? 0 : page.marks[inPage(offset)];
  }
}
