package dev.fenceline.internal.program.tile;

/** How the 16-byte chunks of each 128 bytes of shared memory change places: PTX ISA 5.5.7. */
public enum Swizzle {
  NONE(16),
  BYTES_32(32),
  BYTES_64(64),
  BYTES_128(128);

  /** The bytes that stay together. */
  public static final int CHUNK = 16;

  private final int width;

  Swizzle(int width) {
    this.width = width;
  }

  /** The bytes of a row, within which chunks move. */
  public int width() {
    return width;
  }

  /** Where a byte lies, given its unswizzled address in the shared window. */
  public long apply(long address) {
    return address ^ (address >>> 7 & (width / CHUNK - 1)) << 4;
  }
}
