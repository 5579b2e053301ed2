package dev.fenceline.models.nccl;

import static dev.fenceline.kernel.Proxy.*;

import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Endpoint;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;

/** Each GPU pushes a message to the next, which acknowledges it so that its slot can be reused. */
final class CftPutSignal extends CftKernel {
  CftPutSignal() {
    super(
        "cft.put-signal",
        "NCCL's CFT: a put to the next GPU, a flag, and a flag back that frees the slot");
  }

  @Override
  public void define(Host host) {
    Setup setup = new Setup(host, 1);
    Buffer data = setup.window("data", 1);
    Endpoint le = host.unicastEndpoint("dataLe", data);
    CftFlag full = new CftFlag(host, setup.comm, "full", FABRIC, GENERIC);
    CftFlag free = new CftFlag(host, setup.comm, "free", GENERIC, FABRIC);
    setup.launch(
        "put and signal",
        (block, cft) -> {
          GpuThread t = block.caller();
          long first = setup.first(t, 0);
          free.await(block, t.round() - 1);
          setup.stage(block, 0);
          cft.deliver(
              block,
              () ->
                  cft.put(
                      block, le.on(next(t)), first * Long.BYTES, setup.smem.at(0), setup.bytes));
          full.raise(block, cft, next(t));
          full.await(block, t.round());
          setup.check(block, data.at(first), 0, previous(t));
          free.raise(block, cft, previous(t));
        });
  }
}
