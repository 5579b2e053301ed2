package dev.fenceline.internal.program.tensor;

/**
 * A block's tensor memory, as a region: PTX ISA 9.7.16.1. Its cells lie column by column. After
 * them comes a word for each unit of allocation, which every operation reads and only the allocator
 * writes, so that to free columns conflicts with all that uses them.
 */
public final class TensorMemory {
  public static final String NAME = "tensor memory";

  /** The name of the words by which a block's warps share out the columns. */
  public static final String ALLOCATOR = "the tensor memory's allocator";

  public static final int LANES = 128;
  public static final int COLUMNS = 512;
  public static final int COLUMN_BYTES = LANES * Integer.BYTES;

  /** The columns of a unit. Its word holds 0, or the first column of its allocation and the end. */
  public static final int UNIT = 32;

  public static final int UNITS = COLUMNS / UNIT;

  /** An address has its lane from this bit up, and a unit's word the first column. */
  public static final int UPPER_HALF = 16;

  public static final int TABLE = COLUMNS * COLUMN_BYTES;
  public static final int BYTES = TABLE + UNITS * Integer.BYTES;

  public static final String UNALLOCATED =
      "out of bounds: these columns of tensor memory are not within one allocation";

  private TensorMemory() {}

  /** What findings call the word at an offset. */
  public static String describe(long offset) {
    long first = (offset - TABLE) / Integer.BYTES * UNIT;
    return offset >= TABLE
        ? "%s columns %d to %d".formatted(NAME, first, first + UNIT - 1)
        : "%s lane %d column %d"
            .formatted(NAME, offset % COLUMN_BYTES / Integer.BYTES, offset / COLUMN_BYTES);
  }

  static int laneOf(long address) {
    return (int) address >>> UPPER_HALF;
  }

  static int columnOf(long address) {
    return (int) address & ((1 << UPPER_HALF) - 1);
  }
}
