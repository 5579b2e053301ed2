package dev.fenceline.internal.advice;

import static dev.fenceline.internal.advice.CandidateEdits.concat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Shrinker;
import dev.fenceline.internal.program.edit.Edit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Looks for small sets among edits that pass together. More ordering allows no new execution, so a
 * set that fails rules out all of its subsets.
 */
final class Subsets {
  /** A count and not a time, so that every machine gives the same answer. */
  private static final int MOST_SEARCHES = 400;

  private final EditChecker checker;
  private final List<Edit> all;

  /**
   * @param all the most welcome first
   */
  Subsets(EditChecker checker, List<Edit> all) {
    this.checker = checker;
    this.all = all;
  }

  /** A set from which no edit can be left out. */
  List<Edit> irreducible() {
    return Shrinker.shrink(all, edits -> !edits.isEmpty() && checker.passes(edits));
  }

  /**
   * A passing set of the least size, or empty if that was not settled. Each failing set is grown as
   * far as it still fails; any repair must then hold one of the edits that are left.
   */
  Optional<List<Edit>> smallest(List<Edit> known) {
    List<List<Edit>> cores = new ArrayList<>();
    int limit = checker.searches() + MOST_SEARCHES;
    int size = 1;
    while (size < known.size()) {
      Optional<List<Edit>> hitting = hitting(cores, List.of(), size);
      if (checker.isOver() || checker.searches() > limit) {
        return Optional.empty();
      } else if (hitting.isEmpty()) {
        size++;
        continue;
      }
      List<Edit> tried = inOrder(hitting.get());
      if (!fails(tried)) {
        return checker.passes(tried) ? Optional.of(tried) : Optional.empty();
      }
      List<Edit> failing = Shrinker.grow(tried, without(tried), this::fails);
      cores.add(without(failing));
    }
    return Optional.of(known);
  }

  private boolean fails(List<Edit> edits) {
    return edits.isEmpty() || checker.verdict(inOrder(edits)) == Verdict.FAIL;
  }

  /** Extends a choice to at most {@code size} edits, with one from every core. */
  private Optional<List<Edit>> hitting(List<List<Edit>> cores, List<Edit> chosen, int size) {
    Optional<List<Edit>> missed =
        cores.stream()
            .filter(core -> Collections.disjoint(core, chosen))
            .min(Comparator.comparingInt(List::size));
    if (missed.isEmpty()) {
      return Optional.of(chosen);
    } else if (chosen.size() == size || checker.isOver()) {
      return Optional.empty();
    }
    return missed.get().stream()
        .flatMap(edit -> hitting(cores, concat(chosen, List.of(edit)), size).stream())
        .findFirst();
  }

  private List<Edit> inOrder(List<Edit> edits) {
    return all.stream().filter(new HashSet<>(edits)::contains).toList();
  }

  private List<Edit> without(List<Edit> edits) {
    return all.stream().filter(Predicate.not(new HashSet<>(edits)::contains)).toList();
  }
}
