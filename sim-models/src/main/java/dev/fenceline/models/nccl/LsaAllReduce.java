package dev.fenceline.models.nccl;

import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.ACQ_REL;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;

import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Shape;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import dev.fenceline.models.Variant;
import dev.fenceline.models.internal.CommonParams;
import dev.fenceline.models.internal.Inputs;

/**
 * The all-reduce of NCCL's device API example, between a launch that writes its input and one that
 * checks its output. Each node sums on its own.
 */
class LsaAllReduce implements Kernel {
  @Override
  public String name() {
    return "nccl.lsa-barrier";
  }

  @Override
  public String description() {
    return "NCCL's LSA barrier, on both sides of an all-reduce by loads and stores within a node";
  }

  @Override
  public Shape shape() {
    return Shape.of(2, 1, 2).withRepeat(2);
  }

  @Override
  public void define(Host host) {
    DevComm comm = NcclParams.requirements(host).declare(host);
    boolean multimem = NcclParams.multimem(host);
    boolean repaired = comm.variant == Variant.REPAIRED;
    Order entry = repaired ? ACQ_REL : comm.version == NcclVersion.V2_28_7 ? RELAXED : ACQUIRE;
    Order exit = repaired ? ACQ_REL : RELEASE;
    int perNode = host.gpus() / host.nodes();
    Inputs inputs = new Inputs(host.gpus(), perNode * host.blocks() * host.threads());
    Buffer input = host.buffer("input", Type.U32, inputs.elements());
    Buffer output = host.buffer("output", Type.U32, inputs.elements());

    host.launch("write", t -> write(t, inputs, input));
    host.launch(
        "all-reduce",
        t -> {
          try (LsaBarrierSession barrier = open(Coop.cta(t), comm, t.blockIdx(), multimem)) {
            barrier.sync(entry);
            reduce(t, input, output);
            barrier.sync(exit);
          }
        });
    host.launch("check", t -> check(t, inputs, output));
  }

  LsaBarrierSession open(Coop coop, DevComm comm, int index, boolean multimem) {
    return LsaBarrierSession.open(coop, comm, index, multimem);
  }

  private static void write(GpuThread t, Inputs inputs, Buffer input) {
    for (int i : inputs.gridStride(t, 1)) {
      t.store(input.at(i), inputs.at(t.round(), t.rank(), i));
    }
  }

  /** Each thread of the node sums one element, and writes it to every GPU. */
  private static void reduce(GpuThread t, Buffer input, Buffer output) {
    Team node = Team.lsa(t);
    int i = (t.blockIdx() * node.size() + node.rank()) * t.blockDim() + t.threadIdx();
    Value sum = t.load(input.on(node.worldRank(t, 0)).at(i));
    for (int peer = 1; peer < node.size(); peer++) {
      sum = sum.plus(t.load(input.on(node.worldRank(t, peer)).at(i)));
    }
    for (int peer = 0; peer < node.size(); peer++) {
      t.store(output.on(node.worldRank(t, peer)).at(i), sum);
    }
  }

  private static void check(GpuThread t, Inputs inputs, Buffer output) {
    Team node = Team.lsa(t);
    for (int i : inputs.gridStride(t, 1)) {
      long sum = 0;
      for (int peer = 0; peer < node.size(); peer++) {
        sum += inputs.at(t.round(), node.worldRank(t, peer), i);
      }
      t.checkEquals(
          t.load(output.at(i)), sum & CommonParams.U32_MAX, "the sum in output[" + i + "]");
    }
  }
}
