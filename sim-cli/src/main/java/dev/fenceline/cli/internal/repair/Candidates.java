package dev.fenceline.cli.internal.repair;

import dev.fenceline.cli.internal.source.Patch;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.Diagnosis;
import java.util.Comparator;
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
          NonCoherentLoads::fixes,
          CooperativeLaunches::fixes,
          symptom -> isSignalled(symptom) ? Stream.empty() : ofStreams(symptom),
          Locks::fixes,
          PlainSpins::fixes,
          Resets::fixes,
          AsynchronousWaits::fixes,
          SignalPaths::fixes,
          AtomicUpdates::fixes,
          EqualStores::fixes,
          MissingBarriers::fixes,
          EarlyReads::fixes,
          MissedSignals::fixes,
          Candidates::ofStreams);

  private Candidates() {}

  /** Two kernels that signal to each other are meant to run together. */
  private static boolean isSignalled(Symptom symptom) {
    return symptom.unordered().isEmpty()
        || (!symptom.defects(Defect.WeakOrder.class).isEmpty()
            && symptom.accesses().map(Defect.Access::kernel).distinct().count() > 1);
  }

  private static Stream<Fix> ofStreams(Symptom symptom) {
    return Stream.concat(HostWaits.fixes(symptom), MissingEvents.fixes(symptom));
  }

  static List<Fix> of(Diagnosis finding, Sources sources) {
    Symptom symptom = new Symptom(finding, sources);
    Set<Patch> seen = new HashSet<>();
    return RULES.stream()
        .flatMap(rule -> rule.apply(symptom))
        .map(Fix.NONE::and)
        .filter(fix -> !fix.steps().isEmpty() && seen.add(fix.patch()))
        .sorted(Comparator.comparing(Fix::isGuess))
        .toList();
  }
}
