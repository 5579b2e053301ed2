package dev.fenceline.check;

import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.SC;
import static dev.fenceline.kernel.Scope.GPU;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import org.junit.jupiter.api.Test;

/** How the failure of a large launch is confirmed when no size of it can be lowered. */
class FixedShapeTest {
  private static final int BLOCKS = 66;
  private static final int THREADS = 64;

  private static String raceOf(Kernel kernel) {
    Result result = Checker.create().gpus(1).check(kernel);
    assertThat(result.findings()).map(Finding::kind).containsExactly(FindingKind.RACE);
    return result.text().replaceAll("\\s+", " ");
  }

  @Test
  void theTwoBlocksAtFaultKeepTheirNumbers() {
    Kernel clash =
        host -> {
          Buffer data = host.buffer("data", Type.U32, BLOCKS);
          host.launch(
                  "clash",
                  t -> {
                    if (t.threadIdx() == 0) {
                      t.store(data.at(t.blockIdx() == 50 ? 17 : t.blockIdx()), t.blockIdx());
                    }
                  })
              .blocks(BLOCKS)
              .threads(THREADS);
        };

    assertThat(raceOf(clash))
        .contains("block 17 thread 0", "block 50 thread 0", "only the blocks at fault");
  }

  @Test
  void aLastBlockThatDoesNotAcquireIsHeldUpAfterItsFence() {
    Kernel lastBlock =
        host -> {
          Buffer parts = host.buffer("parts", Type.U32, BLOCKS);
          Buffer done = host.buffer("done", Type.U32, 1);
          host.launch(
                  "sum",
                  t -> {
                    if (t.threadIdx() == 0) {
                      t.store(parts.at(t.blockIdx()), 1);
                      t.fence(SC, GPU);
                      Value ticket = t.atom(AtomicOp.ADD, done.at(0), 1, RELAXED, GPU);
                      t.when(ticket.is(BLOCKS - 1), () -> t.load(parts.at(0)));
                    }
                  })
              .blocks(BLOCKS)
              .threads(THREADS);
        };

    assertThat(raceOf(lastBlock)).contains("No acquire", "block 0 thread 0", "block 65 thread 0");
  }
}
