package dev.fenceline.check;

import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Order.RELEASE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.kernel.AtomicOp;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.GpuThread;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Order;
import dev.fenceline.kernel.Scope;
import dev.fenceline.kernel.Type;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The reductions lose no race that one weak instruction of one rank causes. */
class WeakeningTest {
  private static final int RANKS = 4;
  private static final int ROUNDS = 2;

  /** Spoils the order, or else the scope, of a rank's strong access with this number. */
  private record Flaw(int rank, int access, boolean inOrder) {
    Order order(GpuThread t, int number, Order right) {
      return (inOrder && isAt(t, number)) ? RELAXED : right;
    }

    Scope scope(GpuThread t, int number) {
      return (!inOrder && isAt(t, number)) ? Scope.GPU : Scope.SYS;
    }

    private boolean isAt(GpuThread t, int number) {
      return t.rank() == rank && number == access;
    }
  }

  @ParameterizedTest
  @CsvSource({"signal,12", "counter,4"})
  void everyOrderAndScopeOfABarrierIsNeeded(String barrier, int accesses) {
    assertThat(probe(barrier, new Flaw(-1, 0, true)).verdict()).isEqualTo(Verdict.PASS);

    for (int rank = 0; rank < RANKS; rank++) {
      for (int access = 0; access < accesses; access++) {
        for (boolean inOrder : new boolean[] {true, false}) {
          Flaw flaw = new Flaw(rank, access, inOrder);
          assertThat(probe(barrier, flaw).races()).as(flaw.toString()).isNotEmpty();
        }
      }
    }
  }

  private static QuickCheck probe(String barrier, Flaw flaw) {
    Kernel exchange =
        host -> {
          Buffer data = host.buffer("data", Type.U32, ROUNDS);
          Buffer flags = host.buffer("flags", Type.U32, RANKS);
          host.launch(
              "exchange",
              t -> {
                for (int round = 1; round <= ROUNDS; round++) {
                  t.store(data.at(round - 1), round);
                  if (barrier.equals("signal")) {
                    signal(t, flags, round, flaw);
                  } else {
                    count(t, flags, round, flaw);
                  }
                  for (int peer : peers(t)) {
                    t.load(data.on(peer).at(round - 1));
                  }
                }
              });
        };
    return QuickCheck.of(
        Stager.stage(exchange, new Settings(Map.of("gpus", RANKS, "threads", 1), Map.of())),
        Options.DEFAULT);
  }

  private static void signal(GpuThread t, Buffer flags, int round, Flaw flaw) {
    int n = (round - 1) * 2 * (RANKS - 1);
    for (int peer : peers(t)) {
      t.store(flags.on(peer).at(t.rank()), round, flaw.order(t, n, RELEASE), flaw.scope(t, n++));
    }
    for (int peer : peers(t)) {
      t.await(flags.at(peer), flaw.order(t, n, ACQUIRE), flaw.scope(t, n++), v -> v.atLeast(round));
    }
  }

  private static void count(GpuThread t, Buffer flags, int round, Flaw flaw) {
    int n = (round - 1) * 2;
    t.red(AtomicOp.ADD, flags.on(0).at(0), 1, flaw.order(t, n, RELEASE), flaw.scope(t, n++));
    t.await(
        flags.on(0).at(0),
        flaw.order(t, n, ACQUIRE),
        flaw.scope(t, n),
        count -> count.atLeast((long) round * RANKS));
  }

  private static int[] peers(GpuThread t) {
    return IntStream.range(0, RANKS).filter(peer -> peer != t.rank()).toArray();
  }
}
