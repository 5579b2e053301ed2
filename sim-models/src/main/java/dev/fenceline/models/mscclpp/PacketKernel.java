package dev.fenceline.models.mscclpp;

import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.Variant;
import dev.fenceline.models.internal.CommonParams;
import java.util.function.IntFunction;

/**
 * A kernel whose launches take their packet flag from a word for each block, and by its parity one
 * half of a scratch buffer that is never cleared.
 */
abstract class PacketKernel extends MscclppKernel {
  /** Declares the words, each holding the flag of the launch after number {@code epoch}. */
  static Buffer declareFlags(Host host, String name, int blocks, Variant variant, long epoch) {
    long first = (epoch + 1) & CommonParams.U32_MAX;
    return host.buffer(
        name, Type.U32, blocks, first == 0 && variant == Variant.REPAIRED ? 2 : first);
  }

  /** The start of the half that a flag picks, on the GPU of a given rank. */
  IntFunction<Address> half(Buffer scratch, Value flag) {
    Value bytes =
        flag.remainder(2).to(Type.U64).times(scratch.count() / 2 * scratch.type().bytes());
    return rank -> scratch.on(rank).at(0).plusBytes(bytes);
  }

  /** Unwritten scratch holds flag 0, so the repair skips it, and 1 too, to keep the parity. */
  void advance(GpuThread t, Buffer flags, Variant variant) {
    t.syncThreads();
    if (t.threadIdx() == 0) {
      Value next = t.load(flags.at(t.blockIdx())).plus(1);
      if (variant == Variant.REPAIRED) {
        next = next.is(0).select(t.constant(Type.U32, 2), next);
      }
      t.store(flags.at(t.blockIdx()), next);
    }
  }
}
