package dev.fenceline.internal.program;

import static dev.fenceline.internal.program.Image.PAGE;
import static dev.fenceline.internal.program.Image.PAGE_BITS;
import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.program.Image.Page;
import java.util.Arrays;
import java.util.BitSet;
import org.jspecify.annotations.Nullable;

/** Makes one {@link Image} from another. A write clears the marks of its bytes. */
public final class ImageEditor {
  private final Image original;
  private final @Nullable Page[] pages;

  /** The pages that no image has yet. */
  private final BitSet own = new BitSet();

  ImageEditor(Image original) {
    this.original = original;
    pages = original.pages.clone();
  }

  public ImageEditor write(long offset, byte[] from, int start, int length) {
    for (int done = 0, part; done < length; done += part) {
      int at = Image.inPage(offset + done);
      part = Math.min(length - done, PAGE - at);
      Page page = writable(offset + done, part == PAGE);
      System.arraycopy(from, start + done, page.data, at, part);
      if (page.marks != null) {
        Arrays.fill(page.marks, at, at + part, (byte) 0);
      }
    }
    return this;
  }

  /** Repeats a pattern of one, two or four bytes. */
  public ImageEditor fill(long offset, long length, byte[] pattern) {
    byte[] filled = new byte[(int) Math.min(length, PAGE)];
    for (int i = 0; i < filled.length; i++) {
      filled[i] = pattern[i % pattern.length];
    }
    Page whole = new Page(filled, null);
    for (long done = 0, part; done < length; done += part) {
      part = Math.min(length - done, PAGE - Image.inPage(offset + done));
      if (part == PAGE) {
        share(offset + done, whole);
      } else {
        write(offset + done, filled, 0, (int) part);
      }
    }
    return this;
  }

  /** Copies bytes with their marks. */
  public ImageEditor copy(long offset, Image from, long source, long length) {
    for (long done = 0, part; done < length; done += part) {
      int at = Image.inPage(offset + done);
      int origin = Image.inPage(source + done);
      part = Math.min(length - done, PAGE - Math.max(at, origin));
      Page page = from.pageAt(source + done);
      if (part == PAGE) {
        share(offset + done, page);
      } else if (page == null) {
        write(offset + done, new byte[(int) part], 0, (int) part);
        mark(offset + done, (int) part, Taint.Origin.UNWRITTEN_GLOBAL);
      } else {
        write(offset + done, page.data, origin, (int) part);
        if (page.marks != null) {
          System.arraycopy(page.marks, origin, marksAt(offset + done), at, (int) part);
        }
      }
    }
    return this;
  }

  /** Marks some bytes of one page. */
  public ImageEditor mark(long offset, int length, Taint.Origin origin) {
    int at = Image.inPage(offset);
    Arrays.fill(marksAt(offset), at, at + length, Image.markOf(origin));
    return this;
  }

  /** Marks each of up to eight bytes that has a marked bit. */
  public ImageEditor mark(long offset, int length, @Nullable Taint taint) {
    for (int i = 0; taint != null && i < length; i++) {
      if ((taint.bits() >>> (8 * i) & 0xFF) != 0) {
        mark(offset + i, 1, taint.origin());
      }
    }
    return this;
  }

  /** Gives the original itself if nothing has changed. The editor is then of no more use. */
  public Image build() {
    own.stream().forEach(this::tidy);
    boolean changed = false;
    for (int i = 0; i < pages.length; i++) {
      if (Page.same(pages[i], original.pages[i])) {
        pages[i] = original.pages[i];
      } else {
        changed = true;
      }
    }
    return changed ? new Image(original.bytes(), pages) : original;
  }

  private void tidy(int index) {
    Page page = requireNonNull(pages[index]);
    byte[] marks = page.marks;
    int length = (int) Math.min(PAGE, original.bytes() - ((long) index << PAGE_BITS));
    if (marks != null && Arrays.equals(marks, 0, length - 1, marks, 1, length)) {
      page.marks = marks[0] == 0 ? null : marks;
      pages[index] = marks[0] == Image.UNWRITTEN ? null : page;
    }
  }

  private void share(long offset, @Nullable Page page) {
    pages[(int) (offset >>> PAGE_BITS)] = page;
    own.clear((int) (offset >>> PAGE_BITS));
  }

  private byte[] marksAt(long offset) {
    Page page = writable(offset, false);
    if (page.marks == null) {
      page.marks = new byte[PAGE];
    }
    return page.marks;
  }

  private Page writable(long offset, boolean replaced) {
    int index = (int) (offset >>> PAGE_BITS);
    Page old = pages[index];
    if (own.get(index)) {
      return requireNonNull(old);
    }
    Page page = new Page(new byte[PAGE], null);
    if (!replaced && old == null) {
      page.marks = new byte[PAGE];
      Arrays.fill(page.marks, Image.UNWRITTEN);
    } else if (!replaced && old != null) {
      System.arraycopy(old.data, 0, page.data, 0, PAGE);
      page.marks = old.marks == null ? null : old.marks.clone();
    }
    pages[index] = page;
    own.set(index);
    return page;
  }
}
