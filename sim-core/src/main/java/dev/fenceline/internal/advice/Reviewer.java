package dev.fenceline.internal.advice;

import static dev.fenceline.internal.advice.CandidateEdits.concat;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.internal.program.edit.Line;
import dev.fenceline.internal.program.edit.Mutations;
import dev.fenceline.internal.program.edit.Mutations.Use;
import dev.fenceline.internal.report.Advice;
import dev.fenceline.internal.verify.QuickCheck;
import dev.fenceline.kernel.Scope;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;

/** Weakens each ordering of a passing program in turn, and keeps what still passes. */
final class Reviewer {
  private final EditChecker checker;
  private final QuickCheck passed;
  private final Collection<String> caveats;
  private final List<Edit> accepted = new ArrayList<>();
  private final List<Advice.Need> needed = new ArrayList<>();
  private final List<Advice.Open> open = new ArrayList<>();

  Reviewer(EditChecker checker, QuickCheck passed, Collection<String> caveats) {
    this.passed = passed;
    this.checker = checker;
    this.caveats = caveats;
  }

  Advice.Review review() {
    List<Site> unreached = passed.unreached();
    List<Use> uses = Mutations.uses(checker.program(), Line::of);
    // Where a fence and an order do one job, the fence is the one to go.
    for (Use use :
        uses.stream().sorted(Comparator.comparing(one -> !one.ordering().standsAlone())).toList()) {
      if (unreached.stream().anyMatch(use.line()::issues)) {
        open.add(new Advice.Open(use, "no execution reaches it, at least from one caller"));
      } else if (use.ordering().isBarrier()
          && use.ordering().kind() != InstructionOrdering.Kind.CLUSTER_BARRIER
          && !checker.hasThreadsThatShareABlock()) {
        open.add(new Advice.Open(use, "a block has only one thread; try --set threads=2"));
      } else {
        weaken(use);
      }
    }
    boolean complete = !checker.isOver();
    if (!complete) {
      caveats.add(checker.overBecause());
    }
    List<Line> lines = uses.stream().map(Use::line).toList();
    accepted.sort(Comparator.comparingInt(edit -> lines.indexOf(edit.line())));
    needed.sort(Comparator.comparingInt(need -> lines.indexOf(need.use().line())));
    return new Advice.Review(
        List.copyOf(accepted), List.copyOf(needed), List.copyOf(open), complete);
  }

  private void weaken(Use use) {
    List<Edit> others = List.copyOf(accepted);
    Use now = use;
    List<Advice.Breakage> breakages = new ArrayList<>();
    List<Advice.Open> undecided = new ArrayList<>();
    Deque<Edit> steps = steps(now);
    while (!steps.isEmpty()) {
      Edit step = steps.pop();
      Edit edit =
          step instanceof Edit.Change change
              ? new Edit.Change(use.line(), use.ordering(), change.to())
              : new Edit.Drop(use.line(), use.ordering());
      if (checker.isOver()) {
        undecided.add(new Advice.Open(now, "there was no time left for it"));
        break;
      }
      QuickCheck alone = checker.probeWeakened(passed, List.of(edit));
      QuickCheck probe =
          alone.verdict() == Verdict.FAIL || others.isEmpty()
              ? alone
              : checker.probeWeakened(passed, concat(others, List.of(edit)));
      if (probe.verdict() == Verdict.FAIL) {
        breakages.add(
            new Advice.Breakage(step, checker.failure(probe), alone.verdict() == Verdict.FAIL));
      } else if (probe.verdict() == Verdict.INCONCLUSIVE) {
        undecided.add(new Advice.Open(now, "the search is inconclusive if you " + step.action()));
      } else {
        accepted.subList(others.size(), accepted.size()).clear();
        accepted.add(edit);
        if (!(step instanceof Edit.Change change)) {
          return;
        }
        now = new Use(use.line(), change.to());
        steps = steps(now);
        breakages.clear();
        undecided.clear();
      }
    }
    open.addAll(undecided);
    if (!breakages.isEmpty()) {
      needed.add(new Advice.Need(now, List.copyOf(breakages)));
    }
  }

  /** A flag never becomes a plain access, which a compiler may hoist or merge. */
  private Deque<Edit> steps(Use use) {
    Deque<Edit> steps = new ArrayDeque<>();
    for (Edit step : use.weakenings()) {
      if (!(step instanceof Edit.Change change)) {
        steps.add(step);
      } else if (change.to().order().isStrong()) {
        Scope scope = change.to().scope();
        if (scope == change.from().scope() || scope.includes(checker.narrowestScope())) {
          steps.add(step);
        } else {
          caveats.add(
              "block scope was not tried, since each GPU has only one block; try --set blocks=2");
        }
      }
    }
    return steps;
  }
}
