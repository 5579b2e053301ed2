package dev.fenceline.models.mscclpp;

import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.Platform;
import dev.fenceline.models.Variant;
import dev.fenceline.models.internal.CommonParams;
import dev.fenceline.models.internal.Inputs;

/** {@code allreduceAllPairs} and {@code allreduce7} of {@code apps/nccl/src/allreduce.hpp}. */
class PacketAllReduce extends PacketKernel {
  enum Algorithm {
    ALL_PAIRS,
    TWO_PHASE,
    /** As when small and large messages take turns. */
    ALTERNATING
  }

  enum Version {
    V0_7_0,
    V0_10_0;

    @Override
    public String toString() {
      return name().substring(1).replace('_', '.');
    }
  }

  @Override
  public String name() {
    return "mscclpp.allreduce";
  }

  @Override
  public String description() {
    return "MSCCL++'s packet all-reduce: all pairs with LL8, or two phases with LL16";
  }

  @Override
  public void define(Host host) {
    Variant variant = CommonParams.variant(host);
    Platform platform = CommonParams.platform(host);
    long epoch = CommonParams.epoch32(host);
    Version version =
        host.enumParam("version", Version.V0_7_0, "whose flag arrays `upstream` follows");
    Algorithm algorithm =
        host.enumParam("algorithm", Algorithm.ALL_PAIRS, "`alternating` switches with each launch");
    boolean inPlace = host.booleanParam("inPlace", false, "whether the sums overwrite the input");
    boolean upstream = variant == Variant.UPSTREAM;
    requirePeers(host);
    host.require(
        !(upstream && inPlace && version == Version.V0_10_0) || algorithm == Algorithm.TWO_PHASE,
        "only 0.7.0's all-pairs kernel is ported in place; set `version` to 0.7.0");

    Inputs inputs = inputs(host, algorithm == Algorithm.ALL_PAIRS ? 1 : 2 * host.gpus());
    Buffer input = inputs.declare(host, "input");
    Buffer output = inPlace ? input : host.buffer("output", Type.U32, inputs.elements());
    // Each half has 8 bytes for a word, N times over for all pairs and 3 times for two phases.
    long halfSize = (long) Math.max(host.gpus(), 3) * inputs.elements();
    Buffer scratch = host.buffer("scratch", Type.U64, 2 * halfSize);
    int blocks = Math.multiplyExact(host.blocks(), host.gpus() - 1);
    Buffer flags = declareFlags(host, "flags", blocks, variant, epoch);
    Buffer largeFlags =
        upstream && version == Version.V0_7_0 && algorithm == Algorithm.ALTERNATING
            ? declareFlags(host, "largeFlags", blocks, variant, epoch)
            : flags;

    host.launch(
            name(),
            t -> {
              boolean small =
                  algorithm == Algorithm.ALL_PAIRS
                      || (algorithm == Algorithm.ALTERNATING && t.round() % 2 == 1);
              Buffer words = small ? flags : largeFlags;
              Value flag = t.load(words.at(t.blockIdx()));
              Reduction reduction =
                  new Reduction(
                      t,
                      variant,
                      new Packet(small ? 1 : 2, variant, platform),
                      inputs,
                      inputs.of(t, input),
                      inPlace ? inputs.of(t, input) : output.at(0),
                      half(scratch, flag),
                      flag);
              if (small) {
                reduction.allPairs();
              } else {
                reduction.twoPhase();
              }
              advance(t, words, variant);
            })
        .blocks(blocks);
  }
}
