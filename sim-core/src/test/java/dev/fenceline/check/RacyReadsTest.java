package dev.fenceline.check;

import static dev.fenceline.check.FindingKind.ASSERTION;
import static dev.fenceline.check.FindingKind.HANG;
import static dev.fenceline.check.FindingKind.RACE;
import static dev.fenceline.check.Verdicts.TWO_BLOCKS;
import static dev.fenceline.check.Verdicts.finds;
import static dev.fenceline.kernel.Order.ACQUIRE;
import static dev.fenceline.kernel.Scope.SYS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.kernel.Buffer;
import dev.fenceline.kernel.Kernel;
import dev.fenceline.kernel.Type;
import dev.fenceline.kernel.Value;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What follows a race is found without trying every value of every racy read. */
class RacyReadsTest {
  /** The reader fails if it sees only its first word new, and hangs if it sees all of them new. */
  private static Kernel unsynchronised(int words, int writer) {
    return host -> {
      Buffer data = host.buffer("data", Type.U32, words + 1);
      host.launch(
          "test",
          t -> {
            if (t.blockIdx() == writer) {
              for (int i = 0; i < words; i++) {
                t.store(data.at(i), 1);
              }
              return;
            }
            Value first = t.load(data.at(0));
            Value sum = first;
            for (int i = 1; i < words; i++) {
              sum = sum.plus(t.load(data.at(i)));
            }
            t.check(first.is(0).or(sum.is(words)).or(sum.atLeast(words / 2)), "not just the first");
            t.when(sum.is(words), () -> t.await(data.at(words), ACQUIRE, SYS, flag -> flag.is(1)));
          });
    };
  }

  @Test
  void aFewRacyReadsAreTriedInEveryCombination() {
    Result result = finds(TWO_BLOCKS, unsynchronised(8, 0), RACE, ASSERTION, HANG);

    assertThat(result.executions()).isEqualTo(1 << 8);
    assertThat(result.caveats()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void manyAreNotAndTheVerdictSaysSo(int writer) {
    Result result = finds(TWO_BLOCKS, unsynchronised(40, writer), RACE, ASSERTION, HANG);

    assertThat(result.text()).contains("not exhaustive");
    assertThat(result.caveats()).isNotEmpty().allMatch(caveat -> caveat.contains("racy word"));
  }
}
