package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.internal.verify.Sampler;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/**
 * Pipelines that are right but for one slip at most. One thread fills stages, one multiplies them
 * into accumulators, and a warp empties those. In a pair, the first block multiplies for both.
 */
class TensorCorePropertyTest {
  private static final int PIPELINES = Integer.getInteger("fenceline.programs", 4);

  // The offsets of the mbarriers, of which each kind has two.
  private static final int EMPTY = 0;
  private static final int FULL = 16;
  private static final int READY = 32;
  private static final int FREE = 48;

  private enum Slip {
    NONE,
    FREES_STAGE_BY_ARRIVAL,
    FREES_ACCUMULATOR_UNWAITED,
    FREES_STAGE_BEFORE_PRODUCT,
    REFILLS_UNASKED,
    MULTIPLIES_UNASKED,
    OVERWRITES_UNASKED,
    READY_BY_ARRIVAL,
    NO_FENCE_BEFORE_ARRIVAL,
    NO_FENCE_BEFORE_LOAD,
    NO_FENCE_BEFORE_PRODUCT
  }

  private record Pipeline(
      int stages, int accumulators, int tiles, int steps, int blocks, Slip slip) {
    static Pipeline draw(Random random, Slip slip) {
      int accumulators = 1 + random.nextInt(2);
      return new Pipeline(
          1 + random.nextInt(accumulators),
          accumulators,
          accumulators + 1,
          1 + random.nextInt(2),
          slip == Slip.NONE ? 1 + random.nextInt(2) : 1,
          slip);
    }

    Program program() {
      StringBuilder body = new StringBuilder("START .shared .align 128 .b8 stage[256]; ");
      body.append(
              "mov.u32 %r5, stage; bfe.u32 %r6, %r5, 4, 14; cvt.u64.u32 %d2, %r6; or.b64 %d2, %d2, 0x400000000000; ")
          .append(
              "mov.u32 %r7, bar; mapa.shared::cluster.u32 %r7, %r7, 0; setp.eq.u32 %p1, %t, 33; ")
          .append("setp.eq.and.u32 %p2, %rank, 0, %t1; ");
      for (int at = FULL; at < FREE + 16; at += 8) {
        body.append(
            "@%%t0 mbarrier.init.shared.b64 [bar+%d], %d; "
                .formatted(at, at / 16 == READY / 16 ? 1 : blocks));
      }
      body.append("MEET IF(%p1) ");
      IntStream.range(0, tiles * steps).mapToObj(this::fill).forEach(body::append);
      body.append("FI IF(%p2) ");
      IntStream.range(0, tiles).mapToObj(this::multiply).forEach(body::append);
      body.append("FI IF(%w0) ");
      IntStream.range(0, tiles).mapToObj(this::empty).forEach(body::append);
      return TensorCoreKernel.of(body + "FI END", blocks, 34).build();
    }

    private String fill(int step) {
      int stage = step % stages;
      return (step >= stages && slip != Slip.REFILLS_UNASKED
              ? await(EMPTY, stage, step / stages - 1)
              : "")
          + "st.bulk.shared::cta [stage+%d], 128, 0; fence.proxy.async; ".formatted(128 * stage)
          + arriveAtFirst(FULL, stage);
    }

    private String multiply(int tile) {
      int accumulator = tile % accumulators;
      StringBuilder code = new StringBuilder();
      if (tile >= accumulators && slip != Slip.OVERWRITES_UNASKED) {
        code.append(await(FREE, accumulator, tile / accumulators - 1));
      }
      code.append(slip == Slip.NO_FENCE_BEFORE_PRODUCT ? "" : "AFTER ");
      for (int step = tile * steps; step < (tile + 1) * steps; step++) {
        int stage = step % stages;
        String wait = await(FULL, stage, step / stages);
        String product =
            "add.u64 %%desc, %%d2, %d; MMA(%d, %d) "
                .formatted(8 * stage, 16 * accumulator, Math.min(1, step % steps));
        code.append(
            switch (slip) {
              case MULTIPLIES_UNASKED -> product + wait + signal(EMPTY, stage, true);
              case FREES_STAGE_BEFORE_PRODUCT -> wait + signal(EMPTY, stage, true) + product;
              default -> wait + product + signal(EMPTY, stage, slip != Slip.FREES_STAGE_BY_ARRIVAL);
            });
      }
      return code + signal(READY, accumulator, slip != Slip.READY_BY_ARRIVAL);
    }

    private String empty(int tile) {
      int accumulator = tile % accumulators;
      String free =
          (slip == Slip.NO_FENCE_BEFORE_ARRIVAL ? "" : "BEFORE ")
              + "bar.warp.sync -1; @%t0 "
              + arriveAtFirst(FREE, accumulator);
      return await(READY, accumulator, tile / accumulators)
          + (slip == Slip.NO_FENCE_BEFORE_LOAD ? "" : "AFTER ")
          + "LD(%d) ".formatted(16 * accumulator)
          + (slip == Slip.FREES_ACCUMULATOR_UNWAITED ? free + "LOADED " : "LOADED " + free);
    }

    private String signal(int kind, int index, boolean commits) {
      int at = kind + 8 * index;
      return commits
          ? "COMMIT(%d) ".formatted(at)
          : IntStream.range(0, blocks)
              .mapToObj(
                  rank ->
                      "BEFORE mapa.shared::cluster.u32 %%r8, %%r7, %d; mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%%r8+%d]; "
                          .formatted(rank, at))
              .collect(Collectors.joining());
    }

    private static String arriveAtFirst(int kind, int index) {
      return "mbarrier.arrive.release.cluster.shared::cluster.b64 _, [%%r7+%d]; "
          .formatted(kind + 8 * index);
    }

    private static String await(int kind, int index, int phase) {
      return "AWAIT(%d, %d) ".formatted(kind + 8 * index, phase & 1);
    }
  }

  @Test
  void everyEngineFindsASlipAndNothingElse() {
    Options options = Options.DEFAULT.withoutFollowUps().withEnough(Options.FIRST_FAILURE);
    for (int seed = 0; seed < PIPELINES; seed++) {
      Slip[] slips = Slip.values();
      Slip slip = seed % 2 == 0 ? Slip.NONE : slips[1 + seed / 2 % (slips.length - 1)];
      Pipeline pipeline = Pipeline.draw(new Random(seed * 0x9E37_79B9L), slip);
      Program program = pipeline.program();
      boolean right = slip == Slip.NONE;
      assertThat(LoopPropertyTest.prover().prove(program) instanceof Attempt.Proved)
          .as("proof of %s", pipeline)
          .isEqualTo(right);
      assertThat(Sampler.sample(program, options, 1).verdict() == Verdict.FAIL)
          .as("simulation of %s", pipeline)
          .isEqualTo(!right);
      // The search of a right one does not end soon.
      if (!right) {
        QuickCheck searched = QuickCheck.of(program, options.withReductions(false));
        assertThat(searched.verdict()).as("search of %s", pipeline).isEqualTo(Verdict.FAIL);
      }
    }
  }
}
