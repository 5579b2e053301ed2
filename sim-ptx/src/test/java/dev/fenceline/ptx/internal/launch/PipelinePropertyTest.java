package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.internal.verify.Sampler;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/**
 * Pipelines that copy a matrix through stages, and are right but for one slip at most. In each
 * block a producer loads its share of each tile for the whole cluster, and each consumer passes one
 * row on.
 */
class PipelinePropertyTest {
  private static final int PIPELINES = Integer.getInteger("fenceline.programs", 12);
  private static final int U32 = 2;

  private enum Slip {
    NONE,
    RELEASES_EARLY,
    REFILLS_UNASKED,
    READS_UNASKED,
    /** The proxy fence for consumers that load, or the wait for those that store. */
    LEAVES_READS_OPEN,
    EXPECTS_TOO_MUCH,
    EXITS_EARLY
  }

  /** Each row of 16 bytes has 128 to itself, and is a box. */
  private record Pipeline(
      int stages,
      int tiles,
      int consumers,
      int cluster,
      boolean stores,
      boolean consumerFences,
      Slip slip) {
    static Pipeline draw(Random random, Slip slip) {
      int stages = 1 + random.nextInt(3);
      return new Pipeline(
          stages,
          stages + 1 + random.nextInt(stages + 1),
          1 + random.nextInt(2),
          slip == Slip.EXITS_EARLY ? 2 : 1 + random.nextInt(2),
          random.nextBoolean(),
          random.nextBoolean(),
          slip);
    }

    int rows() {
      return consumers * cluster;
    }

    Program program() {
      StringBuilder body = new StringBuilder(start());
      body.append("@!%p1 bra CONSUME;\n");
      for (int tile = 0; tile < tiles; tile++) {
        body.append(produce(tile));
      }
      body.append("bra END;\nCONSUME:\n");
      for (int tile = 0; tile < tiles; tile++) {
        body.append(consume(tile));
      }
      body.append("END:\n").append(slip == Slip.EXITS_EARLY ? "" : meet());
      int words = 4 * rows() * tiles;
      return new TensorKernel(
              words, TensorKernel.matrix(U32, 4, words / 4, 4, 1, 0), body.toString())
          .launch(cluster, 1 + consumers, cluster)
          .expect(LongStream.rangeClosed(1, words))
          .build();
    }

    private String meet() {
      return cluster == 1 ? "bar.sync 0;\n" : "barrier.cluster.arrive; barrier.cluster.wait;\n";
    }

    /** A consumer's row is in %r5; a block passes on the rows that the other one loads. */
    private String start() {
      StringBuilder start =
          new StringBuilder(
              """
              .shared .align 128 .b8 tiles[%s]; .shared .align 8 .b8 full[32], empty[32];
              mov.u32 %%r3, %%ctaid.x; mov.u32 %%r4, %%tid.x; setp.eq.u32 %%p1, %%r4, %s;
              mov.u32 %%r1, tiles; mov.u32 %%r2, empty;
              xor.b32 %%r5, %%r3, %s; mad.lo.u32 %%r5, %%r5, %2$s, %%r4;
              """
                  .formatted(128 * rows() * stages, consumers, cluster - 1));
      for (int stage = 0; stage < stages; stage++) {
        start.append(
            "@%%p1 mbarrier.init.shared.b64 [full+%s], 1; @%%p1 mbarrier.init.shared.b64 [empty+%1$s], %s;\n"
                .formatted(8 * stage, rows()));
      }
      return start + meet();
    }

    private String produce(int tile) {
      int stage = tile % stages;
      StringBuilder code = new StringBuilder();
      if (tile >= stages && slip != Slip.REFILLS_UNASKED) {
        code.append(await("empty", stage, tile / stages - 1));
      }
      code.append(consumerFences ? "" : fence(""));
      code.append(
          "mbarrier.arrive.expect_tx.shared.b64 _, [full+%s], %s;\n"
              .formatted(8 * stage, 16 * (rows() + (slip == Slip.EXPECTS_TOO_MUCH ? 1 : 0))));
      for (int own = 0; own < consumers; own++) {
        code.append("mad.lo.u32 %%r6, %%r3, %s, %s;\n".formatted(consumers, own))
            .append(place("%r6", tile))
            .append(
                "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes%s [%%r7], [%%from, {0, %%r8}], [full+%s]%s;\n"
                    .formatted(
                        cluster == 1 ? "" : ".multicast::cluster",
                        8 * stage,
                        cluster == 1 ? "" : ", 3"));
      }
      return code.toString();
    }

    private String consume(int tile) {
      int stage = tile % stages;
      String read =
          stores
              ? "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%to, {0, %r8}], [%r7]; cp.async.bulk.commit_group;\n"
                  + "cp.async.bulk.wait_group.read %s;\n"
                      .formatted(slip == Slip.LEAVES_READS_OPEN && tile < tiles - 1 ? 1 : 0)
              : """
                ld.shared.v4.u32 {%r10, %r11, %r12, %r13}, [%r7];
                mad.wide.u32 %d1, %r8, 16, %out; st.global.v4.u32 [%d1], {%r10, %r11, %r12, %r13};
                """;
      StringBuilder release = new StringBuilder(consumerFences ? fence(".shared::cta") : "");
      for (int rank = 0; rank < cluster; rank++) {
        release.append(
            cluster == 1
                ? "mbarrier.arrive.shared.b64 _, [empty+%s];\n".formatted(8 * stage)
                : "mapa.shared::cluster.u32 %%r9, %%r2, %s; mbarrier.arrive.shared::cluster.b64 _, [%%r9+%s];\n"
                    .formatted(rank, 8 * stage));
      }
      String wait = await("full", stage, tile / stages);
      return place("%r5", tile)
          + switch (slip) {
            case RELEASES_EARLY -> wait + release + read;
            case READS_UNASKED -> read + wait + release;
            default -> wait + read + release;
          };
    }

    private String fence(String space) {
      return stores || slip == Slip.LEAVES_READS_OPEN ? "" : "fence.proxy.async" + space + ";\n";
    }

    /** Puts a row's shared address in %r7, and its coordinate in %r8. */
    private String place(String row, int tile) {
      return "mad.lo.u32 %%r7, %s, 128, %%r1; add.u32 %%r7, %%r7, %s; add.u32 %%r8, %1$s, %s;\n"
          .formatted(row, 128 * rows() * (tile % stages), tile * rows());
    }

    private static String await(String barrier, int stage, int phase) {
      return "{ TRY: mbarrier.try_wait.parity.shared.b64 %%p2, [%s+%s], %s; @!%%p2 bra TRY; }\n"
          .formatted(barrier, 8 * stage, phase & 1);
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
      assertThat(Sampler.sample(program, options, 2).verdict() == Verdict.FAIL)
          .as("simulation of %s", pipeline)
          .isEqualTo(!right);
      // The search ends only on the smallest right ones.
      if (!right || pipeline.rows() == 1) {
        assertThat(QuickCheck.of(program, options.withReductions(false)).verdict())
            .as("search of %s", pipeline)
            .isEqualTo(right ? Verdict.PASS : Verdict.FAIL);
      }
    }
  }
}
