package dev.fenceline.models.nccl;

import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Host;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import dev.fenceline.models.testing.PortCheck;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;

/** What this package's mutant tests share. */
final class Mutants {
  private Mutants() {}

  /** The same coop, without its sync of the given number, from 0. */
  static Coop skippingSync(Coop coop, int skipped) {
    AtomicInteger calls = new AtomicInteger();
    Runnable sync =
        () -> {
          if (calls.getAndIncrement() != skipped) {
            coop.sync();
          }
        };
    return new Coop(coop.caller(), coop.threadRank(), coop.size(), coop.type(), sync);
  }

  /**
   * Every thread writes a word, meets the others, and reads the word of its twin on the next GPU.
   */
  static PortCheck handOver(BiConsumer<GpuThread, DevComm> meet) {
    Kernel kernel =
        (Host host) -> {
          DevComm comm = NcclParams.requirements(host).declare(host);
          int threads = host.blocks() * host.threads();
          Buffer data = host.buffer("data", Type.U32, (long) host.repeat() * threads);
          host.launch(
              "hand over",
              t -> {
                int word = (t.round() - 1) * threads + t.blockIdx() * t.blockDim() + t.threadIdx();
                t.store(data.at(word), 7);
                meet.accept(t, comm);
                t.checkEquals(t.load(data.on((t.rank() + 1) % t.ranks()).at(word)), 7, "the word");
              });
        };
    return PortCheck.of(kernel);
  }
}
