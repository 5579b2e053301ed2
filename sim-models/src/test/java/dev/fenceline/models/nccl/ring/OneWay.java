package dev.fenceline.models.nccl.ring;

import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.models.internal.Inputs;
import dev.fenceline.models.nccl.ring.Transfer.Chunk;
import dev.fenceline.models.nccl.ring.Transfer.Output;
import dev.fenceline.models.testing.PortCheck;

/**
 * GPU 0 sends chunks through one connection of a ring, and GPU 1 checks them. Nothing flows back
 * but credit, so two GPUs show what takes a ring three.
 */
record OneWay(RingAllReduce ring) implements Kernel {
  /** Three chunks through two slots. */
  static PortCheck of(RingAllReduce ring, Protocol protocol) {
    PortCheck trial = PortCheck.of(new OneWay(ring)).set("protocol", protocol).set("slots", 2);
    return protocol == Protocol.LL128 ? trial.assume("atomic-128") : trial;
  }

  /** LL's second line is used by two steps that have the same flag, and by none between them. */
  static PortCheck wrapping(RingAllReduce ring) {
    return of(ring, Protocol.LL)
        .set("threads", 1)
        .set("flagBits", 2)
        .set("chunks", 5)
        .set("size", 3)
        .set("middleSize", 1);
  }

  @Override
  public void define(Host host) {
    Fifo fifo = Fifo.fromParams(host);
    int chunks = host.intParam("chunks", 3, 1, 16, "how many are sent");
    int size = host.intParam("size", 4, 1, 64, "elements in each");
    int middleSize = host.intParam("middleSize", size, 1, size, "in all but the first and last");
    Inputs inputs = new Inputs(2, chunks * size);
    Buffer input = inputs.declare(host, "input");
    Connection connection = ring.connect(host, fifo, ring.credits(host, fifo), size);
    host.launch(
        "one way",
        t -> {
          Output checked = (i, value) -> t.checkEquals(value, inputs.at(1, 0, i), "element " + i);
          for (int i = 0; i < chunks; i++) {
            Chunk chunk = new Chunk(i * size, i == 0 || i == chunks - 1 ? size : middleSize);
            connection.transfer(
                t,
                t.rank() == 0
                    ? new Transfer(chunk, Transfer.NONE, fifo.step(i), input.at(0), null)
                    : new Transfer(chunk, fifo.step(i), Transfer.NONE, null, checked));
          }
        });
  }
}
