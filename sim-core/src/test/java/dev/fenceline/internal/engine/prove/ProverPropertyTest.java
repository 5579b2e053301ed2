package dev.fenceline.internal.engine.prove;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.verify.Assumptions;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Holds the prover against the explorer with no reductions. For a long run, set {@code
 * fenceline.programs}, and {@code fenceline.firstSeed} to draw others.
 */
class ProverPropertyTest {
  private static final int PROGRAMS = Integer.getInteger("fenceline.programs", 3000);
  private static final long FIRST = Long.getLong("fenceline.firstSeed", 0);
  private static final long MOST_MILLIS = Long.getLong("fenceline.millisEach", 2000);
  private static final int MOST_TRIED_FOR_A_RULE = 200_000;

  @Test
  void aProofImpliesThatEveryExecutionPassesAndHoldsOnAnySchedule() {
    Map<String, Integer> counts = new TreeMap<>();
    List<String> wrong = new ArrayList<>();
    for (long seed = FIRST; seed < FIRST + PROGRAMS; seed++) {
      RandomProtocol drawn = new RandomProtocol(seed);
      Attempt attempt = prover(drawn).prove(drawn.program);
      boolean proved = attempt instanceof Attempt.Proved;
      Verdict verdict = search(drawn);

      boolean shuffled = prover(drawn).proveShuffled(seed, drawn.program) instanceof Attempt.Proved;
      counts.merge((proved ? "proved " : "refused ") + verdict, 1, Integer::sum);
      if ((proved || shuffled) && verdict == Verdict.FAIL) {
        wrong.add("wrong proof of seed " + seed);
      }
      // Such a program passes on either schedule, but on one of them only by a search.
      counts.merge("proved on one schedule only", proved == shuffled ? 0 : 1, Integer::sum);
    }
    System.out.println(counts);

    assertThat(wrong).isEmpty();
    assertThat(counts.get("proved on one schedule only")).isLessThan(PROGRAMS / 50);
    assertThat(counts.get("proved PASS"))
        .isGreaterThan(PROGRAMS / 4)
        .isGreaterThan(4 * counts.get("refused PASS"));
    assertThat(counts.get("refused FAIL")).isGreaterThan(PROGRAMS / 4);
  }

  @ParameterizedTest
  @MethodSource("rules")
  void withoutAnyOneConditionSomeProofIsWrong(Rule rule) {
    assertThat(
            IntStream.range(0, MOST_TRIED_FOR_A_RULE)
                .filter(seed -> isWronglyProvedWithout(rule, seed))
                .findFirst())
        .isPresent();
  }

  static Set<Rule> rules() {
    Set<Rule> own = EnumSet.allOf(Rule.class);
    own.removeAll(RoutePropertyTest.rules());
    own.removeAll(OpenOrderPropertyTest.rules());
    // LoopPropertyTest has these, since it draws PTX.
    own.removeAll(EnumSet.range(Rule.TRIES_OF_EVERY_KIND, Rule.GROUP_TRIES_DO_NOT_RACE));
    return own;
  }

  static boolean isWronglyProvedWithout(Rule rule, int seed) {
    RandomProtocol drawn = new RandomProtocol(seed);
    return !(prover(drawn).prove(drawn.program) instanceof Attempt.Proved)
        && prover(drawn).proveWithout(rule, drawn.program) instanceof Attempt.Proved
        && search(drawn) == Verdict.FAIL;
  }

  static Prover prover(RandomProtocol drawn) {
    return new Prover(
        drawn.model, Assumptions.parse(drawn.assumptions), Budget.unlimited(), done -> {});
  }

  static Options unreduced(RandomProtocol drawn) {
    return Options.DEFAULT
        .withModel(drawn.model)
        .withAssumptions(drawn.assumptions)
        .withReductions(false)
        .withTimeout(Duration.ofMillis(MOST_MILLIS));
  }

  private static Verdict search(RandomProtocol drawn) {
    return QuickCheck.of(drawn.program, unreduced(drawn)).verdict();
  }
}
