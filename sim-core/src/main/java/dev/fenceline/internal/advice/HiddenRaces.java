package dev.fenceline.internal.advice;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.Verdict;
import dev.fenceline.internal.program.Goal;
import dev.fenceline.internal.program.edit.Edit;
import dev.fenceline.internal.program.edit.InstructionOrdering;
import dev.fenceline.internal.program.edit.Line;
import dev.fenceline.internal.verify.QuickCheck;
import java.util.List;

/** Making data atomic ends its race, and is a repair only if the result is then always the same. */
final class HiddenRaces {
  /** The accesses of one kind at a line. */
  record Target(Line line, InstructionOrdering from) {
    static Target of(Edit.Change change) {
      return new Target(change.line(), change.from());
    }

    static Target of(QuickCheck.Access access) {
      return new Target(
          Line.of(access.site()), requireNonNull(InstructionOrdering.of(access.instruction())));
    }
  }

  private HiddenRaces() {}

  /** The edits of a passing repair that only hide a race. */
  static List<Edit> in(List<Edit> repair, EditChecker checker) {
    List<Edit> onData =
        repair.stream()
            .filter(edit -> edit instanceof Edit.Change change && isOnData(change, repair, checker))
            .toList();
    // What is volatile counts as strong, so there such an edit was tried before a true repair was.
    List<Edit> onVolatile =
        onData.stream().filter(edit -> ((Edit.Change) edit).from().order().isStrong()).toList();
    return onData.isEmpty() || !onVolatile.isEmpty()
        ? onVolatile
        : checker.hasOneResult(repair) ? List.of() : onData;
  }

  /** Whether without the change its access races as a plain one, and not on a flag. */
  private static boolean isOnData(Edit.Change change, List<Edit> repair, EditChecker checker) {
    if (!change.from().isAccess() || !Goal.of(checker.program()).hasPlainData()) {
      return false;
    }
    QuickCheck without =
        checker.probe(repair.stream().filter(edit -> !edit.equals(change)).toList());
    List<List<QuickCheck.Access>> races =
        without.races().stream()
            .filter(race -> race.stream().anyMatch(access -> isPlainSide(access, change)))
            .toList();
    return races.isEmpty()
        ? !change.from().order().isStrong() && without.verdict() == Verdict.INCONCLUSIVE
        : races.stream().flatMap(List::stream).noneMatch(QuickCheck.Access::polls);
  }

  private static boolean isPlainSide(QuickCheck.Access access, Edit.Change change) {
    return !access.mode().order().isStrong()
        && InstructionOrdering.of(access.instruction()) != null
        && Target.of(access).equals(Target.of(change));
  }
}
