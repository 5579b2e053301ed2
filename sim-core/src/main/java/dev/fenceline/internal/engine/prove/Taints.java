package dev.fenceline.internal.engine.prove;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Image;
import dev.fenceline.internal.program.Instruction.Atomic;
import dev.fenceline.internal.program.Instruction.Compute;
import dev.fenceline.internal.program.Instruction.Convert;
import dev.fenceline.internal.program.Instruction.Exchange;
import dev.fenceline.internal.program.Operator;
import dev.fenceline.internal.program.Taint;
import dev.fenceline.internal.program.matrix.UnknownProducts;
import dev.fenceline.internal.program.tile.Tile;
import dev.fenceline.internal.program.tile.TileData;
import dev.fenceline.kernel.Type;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Follows undefined and unspecified values through registers and plain accesses, by the rules of
 * {@link Taint}. A warp or a storage that holds none costs a test for null. A strong read that
 * might take one is left to the search.
 */
final class Taints {
  private final ProofRun run;

  /** By name, the regions into which strong writes put marked values, in an order left open. */
  private final Set<String> contested;

  private boolean inMemory;

  /** Where a lane first acted on an unspecified value. The run goes on, as it may well fail. */
  @Nullable Position unspecified;

  Taints(ProofRun run, Set<String> contested) {
    this.run = run;
    this.contested = contested;
    inMemory = !contested.isEmpty();
  }

  static @Nullable Taint of(Warp warp, int place, int lane) {
    return warp.taints == null ? null : warp.taints.get(place, lane);
  }

  static void set(Warp warp, int place, int lane, @Nullable Taint taint) {
    if (taint != null) {
      warp.taints = warp.taints == null ? new TaintedRegisters(warp.code) : warp.taints;
      warp.taints.set(place, lane, taint);
    } else if (warp.taints != null) {
      warp.taints.clear(place, 1 << lane);
    }
  }

  /** Hears that some lanes are about to run a step. A load or an exchange marks its own result. */
  void before(Warp warp, Step step, int active) {
    TaintedRegisters registers = warp.taints;
    int marked = registers == null ? 0 : registers.lanesOf(step.inputs) & active;
    if (step.taints) {
      marked |= LaneArithmetic.nonZero(warp.code, step.inputs[2], warp.registers, active);
    }
    boolean computes = step.kind == Step.Kind.COMPUTE || step.kind == Step.Kind.CONVERT;
    for (int left = marked; left != 0; left &= left - 1) {
      int lane = Integer.numberOfTrailingZeros(left);
      if (computes) {
        set(warp, step.outputs[0], lane, resultOf(warp, step, lane));
      } else {
        judge(warp, step, lane);
      }
    }
    if (registers != null && !(step.instruction instanceof Exchange)) {
      for (int output : step.outputs) {
        // The operand of an access may be its target too, and is yet to be looked at.
        registers.clear(output, active & ~marked);
      }
      warp.taints = registers.isEmpty() ? null : registers;
    }
  }

  /** Gives new storage the unspecified values of its image. The pages see to undefined ones. */
  void begin(Storage storage) {
    Image image = storage.region.image();
    if (image != null) {
      image.forEachMark(
          0,
          image.bytes(),
          (offset, origin) -> {
            if (!origin.isUndefined()) {
              put(storage, offset, 1, new Taint(0xFF, origin, false));
            }
          });
    }
  }

  /** Whether a strong access needs {@link #beforeStrong}. */
  boolean concern(Warp warp) {
    return inMemory || warp.taints != null;
  }

  /** Hears of a plain load or store that a lane has made. */
  void accessed(Warp warp, Step step, int lane, Storage storage, long offset) {
    Type type = step.type();
    int width = type.bytes();
    for (int i = 0; i < step.bytes() / width; i++) {
      long at = offset + (long) i * width;
      if (step.kind == Step.Kind.STORE) {
        put(storage, at, width, of(warp, step.inputs[1 + i], lane));
      } else {
        set(warp, step.outputs[i], lane, Taint.cut(at(storage, at, width), type));
      }
    }
  }

  /** Hears that a lane is about to make a strong access. Marks that it overwrites stay. */
  void beforeStrong(Warp warp, Step step, int lane) {
    int bytes = step.bytes();
    Storage storage =
        run.addresses.find(warp, step.pc, warp.read(step.inputs[0], lane), bytes, bytes);
    long offset = run.addresses.offset;
    if (storage != null && (step.kind == Step.Kind.STORE || step.kind == Step.Kind.ATOMIC)) {
      int width = step.type().bytes();
      for (int i = 0; i < bytes / width; i++) {
        Taint value = Taint.cut(of(warp, step.inputs[1 + i], lane), step.type());
        writeStrongly(warp, step, lane, storage, offset + (long) i * width, value);
      }
    }
    for (int output : step.outputs) {
      set(warp, output, lane, null);
    }
  }

  /** Gives a tile the marks of the bytes that it has read. */
  void readInto(Storage storage, long offset, TileData data, int position, int bytes) {
    for (int done = 0, width; done < bytes; done += width) {
      width = Tile.widestAt(offset + done, Math.min(Long.BYTES, bytes - done));
      data.mark(position + done, width, at(storage, offset + done, width));
    }
  }

