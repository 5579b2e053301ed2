package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Two threads mix reductions with other accesses to one box. No search fails a proved one. */
class ReductionPropertyTest {
  private static final int PROGRAMS = Integer.getInteger("fenceline.programs", 40);

  private static final String COMMIT = " cp.async.bulk.commit_group;";
  private static final String WAIT = "cp.async.bulk.wait_group 0;";
  private static final String ADD =
      "cp.reduce.async.bulk.tensor.2d.global.shared::cta.add.bulk_group [%to, {0, 0}], [%r1];";
  private static final List<String> REDUCTIONS =
      List.of(
          ADD,
          ADD.replace("add", "max"),
          "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u32 [%out], [%r1], 16;",
          "cp.reduce.async.bulk.global.shared::cta.bulk_group.add.u64 [%out], [%r1], 16;");
  private static final List<String> OTHERS =
      List.of(
          "cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%to, {0, 0}], [%r1];" + COMMIT,
          "st.global.u32 [%out], 7;",
          "ld.global.u32 %r9, [%out]; st.global.u32 [%d1], %r9;",
          "red.global.add.u32 [%out], 1;");
  private static final List<String> AFTERWARDS =
      List.of(
          WAIT + " fence.proxy.async;",
          WAIT + " fence.proxy.async;",
          WAIT + " fence.proxy.async;",
          WAIT,
          "cp.async.bulk.wait_group.read 0; fence.proxy.async;",
          "cp.async.bulk.wait_group 1; fence.proxy.async;");

  @Test
  void whatIsProvedHasNoFault() {
    Random random = new Random(1);
    int proved = 0;
    for (int i = 0; i < PROGRAMS; i++) {
      boolean apart = random.nextBoolean();
      String body = draw(random, apart);
      Program program =
          new TensorKernel(4, TensorKernel.matrix(2, 4, 1, 4, 1, 0), body)
              .launch(apart ? 2 : 1, apart ? 1 : 2, apart ? 2 : 1)
              .build();
      if (LoopPropertyTest.prover().prove(program) instanceof Attempt.Proved) {
        proved++;
        // A search may leave the load buffering of unordered reductions open.
        assertThat(QuickCheck.of(program, Options.DEFAULT.withReductions(false)).verdict())
            .as(body)
            .isNotEqualTo(Verdict.FAIL);
      }
    }
    assertThat(proved).isBetween(PROGRAMS / 10, PROGRAMS - PROGRAMS / 10);
  }

  private static String draw(Random random, boolean apart) {
    StringBuilder body =
        new StringBuilder(
            """
            .shared .align 128 .b8 tile[256]; mov.u32 %r3, %ctaid.x; mov.u32 %r4, %tid.x; add.u32 %r3, %r3, %r4;
            mov.u32 %r1, tile; mad.lo.u32 %r1, %r3, 128, %r1; mad.wide.u32 %d1, %r3, 4, %in; setp.eq.u32 %p1, %r3, 0;
            st.shared.v4.u32 [%r1], {1, 2, 3, 4}; fence.proxy.async;
            """);
    String usual = pick(random, REDUCTIONS);
    for (int step = 0, steps = 3 + random.nextInt(2); step < steps; step++) {
      // Mostly reductions that commute, after one access that they might hide.
      String access =
          random.nextInt(6) < (step == 0 ? 5 : 1)
              ? pick(random, OTHERS)
              : (random.nextInt(6) > 0 ? usual : pick(random, REDUCTIONS)) + COMMIT;
      body.append(
          "@%s%%p1 bra S%s; %s %s S%2$s:\n"
              .formatted(random.nextBoolean() ? "!" : "", step, access, pick(random, AFTERWARDS)));
      if (random.nextInt(4) == 0) {
        body.append(apart ? "barrier.cluster.arrive; barrier.cluster.wait;" : "bar.sync 0;");
        body.append(random.nextInt(4) > 0 ? "fence.proxy.async;" : "");
      }
    }
    return body + WAIT;
  }

  private static String pick(Random random, List<String> among) {
    return among.get(random.nextInt(among.size()));
  }
}
