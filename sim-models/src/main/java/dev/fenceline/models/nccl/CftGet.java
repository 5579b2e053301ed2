package dev.fenceline.models.nccl;

import static dev.fenceline.kernel.Proxy.*;

import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Endpoint;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;

/** Each GPU stores a message in its own memory, and the next fetches it and acknowledges that. */
final class CftGet extends CftKernel {
  CftGet() {
    super(
        "cft.get",
        "NCCL's CFT: stores and a flag, a get by the next GPU, and a flag back that frees the slot");
  }

  @Override
  public void define(Host host) {
    Setup setup = new Setup(host, 1);
    Buffer data = setup.window("data", 1);
    Endpoint le = host.unicastEndpoint("dataLe", data);
    CftFlag full = new CftFlag(host, setup.comm, "full", GENERIC, FABRIC);
    CftFlag free = new CftFlag(host, setup.comm, "free", FABRIC, GENERIC);
    setup.launch(
        "signal and get",
        (block, cft) -> {
          GpuThread t = block.caller();
          long first = setup.first(t, 0);
          free.await(block, t.round() - 1);
          setup.write(block, data.at(first), 0);
          full.raise(block, cft, next(t));
          full.await(block, t.round());
          cft.deliver(
              block,
              () ->
                  cft.get(
                      block,
                      le.on(previous(t)),
                      first * Long.BYTES,
                      setup.smem.at(0),
                      setup.bytes));
          setup.check(block, setup.smem.at(0), 0, previous(t));
          free.raise(block, cft, previous(t));
        });
  }
}
