package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Change;
import dev.fenceline.cli.internal.source.Patch;
import dev.fenceline.internal.report.Diagnosis;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * Edits that are made together.
 *
 * @param isGuess whether only the source suggests it, so that it is worth showing only if it passes
 */
public record Fix(List<Step> steps, boolean isGuess) {
  static final Fix NONE = new Fix(List.of());

  Fix(List<Step> steps) {
    this(steps, false);
  }

  /** With only the first sentence of each cause, since the rest may tell of another fix's code. */
  Fix briefly() {
    return new Fix(
        steps.stream()
            .map(
                step ->
                    new Step(
                        step.why().replaceFirst("(?<=\\.) [A-Z].*", ""),
                        step.words(),
                        step.at(),
                        step.changes()))
            .toList(),
        isGuess);
  }

  Fix asGuess() {
    return new Fix(steps, true);
  }

  static Fix of(Step... steps) {
    return new Fix(List.of(steps));
  }

  /** Both fixes. Where two steps change one piece of code, the later knows better. */
  Fix and(Fix later) {
    List<Step> all = new ArrayList<>(steps);
    for (Step step : later.steps) {
      all.removeIf(
          earlier -> earlier.clashesWith(step) || earlier.changes().equals(step.changes()));
      all.add(step);
    }
    return new Fix(List.copyOf(all), isGuess || later.isGuess);
  }

  public Patch patch() {
    Set<Change> changes = new LinkedHashSet<>();
    steps.forEach(step -> changes.addAll(step.changes()));
    return new Patch(changes);
  }

  public List<Diagnosis.Link> links() {
    return steps.stream()
        .map(step -> new Diagnosis.Link(step.why(), step.words(), step.at().site()))
        .toList();
  }

  /** Whether it is only words, which nothing can try. */
  boolean isAdviceOnly() {
    return steps.stream().allMatch(step -> step.changes().isEmpty());
  }
}
