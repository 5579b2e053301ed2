package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.engine.prove.Prover;
import dev.fenceline.internal.interpreter.Grant;
import dev.fenceline.internal.program.Assumption;
import dev.fenceline.internal.program.Cancellations;
import dev.fenceline.internal.program.Grounds;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.report.Report;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.Verifier;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Asynchronous stores, restricted proxy fences, and the cancelling of clusters. */
class SmallInstructionsTest {
  /**
   * Two blocks of one thread; %p1 is true in the first, and %r2 and %r3 name the second's memory.
   */
  private static final String PAIR =
      """
      .shared .align 16 .b8 data[32]; .shared .align 8 .b8 bar[8];
      mov.u32 %r1, %ctaid.x; setp.eq.u32 %p1, %r1, 0;
      mov.u32 %r2, data; mapa.shared::cluster.u32 %r2, %r2, 1; mov.u32 %r3, bar; mapa.shared::cluster.u32 %r3, %r3, 1;
      mbarrier.init.shared.b64 [bar], 1; st.bulk.shared::cta [data], 32, 0; MEET
      """;

  /** Each block counts its tiles in %out, and asks for another one. */
  private static final String STEALING =
      """
      .shared .align 16 .b8 answer[16]; .shared .align 8 .b8 bar[8]; .reg .b128 %a;
      mov.u32 %r1, %ctaid.x; mov.u32 %r5, 0; mbarrier.init.shared.b64 [bar], 1;
      TILE: mad.wide.u32 %d1, %r1, 4, %out; WORK ASK
      mbarrier.arrive.expect_tx.shared.b64 _, [bar], 16;
      clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.b128 [answer], [bar];
      { L: mbarrier.try_wait.parity.shared.b64 %p2, [bar], %r5; @!%p2 bra L; } xor.b32 %r5, %r5, 1;
      ld.shared.v2.u64 {%d2, %d3}, [answer]; mov.b128 %a, {%d2, %d3};
      clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 %p1, %a;
      NEXT
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          @%p1 SEND(st.async, 7) @!%p1 RECEIVE(4) @!%p1 EXPECT(data, 7)                             | pass
          @%p1 SEND(ADD, 7) @%p1 SEND(ADD, 2) @!%p1 RECEIVE(8) @!%p1 EXPECT(data, 9)                | pass
          @%p1 SEND(ADD, 7) @!%p1 EXPECT(data, 0) @!%p1 RECEIVE(4)                                  | race
          @!%p1 SEND(ADD, 7) @!%p1 RECEIVE(4)                                                       | misuse
          @%p1 st.shared::cluster.u32 [%r2+4], 1; @%p1 SEND(st.async, 7) @!%p1 RECEIVE(4) @!%p1 EXPECT(data+4, 1) | race
          @%p1 st.global.u32 [%out], 1; @%p1 st.async.release.gpu.global.u32 [%out+4], 1; @!%p1 TAKE  | pass
          @%p1 st.global.u32 [%out], 1; @%p1 red.async.release.gpu.global.add.u32 [%out+4], 1; @!%p1 TAKE | pass
          @%p1 st.async.release.gpu.global.u32 [%out+4], 1; @%p1 st.global.u32 [%out], 1; @!%p1 TAKE  | race
          st.async.release.gpu.global.u32 [%in], 1; MEET ld.global.u32 %r4, [%in]; @%p1 st.global.u32 [%out], %r4; | race
          st.bulk.shared::cta [data], 12, 0;                                                        | misuse
          RELEASE MEET @%p1 ACQUIRE @%p1 COPY @!%p1 RECEIVE(16)                                     | pass
          RELEASE MEET @%p1 COPY @!%p1 RECEIVE(16)                                                  | race
          MEET @%p1 ACQUIRE @%p1 COPY @!%p1 RECEIVE(16)                                             | race
          @!%p1 fence.proxy.async.shared::cta; MEET @%p1 COPY @!%p1 RECEIVE(16)                     | pass
          @%p1 fence.proxy.async.shared::cta; MEET @%p1 COPY @!%p1 RECEIVE(16)                      | race
          """)
  void inAPair(String body, String verdict) {
    kernel(PAIR + body + " MEET", Grounds.usual()).launch(2, 1, 2).holds(verdict);
  }

  @Test
  void theHalvesOfAProxyFenceNeedOnlyARelaxedMeeting() {
    String body =
        "RELEASE barrier.cluster.arrive.relaxed; barrier.cluster.wait; @%p1 ACQUIRE @%p1 COPY @!%p1 RECEIVE(16) MEET";
    assertThat(
            Verdicts.of(
                Verifier.check(
                    kernel(PAIR + body, Grounds.usual()).launch(2, 1, 2).build(), Options.DEFAULT)))
        .isEqualTo("pass");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          3 | ACQUIRE | RELEASE @!%p1 ret; INDEX bra TILE;                         | pass
          9 | ACQUIRE | RELEASE @!%p1 ret; INDEX bra TILE;                         | pass
          3 |         | fence.proxy.async; @!%p1 ret; INDEX bra TILE;              | pass
          3 | ACQUIRE | @!%p1 ret; INDEX bra TILE;                                 | race
          3 | ACQUIRE | RELEASE INDEX @%p1 bra TILE;                               | misuse
          1 | ACQUIRE | RELEASE @%p1 ret; mov.u32 %r1, 1; bra TILE;                | misuse
          3 | ACQUIRE | RELEASE @!%p1 ret; add.u32 %r1, %r1, 1; bra TILE;          | fail
          5 | ACQUIRE | RELEASE @!%p1 ret; add.u32 %r1, %r1, 1; bra TILE;          | fail
          3 |         | @!%p1 ret; INDEX mad.wide.u32 %d1, %r1, 4, %out; WORK      | pass
          9 |         | @!%p1 ret; INDEX mad.wide.u32 %d1, %r1, 4, %out; WORK      | inconclusive
          """)
  void everyTileIsDoneOnce(int blocks, @Nullable String ask, String next, String verdict) {
    String body =
        STEALING
            .replace("ASK", ask == null ? "" : ask)
            .replace("NEXT", next)
            .replace(
                "INDEX", "clusterlaunchcontrol.query_cancel.get_first_ctaid::x.b32.b128 %r1, %a;")
            .replace("WORK", "red.global.add.u32 [%d1], 1;");
    Program program =
        Grounds.read(
            grounds ->
                kernel(body, grounds)
                    .launch(blocks, 1, 1)
                    .expect(LongStream.range(0, 16).map(i -> i < blocks ? 1 : 0))
                    .build());
    Report report = Verifier.check(program, Options.DEFAULT.withoutFollowUps());
    assertThat(verdict.equals("fail") ? Words.of(report.verdict()) : Verdicts.of(report))
        .as("%s", report)
        .isEqualTo(verdict);
    if (verdict.equals("pass")) {
      assertThat(report.assumptions().contains("sampled-cancellations"))
          .isEqualTo(blocks > Cancellations.FEW);
    }
  }

  /** Threads 0 and 1 store, but a load by thread 2 must be before both. */
  @ParameterizedTest
  @CsvSource({
    "'bar.sync 0;', 7, true",
    "'bar.sync 0;', %r1, false",
    "'@!%p2 bar.warp.sync 5;', 7, false"
  })
  void equalStoresAreProvedWhereGranted(String meeting, String value, boolean proved) {
    String body =
        """
        mov.u32 %r1, %tid.x; setp.eq.u32 %p1, %r1, 2; setp.eq.u32 %p2, %r1, 1;
        @%p1 ld.global.u32 %r2, [%in]; @%p1 st.global.u32 [%out], %r2;
        """
            + meeting
            + " @!%p1 st.global.u32 [%in], "
            + value
            + ";";
    Program program = kernel(body, Grounds.usual()).launch(1, 3, 1).build();
    Prover prover =
        new Prover(
            MemoryModel.PTX,
            List.of(new Grant(Assumption.SAME_VALUE_RACES, null, 0)),
            Budget.unlimited(),
            done -> {});
    assertThat(prover.prove(program) instanceof Attempt.Proved).isEqualTo(proved);
    assertThat(LoopPropertyTest.prover().prove(program)).isNotInstanceOf(Attempt.Proved.class);
  }

  /** The numbers of ways to split a set into lists. */
  @Test
  void fewClustersShareTheirWorkInEveryWay() {
    assertThat(
            IntStream.rangeClosed(1, 4)
                .map(clusters -> Set.copyOf(Cancellations.of(clusters)).size()))
        .containsExactly(1, 3, 13, 73);
  }

  private static TensorKernel kernel(String body, Grounds grounds) {
    String text =
        body.replace("MEET", "barrier.cluster.arrive; barrier.cluster.wait;")
            .replace("(ADD,", "(red.async.relaxed.cluster.add,")
            .replaceAll(
                "SEND\\((.*?), (\\d)\\)",
                "$1.shared::cluster.mbarrier::complete_tx::bytes.u32 [%r2], $2, [%r3];")
            .replaceAll(
                "@!%p1 RECEIVE\\((\\d+)\\)",
                "{ @%p1 bra E; mbarrier.arrive.expect_tx.shared.b64 _, [bar], $1; L: mbarrier.try_wait.parity.acquire.cluster.shared.b64 %p2, [bar], 0; @!%p2 bra L; E: }")
            .replaceAll(
                "@!%p1 EXPECT\\((.*?), (\\d)\\)",
                "{ @%p1 bra E; ld.shared.u32 %r4, [$1]; st.global.u32 [%out], %r4; setp.ne.u32 %p2, %r4, $2; @%p2 trap; E: }")
            .replace(
                "@!%p1 TAKE",
                "{ @%p1 bra E; L: ld.acquire.gpu.global.u32 %r4, [%out+4]; setp.eq.u32 %p2, %r4, 0; @%p2 bra L; st.global.u32 [%out], 2; E: }")
            .replace(
                "RELEASE", "fence.proxy.async::generic.release.sync_restrict::shared::cta.cluster;")
            .replace(
                "ACQUIRE",
                "fence.proxy.async::generic.acquire.sync_restrict::shared::cluster.cluster;")
            .replace(
                "COPY",
                "cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%r2], [%in], 16, [%r3];");
    return new TensorKernel(16, TensorKernel.matrix(2, 4, 4, 4, 1, 0), text + "\n", grounds);
  }
}
