package dev.fenceline.ptx.internal.launch;

import dev.fenceline.internal.program.Code;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.SourceText;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * A kernel whose body finds the buffer {@code out} in %out, and the table of its copies in %all.
 */
final class OneKernel {
  private final Routine kernel;
  private final ProgramBuilder builder;
  private final Memory.Buffer out;
  private final int gpus;

  OneKernel(int gpus, long words, String body) {
    this(
        gpus,
        words,
        PtxModule.read(
            "k.ptx",
            """
            .version 8.0
            .target sm_90
            .address_size 64
            .visible .entry k(.param .u64 out, .param .u64 all) {
            .reg .b64 %out, %all, %d<4>;
            .reg .b32 %r<100000>;
            .reg .pred %p<100000>;
            ld.param.u64 %out, [out];
            ld.param.u64 %all, [all];
            """
                + body
                + "ret;\n}\n"),
        "k");
  }

  /** A kernel of a module that takes the same two parameters. */
  OneKernel(int gpus, long words, PtxModule module, String name) {
    this.gpus = gpus;
    kernel = module.kernelsNamed(name).get(0);
    builder = new ProgramBuilder(module, new Machine(1, gpus));
    out = builder.memory().buffer("out", Type.U32, gpu -> words);
  }

  OneKernel launch(int round, int blocks, int threads) {
    return launch(round, new Extent(blocks, 1, 1), new Extent(threads, 1, 1), Optional.empty());
  }

  OneKernel launch(int round, Extent blocks, Extent threads, Optional<Extent> cluster) {
    for (int gpu = 0; gpu < gpus; gpu++) {
      List<byte[]> arguments =
          List.of(
              builder.argument(kernel, 0, List.of(new Datum.Pointer(out.address(gpu)))),
              builder.argument(
                  kernel, 1, List.of(new Datum.Pointer(builder.memory().table(out, 0, gpu)))));
      builder.launch(new Call(kernel, gpu, 0, round, blocks, threads, cluster, 0, arguments));
    }
    return this;
  }

  OneKernel expect(int gpu, LongStream values) {
    builder.expect(out, gpu, Region.elements(values), Site.of("k.yaml", 1, ""));
    return this;
  }

  Program build() {
    return builder.build("k", SourceText.NONE);
  }

  Report check() {
    return Verifier.check(build(), Options.DEFAULT);
  }

  Code code() {
    return build().launches().get(0).blocks().get(0).threads().get(0);
  }
}
