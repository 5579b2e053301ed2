package dev.fenceline.internal.explain;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.Address;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Predicate;

/** Buffers for small kernels, all on GPU 0, and ways to check kernels over them. */
record Stage(Buffer dataBuffer, Buffer flags, Buffer mirror) {
  Address data() {
    return dataBuffer.on(0).at(0);
  }

  Address flag(int index) {
    return flags.on(0).at(index);
  }

  /** The data, under a second address. */
  Address alias() {
    return mirror.on(0).at(0);
  }

  static Program program(int gpus, int threads, int repeat, BiConsumer<GpuThread, Stage> body) {
    Kernel kernel =
        host -> {
          Buffer data = host.buffer("data", Type.U32, 4);
          Stage stage =
              new Stage(data, host.buffer("flags", Type.U32, 8), host.alias("mirror", data));
          host.launch("kernel", t -> body.accept(t, stage));
        };
    return Stager.stage(
        kernel,
        new Settings(
            Map.of("gpus", gpus, "blocks", 1, "threads", threads, "repeat", repeat), Map.of()));
  }

  /** One thread on each of two GPUs. */
  static Program pair(BiConsumer<GpuThread, Stage> first, BiConsumer<GpuThread, Stage> second) {
    return program(2, 1, 1, (t, stage) -> (t.rank() == 0 ? first : second).accept(t, stage));
  }

  /** The first finding of a kind. */
  static Diagnosis finding(Program program, FindingKind kind) {
    Report report =
        check(program, found -> found.stream().anyMatch(finding -> finding.kind() == kind));
    return report.findings().stream()
        .filter(finding -> finding.kind() == kind)
        .findFirst()
        .orElseThrow(() -> new AssertionError("no " + kind + " in:\n" + report.text()));
  }

  static Report check(Program program, Predicate<List<Diagnosis>> enough) {
    return Verifier.check(program, Options.DEFAULT.withEnough(enough));
  }
}
