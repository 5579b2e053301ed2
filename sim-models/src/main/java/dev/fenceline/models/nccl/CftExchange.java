package dev.fenceline.models.nccl;

import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Endpoint;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Proxy;
import dev.fenceline.kernel.Type;

/** Each GPU writes a message for the next through one proxy, which reads it through another. */
final class CftExchange extends CftKernel {
  /** {@code ncclMemProxyType}. */
  private enum ProxyType {
    GENERIC,
    FABRIC
  }

  CftExchange() {
    super(
        "cft.barrier",
        "NCCL's CFT barrier, between a write through one proxy and a read through another");
  }

  @Override
  public void define(Host host) {
    Setup setup = new Setup(host, 1);
    boolean multimem = multimem(host);
    Order order = NcclParams.order(host);
    Proxy producer = proxy(host, "producer", ProxyType.FABRIC, "whether the data is stored or put");
    Proxy consumer =
        proxy(host, "consumer", ProxyType.GENERIC, "whether the data is loaded or got");
    Buffer data = setup.window("data", host.repeat());
    Endpoint le = host.unicastEndpoint("dataLe", data);
    Buffer fetched = host.sharedBuffer("fetched", Type.U64, setup.elements);
    setup.launch(
        "exchange",
        (block, cft) -> {
          GpuThread t = block.caller();
          long slot = setup.slot(t, 0);
          long offset = slot * Long.BYTES;
          if (producer == Proxy.FABRIC) {
            setup.stage(block, 0);
            cft.deliver(
                block, () -> cft.put(block, le.on(next(t)), offset, setup.smem.at(0), setup.bytes));
          } else {
            setup.write(block, data.on(next(t)).at(slot), 0);
          }
          setup.barrier(block, 0, multimem, order, producer, consumer);
          if (consumer == Proxy.FABRIC) {
            cft.deliver(block, () -> cft.get(block, le, offset, fetched.at(0), setup.bytes));
          }
          setup.check(
              block, consumer == Proxy.FABRIC ? fetched.at(0) : data.at(slot), 0, previous(t));
        });
  }

  private static Proxy proxy(Host host, String name, ProxyType byDefault, String description) {
    return Proxy.valueOf(host.enumParam(name, byDefault, description).name());
  }
}
