package dev.fenceline.cli.internal.host.check;

import dev.fenceline.cli.internal.host.work.Allocation;
import dev.fenceline.cli.internal.host.work.HostMemory;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.ImageEditor;
import java.util.Arrays;

/**
 * What the host finds in bytes that nothing wrote, so that they do not pass for a result. Its
 * stores to an open page are not seen, so the bytes that it has left alone are told by this value
 * too.
 */
final class Garbage {
  static final byte BYTE = (byte) 0xCD;

  private static final int PART = 1 << 20;

  private Garbage() {}

  static void fill(HostMemory host, Allocation allocation) {
    byte[] part = new byte[(int) Math.min(PART, allocation.bytes())];
    Arrays.fill(part, BYTE);
    for (long done = 0; done < allocation.bytes(); done += PART) {
      int length = (int) Math.min(PART, allocation.bytes() - done);
      host.write(
          allocation.hostAddress() + done,
          length == part.length ? part : Arrays.copyOf(part, length));
    }
  }

  /**
   * An image in which some bytes have been taken from the host, less those that are still garbage.
   */
  static Image keptUnwritten(Image before, Image taken, long start, long end) {
    // Among millions of random words, one may well have this value.
    int least = before.bytes() <= Image.PAGE ? Integer.BYTES : Long.BYTES;
    Image unwritten = Image.unwritten(Image.PAGE);
    ImageEditor editor = taken.edit();
    byte[] page = new byte[Image.PAGE];
    for (long from = start, to; from < end; from = to) {
      to = Math.min(end, (from | (Image.PAGE - 1)) + 1);
      int length = before.hasMarksAt(from) ? (int) (to - from) : 0;
      taken.read(from, page, 0, length);
      for (int at = (int) -from & (Integer.BYTES - 1); at < length; at += Integer.BYTES) {
        int run = 0;
        while (at + run < length && page[at + run] == BYTE) {
          run++;
        }
        run &= -Integer.BYTES;
        if (run >= least) {
          editor.copy(from + at, unwritten, 0, run);
        }
        at += run;
      }
    }
    return editor.build();
  }
}
