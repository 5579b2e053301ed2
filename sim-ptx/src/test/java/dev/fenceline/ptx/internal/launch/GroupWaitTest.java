package dev.fenceline.ptx.internal.launch;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.engine.prove.Attempt;
import dev.fenceline.internal.program.Program;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each thread of block 1 polls a flag of its own, and they leave the wait together. */
class GroupWaitTest {
  private static final int THREADS = 64;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "vote.sync.all.pred %p2, %p1, -1; | 31 | true",
        "not.pred %p2, %p1; vote.sync.any.pred %p2, %p2, -1; not.pred %p2, %p2; | 31 | true",
        "bar.red.and.pred %p2, 0, %p1; | 63 | true",
        "bar.red.popc.u32 %r9, 0, %p1; setp.eq.u32 %p2, %r9, 64; | 63 | true",
        // The neighbour's flag may not have come.
        "vote.sync.any.pred %p2, %p1, -1; | 31 | false",
        "bar.red.popc.u32 %r9, 0, %p1; setp.ge.u32 %p2, %r9, 63; | 63 | false",
        "bar.red.popc.u32 %r9, 0, %p1; and.b32 %r9, %r9, 31; setp.eq.u32 %p2, %r9, 0; | 63 | false",
        "vote.sync.all.pred %p2, %p1, -1; | 63 | false"
      })
  void isProvedOnlyIfEveryFlagIsNeeded(String vote, int neighbour, boolean right) {
    for (String poll : List.of("", "@%p1 bra POLLED;")) {
      Program program =
          new OneKernel(
                  1,
                  2 * THREADS,
                  """
                  mov.u32 %r1, %tid.x; mov.u32 %r2, %ctaid.x; mul.wide.u32 %d1, %r1, 8; add.s64 %d1, %out, %d1;
                  setp.ne.u32 %p1, %r2, 0; @%p1 bra RECEIVE;
                  st.global.u32 [%d1+4], 7; st.release.gpu.global.u32 [%d1], 1; bra END;
                  RECEIVE: mov.u32 %r3, 0; setp.eq.u32 %p1, %r3, 1;
                  TRY: SKIP
                  ld.acquire.gpu.global.u32 %r4, [%d1]; setp.eq.u32 %p1, %r4, 1;
                  POLLED: VOTE
                  add.u32 %r3, %r3, 1; setp.eq.u32 %p3, %r3, 9000000; @%p3 trap;
                  @!%p2 bra TRY;
                  bar.warp.sync -1;
                  xor.b32 %r5, %r1, NEIGHBOUR; mul.wide.u32 %d2, %r5, 8; add.s64 %d2, %out, %d2;
                  ld.global.u32 %r6, [%d2+4]; setp.ne.u32 %p4, %r6, 7; @%p4 trap;
                  END:
                  """
                      .replace("SKIP", poll)
                      .replace("VOTE", vote)
                      .replace("NEIGHBOUR", Integer.toString(neighbour)))
              .launch(1, 2, THREADS)
              .build();
      Attempt attempt = LoopPropertyTest.prover().prove(program);
      assertThat(attempt instanceof Attempt.Proved).as("%s: %s", poll, attempt).isEqualTo(right);
    }
  }
}
