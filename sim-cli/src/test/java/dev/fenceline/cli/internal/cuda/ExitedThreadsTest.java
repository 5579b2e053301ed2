package dev.fenceline.cli.internal.cuda;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.cli.Call;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** No barrier or warp operation waits for a thread that has exited, whatever made it. */
class ExitedThreadsTest {
  /**
   * After a shuffle, %p0 holds in all but the first three lanes of each warp, for a loaded reason.
   */
  private static final String START =
      """
      mov.u32 %r0, %tid.x; mov.u32 %r1, %laneid; setp.eq.u32 %p1, %r0, 1; setp.eq.u32 %p2, %r0, 2;
      ld.global.u32 %r2, [%out+128]; shfl.sync.idx.b32 %r2, %r2, 0, 31, -1;
      add.u32 %r2, %r2, 3; setp.ge.u32 %p0, %r1, %r2;
      """;

  @TempDir Path folder;

  private PtxScenario kernel(String body) {
    return new PtxScenario(
        folder,
        START
            + body.replace("LEAVE", "@%p0 ret;")
                .replace("WRITE", "@%p1 st.global.u32 [%out], 1;")
                .replace("AGAIN", "@%p2 st.global.u32 [%out], 2;")
                .replaceAll("IS (\\d+)", "setp.ne.u32 %p3, %r3, $1; @%p3 trap;"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          5  | LEAVE WRITE bar.warp.sync -1; AGAIN                             | PASS
          64 | LEAVE WRITE bar.warp.sync 0xFF; AGAIN                           | PASS
          5  | LEAVE vote.sync.ballot.b32 %r3, 1, -1; IS 7                     | PASS
          64 | LEAVE redux.sync.add.u32 %r3, %r1, -1; IS 3                     | PASS
          5  | LEAVE match.all.sync.b32 %r3, %r2, -1; IS 7                     | PASS
          5  | LEAVE WRITE spin: ld.relaxed.gpu.u32 %r3, [%out+4]; @%p1 st.relaxed.gpu.u32 [%out+8], 1; setp.eq.u32 %p3, %r3, 0; vote.sync.all.pred %p3, %p3, -1; @!%p3 bra spin; | PASS
          5  | LEAVE spin: ld.relaxed.gpu.u32 %r3, [%out+4]; setp.eq.u32 %p3, %r3, 0; vote.sync.any.pred %p3, %p3, -1; @%p3 bra spin; | can hang
          4  | @%p0 st.global.u32 [%out], 1; LEAVE bar.warp.sync -1; AGAIN     | Data race
          5  | @!%p0 bar.warp.sync -1; barrier.sync 0;                         | can hang
          64 | LEAVE WRITE bar.sync 1, 64; AGAIN                               | PASS
          96 | LEAVE setp.ge.u32 %p3, %r0, 64; @%p3 ret; WRITE bar.sync 1, 64; AGAIN | PASS
          64 | setp.ge.u32 %p3, %r0, 32; @%p3 ret; WRITE bar.sync 1, 64; AGAIN | PASS
          64 | LEAVE setp.ge.u32 %p3, %r0, 32; @%p3 bar.arrive 1, 64; @!%p3 bar.sync 1, 64; | PASS
          64 | LEAVE bar.red.popc.u32 %r3, 1, 64, 1; IS 6                      | PASS
          96 | LEAVE setp.ge.u32 %p3, %r0, 64; @%p3 ret; bar.red.popc.u32 %r3, 1, 64, 1; IS 6 | PASS
          70 | setp.lt.u32 %p3, %r0, 32; @%p3 ret; bar.red.popc.u32 %r3, 1, 64, 1; IS 38 | PASS
          64 | LEAVE bar.red.and.pred %p3, 1, 32, 1; @!%p3 trap;               | PASS
          64 | @%p0 bar.sync 1, 64; @!%p0 bar.sync 1, 64;                      | other lanes of the warp
          64 | @%p0 barrier.sync 1, 64; @!%p0 barrier.sync 1, 64;              | PASS
          5  | @%p0 bar.red.or.pred %p3, 0, 1; @!%p0 bar.red.or.pred %p3, 0, 1; | another barrier instruction
          """)
  void aWarpMeetsWithoutThem(int threads, String body, String text) throws IOException {
    BothEngines.expect(kernel(body), "threads: " + threads, text);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          LEAVE ARRIVE WAIT ARRIVE WAIT                           | PASS
          ARRIVE LEAVE WAIT ARRIVE WAIT                           | PASS
          mov.u32 %r3, %ctaid.x; setp.eq.u32 %p3, %r3, 1; @%p3 ret; WRITE ARRIVE WAIT AGAIN | PASS
          mov.u32 %r3, %ctaid.x; setp.eq.u32 %p3, %r3, 1; @%p3 WRITE_ONE @%p3 ret; ARRIVE WAIT AGAIN | Data race
          @%p0 barrier.sync 0; ARRIVE WAIT                        | can hang
          @%p0 barrier.cluster.arrive.aligned; @!%p0 barrier.cluster.arrive.aligned; WAIT | other lanes of the warp
          """)
  void aClusterMeetsWithoutThem(String body, String text) throws IOException {
    BothEngines.expect(
        kernel(
            body.replace("@%p3 WRITE_ONE", "and.pred %p4, %p3, %p1; @%p4 st.global.u32 [%out], 1;")
                .replace("ARRIVE", "barrier.cluster.arrive;")
                .replace("WAIT", "barrier.cluster.wait;")),
        "blocks: 2, cluster: 2, threads: 4",
        text);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "LEAVE redux.sync.add.u32 %r3, %r1, -1; IS 3",
        "LEAVE barrier.cluster.arrive; barrier.cluster.wait;"
      })
  void theHostBackendAgrees(String body) throws IOException {
    Call call = kernel(body).run("run", "threads: 5", "--backend", "host", "--runs", "20");
    assertThat(call.exit()).as(call.out() + call.err()).isZero();
  }
}
