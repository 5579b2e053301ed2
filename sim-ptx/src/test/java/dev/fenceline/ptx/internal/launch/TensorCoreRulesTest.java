package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The rules of tcgen05, in the prover, the search and the simulator. */
class TensorCoreRulesTest {
  /** Without it, the two slower engines and the words are tried only on the rows with a star. */
  private static final boolean EVERY_ENGINE = Boolean.getBoolean("fenceline.everyEngine");

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          @%t0 MMA(0, 0) @%t0 MMA(0, 1) @%t0 COMMIT(0) AWAIT(0, 0) AFTER LD(0) LOADED EXPECT(%x0, 0x42000000) | pass |
          @%t0 MMA(0, 0) @%t0 COMMIT(0) GLIMPSE(0) AFTER LD(0) LOADED AWAIT(0, 0)      | pass |
          * @%t0 MMA(0, 0) @%t0 COMMIT(0) SYNC LD(0) LOADED AWAIT(0, 0)                  | race | tcgen05.commit
          * @%t0 MMA(0, 0) @%t0 COMMIT(0) AWAIT(0, 0) LD(0) LOADED                       | race | Add tcgen05.fence::after_thread_sync
          @%t0 COMMIT(0) @%t0 MMA(0, 0) AWAIT(0, 0) SYNC LD(0) LOADED                  | race | tcgen05.commit
          @%t0 MMA(0, 0) SYNC @%t1 COMMIT(0) AWAIT(0, 0) AFTER LD(0) LOADED            | race | same thread
          @%t0 MMA(0, 0) @%t0 MMA(4, 0) @%t0 COMMIT(0) AWAIT(0, 0)                     | race | tcgen05.commit
          @%t0 MMA(0, 0) @%t0 MMA(8, 0) @%t0 COMMIT(8) @%t0 COMMIT(0) AWAIT(0, 0)      | pass |
          * @%t0 MMA(0, 0) SYNC @%t1 MMA(0, 1) @%t1 COMMIT(0) AWAIT(0, 0) AFTER LD(0) LOADED EXPECT(%x0, 0x42000000) | pass |
          @%t0 MMA(0, 0) MEET AFTER @%t1 MMA(0, 1) @%t1 COMMIT(0) @%t0 COMMIT(8) AWAIT(0, 0) AWAIT(8, 0) | race | Add tcgen05.fence::before_thread_sync
          * IF(%t0) CP(0) BEFORE RAISE FI IF(%t1) POLL AFTER MMA(0, 0) COMMIT(0) FI AWAIT(0, 0) | pass |
          IF(%t0) CP(0) BEFORE RAISE FI IF(%t1) POLL MMA(0, 0) COMMIT(0) FI AWAIT(0, 0) | race |
          IF(%t0) CP(8) MMA(8, 0) MMA(0, 0) SHIFT MMA(0, 0) COMMIT(0) FI AWAIT(0, 0)             | pass |
          IF(%t0) MMA(0, 0) CP(0) COMMIT(0) FI AWAIT(0, 0)                             | race | tcgen05.commit
          @%t0 CP(0) @%t0 COMMIT(0) AWAIT(0, 0) AFTER LD(0) LOADED EXPECT(%x0, 0x3C003C00) | pass |
          ST(0) STORED LD(0) LOADED                                                    | pass |
          * ST(0) LD(0) STORED LOADED                                                    | race | Add tcgen05.wait::st
          ST(0) STORED LD(0) ST(0) STORED LOADED                                       | race | Add tcgen05.wait::ld
          ST(0) STORED SYNC @%t0 MMA(0, 0) @%t0 COMMIT(0) AWAIT(0, 0)                  | pass |
          ST(0) SYNC @%t0 MMA(0, 0) @%t0 COMMIT(0) AWAIT(0, 0) STORED                  | race | tcgen05.wait::st
          * ST(0) STORED MEET AFTER @%t0 MMA(0, 0) @%t0 COMMIT(0) AWAIT(0, 0)            | race | Add tcgen05.fence::before_thread_sync
          ST(0) STORED BEFORE MEET @%t0 MMA(0, 0) @%t0 COMMIT(0) AWAIT(0, 0)           | race | Add tcgen05.fence::after_thread_sync
          IF(%w1) ST(0) STORED BEFORE @%t1 RAISE FI IF(%t0) POLL AFTER MMA(0, 0) COMMIT(0) FI AWAIT(0, 0) | pass |
          IF(%t1) REFILL BEFORE RAISE FI IF(%t0) POLL AFTER REFILL FI                  | race |
          @%t0 MMA(0, 0) @%t0 COMMIT(0) AWAIT(0, 0) @%t1 REFILL                        | pass |
          @%t0 MMA(0, 0) @%t0 COMMIT(0) SYNC @%t1 REFILL AWAIT(0, 0)                   | race | tcgen05.commit
          @%t0 cp.async.cg.shared.global [tile], [%in], 16; cp.async.wait_all; @%t0 MMA(0, 0) @%t0 COMMIT(0) AWAIT(0, 0) | pass |
          mov.u32 %r9, bar; cvt.u64.u32 %d2, %r9; @%t0 tcgen05.commit.GROUP.mbarrier::arrive::one.b64 [%d2]; AWAIT(0, 0) | pass |
          @%t0 MMA(8, 0) @%t0 MMA(0, 0) SYNC @%t1 MMA(0, 1) @%t1 COMMIT(0) AWAIT(0, 0) @%t1 REFILL @%t0 COMMIT(8) AWAIT(8, 0) | race |
          @%t0 REFILL @%t0 MMA(0, 0) @%t0 COMMIT(0) AWAIT(0, 0)                        | race | proxy
          * @%t0 COMMIT(0)                                                             | race | exit
          @%t0 MMA(0, 0) @%t0 COMMIT(0)                                                | race | tcgen05.commit
          ST(0)                                                                        | race | tcgen05.wait::st
          LD(0) LOADED EXPECT(%x0, 0)                                                  | misuse | nothing has written
          ST(31) STORED                                                                | misuse | not within one allocation
          sub.u32 %d, %d, 8; @%t0 MMA(0, 0) @%t0 COMMIT(0) AWAIT(0, 0)                 | misuse | not within one allocation
          mov.u32 %own, %d; ST(0) STORED                                               | misuse | 32 lanes of tensor memory
          add.u32 %own, %own, %t; ST(0) STORED                                         | misuse | the same address
          MEET @%w1 ALLOC(64)                                                          | misuse | more columns
          MEET @%w1 ALLOC(48)                                                          | misuse | 32, 64, 128
          @%w0 RELINQUISH MEET @%w1 ALLOC(32)                                          | misuse | must not follow
          * MEET @%w1 ALLOC(32)                                                          | misuse | exits with tensor memory
          @%w0 FREE(%d, 32)                                                            | misuse | has not been freed
          and.b64 %desc, %desc, 0x3FFF; @%t0 MMA(0, 0)                                 | misuse | bits 46 to 48
          @%t0 tcgen05.shift.cta_group::2.down [%d];                                   | misuse | same `.cta_group`
          """)
  void inOneBlock(String body, String verdict, @Nullable String words) {
    holds(
        body,
        TensorCoreKernel.of("START " + body.replace("*", "") + " END", 1, 64),
        verdict,
        words);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          @%t0 MMA(0, 0) @%t0 COMMIT(0) AWAIT(0, 0) AFTER LD(8) LOADED EXPECT(%x0, 0x41800000) END | pass |
          @%t0 MMA(0, 0) @%t0 COMMIT(0) @!%t0 bra ON; AWAIT(0, 0) ON: LD(8) LOADED END  | race |
          @%t0 MMA(0, 0) @%t0 COMMIT(0) IF(%p1) AWAIT(0, 0) FI FREE(%d, 32)             | race |
          @%p1 FREE(%d, 32) MEET @!%p1 FREE(%d, 32)                                     | hang |
          """)
  void inAPair(String body, String verdict, @Nullable String words) {
    String start = "START setp.eq.u32 %p1, %rank, 0; and.pred %t0, %t0, %p1; ";
    holds(body, TensorCoreKernel.of(start + body, 2, 32), verdict, words);
  }

  @Test
  void anAllocationWaitsForItsColumns() {
    String all = ".shared .b32 slot; ALLOC(512) ld.shared.u32 %r1, [slot]; ";
    TensorCoreKernel.of(
            all + "FREE(%r1, 512) bar.sync 0; ALLOC(256) ld.shared.u32 %r1, [slot]; FREE(%r1, 256)",
            1,
            32)
        .holds("pass");
    says(TensorCoreKernel.of(all + "ALLOC(32)", 1, 32).holds("hang"), "tensor memory");
  }

  @Test
  void blocksThatAllocateWhileTheyHoldColumnsPassOnlyIfEachHasItsSm() {
    String twice =
        ".shared .b32 slot; ALLOC(256) ld.shared.u32 %r1, [slot]; bar.sync 0; ALLOC(256) ld.shared.u32 %r2, [slot]; FREE(%r1, 256) FREE(%r2, 256)";
    TensorCoreKernel.of(twice, 1, 32).launch(2, 32, 1, 200_000).holds("pass");

    Report shared =
        Verifier.check(TensorCoreKernel.of(twice, 1, 32).launch(2, 32, 1).build(), Options.DEFAULT);
    assertThat(shared.verdict()).isEqualTo(Verdict.INCONCLUSIVE);
    assertThat(String.join(" ", shared.caveats())).contains("which blocks share an SM");
  }

  @Test
  void anAssumptionStandsForTheFences() {
    String body =
        "START ST(0) STORED MEET @%t0 MMA(0, 0) @%t0 COMMIT(0) AWAIT(0, 0) LD(0) LOADED END";
    Program program = Grounds.read(grounds -> TensorCoreKernel.of(body, 1, 64, grounds).build());
    assertThat(Verdicts.of(Verifier.check(program, Options.DEFAULT.withoutFollowUps())))
        .isEqualTo("race");
    assertThat(
            Verdicts.of(
                Verifier.check(
                    program, Options.DEFAULT.withAssumptions(List.of("implied-tcgen05-fences")))))
        .isEqualTo("pass");
  }

  /**
   * Each cell holds 256 times its lane, plus its column. The last register of lane 27 is checked.
   */
  @ParameterizedTest
  @CsvSource({
    "16x64b.x2, 2, 14, 3",
    "16x128b.x2, 4, 14, 7",
    "16x256b.x1, 4, 14, 7",
    "16x256b.x2, 8, 14, 15",
    "32x32b.x2, 2, 27, 1"
  })
  void aShapeDealsOutItsCells(String shape, int registers, int lane, int column) {
    StringBuilder body = new StringBuilder("START ");
    for (int i = 0; i < 16; i++) {
      body.append("mad.lo.u32 %%x%d, %%t, 256, %1$d; ".formatted(i));
    }
    body.append("tcgen05.st.sync.aligned.32x32b.x16.b32 [%own], " + list(16) + "; STORED ")
        .append(
            "tcgen05.ld.sync.aligned.%s.b32 %s, [%%own]; LOADED ".formatted(shape, list(registers)))
        .append(
            "setp.eq.u32 %%p1, %%t, 27; IF(%%p1) EXPECT(%%x%d, %d) FI END"
                .formatted(registers - 1, 256 * lane + column));
    holds("", TensorCoreKernel.of(body.toString(), 1, 32), "pass", null);
  }

  @Test
  void aScaledProductIsUnknown() {
    String product =
        """
        START @%t0 CP(16) @%t0 tcgen05.mma.GROUP.kind::mxf8f6f4.block_scale [%d], %desc, %desc, 0x08820000, [%d+16], [%d+16], 0;
        @%t0 COMMIT(0) AWAIT(0, 0) AFTER LD(0) LOADED
        """;
    TensorCoreKernel.of(product + "END", 1, 32).holds("pass");
    TensorCoreKernel.of(product + "EXPECT(%x0, 0) END", 1, 32).holds("inconclusive");
  }

  private static String list(int registers) {
    return IntStream.range(0, registers)
        .mapToObj(i -> "%x" + i)
        .collect(Collectors.joining(", ", "{", "}"));
  }

  private static void holds(
      String row, TensorKernel kernel, String verdict, @Nullable String words) {
    if (EVERY_ENGINE || row.startsWith("*")) {
      says(kernel.holds(verdict), words);
      return;
    }
    Attempt attempt = LoopPropertyTest.prover().prove(kernel.build());
    assertThat(
            attempt instanceof Attempt.Failed failed
                ? Words.of(failed.suspects().get(0).kind())
                : attempt instanceof Attempt.Proved ? "pass" : "inconclusive")
        .isEqualTo(verdict);
  }

  private static void says(Report report, @Nullable String words) {
    assertThat(report.findings().toString()).contains(words == null ? "" : words);
  }
}
