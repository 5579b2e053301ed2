package dev.fenceline.internal.verify;

import static dev.fenceline.kernel.Order.RELAXED;
import static dev.fenceline.kernel.Scope.GPU;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.internal.program.Threads;
import dev.fenceline.internal.staging.Settings;
import dev.fenceline.internal.staging.Stager;
import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class FollowUpsTest {
  private static final Kernel UNFENCED =
      host -> {
        Buffer words = host.buffer("words", Type.U32, 100);
        host.launch(
                "k",
                t -> {
                  if (t.threadIdx() == 0) {
                    IntStream.range(1, 100).forEach(word -> t.store(words.at(word), 7));
                    t.store(words.at(0), 1, RELAXED, GPU);
                  } else {
                    t.await(words.at(0), RELAXED, GPU, flag -> flag.is(1));
                    t.checkEquals(t.load(words.at(1)), 7, "sent");
                  }
                })
            .threads(2);
      };

  private static Optional<FollowUps.Clearing> clearingWithin(int polls) {
    int[] left = {polls};
    Threads threads = new Threads(Stager.stage(UNFENCED, Settings.NONE.withShape("gpus", 1)));
    return new FollowUps(threads, Options.DEFAULT, List.of(), () -> left[0]-- <= 0)
        .clearingAssumptions();
  }

  @Test
  void aSetIsSmallestOrSaysThatItMayNotBe() {
    FollowUps.Clearing whole = clearingWithin(Integer.MAX_VALUE).orElseThrow();
    assertThat(whole.isSmallest()).isTrue();
    assertThat(whole.grants()).hasSize(2);

    List<FollowUps.Clearing> hurried =
        IntStream.range(0, 12)
            .mapToObj(power -> clearingWithin(1 << power))
            .flatMap(Optional::stream)
            .toList();
    assertThat(hurried)
        .anyMatch(clearing -> clearing.grants().size() > 2)
        .allMatch(clearing -> clearing.grants().size() == 2 || !clearing.isSmallest());
  }
}
