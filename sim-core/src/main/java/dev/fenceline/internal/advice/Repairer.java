package dev.fenceline.internal.advice;

import static dev.fenceline.internal.advice.CandidateEdits.concat;

import dev.fenceline.check.FindingKind;
import dev.fenceline.check.Verdict;
import dev.fenceline.internal.Shrinker;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.advice.HiddenRaces.Target;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.Mode;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.internal.report.Advice;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.kernel.Order;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Adds ordering to a failing program until it passes, and then takes away all that it can. */
final class Repairer {
  private final EditChecker checker;
  private final Collection<String> caveats;
  private final CandidateEdits candidates;
  private final List<Edit> barriers;

  /** Every edit in play, the most welcome first. */
  private final Set<Edit> all = new LinkedHashSet<>();

  /** Accesses of data, where a change would only hide a race. */
  private final Set<Target> ruledOut = new LinkedHashSet<>();

  /** The plain accesses that have raced with other plain ones. */
  private final Set<Target> racingData = new LinkedHashSet<>();

  Repairer(EditChecker checker, Collection<String> caveats) {
    this.checker = checker;
    this.caveats = caveats;
    candidates = new CandidateEdits(checker.program());
    barriers =
        Goal.of(checker.program()).hasLaunches() && checker.hasThreadsThatShareABlock()
            ? candidates.barriers()
            : List.of();
  }

  Advice.Conclusion repair(QuickCheck failed) {
    Advice.Failure failure = checker.failure(failed);
    failed.races().stream()
        .flatMap(List::stream)
        .filter(access -> access.mode().equals(Mode.VOLATILE_DATA))
        .map(Target::of)
        .forEach(ruledOut::add);
    all.addAll(candidates.raises());
    all.removeIf(this::isRuledOut);
    all.addAll(candidates.proxyFences());
    all.addAll(harmlessBarriers());
    all.addAll(candidates.fences());
    while (true) {
      Advice.Conclusion conclusion = search(failure);
      List<Edit> hiding =
          conclusion instanceof Advice.Repair repair
              ? HiddenRaces.in(repair.edits(), checker)
              : List.of();
      if (hiding.isEmpty()) {
        if (conclusion instanceof Advice.Unfixable) {
          suggestAtomics();
        }
        return conclusion;
      }
      hiding.forEach(edit -> ruledOut.add(Target.of((Edit.Change) edit)));
      all.removeIf(this::isRuledOut);
    }
  }

  private boolean isRuledOut(Edit edit) {
    return edit instanceof Edit.Change change && ruledOut.contains(Target.of(change));
  }

  /** A line that loads and stores what races most likely updates it. */
  private void suggestAtomics() {
    for (Target load : racingData) {
      if (load.from().kind() == InstructionOrdering.Kind.LOAD
          && racingData.stream()
              .anyMatch(store -> store.line().equals(load.line()) && !store.equals(load))) {
        caveats.add(
            Words.line(load.line().site())
                + ": atomic loads and stores would end the race and still lose updates; use one atomic, such as atomicAdd, or a lock");
      }
    }
  }

  private Advice.Conclusion search(Advice.Failure failure) {
    boolean heavy = false;
    while (true) {
      List<Edit> edits = List.copyOf(all);
      QuickCheck probe = checker.probe(edits);
      if (probe.verdict() == Verdict.PASS) {
        return minimised(failure, edits, true);
      } else if (probe.verdict() == Verdict.INCONCLUSIVE) {
        return fewAtATime(failure, probe);
      } else if (promote(probe, true)) {
        continue;
      }
      boolean onAnyMachine = checker.probeUnderSc(edits).verdict() == Verdict.FAIL;
      if (!onAnyMachine && !heavy) {
        heavy = true;
        all.addAll(candidates.heavy());
      } else if (!promote(probe, false)) {
        return lastResort(failure, new Advice.Unfixable(checker.failure(probe), onAnyMachine));
      }
    }
  }

  /** Unlike a fence, a barrier can make a program hang: alone, or with another. */
  private List<Edit> harmlessBarriers() {
    List<Edit> each =
        barriers.stream().filter(barrier -> checker.finishes(List.of(barrier))).toList();
    return Shrinker.grow(List.of(), each, checker::finishes);
  }

  /**
   * Lets racing plain accesses become strong. That is right for a flag, which races with a strong
   * access; for data it only hides the race, so data waits until nothing else is left.
   */
  private boolean promote(QuickCheck failed, boolean flagsOnly) {
    boolean grew = false;
    for (List<QuickCheck.Access> race : failed.races()) {
      List<Edit> plain =
          race.stream()
              .flatMap(access -> CandidateEdits.promotion(access).stream())
              .filter(edit -> !isRuledOut(edit))
              .toList();
      if (!flagsOnly
          || race.stream()
              .map(access -> InstructionOrdering.of(access.instruction()))
              .anyMatch(one -> one != null && one.order().isStrong())) {
        grew |= all.addAll(plain);
        plain.stream()
            .filter(edit -> !flagsOnly)
            .forEach(edit -> racingData.add(Target.of((Edit.Change) edit)));
      }
    }
    return grew;
  }

