package dev.fenceline.internal.engine.prove;

import dev.fenceline.internal.program.Arithmetic;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.tile.Tile;
import dev.fenceline.internal.program.tile.TileData;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.IdentityHashMap;
import org.jspecify.annotations.Nullable;

/**
 * Bulk and tensor reductions. Each is kept as a weak write, which needs no order with those of its
 * GPU that it commutes with; whoever else accesses the bytes must follow them all.
 */
@SuppressWarnings("ReferenceEquality") // Granules with one history share one list.
final class TileReductions {
  private static final Taint ROUNDED = new Taint(-1, Taint.Origin.ROUNDING, true);

  private final ProofRun run;
  private final Accessor by;

  // For each float sum, the sum of the sizes of its terms, and their lowest bit.
  private final IdentityHashMap<Page, double[]> sizes = new IdentityHashMap<>();
  private final IdentityHashMap<Page, float[]> lowestBits = new IdentityHashMap<>();

  // The last list that was looked at, and whether it has a reduction that is not before this one.
  private @Nullable WarpAccess judged;
  private boolean unordered;

  TileReductions(ProofRun run, Accessor by) {
    this.run = run;
    this.by = by;
  }

  /** Whether two accesses are reductions that give the same in either order, rounding apart. */
  static boolean commute(WarpAccess earlier, Accessor later) {
    return later.reduction != null
        && later.reduction.equals(earlier.reduction)
        && later.reduction.operator() != Operator.INC
        && later.reduction.operator() != Operator.DEC
        && areMorallyStrong(earlier, later);
  }

  static boolean areMorallyStrong(WarpAccess earlier, Accessor later) {
    return earlier.reduction != null
        && later.reduction != null
        && earlier.reduction.type().bytes() == later.reduction.type().bytes()
        && Scope.GPU.includes(earlier.place.distance(later.place()));
  }

  void begin(Tile tile) {
    by.reduction = new WarpAccess.Reduction(tile.operator(), tile.type());
    judged = null;
    unordered = false;
  }

  /** Reduces the elements of a run that lie in one page. */
  void apply(Tile tile, TileData data, Page page, long offset, int position, int bytes) {
    Type type = tile.type();
    Operator operator = tile.operator();
    int width = type.bytes();
    boolean rounds = type.isFloat() && (operator == Operator.ADD || operator == Operator.ADD_FTZ);
    for (int done = 0; done < bytes; done += width) {
      long at = offset + done;
      long old = page.get(at, width);
      long term = data.get(position + done, width);
      WarpAccess writes = page.writes[page.granuleOf(at)];
      Taint taint =
          Taint.spread(
              Taint.union(Taints.at(page.storage, at, width), data.taint(position + done, width)),
              -1);
      if (taint != null && taint.isUndefined()) {
        throw run.refuse(Attempt.Reason.UNSUPPORTED, by.position());
      }
      if (rounds && !staysExact(page, at, type, writes, old, term) && hasUnordered(writes)) {
        taint = Taint.union(taint, ROUNDED);
      }
      page.set(at, width, Arithmetic.apply(operator, type, old, term, 0));
      run.taints.put(page.storage, at, width, taint);
    }
    run.weak.write(page, offset, bytes, by.lane);
  }

  private boolean hasUnordered(@Nullable WarpAccess writes) {
    if (writes != judged) {
      judged = writes;
      unordered = false;
      for (WarpAccess write = writes; write != null; write = write.next) {
        unordered |= write.reduction != null && !by.follows(write, 0);
      }
    }
    return unordered;
  }

  /** Adds a term. No order rounds while the sum of their sizes fits above their lowest bit. */
  private boolean staysExact(
      Page page, long offset, Type type, @Nullable WarpAccess writes, long old, long term) {
    int slots = (1 << Page.BITS) / Short.BYTES;
    int slot = (int) (offset / Short.BYTES) % slots;
    double[] size = sizes.computeIfAbsent(page, unused -> new double[slots]);
    float[] lowest = lowestBits.computeIfAbsent(page, unused -> new float[slots]);
    // An atomic may have changed the sum since the last reduction, and is in no list.
    boolean goesOn = writes != null && commute(writes, by);
    double now = Math.abs(valueOf(type, old));
    size[slot] = goesOn ? Math.max(size[slot], now) : now;
    lowest[slot] = goesOn ? Math.min(lowest[slot], lowestBit(now)) : lowestBit(now);
    double added = Math.abs(valueOf(type, term));
    size[slot] += added;
    lowest[slot] = Math.min(lowest[slot], lowestBit(added));
    // With the lowest bit set too, the sum needs as many digits as any partial one.
    double widest =
        size[slot] == 0 ? 0 : (2 * Math.floor(size[slot] / lowest[slot] / 2) + 1) * lowest[slot];
    return lowest[slot] >= Float.MIN_NORMAL
        && size[slot] / lowest[slot] < 0x1p52
        && valueOf(type, Arithmetic.convert(type, Type.F64, Double.doubleToLongBits(widest)))
            == widest;
  }

  private static double valueOf(Type type, long bits) {
    return Double.longBitsToDouble(Arithmetic.convert(Type.F64, type, bits));
  }

  private static float lowestBit(double size) {
    long digits = Double.doubleToLongBits(size) | 1L << 52;
    return size == 0
        ? Float.MAX_VALUE
        : (float) Math.scalb(Math.ulp(size), Long.numberOfTrailingZeros(digits));
  }
}
