package dev.fenceline.models.nccl;

import static dev.fenceline.kernel.Order.ACQ_REL;
import static dev.fenceline.kernel.Proxy.*;

import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Endpoint;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Grid;
import dev.fenceline.kernel.Host;
import java.util.stream.IntStream;

/** Sums every GPU's message on every GPU, with reductions in the fabric. */
final class CftAllReduce extends CftKernel {
  private static final int WARP = 32;

  private enum Form {
    /** Each GPU stores its message, and adds it to every peer's. */
    RED,
    /** Each GPU adds its message to every replica of zeros. */
    RED_MULTIMEM,
    /** Each GPU stores its message, and fetches the sum of the replicas. */
    PULL_RED
  }

  CftAllReduce() {
    super(
        "cft.allreduce",
        "NCCL's CFT: an all-reduce by red, redMultimem or pullRed, between CFT barriers");
  }

  @Override
  public void define(Host host) {
    Setup setup = new Setup(host, 1);
    Form form =
        host.enumParam("form", Form.RED, "which reduction to use; pull-red launches 32 threads");
    boolean multimem = multimem(host);
    Buffer data = setup.window("data", 1);
    Endpoint le =
        form == Form.RED
            ? host.unicastEndpoint("dataLe", data)
            : host.multicastEndpoint("dataLe", data);
    int[] everyone = IntStream.range(0, host.gpus()).toArray();
    Grid grid =
        setup.launch(
            "all-reduce",
            (block, cft) -> {
              GpuThread t = block.caller();
              Address mine = data.at(setup.first(t, 0));
              Endpoint theirs = le.plusBytes((long) setup.first(t, 0) * Long.BYTES);
              Address smem = setup.smem.at(0);
              if (form == Form.RED_MULTIMEM) {
                IntStream.of(block.share(setup.elements)).forEach(i -> t.store(mine.plus(i), 0));
              } else {
                setup.write(block, mine, 0);
              }
              setup.barrier(block, 0, multimem, ACQ_REL, GENERIC, FABRIC);
              if (form == Form.PULL_RED) {
                cft.deliver(
                    block,
                    () -> cft.pullRed(Coop.warp(t), theirs, 0, CftOp.SUM, smem, setup.bytes));
              } else {
                setup.stage(block, 0);
                cft.deliverSums(block, () -> push(setup, block, cft, theirs));
              }
              setup.barrier(block, 1, multimem, ACQ_REL, FABRIC, GENERIC);
              setup.check(block, form == Form.PULL_RED ? smem : mine, 0, everyone);
            });
    if (form == Form.PULL_RED) {
      grid.threads(WARP);
    }
  }

  private static void push(Setup setup, Coop block, Cft cft, Endpoint to) {
    GpuThread t = block.caller();
    if (to.isMulticast()) {
      cft.redMultimem(block, to, 0, CftOp.SUM, setup.smem.at(0), setup.bytes);
      return;
    }
    for (int step = 1; step < t.ranks(); step++) {
      cft.red(
          block, to.on((t.rank() + step) % t.ranks()), 0, CftOp.SUM, setup.smem.at(0), setup.bytes);
    }
  }
}
