package dev.fenceline.internal.program.tile;

import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Occupancy;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.kernel.Proxy;
import java.util.List;

/**
 * A tiled tensor load, store or reduction: PTX ISA 9.7.9.25.5. Its inputs are the words of its map,
 * the box's generic address and its address in the shared window, and its coordinates.
 *
 * @param operator {@link Operator#MOVE} for a load or a store
 */
public record TensorCopy(boolean loads, Operator operator, int rank) implements TileWork {
  /** Whether an instruction is a tensor store, and no reduction. */
  public static boolean isStore(Instruction instruction) {
    return instruction instanceof Instruction.TileOperation operation
        && operation.work() instanceof TensorCopy copy
        && !copy.loads
        && copy.operator == Operator.MOVE;
  }

  private static final int GENERIC = TensorMap.WORDS;
  private static final int IN_WINDOW = GENERIC + 1;
  private static final int COORDINATES = IN_WINDOW + 1;
  private static final int BOX_ALIGNMENT = 128;

  /** Every two bytes of an element that is filled with NaN. */
  private static final int NAN_FILL = 0x7FF7;

  private static final int TF32_DROPPED = 13;

  @Override
  public String name() {
    return loads ? "tensor load" : operator == Operator.MOVE ? "tensor store" : "tensor reduction";
  }

  @Override
  public TilePlan plan(long[] inputs) {
    TensorMap map = TensorMap.of(inputs);
    int bytes = checkedSize(map, inputs);
    Tile shared = inShared(map.swizzle(), inputs[GENERIC], inputs[IN_WINDOW], bytes);
    Tile global = inGlobal(map, inputs, bytes);
    return loads
        ? new TilePlan(
            List.of(global),
            List.of(shared),
            bytes,
            read -> List.of(loaded(map, global, read.get(0))))
        : new TilePlan(List.of(shared), List.of(global), bytes, read -> read);
  }

  private int checkedSize(TensorMap map, long[] inputs) {
    if (map.rank() != rank) {
      throw new TileMisuse(
          "this copy has %s dimensions, and its tensor map has %s".formatted(rank, map.rank()));
    } else if (inputs[IN_WINDOW] % BOX_ALIGNMENT != 0) {
      throw new TileMisuse(
          "misaligned: a tensor copy's shared memory must start at a multiple of 128 bytes, and a variable is only as aligned as it declares");
    } else if (start(inputs, 0) * map.type().bytes() % Swizzle.CHUNK != 0) {
      throw new TileMisuse(
          "misaligned: a box must start at a multiple of 16 bytes of its row, and this starts at element "
              + start(inputs, 0));
    }
    long bytes = map.type().bytes();
    for (int dimension = 0; dimension < rank; dimension++) {
      bytes *= map.moved(dimension);
      if (!loads && start(inputs, dimension) < 0) {
        throw new TileMisuse("only a load's box may start at a negative coordinate");
      }
    }
    if (bytes > Occupancy.MOST_SHARED_BYTES) {
      throw new TileMisuse(
          "out of bounds: this box of %s bytes is larger than shared memory".formatted(bytes));
    }
    return (int) bytes;
  }

  private static long start(long[] inputs, int dimension) {
    return (int) inputs[COORDINATES + dimension];
  }

  private static Tile inShared(Swizzle swizzle, long generic, long inWindow, int bytes) {
    if (swizzle == Swizzle.NONE) {
      return Tile.of(Proxy.ASYNC, generic, bytes);
    }
    Tile tile = new Tile(Proxy.ASYNC, bytes);
    for (int at = 0; at < bytes; at += Swizzle.CHUNK) {
      tile.add(generic + swizzle.apply(inWindow + at) - inWindow, at, Swizzle.CHUNK);
    }
    return tile;
  }

  /**
   * The part of each row that lies within the tensor. An H100 writes all of the 16 bytes in which a
   * row ends, though the ISA does not say so.
   */
  private Tile inGlobal(TensorMap map, long[] inputs, int bytes) {
    TensorType type = map.type();
    Tile tile =
        operator == Operator.MOVE
            ? new Tile(Proxy.ASYNC, bytes)
            : new Tile(Proxy.ASYNC, bytes, type.reduction(operator), type.type());
    long first = Math.max(0, start(inputs, 0));
    int padding = loads ? 0 : (int) (-map.size(0) * type.bytes() & (Swizzle.CHUNK - 1));
    long end = Math.min(map.size(0) + padding / type.bytes(), start(inputs, 0) + map.moved(0));
    int rowBytes = map.rowBytes();
    for (int row = 0; first < end && row < bytes / rowBytes; row++) {
      long address = map.address() + first * type.bytes();
      boolean inside = true;
      for (int dimension = 1, rest = row; dimension < rank; dimension++) {
        long coordinate =
            start(inputs, dimension) + (long) (rest % map.moved(dimension)) * map.step(dimension);
        rest /= map.moved(dimension);
        inside &= coordinate >= 0 && coordinate < map.size(dimension);
        address += coordinate * map.stride(dimension);
      }
      if (inside) {
        tile.add(
            address,
            row * rowBytes + (int) (first - start(inputs, 0)) * type.bytes(),
            (int) (end - first) * type.bytes());
      }
    }
    return tile.padded(end > map.size(0) ? padding : 0);
  }

  private static TileData loaded(TensorMap map, Tile global, TileData read) {
    if (!map.fillsWithNan() && !map.type().isRoundedOnLoad()) {
      return read;
    }
    TileData box = read.copy();
    for (int at = 0; map.type().isRoundedOnLoad() && at < box.size(); at += Integer.BYTES) {
      box.set(at, Integer.BYTES, toTf32((int) box.get(at, Integer.BYTES)));
    }
    for (int run = 0, at = 0; map.fillsWithNan() && run <= global.runs(); run++) {
      boolean past = run == global.runs();
      for (; at < (past ? box.size() : global.position(run)); at += Short.BYTES) {
        box.set(at, Short.BYTES, NAN_FILL);
      }
      at += past ? 0 : global.bytes(run);
    }
    return box;
  }

  /** Rounds to the nearest, and ties to even. */
  private static int toTf32(int bits) {
    int half = (1 << (TF32_DROPPED - 1)) - 1 + (bits >>> TF32_DROPPED & 1);
    return (Float.isNaN(Float.intBitsToFloat(bits)) ? Integer.MAX_VALUE : bits + half)
        & -(1 << TF32_DROPPED);
  }
}
