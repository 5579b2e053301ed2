package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Patch;
import dev.fenceline.internal.report.Diagnosis;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** The fixes that might mend a finding, with the one that a colleague would try first in front. */
final class Candidates {
  /** A cause that explains more of what was seen stands before one that would mend it by force. */
  private static final List<Function<Symptom, Stream<Fix>>> RULES =
      List.of(
          DivergentBarriers::fixes,
          DependentLaunches::fixes,
          MissingEvents::fixes,
          PlainSpins::fixes,
          Resets::fixes,
          AsynchronousWaits::fixes,
          SignalPaths::fixes,
          AtomicUpdates::fixes,
          MissingBarriers::fixes,
          MissedSignals::fixes);

  private Candidates() {}

  static List<Fix> of(Diagnosis finding, Sources sources) {
    Symptom symptom = new Symptom(finding, sources);
    Set<Patch> seen = new HashSet<>();
    return RULES.stream()
        .flatMap(rule -> rule.apply(symptom))
        .map(Fix.NONE::and)
        .filter(fix -> !fix.steps().isEmpty() && seen.add(fix.patch()))
        .toList();
  }
}
