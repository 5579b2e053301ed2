package dev.fenceline.internal.program.tile;

import dev.fenceline.internal.BadInputException;
import dev.fenceline.internal.program.Region;
import java.util.List;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A tiled tensor map. The driver's encoding is private, so this is one of our own, in which each
 * field of {@code tensormap.replace} has bytes of its own and all zeros is a start.
 */
public final class TensorMap {
  public static final int BYTES = 128;
  public static final int ALIGNMENT = 64;
  public static final int MOST_RANK = 5;

  /** How many words, from the first, hold fields. */
  public static final int WORDS = 11;

  /** The byte that a kernel's {@code tensormap} instructions set to 1. It is in no field. */
  public static final int KERNEL_MARK = 15;

  private static final int MOST_BOX = 256;
  private static final int MOST_STEP = 8;
  private static final long MOST_SIZE = 1L << 32;
  private static final long STRIDE_LIMIT = 1L << 40;
  private static final int PACKED_TYPES = 3;
  private static final int DRIVER_SWIZZLES = 7;
  private static final List<Swizzle> SWIZZLES = List.of(Swizzle.values());

  /** Named as in PTX. Byte 10 holds none: CUTLASS and Triton clear a bit of it for the driver. */
  public enum Field {
    GLOBAL_ADDRESS(0, Long.BYTES, 1),
    /** Less one. */
    RANK(8, 1, 1),
    ELEMTYPE(9, 1, 1),
    INTERLEAVE_LAYOUT(11, 1, 1),
    SWIZZLE_MODE(12, 1, 1),
    SWIZZLE_ATOMICITY(13, 1, 1),
    FILL_MODE(14, 1, 1),
    /** From the second dimension on. */
    GLOBAL_STRIDE(16, Long.BYTES, MOST_RANK - 1),
    /** 0 stands for 2^32. */
    GLOBAL_DIM(48, Integer.BYTES, MOST_RANK),
    BOX_DIM(68, Short.BYTES, MOST_RANK),
    ELEMENT_STRIDE(78, 1, MOST_RANK);

    private final int start;
    private final int bytes;
    private final int count;

    Field(int start, int bytes, int count) {
      this.start = start;
      this.bytes = bytes;
      this.count = count;
    }

    public int offset(int ordinal) {
      return start + ordinal * bytes;
    }

    public int bytes() {
      return bytes;
    }

    public int count() {
      return count;
    }
  }

  /**
   * The arguments of {@code cuTensorMapEncodeTiled}, with the driver's numbers for its enums. Each
   * list has an entry for each dimension, but for {@code strides}, which lacks the first.
   */
  public record Tiled(
      int dataType,
      long address,
      List<Long> sizes,
      List<Long> strides,
      List<Long> box,
      List<Long> steps,
      int interleave,
      int swizzle,
      int fill) {}

  private final TileData data;

  private TensorMap(TileData data) {
    this.data = data;
  }

  /**
   * The 128 bytes of a map. One that is valid but not modelled is refused only when it is used.
   *
   * @throws BadInputException if the driver would refuse it; the message has no place
   */
  public static byte[] encode(Tiled tiled) {
    int rank = tiled.sizes().size();
    int known = TensorType.ALL.size();
    require(rank >= 1 && rank <= MOST_RANK, "a tensor map has 1 to 5 dimensions");
    require(
        tiled.box().size() == rank
            && tiled.steps().size() == rank
            && tiled.strides().size() == rank - 1,
        "a tensor map has a size, a box size and a step for each dimension, and a stride for each but the first");
    require(
        tiled.dataType() >= 0 && tiled.dataType() < known + PACKED_TYPES, "there is no such type");
    require(tiled.interleave() >= 0 && tiled.interleave() <= 2, "there is no such interleave");
    require(tiled.swizzle() >= 0 && tiled.swizzle() < DRIVER_SWIZZLES, "there is no such swizzle");
    require(tiled.fill() == 0 || tiled.fill() == 1, "there is no such fill");
    require(
        tiled.sizes().stream().allMatch(size -> size >= 1 && size <= MOST_SIZE),
        "a tensor's sizes must be 1 to 2^32");
    TensorMap map = new TensorMap(new TileData(BYTES));
    int type = TensorType.ALL.stream().map(TensorType::inDriver).toList().indexOf(tiled.dataType());
    int widest = SWIZZLES.size() - 1;
    map.set(Field.GLOBAL_ADDRESS, List.of(tiled.address()));
    map.set(Field.RANK, rank - 1);
    map.set(Field.ELEMTYPE, type < 0 ? tiled.dataType() : type);
    map.set(Field.INTERLEAVE_LAYOUT, tiled.interleave());
    map.set(Field.SWIZZLE_MODE, Math.min(tiled.swizzle(), widest));
    map.set(Field.SWIZZLE_ATOMICITY, Math.max(0, tiled.swizzle() - widest));
    map.set(Field.FILL_MODE, tiled.fill());
    map.set(Field.GLOBAL_STRIDE, tiled.strides());
    map.set(Field.GLOBAL_DIM, tiled.sizes());
    map.set(Field.BOX_DIM, tiled.box());
    map.set(Field.ELEMENT_STRIDE, tiled.steps());
    String broken = map.brokenRule();
    if (broken != null) {
      throw new BadInputException(broken);
    }
    return map.data.array();
  }

