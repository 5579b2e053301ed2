package dev.fenceline.models.nccl;

import static dev.fenceline.kernel.Proxy.*;

import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Endpoint;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Order;

/** Each GPU streams a message to the next through one staging buffer, with one flush at the end. */
final class CftPipeline extends CftKernel {
  private static final int MOST_STAGES = 256;

  CftPipeline() {
    super(
        "cft.pipeline", "NCCL's CFT: several puts from one staging buffer, which flushSmem frees");
  }

  @Override
  public void define(Host host) {
    int stages =
        host.intParam("stages", 3, 1, MOST_STAGES, "how many puts a block makes in a round");
    Setup setup = new Setup(host, stages);
    Buffer data = setup.window("data", host.repeat());
    Endpoint le = host.unicastEndpoint("dataLe", data);
    setup.launch(
        "pipeline",
        (block, cft) -> {
          GpuThread t = block.caller();
          cft.deliver(block, () -> stream(setup, block, cft, le.on(next(t)), stages));
          setup.barrier(block, 0, false, Order.ACQ_REL, FABRIC, GENERIC);
          for (int part = 0; part < stages; part++) {
            setup.check(block, data.at(setup.slot(t, part)), part, previous(t));
          }
        });
  }

  private static void stream(Setup setup, Coop block, Cft cft, Endpoint to, int stages) {
    for (int part = 0; part < stages; part++) {
      if (part > 0) {
        cft.submit(block);
        cft.flushSmem(block);
      }
      setup.stage(block, part);
      cft.put(
          block, to, setup.slot(block.caller(), part) * Long.BYTES, setup.smem.at(0), setup.bytes);
    }
  }
}
