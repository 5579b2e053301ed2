package dev.fenceline.devices;

import dev.fenceline.internal.device.ProgramWorkload;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.launch.Call;
import dev.fenceline.ptx.internal.launch.Datum;
import dev.fenceline.ptx.internal.launch.Extent;
import dev.fenceline.ptx.internal.launch.ProgramBuilder;
import dev.fenceline.ptx.internal.litmus.LitmusReader;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.SourceText;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Small programs, as a backend gets them. */
public final class Workloads {
  /** One thread stores two equal halves, and the other must not see them differ. */
  public static final String WHOLE_128_BITS =
      """
      .reg .b128 whole;
      setp.eq.u32 p, r0, 0; mov.b64 l1, 7; mov.b128 whole, {l1, l1};
      @p st.relaxed.gpu.global.b128 [l0], whole;
      ld.relaxed.gpu.global.b128 whole, [l0]; mov.b128 {l1, l2}, whole;
      setp.ne.u64 p, l1, l2; @p bra BAD;
      """;

  private Workloads() {}

  /** A litmus test, by its path under {@code scenarios}. */
  public static ProgramWorkload shipped(String name) throws IOException {
    Path file = Path.of(System.getProperty("fenceline.root"), "scenarios", name + ".litmus");
    return new ProgramWorkload(LitmusReader.read(name, Files.readString(file)));
  }

  public static ProgramWorkload of(int gpus, int blocks, int threads, Kernel kernel) {
    Map<String, Integer> shape = Map.of("gpus", gpus, "blocks", blocks, "threads", threads);
    return new ProgramWorkload(Stager.stage(kernel, new Settings(shape, Map.of())));
  }

  /**
   * One launch of some PTX, which has its thread's index in r0 and a pointer to 16 zero words in
   * l0. It fails by jumping to BAD.
   */
  public static ProgramWorkload ptx(int clusterSize, int threads, String body) {
    PtxModule module =
        PtxModule.read(
            "test.ptx",
            """
        .entry test(.param .u64 words) {
          .reg .b32 r<8>; .reg .b64 l<8>; .reg .pred p;
          mov.u32 r0, %tid.x; ld.param.u64 l0, [words];
        """
                + body
                + "ret;\nBAD: trap;\n}");
    Routine kernel = module.kernels().get(0);
    ProgramBuilder builder = new ProgramBuilder(module, new Machine(1, 1));
    Datum words =
        new Datum.Pointer(builder.memory().buffer("words", Type.U32, gpu -> 16).address(0));
    Extent blocks = new Extent(clusterSize, 1, 1);
    builder.launch(
        new Call(
            kernel,
            0,
            0,
            1,
            blocks,
            new Extent(threads, 1, 1),
            Optional.of(blocks),
            0,
            List.of(builder.argument(kernel, 0, List.of(words)))));
    return new ProgramWorkload(builder.build("test", SourceText.NONE));
  }

  /** One launch, whose body gets a buffer of 64 U32 zeros. */
  public static ProgramWorkload onWords(
      int gpus, int blocks, int threads, BiConsumer<GpuThread, Buffer> body) {
    return of(
        gpus,
        blocks,
        threads,
        host -> {
          Buffer words = host.buffer("words", Type.U32, 64);
          host.launch("test", t -> body.accept(t, words));
        });
  }
}
