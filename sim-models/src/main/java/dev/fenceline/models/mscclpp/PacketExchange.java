package dev.fenceline.models.mscclpp;

import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.Platform;
import dev.fenceline.models.Variant;
import dev.fenceline.models.internal.CommonParams;
import dev.fenceline.models.internal.Inputs;
import java.util.function.IntFunction;

/** An all-gather: every GPU puts its input to each peer as packets, and unpacks theirs. */
class PacketExchange extends PacketKernel {
  private final int halves;

  PacketExchange(int halves) {
    this.halves = halves;
  }

  @Override
  public String name() {
    return "mscclpp.ll" + 8 * halves;
  }

  @Override
  public String description() {
    return "MSCCL++'s LL" + 8 * halves + " packets: put the input to every peer, unpack theirs";
  }

  Packet packet(Variant variant, Platform platform) {
    return new Packet(halves, variant, platform);
  }

  @Override
  public void define(Host host) {
    Variant variant = CommonParams.variant(host);
    Packet packet = packet(variant, CommonParams.platform(host));
    long epoch = CommonParams.epoch32(host);
    long maxSpinCount =
        host.longParam(
            "maxSpinCount",
            Spin.NO_LIMIT,
            Spin.NO_LIMIT,
            Long.MAX_VALUE,
            "failed polls that a read allows, or -1; above "
                + Spin.MAX_COUNTED
                + ", only `simulate` counts");
    requirePeers(host);
    Inputs inputs = inputs(host, halves);
    long words = inputs.elements();
    int bytes = 4 * inputs.elements();
    Buffer input = inputs.declare(host, "input");
    Buffer output = host.buffer("output", Type.U32, host.gpus() * words);
    Buffer scratch = host.buffer("scratch", Type.U64, 2 * words * host.gpus());
    Buffer flags = declareFlags(host, "flags", host.blocks(), variant, epoch);

    host.launch(
        name(),
        t -> {
          Value flag = t.load(flags.at(t.blockIdx()));
          IntFunction<Address> half = half(scratch, flag);
          int id = threadInGrid(t);
          int threads = gridThreads(t);
          for (int peer : peers(t)) {
            Address slot = half.apply(peer).plus(t.rank() * words);
            packet.putPackets(t, slot, inputs.of(t, input), bytes, id, threads, flag);
          }
          for (int peer : peers(t)) {
            Address slot = half.apply(t.rank()).plus(peer * words);
            Address target = output.at(peer * words);
            packet.unpackPackets(t, slot, target, bytes, id, threads, flag, maxSpinCount);
            check(t, inputs, halves, target, peer);
          }
          advance(t, flags, variant);
        });
  }

  /** Checks the elements that a thread received, {@code vector} at a time. */
  static void check(GpuThread t, Inputs inputs, int vector, Address received, int peer) {
    for (int first : inputs.gridStride(t, vector)) {
      for (int i = first; i < first + vector; i++) {
        long sent = inputs.at(t.round(), peer, i);
        t.checkEquals(t.load(received.plus(i)), sent, "element " + i + " from GPU " + peer);
      }
    }
  }
}