  void writeFrom(Storage storage, long offset, TileData data, int position, int bytes) {
    for (int done = 0, width; done < bytes; done += width) {
      width = Tile.widestAt(offset + done, Math.min(Long.BYTES, bytes - done));
      put(storage, offset + done, width, data.taint(position + done, width));
    }
  }

  /** Hears of a fabric operation's copy of up to eight bytes. Marks that a put overwrites stay. */
  void moved(Storage from, long source, Storage to, long destination, int bytes) {
    Taint old = to.isShared() ? null : stored(to, destination, bytes);
    put(to, destination, bytes, Taint.union(old, at(from, source, bytes)));
  }

  /** Whether a read of some bytes might take a marked value. */
  boolean mayBeAt(Storage storage, long offset, int bytes, boolean strong) {
    if (!contested.isEmpty() && strong && contested.contains(storage.region.name())) {
      return true;
    }
    if (!strong && run.accepted != null && run.accepted.races.areAt(storage, offset, bytes)) {
      return true;
    }
    // A strong read judges unwritten memory by itself, as a write may yet come.
    for (int done = 0; done < bytes && (storage.taints != null || !strong); done += Long.BYTES) {
      int width = Math.min(bytes, Long.BYTES);
      if ((strong ? stored(storage, offset + done, width) : at(storage, offset + done, width))
          != null) {
        return true;
      }
    }
    return false;
  }

  private void writeStrongly(
      Warp warp, Step step, int lane, Storage storage, long offset, @Nullable Taint value) {
    int width = step.type().bytes();
    Taint old = stored(storage, offset, width);
    Taint left = Taint.union(old, value);
    if (step.instruction instanceof Atomic atomic) {
      if ((old != null && old.isUndefined())
          || (Probe.isUsed(warp.code, step) && mayBeAt(storage, offset, width, true))) {
        throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(lane, step.pc));
      }
      left = atomic.operator() == Operator.EXCH ? left : Taint.spread(left, -1);
    }
    // Two unknown values are not equal, whatever their bits.
    if (value != null && value.isUnknown() && step.kind == Step.Kind.STORE) {
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(lane, step.pc));
    }
    if (value != null && contested.add(storage.region.name())) {
      run.again = true;
      throw run.refuse(Attempt.Reason.UNSUPPORTED, warp.at(lane, step.pc));
    }
    put(storage, offset, width, left);
  }

  private void judge(Warp warp, Step step, int lane) {
    for (int position = 0; position < step.inputs.length; position++) {
      Taint taint = of(warp, step.inputs[position], lane);
      Taint used = taint == null ? null : Taint.actedOn(step.instruction, position, taint);
      if (used != null
          && run.accepted != null
          && run.accepted.seesToUse(warp, step, lane, position, used)) {
        continue;
      }
      if (used != null && used.isUndefined()) {
        // The write that it missed may yet come, and race.
        run.failLater(FindingKind.MISUSE, warp.at(lane, step.pc));
      } else if (used != null && used.isUnknown()) {
        throw run.refuse(
            Attempt.Reason.UNKNOWN,
            IntStream.concat(IntStream.of(step.pc), UnknownProducts.in(warp.code.code))
                .mapToObj(pc -> warp.at(lane, pc))
                .toArray(Position[]::new));
      } else if (used != null && unspecified == null) {
        unspecified = warp.at(lane, step.pc);
        run.grounds.choices().noteActedOn(used.origin());
      }
    }
  }

  private static @Nullable Taint resultOf(Warp warp, Step step, int lane) {
    int[] in = step.inputs;
    if (step.instruction instanceof Convert convert) {
      return Taint.ofConversion(convert.to(), convert.from(), of(warp, in[0], lane));
    }
    Compute compute = (Compute) step.instruction;
    return Taint.ofInstruction(
        compute,
        Taint.ofResult(
            compute.operator(),
            compute.type(),
            warp.read(in[0], lane),
            of(warp, in[0], lane),
            warp.read(in[1], lane),
            of(warp, in[1], lane),
            warp.read(in[2], lane),
            of(warp, in[2], lane)));
  }

  /** The mark of an aligned element, which covers what nothing has written. */
  static @Nullable Taint at(Storage storage, long offset, int bytes) {
    Taint taint = stored(storage, offset, bytes);
    Page page = storage.page(offset, Page.WIDEST_GRANULE);
    int granule = Math.min(bytes, 1 << page.shift);
    for (int done = 0; page.startsUndefined && done < bytes; done += granule) {
      if (page.isUnwritten(page.granuleOf(offset + done))) {
        taint =
            Taint.union(
                taint, Taint.part(page.firstTaint(offset + done, granule), 0, granule, done));
      }
    }
    return taint;
  }

  static @Nullable Taint stored(Storage storage, long offset, int bytes) {
    return storage.taints == null ? null : storage.taints.get(offset, bytes);
  }

  void put(Storage storage, long offset, int bytes, @Nullable Taint taint) {
    if (storage.taints == null && taint != null) {
      storage.taints = new TaintedBytes();
      inMemory = true;
    }
    if (storage.taints != null) {
      storage.taints.set(offset, bytes, taint);
    }
  }
}
