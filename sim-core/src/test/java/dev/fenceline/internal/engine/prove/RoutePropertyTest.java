package dev.fenceline.internal.engine.prove;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.program.Program;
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

/** As {@link ProverPropertyTest}, with its properties, for aliases and fabric operations. */
class RoutePropertyTest {
  private static final int PROGRAMS = Integer.getInteger("fenceline.programs", 1000);
  private static final long FIRST = Long.getLong("fenceline.firstSeed", 0);
  private static final long MOST_MILLIS = Long.getLong("fenceline.millisEach", 300);
  private static final int MOST_TRIED_FOR_A_RULE = 20_000;
  private static final Prover PROVER =
      new Prover(MemoryModel.PTX, List.of(), Budget.unlimited(), done -> {});

  static Set<Rule> rules() {
    return EnumSet.range(Rule.ROUTES_NEED_FENCES, Rule.READS_BEFORE_WRITES);
  }

  @Test
  void aProofImpliesThatEveryExecutionPassesAndHoldsOnAnySchedule() {
    Map<String, Integer> counts = new TreeMap<>();
    List<Long> wrong = new ArrayList<>();
    for (long seed = FIRST; seed < FIRST + PROGRAMS; seed++) {
      Program program = new RandomHandover(seed).program;
      boolean proved = PROVER.prove(program) instanceof Attempt.Proved;
      boolean shuffled = PROVER.proveShuffled(seed, program) instanceof Attempt.Proved;
      Verdict verdict = search(program);
      counts.merge((proved ? "proved " : "refused ") + verdict, 1, Integer::sum);
      counts.merge("proved on one schedule only", proved == shuffled ? 0 : 1, Integer::sum);
      if ((proved || shuffled) && verdict == Verdict.FAIL) {
        wrong.add(seed);
      }
    }
    System.out.println(counts);

    assertThat(wrong).as("the seeds of wrong proofs").isEmpty();
    assertThat(counts.get("proved on one schedule only")).isLessThan(PROGRAMS / 50);
    assertThat(counts.get("proved PASS"))
        .isGreaterThan(PROGRAMS / 4)
        .isGreaterThan(4 * counts.getOrDefault("refused PASS", 0));
    assertThat(counts.get("refused FAIL")).isGreaterThan(PROGRAMS / 4);
  }

  @ParameterizedTest
  @MethodSource("rules")
  void withoutAnyOneConditionSomeProofIsWrong(Rule rule) {
    assertThat(
            IntStream.range(0, MOST_TRIED_FOR_A_RULE)
                .mapToObj(seed -> new RandomHandover(seed).program)
                .filter(program -> PROVER.proveWithout(rule, program) instanceof Attempt.Proved)
                .filter(program -> !(PROVER.prove(program) instanceof Attempt.Proved))
                .anyMatch(program -> search(program) == Verdict.FAIL))
        .isTrue();
  }

  /** Too rare among the random programs. */
  @Test
  void aLoadCanTakeItsThreadsLaterUpdateByAnotherRoute() {
    Program program = RandomHandover.loadThenUpdate();
    assertThat(search(program)).isEqualTo(Verdict.FAIL);
    assertThat(PROVER.prove(program)).isNotInstanceOf(Attempt.Proved.class);
  }

  static Verdict search(Program program) {
    Options unreduced =
        Options.DEFAULT.withReductions(false).withTimeout(Duration.ofMillis(MOST_MILLIS));
    return QuickCheck.asGiven(program, unreduced).verdict();
  }
}
