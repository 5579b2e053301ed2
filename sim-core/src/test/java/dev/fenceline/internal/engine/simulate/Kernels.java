package dev.fenceline.internal.engine.simulate;

import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELEASE;
import static dev.fenceline.kernel.Scope.GPU;
import static dev.fenceline.kernel.Scope.SYS;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.internal.verify.Assumptions;
import dev.fenceline.internal.verify.SampledFindings;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Type;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** Small programs for the simulator's tests. */
final class Kernels {
  static final Setup PTX = Setup.of(Hardware.GENERIC, MemoryModel.PTX);

  private Kernels() {}

  static Program stage(Kernel kernel, int gpus, int blocks, int threads, int repeat) {
    return Stager.stage(
        kernel,
        new Settings(
            Map.of("gpus", gpus, "blocks", blocks, "threads", threads, "repeat", repeat),
            Map.of()));
  }

  /** A kernel of one launch, with eight words on each GPU. */
  static Kernel onWords(BiConsumer<GpuThread, Buffer> body) {
    return host -> {
      Buffer words = host.buffer("words", Type.U32, 8);
      host.launch("test", t -> body.accept(t, words));
    };
  }

  /** Each GPU writes to the next and signals it. With fewer than two slots, reuse is a race. */
  static Kernel exchange(Order data, Order signal, int slots) {
    return host -> {
      Buffer inbox = host.buffer("inbox", Type.U32, (long) slots * host.threads());
      Buffer flags = host.buffer("flags", Type.U32, host.gpus());
      host.launch(
          "exchange",
          t -> {
            int slot = t.round() % slots * t.blockDim() + t.threadIdx();
            t.store(inbox.on((t.rank() + 1) % t.ranks()).at(slot), t.round(), data, SYS);
            t.syncThreads();
            if (t.threadIdx() == 0) {
              for (int peer = 0; peer < t.ranks(); peer++) {
                t.store(flags.on(peer).at(t.rank()), t.round(), signal, SYS);
              }
              for (int peer = 0; peer < t.ranks(); peer++) {
                t.await(flags.at(peer), ACQUIRE, SYS, flag -> flag.atLeast(t.round()));
              }
            }
            t.syncThreads();
            t.checkEquals(t.load(inbox.at(slot), data, SYS), t.round(), "the data");
          });
    };
  }

  static Kernel exchange() {
    return exchange(Order.WEAK, RELEASE, 2);
  }

  static Kernel gridBarrier() {
    return onWords(
        (t, words) -> {
          t.red(AtomicOp.ADD, words.at(0), 1, RELEASE, GPU);
          t.await(
              words.at(0),
              ACQUIRE,
              GPU,
              count -> count.atLeast((long) t.round() * t.gridDim() * t.blockDim()));
        });
  }

  static List<FindingKind> kinds(List<SampledFinding> findings) {
    return findings.stream().map(SampledFinding::kind).toList();
  }

  static Setup assuming(List<String> assumptions) {
    List<Grant> grants = Assumptions.parse(assumptions);
    return new Setup(
        Hardware.GENERIC, MemoryModel.PTX, grants, PTX.acceptance(), PTX.enough(), PTX.expired());
  }

  static List<Diagnosis> explained(RunResult run) {
    return new SampledFindings(Hardware.GENERIC, Budget.unlimited()).explain(run.findings());
  }
}
