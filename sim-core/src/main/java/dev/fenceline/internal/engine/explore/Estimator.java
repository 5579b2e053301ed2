package dev.fenceline.internal.engine.explore;

import dev.fenceline.internal.Budget;
import dev.fenceline.internal.engine.SearchResults;
import dev.fenceline.internal.interpreter.Restart;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Estimates the number of executions, by Knuth's method with a population: at each depth a few
 * branches are drawn, and stand for all.
 */
final class Estimator {
  private static final int LARGEST_POPULATION = 512;

  /** The search does this much work for each unit spent here. */
  private static final int THRIFT = 12;

  private final Walker search;
  private final SplittableRandom random = new SplittableRandom(1);
  private long spent;
  private long needed;
  private double sum;
  private int samples;

  /** Grows with the search. A small one gives an early answer, and counts for less. */
  private int population = 16;

  Estimator(Walker search) {
    this.search = search;
  }

  /** Adds a sample if it can afford one, and returns the mean so far, or NaN. */
  double refine() {
    long allowed = search.interpreter.budget().spent() / THRIFT - spent;
    if (allowed > needed) {
      Budget budget = search.interpreter.budget().part(allowed);
      try {
        sum +=
            population
                * sample(search.copy(search.tally.copy(new SearchResults.Listener() {}), budget));
        samples += population;
        needed = 2 * budget.spent();
        population = Math.min(LARGEST_POPULATION, 2 * population);
      } catch (Budget.Spent | Restart gaveUp) {
        needed = 2 * budget.spent();
      }
      spent += budget.spent();
    }
    return sum / samples;
  }

  private double sample(Walker walker) {
    walker.start();
    double total = walker.tally.executions();
    double weight = 1;
    while (!walker.branches.isEmpty()) {
      List<OpenBranch> level = new ArrayList<>(walker.branches);
      walker.branches.clear();
      int drawn = Math.min(population, level.size());
      weight *= (double) level.size() / drawn;
      long before = walker.tally.executions();
      for (int i = 0; i < drawn; i++) {
        Collections.swap(level, i, random.nextInt(i, level.size()));
        walker.take(level.get(i).detached());
      }
      total += weight * (walker.tally.executions() - before);
    }
    return total;
  }
}