  /**
   * The barriers that were left out may be the cure, and those that were put in may be the cause.
   */
  private Advice.Conclusion lastResort(Advice.Failure failure, Advice.Unfixable unfixable) {
    List<Edit> others = all.stream().filter(edit -> !barriers.contains(edit)).toList();
    List<List<Edit>> tries = new ArrayList<>(List.of(others));
    barriers.stream()
        .filter(
            barrier -> !all.contains(barrier) || unfixable.remaining().kind() != FindingKind.RACE)
        .forEach(barrier -> tries.add(concat(others, List.of(barrier))));
    for (List<Edit> edits : tries) {
      if (checker.passes(edits)) {
        return minimised(failure, edits, false);
      }
    }
    if (checker.isOver()) {
      caveats.add(checker.overBecause());
      return new Advice.Unknown(Optional.of(failure));
    }
    if (tries.stream().anyMatch(edits -> checker.verdict(edits) == Verdict.INCONCLUSIVE)) {
      caveats.add(
          "with some block barriers the search was inconclusive, so one of them may be a repair");
      return new Advice.Unknown(Optional.of(failure));
    }
    return unfixable;
  }

  /** For when all the edits together are too much to decide. */
  private Advice.Conclusion fewAtATime(Advice.Failure failure, QuickCheck undecided) {
    List<Edit> edits = List.copyOf(all);
    for (Edit edit : edits) {
      if (checker.passes(List.of(edit))) {
        return minimised(failure, List.of(edit), true);
      }
    }
    for (int second = 1; second < edits.size() && !checker.isOver(); second++) {
      for (int first = 0; first < second; first++) {
        List<Edit> pair = List.of(edits.get(first), edits.get(second));
        if (checker.passes(pair)) {
          return minimised(failure, pair, false);
        }
      }
    }
    if (checker.isOver()) {
      caveats.add(checker.overBecause());
    } else {
      undecided.caveats().forEach(caveat -> caveats.add("with every edit made, " + caveat));
    }
    return new Advice.Unknown(Optional.of(failure));
  }

  /**
   * @param whole whether the passing edits include all that could be of use
   */
  private Advice.Conclusion minimised(Advice.Failure failure, List<Edit> passing, boolean whole) {
    Subsets subsets = new Subsets(checker, passing);
    List<Edit> irreducible = subsets.irreducible();
    if (checker.isOver() || !checker.passes(irreducible)) {
      caveats.add(
          checker.isOver()
              ? checker.overBecause()
              : "the edits pass all together, but could not be reduced");
      return new Advice.Unknown(Optional.of(failure));
    }
    List<Edit> repair = trimmed(irreducible);
    Optional<List<Edit>> smallest = subsets.smallest(irreducible);
    if (smallest.isPresent() && smallest.get().size() < repair.size()) {
      repair = trimmed(smallest.get());
    }
    return new Advice.Repair(
        failure, repair, smallest.isPresent() && (whole || repair.size() == 1));
  }

  /** Lowers each edit's order and scope for as long as the program still passes. */
  private List<Edit> trimmed(List<Edit> passing) {
    List<Edit> edits = List.copyOf(passing);
    for (int at = 0; at < edits.size(); at++) {
      Deque<Edit> milder = new ArrayDeque<>(milder(edits.get(at)));
      while (!milder.isEmpty()) {
        List<Edit> tried = new ArrayList<>(edits);
        tried.set(at, milder.pop());
        if (checker.passes(tried)) {
          edits = tried;
          milder = new ArrayDeque<>(milder(tried.get(at)));
        }
      }
    }
    return edits;
  }

  private List<Edit> milder(Edit edit) {
    List<Edit> milder = new ArrayList<>();
    if (edit instanceof Edit.Change change) {
      InstructionOrdering from = change.from();
      for (InstructionOrdering to : change.to().weaker()) {
        boolean noWeaker =
            to.order().isStrong()
                && InstructionOrdering.implies(to.order(), from.order())
                && to.scope().includes(from.scope());
        if (noWeaker
            && (to.scope().includes(checker.narrowestScope())
                || (from.isScoped() && to.scope() == from.scope())
                || !to.isScoped())) {
          milder.add(new Edit.Change(change.line(), from, to));
        }
      }
    } else if (edit instanceof Edit.Add add) {
      // Every architecture has fence.acq_rel, and only the newest have its halves.
      add.added().weaker().stream()
          .filter(
              to ->
                  InstructionOrdering.implies(to.order(), Order.ACQ_REL)
                      && to.scope().includes(checker.narrowestScope()))
          .forEach(to -> milder.add(new Edit.Add(add.line(), add.after(), to)));
    }
    return milder;
  }
}
