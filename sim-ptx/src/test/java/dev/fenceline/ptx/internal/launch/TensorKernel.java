package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Machine;
import dev.fenceline.internal.program.Occupancy;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.tile.TensorMap;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Sampler;
import dev.fenceline.internal.verify.Verifier;
import dev.fenceline.kernel.Type;
import dev.fenceline.ptx.internal.module.PtxModule;
import dev.fenceline.ptx.internal.module.Routine;
import dev.fenceline.ptx.internal.module.SourceText;
import java.util.List;
import java.util.Optional;
import java.util.function.LongFunction;
import java.util.stream.LongStream;

/**
 * A kernel with the buffers %in, whose words count from 1, and %out. %from and %to are maps of them
 * that are parameters, and %stored is a copy of the first in global memory.
 */
final class TensorKernel {
  private final Routine kernel;
  private final ProgramBuilder builder;
  private final Memory.Buffer in;
  private final Memory.Buffer out;
  private final List<byte[]> arguments;

  TensorKernel(int words, LongFunction<TensorMap.Tiled> mapAt, String body) {
    this(words, mapAt, body, Grounds.usual());
  }

  TensorKernel(int words, LongFunction<TensorMap.Tiled> mapAt, String body, Grounds grounds) {
    PtxModule module =
        PtxModule.read(
            "k.ptx",
            """
            .version 8.6
            .target sm_90a
            .address_size 64
            .visible .entry k(.param .align 64 .b8 from[128], .param .align 64 .b8 to[128],
                .param .u64 in, .param .u64 out, .param .u64 stored) {
            .reg .b64 %from, %to, %in, %out, %stored, %d<8>;
            .reg .b32 %r<32>;
            .reg .pred %p<8>;
            mov.b64 %from, from; cvta.param.u64 %from, %from;
            mov.b64 %to, to; cvta.param.u64 %to, %to;
            ld.param.u64 %in, [in]; ld.param.u64 %out, [out]; ld.param.u64 %stored, [stored];
            """
                + body
                + "ret;\n}\n");
    kernel = module.kernelsNamed("k").get(0);
    builder =
        new ProgramBuilder(module, new Machine(1, 1, Occupancy.SMS, Machine.BY_OCCUPANCY), grounds);
    Memory memory = builder.memory();
    in = memory.buffer("in", Type.U32, gpu -> words);
    out = memory.buffer("out", Type.U32, gpu -> words);
    Memory.Buffer stored = memory.buffer("stored", Type.U64, gpu -> 16);
    memory.fill(in, 0, Region.elements(LongStream.rangeClosed(1, words)), 0);
    byte[] from = TensorMap.encode(mapAt.apply(in.address(0)));
    memory.fill(stored, 0, from);
    arguments =
        List.of(
            from,
            TensorMap.encode(mapAt.apply(out.address(0))),
            pointer(2, in),
            pointer(3, out),
            pointer(4, stored));
  }

  /** A dense matrix of 32-bit words, or with another type of that size. */
  static LongFunction<TensorMap.Tiled> matrix(
      int type, long columns, long rows, long boxColumns, long boxRows, int swizzle) {
    return address ->
        new TensorMap.Tiled(
            type,
            address,
            List.of(columns, rows),
            List.of(4 * columns),
            List.of(boxColumns, boxRows),
            List.of(1L, 1L),
            0,
            swizzle,
            0);
  }

  TensorKernel launch(int blocks, int threads, int cluster) {
    return launch(blocks, threads, cluster, 0);
  }

  TensorKernel launch(int blocks, int threads, int cluster, int sharedBytes) {
    builder.launch(
        new Call(
            kernel,
            0,
            0,
            1,
            new Extent(blocks, 1, 1),
            new Extent(threads, 1, 1),
            cluster == 1 ? Optional.empty() : Optional.of(new Extent(cluster, 1, 1)),
            sharedBytes,
            arguments));
    return this;
  }

  TensorKernel expect(LongStream words) {
    builder.expect(out, 0, Region.elements(words), Site.of("k.yaml", 1, ""));
    return this;
  }

  Program build() {
    return builder.build("k", SourceText.NONE);
  }

  /** Holds the prover, the search and the simulator to a verdict, and gives the report. */
  Report holds(String expected) {
    Program program = build();
    Report report = Verifier.check(program, Options.DEFAULT.withoutFollowUps());
    assertThat(Verdicts.of(report)).as("%s", report.findings()).isEqualTo(expected);
    assertThat(LoopPropertyTest.prover().prove(program) instanceof Attempt.Proved)
        .as("proved")
        .isEqualTo(expected.equals("pass"));
    assertThat(
            Sampler.sample(program, Options.DEFAULT.withoutFollowUps(), 2).verdict()
                == Verdict.FAIL)
        .as("a simulated run fails")
        .isEqualTo(report.verdict() == Verdict.FAIL);
    return report;
  }

  private byte[] pointer(int position, Memory.Buffer buffer) {
    return builder.argument(kernel, position, List.of(new Datum.Pointer(buffer.address(0))));
  }
}
