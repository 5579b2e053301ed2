package dev.fenceline.internal.program;

import dev.fenceline.kernel.Type;
import it.unimi.dsi.fastutil.longs.LongImmutableList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A named range of virtual addresses.
 *
 * @param gpu whose memory it is, or {@link #NO_GPU}
 * @param type of its elements; for naming and for {@code initial}, since any access size works
 * @param initial the first elements' bits; the rest start as {@code fill}
 * @param aliasOf the position of the region whose memory this one maps again, or {@link #NO_ALIAS};
 *     never that of another alias
 * @param multicast whether it is the alias by which {@code multimem} instructions reach one GPU
 * @param image in a whole program, what earlier launches left in it, in place of {@code initial}
 * @param closedTo by the position of a launch, why that must not access it
 */
public record Region(
    String name,
    Space space,
    int gpu,
    Type type,
    long count,
    List<Long> initial,
    long fill,
    int aliasOf,
    boolean multicast,
    @Nullable Image image,
    Map<Integer, String> closedTo) {
  public static final int NO_GPU = -1;
  public static final int NO_ALIAS = -1;

  public static final int OFFSET_BITS = 40;

  /**
   * From this bit up, an offset in shared memory holds 0, or 1 plus the rank of a block of the
   * cluster.
   */
  public static final int PEER_SHIFT = 33;

  public static final int MOST_PEERS = 16;

  /** The name of the word by which {@code setmaxnreg} counts a block's spare registers. */
  public static final String REGISTER_POOL = "the register pool";

  /** The name of the part of a block's shared memory that the driver keeps for the toolkit. */
  public static final String RESERVED_SHARED = "the reserved shared memory";

  /**
   * The top bit of a multicast address, which only the PTX reader turns into addresses of regions.
   */
  public static final int MULTICAST_BIT = 62;

  /** An offset that is past every buffer, in either direction, yet stays with its own region. */
  public static final long FARTHEST = 1L << (OFFSET_BITS - 2);

  /** Holds the place of addresses that a whole program's host may have for itself. */
  public static final Region UNUSED =
      new Region("", Space.GLOBAL, NO_GPU, Type.U8, 0, List.of(), 0, NO_ALIAS);

  /** PTX's state spaces. Every block has its own copy of a shared region. */
  public enum Space {
    GLOBAL,
    SHARED,
    /** Global memory that no kernel may write. */
    CONSTANT
  }

  public Region {
    initial = initial instanceof LongImmutableList ? initial : new LongImmutableList(initial);
  }

  public Region(
      String name,
      Space space,
      int gpu,
      Type type,
      long count,
      List<Long> initial,
      long fill,
      int aliasOf) {
    this(name, space, gpu, type, count, initial, fill, aliasOf, false);
  }

  public Region(
      String name,
      Space space,
      int gpu,
      Type type,
      long count,
      List<Long> initial,
      long fill,
      int aliasOf,
      boolean multicast) {
    this(name, space, gpu, type, count, initial, fill, aliasOf, multicast, null, Map.of());
  }

  /** Memory of a whole program. */
  public static Region of(
      String name, Space space, int gpu, Type type, Image image, Map<Integer, String> closedTo) {
    return new Region(
        name,
        space,
        gpu,
        type,
        image.bytes() / type.bytes(),
        List.of(),
        0,
        NO_ALIAS,
        false,
        image,
        closedTo);
  }

  /** A list that a region keeps as it is, at eight bytes for each element. */
  public static List<Long> elements(LongStream bits) {
    return new LongImmutableList(bits.toArray());
  }

  /** The address of a byte. Regions lie far apart, so that a stray offset stays with its region. */
  public static long address(int region, long offset) {
    return ((region + 1L) << OFFSET_BITS) + offset;
  }

  /** The position of the region nearest to an address; there may be no such region. */
  public static long regionOf(long address) {
    return ((address + (1L << (OFFSET_BITS - 1))) >>> OFFSET_BITS) - 1;
  }

  /** The offset of an address from the start of its nearest region; it may be negative. */
  public static long offsetOf(long address) {
    return address - ((regionOf(address) + 1) << OFFSET_BITS);
  }

  /**
   * For an address in shared memory, the rank of the block that it names, or -1 for the caller's
   * own.
   */
  public static int peerOf(long address) {
    long peer = (offsetOf(address) + (1L << (PEER_SHIFT - 1))) >> PEER_SHIFT;
    return peer < 1 || peer > MOST_PEERS ? -1 : (int) peer - 1;
  }

  /** What a load gives if it is aligned and lies within constant memory; otherwise nothing. */
  public static List<Long> readOnly(List<Region> regions, long address, Type type, int elements) {
    long index = regionOf(address);
    long offset = offsetOf(address);
    int size = type.bytes() * elements;
    Region region = index >= 0 && index < regions.size() ? regions.get((int) index) : null;
    if (region == null
        || region.space != Space.CONSTANT
        || offset < 0
        || offset + size > region.bytes()
        || offset % size != 0
        || region.initialTaint(offset, size) != null) {
      return List.of();
    }
    List<Long> values = new ArrayList<>(elements);
    for (long at = offset; at < offset + size; at += type.bytes()) {
      values.add(Arithmetic.normalise(type, region.initialBits(at, type.bytes())));
    }
    return values;
  }

  @SuppressWarnings("ReferenceEquality") // Every access asks.
  public boolean isUnused() {
    return this == UNUSED;
  }

  public boolean isAlias() {
    return aliasOf != NO_ALIAS;
  }

  public long bytes() {
    return count * type.bytes();
  }

  /** The mark that an image has on some bytes. */
  public @Nullable Taint initialTaint(long offset, int bytes) {
    return image == null ? null : image.taint(offset, bytes);
  }

  /** The initial contents of up to eight bytes, little-endian. */
  public long initialBits(long offset, int bytes) {
    if (image != null) {
      return image.bits(offset, bytes);
    }
    long bits = 0;
    if (fill == 0 && offset >= (long) initial.size() * type.bytes()) {
      return 0;
    }
    int size = type.bytes();
    for (int done = 0; done < bytes; ) {
      long element = (offset + done) / size;
      int skipped = (int) ((offset + done) % size);
      int taken = Math.min(size - skipped, bytes - done);
      long value = element < initial.size() ? ((LongList) initial).getLong((int) element) : fill;
      bits |= (value >>> (8 * skipped) & -1L >>> (64 - 8 * taken)) << (8 * done);
      done += taken;
    }
    return bits;
  }
}
