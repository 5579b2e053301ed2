package dev.fenceline.internal.engine.prove;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.MemoryModel;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.program.Launch;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Assumptions;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import it.unimi.dsi.fastutil.HashCommon;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Holds the prover against the explorer with no reductions, on the programs that a subclass draws.
 * For a long run, set {@code fenceline.programs}, and {@code fenceline.firstSeed} to draw others.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class ProofProperties {
  private static final long FIRST = Long.getLong("fenceline.firstSeed", 0);

  /**
   * A refusal cannot be wrong, so a long run searches only enough of them to tell how many pass.
   */
  private static final int MOST_REFUSALS_SEARCHED = 5_000;

  private static final int MOST_TRIED_FOR_A_RULE = 200_000;
  private static final int REPORTED_EVERY = 10_000;

  /** A random program, and what it is checked under. */
  interface Drawn {
    Program program();

    MemoryModel model();

    List<String> assumptions();

    /** Of the program and of those that also check what it leaves, the strongest that is proved. */
    default Optional<Program> strongestProved(Function<Program, Attempt> prove) {
      return Optional.of(program()).filter(one -> prove.apply(one) instanceof Attempt.Proved);
    }
  }

  /** One with nothing more to check. */
  record Plain(Program program, MemoryModel model, List<String> assumptions) implements Drawn {}

  private final int programs;
  private final long work;
  private final int provedPerRefusal;

  /**
   * @param work how often a search may look at the time. Unlike the time itself, that ends it alike
   *     on every machine
   * @param provedPerRefusal how many of the programs that pass are proved, at least, for each that
   *     is not
   */
  ProofProperties(int programs, long work, int provedPerRefusal) {
    this.programs = Integer.getInteger("fenceline.programs", programs);
    this.work = Long.getLong("fenceline.work", work);
    this.provedPerRefusal = provedPerRefusal;
  }

  abstract Drawn draw(long seed);

  abstract Set<Rule> rules();

  /** A program that is likely to need a rule. */
  Drawn drawFor(Rule rule, long seed) {
    return draw(seed);
  }

  @Test
  void aProofImpliesThatEveryExecutionPassesAndHoldsOnAnySchedule() {
    Map<String, Integer> counts = new TreeMap<>();
    List<Long> wrong = new ArrayList<>();
    LongSet seen = new LongOpenHashSet();
    for (long seed = FIRST; seen.size() < programs; seed++) {
      Drawn drawn = draw(seed);
      if (!seen.add(hashOf(drawn))) {
        continue;
      }
      try {
        assertThat(isWronglyProved(drawn, seed, counts)).as("is wrongly proved").isFalse();
      } catch (AssertionError | RuntimeException failure) {
        // A long run goes on, and shows each as it comes.
        System.out.println("seed " + seed + ": " + failure);
        wrong.add(seed);
      }
      if (seen.size() % REPORTED_EVERY == 0 || seen.size() == programs) {
        System.out.printf("%d distinct programs up to seed %d: %s%n", seen.size(), seed, counts);
      }
    }
    assertThat(wrong).as("the seeds that fail").isEmpty();
    int proved = counts.get("proved PASS");
    int searched = Math.min(counts.get("refused"), MOST_REFUSALS_SEARCHED);
    long passing = (long) counts.getOrDefault("refused PASS", 0) * counts.get("refused") / searched;
    assertThat((long) proved).isGreaterThan(programs / 5).isGreaterThan(provedPerRefusal * passing);
    assertThat(counts.get("refused FAIL")).isGreaterThan(searched / 3);
    assertThat(counts.getOrDefault("proved on one schedule only", 0)).isLessThan(programs / 40);
  }

  @ParameterizedTest
  @MethodSource("rules")
  void withoutAnyOneConditionSomeProofIsWrong(Rule rule) {
    assertThat(firstWronglyProvedWithout(rule)).isPresent();
  }

  final OptionalInt firstWronglyProvedWithout(Rule rule) {
    return IntStream.range(0, MOST_TRIED_FOR_A_RULE)
        .filter(seed -> needs(rule, drawFor(rule, seed)))
        .findFirst();
  }

  final Verdict search(Drawn drawn, Program program) {
    return search(drawn, program, work);
  }

  private static Verdict search(Drawn drawn, Program program, long looks) {
    return QuickCheck.asGiven(program, unreduced(drawn).withCancelled(limit(looks))).verdict();
  }

  static Prover prover(Drawn drawn, Budget budget) {
    return new Prover(drawn.model(), Assumptions.parse(drawn.assumptions()), budget, done -> {});
  }

  static Options unreduced(Drawn drawn) {
    return Options.DEFAULT
        .withModel(drawn.model())
        .withAssumptions(drawn.assumptions())
        .withReductions(false)
        .withTimeout(Duration.ofSeconds(2));
  }

  private boolean isWronglyProved(Drawn drawn, long seed, Map<String, Integer> counts) {
    Optional<Program> proved = drawn.strongestProved(proving(drawn, Prover::prove));
    if (proved.isEmpty() && counts.merge("refused", 1, Integer::sum) > MOST_REFUSALS_SEARCHED) {
      return false;
    }
    Program claim = proved.orElseGet(drawn::program);
    boolean shuffled =
        proving(drawn, (prover, one) -> prover.proveShuffled(seed, one)).apply(claim)
            instanceof Attempt.Proved;
    // Such a program passes on either schedule, but on one of them only by a search.
    if (shuffled != proved.isPresent()) {
      counts.merge("proved on one schedule only", 1, Integer::sum);
    }
    boolean any = shuffled || proved.isPresent();

    // Some of those that are refused never end.
    Verdict verdict = search(drawn, claim, any ? work : work / 4);
    counts.merge((any ? "proved " : "refused ") + verdict, 1, Integer::sum);
    return any && verdict == Verdict.FAIL;
  }

  private boolean needs(Rule rule, Drawn drawn) {
    return drawn
        .strongestProved(proving(drawn, (prover, one) -> prover.proveWithout(rule, one)))
        .filter(one -> !(proving(drawn, Prover::prove).apply(one) instanceof Attempt.Proved))
        .filter(one -> search(drawn, one) == Verdict.FAIL)
        .isPresent();
  }

  private Function<Program, Attempt> proving(
      Drawn drawn, BiFunction<Prover, Program, Attempt> how) {
    return program -> {
      Budget budget = new Budget(limit(work / 4), Long.MAX_VALUE);
      try {
        return how.apply(prover(drawn, budget), program);
      } catch (Budget.Spent spent) {
        return new Attempt.Refused(Attempt.Reason.ENDLESS, null, List.of());
      }
    };
  }

  private static BooleanSupplier limit(long most) {
    AtomicLong looks = new AtomicLong();
    return () -> looks.incrementAndGet() > most;
  }

  private static long hashOf(Drawn drawn) {
    Program program = drawn.program();
    List<Object> parts =
        new ArrayList<>(
            List.of(drawn.model(), drawn.assumptions(), program.machine(), program.regions()));
    for (Launch launch : program.launches()) {
      parts.add(List.of(launch.gpu(), launch.stream()));
      for (Launch.Block block : launch.blocks()) {
        parts.add(List.of(block.cluster(), block.threads().size()));
        parts.addAll(block.threads().get(0).instructions());
      }
    }
    return parts.stream()
        .mapToLong(Object::hashCode)
        .reduce(0, (hash, part) -> HashCommon.mix(hash + part));
  }
}
