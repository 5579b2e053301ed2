package dev.fenceline.internal.engine.prove;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.program.Instruction;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Assumptions;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Holds the rules for unordered atomics against the explorer with no reductions. For a long run,
 * set {@code fenceline.programs}, and {@code fenceline.firstSeed} to draw others.
 */
class OpenOrderPropertyTest {
  private static final int PROGRAMS = Integer.getInteger("fenceline.programs", 330);
  private static final long FIRST = Long.getLong("fenceline.firstSeed", 0);
  private static final long MOST_MILLIS = Long.getLong("fenceline.millisEach", 100);
  private static final int MOST_TRIED_FOR_A_RULE = 20_000;

  @Test
  void aProofImpliesThatEveryExecutionPassesAndHoldsOnAnySchedule() {
    Map<String, Integer> counts = new TreeMap<>();
    List<Long> wrong = new ArrayList<>();
    for (long seed = FIRST; seed < FIRST + PROGRAMS; seed++) {
      long shuffle = seed;
      RandomAtomics drawn = new RandomAtomics(seed);
      Optional<Program> proved = strongestProved(drawn, prover(drawn)::prove);
      Optional<Program> shuffled =
          strongestProved(drawn, program -> prover(drawn).proveShuffled(shuffle, program));
      Verdict verdict = search(drawn, proved.orElseGet(() -> drawn.program(-1)));
      counts.merge((proved.isPresent() ? "proved " : "refused ") + verdict, 1, Integer::sum);
      boolean alike =
          proved
              .map(OpenOrderPropertyTest::claim)
              .equals(shuffled.map(OpenOrderPropertyTest::claim));
      counts.merge("proved on one schedule only", alike ? 0 : 1, Integer::sum);
      if ((proved.isPresent() && verdict == Verdict.FAIL)
          || (!alike && shuffled.isPresent() && search(drawn, shuffled.get()) == Verdict.FAIL)) {
        wrong.add(seed);
      }
    }
    System.out.println(counts);
    assertThat(wrong).as("seeds that were wrongly proved").isEmpty();
    assertThat(counts.get("proved on one schedule only")).isLessThan(PROGRAMS / 20);
    assertThat(counts.get("proved PASS"))
        .isGreaterThan(PROGRAMS / 4)
        .isGreaterThan(2 * counts.get("refused PASS"));
    assertThat(counts.get("refused FAIL")).isGreaterThan(PROGRAMS / 5);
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
    return EnumSet.range(Rule.RESULTS_AGREE, Rule.SWAPS_ARE_RETRIED);
  }

  private static RandomAtomics.Story storyFor(Rule rule) {
    return switch (rule) {
      case RESULTS_AGREE, STAND_IN_KNOWS_NO_MORE, LOSERS_ONLY_READ, SIDES_REJOIN_ALIKE ->
          RandomAtomics.Story.WINNER;
      case NO_DRAW_COMES_LATE, ONE_DRAW_WINS, WINNER_KNOWS_NO_LESS ->
          RandomAtomics.Story.STRAGGLERS;
      case ONLY_THE_LAST_OBSERVES, EARLIER_TURNS_ARE_OVER -> RandomAtomics.Story.LAST_BLOCK;
      case TURNS_BEGIN_ALIKE -> RandomAtomics.Story.WORK_COUNTER;
      case WAITS_FOR_EARLIER_TICKETS -> RandomAtomics.Story.TICKETS;
      case SECTIONS_DO_NOT_WAIT -> RandomAtomics.Story.LOCK_AND_SIGNAL;
      case SWAPS_ARE_RETRIED -> RandomAtomics.Story.SWAP_LOOP;
      default -> RandomAtomics.Story.LOCKS;
    };
  }

  static boolean isWronglyProvedWithout(Rule rule, int seed) {
    RandomAtomics drawn = new RandomAtomics(seed, storyFor(rule));
    return strongestProved(drawn, program -> prover(drawn).proveWithout(rule, program))
        .filter(program -> !(prover(drawn).prove(program) instanceof Attempt.Proved))
        .filter(program -> search(drawn, program) == Verdict.FAIL)
        .isPresent();
  }

  /** The kernel with a check of its final memory if one is proved, or else alone if it is. */
  static Optional<Program> strongestProved(RandomAtomics drawn, Function<Program, Attempt> prove) {
    Program alone = drawn.program(-1);
    return prove.apply(alone) instanceof Attempt.Proved
        ? IntStream.range(0, RandomAtomics.DIGESTS)
            .mapToObj(drawn::program)
            .filter(program -> prove.apply(program) instanceof Attempt.Proved)
            .findFirst()
            .or(() -> Optional.of(alone))
        : Optional.empty();
  }

  static Prover prover(RandomAtomics drawn) {
    return new Prover(
        drawn.model, Assumptions.parse(drawn.assumptions), Budget.unlimited(), done -> {});
  }

  static Verdict search(RandomAtomics drawn, Program program) {
    return QuickCheck.of(
            program,
            Options.DEFAULT
                .withModel(drawn.model)
                .withAssumptions(drawn.assumptions)
                .withEnough(
                    drawn.assumptions.isEmpty() ? Options.FIRST_FAILURE : Options.ALL_FAILURES)
                .withReductions(false)
                .withTimeout(Duration.ofMillis(MOST_MILLIS)))
        .verdict();
  }

  private static List<Instruction> claim(Program program) {
    List<Launch> launches = program.launches();
    return launches.get(launches.size() - 1).blocks().get(0).threads().get(0).instructions();
  }
}
