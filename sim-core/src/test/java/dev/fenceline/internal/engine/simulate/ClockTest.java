package dev.fenceline.internal.engine.simulate;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;

class ClockTest {
  private static final int THREADS = 40_000;

  @Property(seed = "1", tries = 30)
  void itAgreesWithADenseClock(@ForAll long seed) {
    Random random = new Random(seed);
    Clock[] clocks = new Clock[4];
    Arrays.fill(clocks, Clock.zero(THREADS));
    int[][] dense = new int[clocks.length][THREADS];
    for (int turn = 0; turn < 40; turn++) {
      int one = random.nextInt(clocks.length);
      int other = random.nextInt(clocks.length);
      int first = random.nextInt(random.nextBoolean() ? 2000 : THREADS - 2000);
      int step = random.nextBoolean() ? Clock.ALL : random.nextInt(9);
      for (int thread = first + random.nextInt(1500); thread >= first; thread--) {
        clocks[one] = clocks[one].with(thread, step);
        dense[one][thread] = Math.max(dense[one][thread], step);
      }
      clocks[other] = clocks[other].join(clocks[one]);
      Arrays.setAll(dense[other], thread -> Math.max(dense[other][thread], dense[one][thread]));
    }

    for (int i = 0; i < clocks.length; i++) {
      assertThat(
              Arrays.mismatch(IntStream.range(0, THREADS).map(clocks[i]::get).toArray(), dense[i]))
          .isEqualTo(-1);
    }
  }

  @Test
  void aLinkIsNotBaseCausality() {
    Clock zero = Clock.zero(THREADS);
    Clock linked = zero.with(1, 5).join(zero.linkedAfter(zero.with(2, 3), 9000, 4));

    assertThat(List.of(linked.get(1), linked.get(2), linked.get(9000))).containsExactly(5, 0, 0);
    assertThat(List.of(linked.linked(1), linked.linked(2), linked.linked(9000)))
        .containsExactly(5, 3, 4);
  }
}
