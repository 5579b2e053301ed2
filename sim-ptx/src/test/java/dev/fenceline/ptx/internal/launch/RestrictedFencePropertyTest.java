package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.engine.prove.Prover;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.internal.verify.Sampler;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import org.junit.jupiter.api.Test;

/**
 * Block 0 accesses a word and signals on, through one block or two, to a block that overwrites it.
 * Each engine must find a race exactly when some fence on the way does not cover that access.
 */
class RestrictedFencePropertyTest {
  private static final int PROGRAMS = Integer.getInteger("fenceline.programs", 40);

  private static final String RELEASE = "fence.release.cluster;";
  private static final String OWN_SHARED = "fence.release.sync_restrict::shared::cta.cluster;";
  private static final String ACQUIRE = "fence.acquire.cluster;";
  private static final String SHARED = "fence.acquire.sync_restrict::shared::cluster.cluster;";
  private static final String INIT = "fence.mbarrier_init.release.cluster;";
  private static final List<String> RELEASES =
      List.of(
          RELEASE,
          RELEASE + INIT,
          INIT + RELEASE,
          OWN_SHARED,
          OWN_SHARED + INIT,
          OWN_SHARED + "fence.release.cta;",
          INIT);
  private static final List<String> ACQUIRES =
      List.of(ACQUIRE, SHARED, SHARED + SHARED, SHARED + ACQUIRE, SHARED, "");
  private static final String SYNC = "barrier.cluster.arrive; barrier.cluster.wait;";

  /** A signal and its wait. The next block's mbarrier is at %r2, and the flag at offset FLAG. */
  private static final List<List<String>> SIGNALS =
      List.of(
          List.of(
              "st.relaxed.cluster.global.u32 [%out+FLAG], 1;",
              "{ again: ld.relaxed.cluster.global.u32 %r3, [%out+FLAG]; setp.eq.u32 %p1, %r3, 0; @%p1 bra again; }"),
          List.of(
              "red.relaxed.cluster.global.add.u32 [%out+FLAG], 1; red.relaxed.cluster.global.add.u32 [%out+FLAG], 1;",
              "{ again: ld.relaxed.cluster.global.u32 %r3, [%out+FLAG]; setp.lt.u32 %p1, %r3, 2; @%p1 bra again; }"),
          List.of(
              "mbarrier.arrive.relaxed.cluster.shared::cluster.b64 _, [%r2];",
              "{ again: mbarrier.try_wait.parity.relaxed.cluster.shared.b64 %p1, [bar], 0; @!%p1 bra again; }"));

  @Test
  void everyEngineOrdersWhatTheFencesCover() {
    Random random = new Random(1);
    int ordered = 0;
    for (int i = 0; i < PROGRAMS; i++) {
      ordered += check(random) ? 1 : 0;
    }
    assertThat(ordered).isBetween(PROGRAMS / 5, PROGRAMS * 4 / 5);
  }

  private static boolean check(Random random) {
    int hops = 1 + random.nextInt(2);
    // -1 for global memory.
    int owner = random.nextBoolean() ? 0 : random.nextInt(hops + 2) - 1;
    StringBuilder body =
        new StringBuilder(
            """
            .shared .u32 word; .shared .b64 bar;
            st.shared.u32 [word], 0; mbarrier.init.shared.b64 [bar], 1;
            mov.u32 %%r0, %%cluster_ctarank; add.u32 %%r1, %%r0, 1; rem.u32 %%r1, %%r1, %s;
            mapa.shared::cluster.u32 %%r2, bar, %%r1;
            cvta.shared.u64 %%d0, word; mapa.u64 %%d0, %%d0, %s;
            """
                .formatted(hops + 1, Math.max(0, owner)));
    body.append(owner < 0 ? "mov.u64 %d0, %out;" : "").append(SYNC);
    String code =
        random.nextBoolean()
            ? "st.u32 [%d0], 1;"
            : "ld.u32 %r4, [%d0]; st.global.u32 [%out+32], %r4;";
    boolean ordered = true;
    for (int hop = 0; hop < hops; hop++) {
      String release = pick(random, RELEASES);
      String acquire = pick(random, ACQUIRES);
      List<String> signal = pick(random, SIGNALS);
      String flag = String.valueOf(8 + 8 * hop);
      ordered &=
          release.contains(RELEASE) || (hop == 0 && owner == 0 && release.contains(OWN_SHARED));
      ordered &= acquire.contains(ACQUIRE) || (owner >= 0 && acquire.contains(SHARED));
      body.append(inBlock(hop, code + release + signal.get(0).replace("FLAG", flag)));
      code = signal.get(1).replace("FLAG", flag) + acquire;
    }
    body.append(inBlock(hops, code + "st.u32 [%d0], 2;")).append(SYNC);
    Extent blocks = new Extent(hops + 1, 1, 1);
    Program program =
        new OneKernel(1, 16, body.toString())
            .launch(1, blocks, new Extent(1, 1, 1), Optional.of(blocks))
            .build();

    Prover prover = new Prover(MemoryModel.PTX, List.of(), Budget.unlimited(), done -> {});
    boolean proved = prover.prove(program) instanceof Attempt.Proved;
    if (!ordered || hops == 1) {
      assertThat(proved).as("proof of %s", body).isEqualTo(ordered);
    }
    assertThat(QuickCheck.of(program, Options.DEFAULT.withReductions(false)).verdict())
        .as("search of %s", body)
        .isEqualTo(ordered ? Verdict.PASS : Verdict.FAIL);
    assertThat(Sampler.sample(program, Options.DEFAULT, 2).verdict() == Verdict.FAIL)
        .as("simulation of %s", body)
        .isEqualTo(!ordered);
    return ordered;
  }

  private static String inBlock(int rank, String code) {
    return "{ setp.ne.u32 %%p0, %%r0, %s; @%%p0 bra past; %s past: }\n".formatted(rank, code);
  }

  private static <T> T pick(Random random, List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