  /**
   * The map whose first {@link #WORDS} words start an array.
   *
   * @throws TileMisuse if it is not valid, or not modelled
   */
  static TensorMap of(long[] words) {
    TensorMap map = new TensorMap(new TileData(BYTES));
    for (int word = 0; word < WORDS; word++) {
      map.data.set(word * Long.BYTES, Long.BYTES, words[word]);
    }
    String broken = map.brokenRule();
    if (broken != null) {
      throw new TileMisuse("this is no valid tensor map: " + broken);
    }
    String refused = map.notModelled();
    if (refused == null
        && map.swizzle() != Swizzle.NONE
        && map.rowBytes() < map.swizzle().width()) {
      refused = "rows that are shorter than its swizzle";
    }
    if (refused != null) {
      throw TileMisuse.unsupported("a tensor map with " + refused + " is not supported");
    }
    return map;
  }

  /**
   * Whether the host put a map where it is: no kernel has marked it, and it is as it was at the
   * start.
   *
   * @param words gives the eight bytes at each position of the map
   */
  public static boolean isFromHost(IntToLongFunction words, Region region, long offset) {
    return region.initialBits(offset + KERNEL_MARK, 1) == 0
        && IntStream.iterate(0, at -> at < WORDS * Long.BYTES, at -> at + Long.BYTES)
            .allMatch(at -> words.applyAsLong(at) == region.initialBits(offset + at, Long.BYTES));
  }

  long address() {
    return get(Field.GLOBAL_ADDRESS, 0);
  }

  int rank() {
    return (int) get(Field.RANK, 0) + 1;
  }

  TensorType type() {
    return TensorType.ALL.get((int) get(Field.ELEMTYPE, 0));
  }

  Swizzle swizzle() {
    return SWIZZLES.get((int) get(Field.SWIZZLE_MODE, 0));
  }

  boolean fillsWithNan() {
    return get(Field.FILL_MODE, 0) != 0;
  }

  long size(int dimension) {
    long size = get(Field.GLOBAL_DIM, dimension);
    return size == 0 ? MOST_SIZE : size;
  }

  /** In bytes, for any dimension but the first. */
  long stride(int dimension) {
    return get(Field.GLOBAL_STRIDE, dimension - 1);
  }

  int step(int dimension) {
    return dimension == 0 ? 1 : (int) get(Field.ELEMENT_STRIDE, dimension);
  }

  /** How many elements a copy moves along a dimension. */
  int moved(int dimension) {
    return ((int) get(Field.BOX_DIM, dimension) + step(dimension) - 1) / step(dimension);
  }

  int rowBytes() {
    return moved(0) * type().bytes();
  }

  private @Nullable String notModelled() {
    if (get(Field.ELEMTYPE, 0) >= TensorType.ALL.size()) {
      return "elements of 4 or 6 bits";
    } else if (get(Field.INTERLEAVE_LAYOUT, 0) != 0) {
      return "an interleaved layout";
    }
    return get(Field.SWIZZLE_MODE, 0) >= SWIZZLES.size() || get(Field.SWIZZLE_ATOMICITY, 0) != 0
        ? "a swizzle of 96 bytes, or of atoms other than 16 bytes"
        : null;
  }

  private @Nullable String brokenRule() {
    if (rank() > MOST_RANK) {
      return "a tensor map has 1 to 5 dimensions";
    } else if (address() % Swizzle.CHUNK != 0) {
      return "a tensor must start at a multiple of 16 bytes";
    }
    for (int dimension = 0; dimension < rank(); dimension++) {
      long box = get(Field.BOX_DIM, dimension);
      long step = get(Field.ELEMENT_STRIDE, dimension);
      long stride = dimension == 0 ? 0 : stride(dimension);
      if (box < 1 || box > MOST_BOX) {
        return "a box has 1 to 256 elements in each dimension";
      } else if (step < 1 || step > MOST_STEP) {
        return "the steps between elements must be 1 to 8";
      } else if (stride < 0 || stride >= STRIDE_LIMIT || stride % Swizzle.CHUNK != 0) {
        return "a tensor's strides must be multiples of 16 bytes, below 2^40";
      }
    }
    if (notModelled() != null) {
      return null;
    } else if (rowBytes() % Swizzle.CHUNK != 0) {
      return "a box's rows must be a multiple of 16 bytes long";
    } else if (swizzle() != Swizzle.NONE && rowBytes() > swizzle().width()) {
      return "a box's rows must be no longer than the swizzle";
    }
    return fillsWithNan() && !type().type().isFloat() ? "only floats can be filled with NaN" : null;
  }

  private long get(Field field, int ordinal) {
    return data.get(field.offset(ordinal), field.bytes);
  }

  private void set(Field field, int value) {
    set(field, List.of((long) value));
  }

  /** A value that does not fit a narrow field stays invalid. */
  private void set(Field field, List<Long> values) {
    for (int ordinal = 0; ordinal < values.size(); ordinal++) {
      long value = values.get(ordinal);
      boolean fits = field.bytes >= Integer.BYTES || value >>> (Byte.SIZE * field.bytes) == 0;
      data.set(field.offset(ordinal), field.bytes, fits ? value : -1);
    }
  }

  private static void require(boolean kept, String rule) {
    if (!kept) {
      throw new BadInputException(rule);
    }
  }
}
