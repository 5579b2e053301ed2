package dev.fenceline.internal.program.tile;

import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Region;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import it.unimi.dsi.fastutil.ints.IntArrayList;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import java.util.List;

/**
 * Runs of bytes that one operation reads or writes, each with its position in a {@link TileData}.
 * Positions that no run has are read as zeros, and not written.
 */
public final class Tile {
  /** The most that one access of an engine moves. */
  private static final int WIDEST = 16;

  private final Mode mode;
  private final int size;
  private final Operator operator;
  private final Type type;
  private final LongArrayList addresses = new LongArrayList();
  private final IntArrayList positions = new IntArrayList();
  private final IntArrayList lengths = new IntArrayList();
  private int padding;

  /** A tile of weak accesses with no runs yet, whose data has some size. */
  public Tile(Proxy proxy, int size) {
    this(proxy, size, Operator.MOVE, Type.U64);
  }

  /** The same; unless the operator is a move, it is written by relaxed reductions of GPU scope. */
  public Tile(Proxy proxy, int size, Operator operator, Type type) {
    this(
        new Mode(operator == Operator.MOVE ? Order.WEAK : Order.RELAXED, Scope.GPU, proxy),
        size,
        operator,
        type);
  }

  /** A tile of weak accesses with given qualifiers. */
  public Tile(Mode mode, int size) {
    this(mode, size, Operator.MOVE, Type.U64);
  }

  private Tile(Mode mode, int size, Operator operator, Type type) {
    this.mode = mode;
    this.size = size;
    this.operator = operator;
    this.type = type;
  }

  /** The bytes from an address on. */
  public static Tile of(Proxy proxy, long address, int bytes) {
    return new Tile(proxy, bytes).add(address, 0, bytes);
  }

  /** Adds a run, while the plan is being made. It must lie within one buffer or variable. */
  public Tile add(long address, int position, int bytes) {
    int last = runs() - 1;
    if (last >= 0
        && address == address(last) + bytes(last)
        && position == position(last) + bytes(last)) {
      lengths.set(last, bytes(last) + bytes);
    } else if (bytes > 0) {
      addresses.add(address);
      positions.add(position);
      lengths.add(bytes);
    }
    return this;
  }

  /** Says that each run ends in so many bytes of padding, which may lie past its buffer. */
  Tile padded(int bytes) {
    padding = bytes;
    return this;
  }

  /**
   * Without the padding that lies past the end of a buffer, where an allocation has room for it.
   */
  Tile within(List<Region> regions) {
    if (padding == 0) {
      return this;
    }
    Tile cut = withoutRuns();
    for (int run = 0; run < runs(); run++) {
      long region = Region.regionOf(address(run));
      long past =
          region < 0 || region >= regions.size()
              ? 0
              : Region.offsetOf(address(run)) + bytes(run) - regions.get((int) region).bytes();
      cut.add(
          address(run), position(run), bytes(run) - (past > 0 && past <= padding ? (int) past : 0));
    }
    return cut;
  }

  Tile withoutRuns() {
    return new Tile(mode, size, operator, type).padded(padding);
  }

  /** The widest aligned access at an address, of so many bytes at most. */
  public static int widestAt(long address, int most) {
    return Math.min(Integer.highestOneBit(most), Integer.lowestOneBit((int) address | WIDEST));
  }

  public Mode mode() {
    return mode;
  }

  public int size() {
    return size;
  }

  public boolean reduces() {
    return operator != Operator.MOVE;
  }

  public Operator operator() {
    return operator;
  }

  public Type type() {
    return type;
  }

  public int runs() {
    return addresses.size();
  }

  public long address(int run) {
    return addresses.getLong(run);
  }

  public int position(int run) {
    return positions.getInt(run);
  }

  public int bytes(int run) {
    return lengths.getInt(run);
  }
}
