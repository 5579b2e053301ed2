package dev.fenceline.internal.engine.prove;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.program.Acceptance;
import dev.fenceline.internal.program.Program;
import dev.fenceline.internal.verify.Assumptions;
import dev.fenceline.internal.verify.Options;
import dev.fenceline.internal.verify.QuickCheck;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;

/**
 * Accepted findings hide no other: each engine is held against the explorer with no reductions. For
 * a long run, set {@code fenceline.programs}, and {@code fenceline.firstSeed} to draw others.
 */
class AcceptancePropertyTest {
  private static final int PROGRAMS = Integer.getInteger("fenceline.programs", 250);
  private static final long FIRST = Long.getLong("fenceline.firstSeed", 0);
  private static final long LOOKS = Long.getLong("fenceline.looks", 40);

  private final Map<String, Integer> counts = new TreeMap<>();
  private final List<Long> wrong = new ArrayList<>();

  @Test
  void aProofHasAskedAboutEveryFindingOfThreadsThatCrowdOnFewWords() {
    for (long seed = FIRST; seed < FIRST + PROGRAMS; seed++) {
      holdProof(seed, new RandomRaces(seed).program, Options.DEFAULT);
    }
    requireSound("proved", PROGRAMS / 4);
  }

  @Test
  void aProofHasAskedAboutEveryFindingOfAProtocolWithASlip() {
    for (long seed = FIRST; seed < FIRST + PROGRAMS; seed++) {
      RandomProtocol drawn = new RandomProtocol(seed);
      holdProof(
          seed,
          drawn.program,
          Options.DEFAULT.withModel(drawn.model).withAssumptions(drawn.assumptions));
    }
    requireSound("proved", PROGRAMS / 50);
  }

  @Test
  void aProofHasAskedAboutEveryFindingBesideAtomicsInAnyOrder() {
    // These are slow to search, so a few will do. In the first, one winner stands for two lines.
    holdProof(
        1026,
        new RandomAtomics(1026).program(),
        Options.DEFAULT.withAssumptions(List.of("launch-fences")));
    for (long seed = FIRST;
        seed < FIRST + PROGRAMS && counts.getOrDefault("proved", 0) < PROGRAMS / 100;
        seed++) {
      RandomAtomics drawn = new RandomAtomics(seed);
      holdProof(
          seed,
          drawn.program(),
          Options.DEFAULT.withModel(drawn.model()).withAssumptions(drawn.assumptions()));
    }
    requireSound("proved", 0);
  }

  @Test
  void aCheckPassesOnlyIfEveryFindingIsAccepted() {
    for (long seed = FIRST; seed < FIRST + PROGRAMS / 5; seed++) {
      Program program = new RandomRaces(seed).program;
      Set<FindingKey> real = new LinkedHashSet<>();
      boolean whole =
          check(program, Options.DEFAULT.withReductions(false), into(real)) == Verdict.PASS;
      if (real.isEmpty()) {
        continue;
      }
      FindingKey left = List.copyOf(real).get((int) (seed % real.size()));
      Verdict butOne =
          check(
              program, Options.DEFAULT, (kind, sites) -> !left.equals(new FindingKey(kind, sites)));
      Verdict all =
          whole
              ? check(
                  program,
                  Options.DEFAULT,
                  (kind, sites) -> real.contains(new FindingKey(kind, sites)))
              : Verdict.INCONCLUSIVE;
      counts.merge("all but one accepted: " + butOne, 1, Integer::sum);
      counts.merge("all accepted: " + all, 1, Integer::sum);
      if (butOne == Verdict.PASS || all == Verdict.FAIL) {
        wrong.add(seed);
      }
    }
    requireSound("all accepted: PASS", PROGRAMS / 50);
  }

  private void requireSound(String counted, int least) {
    System.out.println(counts);
    assertThat(wrong).isEmpty();
    assertThat(counts.get(counted)).isGreaterThan(least);
  }

  /** With less accepted the runs are the same, up to the first finding that is not. */
  private void holdProof(long seed, Program program, Options options) {
    Set<FindingKey> asked = new LinkedHashSet<>();
    Prover prover =
        new Prover(
            options.model(),
            Assumptions.parse(options.assumptions()),
            into(asked),
            new Budget(() -> false, 1_000_000),
            done -> {});
    Attempt attempt = seed % 2 == 0 ? prover.prove(program) : prover.proveShuffled(seed, program);
    if (attempt instanceof Attempt.Proved && !asked.isEmpty()) {
      Verdict verdict =
          check(
              program,
              options.withReductions(false),
              (kind, sites) -> asked.contains(new FindingKey(kind, sites)));
      counts.merge("proved", 1, Integer::sum);
      counts.merge("then searched: " + verdict, 1, Integer::sum);
      if (verdict == Verdict.FAIL) {
        wrong.add(seed);
      }
    }
  }

  private static Verdict check(Program program, Options options, Acceptance acceptance) {
    AtomicLong looks = new AtomicLong();
    return QuickCheck.of(
            program,
            options.withAcceptance(acceptance).withCancelled(() -> looks.incrementAndGet() > LOOKS))
        .verdict();
  }

  private static Acceptance into(Set<FindingKey> asked) {
    return (kind, sites) -> {
      asked.add(new FindingKey(kind, sites));
      return true;
    };
  }
}
