package dev.fenceline.internal.verify;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.program.Acceptance;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Report;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;

/**
 * Accepts what a check reports and checks again, until nothing is left. So only confirmed findings
 * are recorded, and the last check is the one that they will get from now on.
 */
public final class FindingRecorder implements Acceptance {
  private final Acceptance.Recording recording;

  /** A report's parties are chosen to explain, so the engines' own keys are kept from here. */
  private final Set<FindingKey> refused = new LinkedHashSet<>();

  private FindingRecorder(Acceptance.Recording recording) {
    this.recording = recording;
  }

  /** Makes the check once, unless the options record. All its turns share the time-out. */
  public static <T> T run(Options options, Function<Options, T> check, Function<T, Report> report) {
    if (!(options.acceptance() instanceof Acceptance.Recording recording)) {
      return check.apply(options);
    }
    FindingRecorder recorder = new FindingRecorder(recording);
    Options each =
        options.withAcceptance(recorder).withEnough(Options.FIRST_FAILURE).withoutFollowUps();
    Deadline clock = new Deadline(options.timeout(), options.cancelled());
    long start = clock.nanoTime();
    T result;
    do {
      Duration left = options.timeout().minusNanos(clock.nanoTime() - start);
      result = check.apply(each.withTimeout(left.isNegative() ? Duration.ZERO : left));
    } while (recorder.add(report.apply(result).findings()));
    return result;
  }

  @Override
  public synchronized boolean accepts(FindingKind kind, Set<Site> sites) {
    boolean accepted = recording.accepts(kind, sites);
    if (!accepted) {
      refused.add(new FindingKey(kind, sites));
    }
    return accepted;
  }

  private synchronized boolean add(List<Diagnosis> findings) {
    List<FindingKey> shown =
        refused.stream()
            .filter(key -> findings.stream().anyMatch(finding -> shows(finding, key)))
            .toList();
    refused.clear();
    shown.forEach(key -> recording.add(key.kind(), key.sites()));
    return !shown.isEmpty()
        && shown.stream().allMatch(key -> recording.accepts(key.kind(), key.sites()));
  }

  private static boolean shows(Diagnosis finding, FindingKey key) {
    Set<List<Site.Frame>> parties = chains(finding.sites());
    return finding.kind() == key.kind()
        && switch (key.kind()) {
          case RACE -> parties.equals(chains(key.sites()));
          case ASSERTION, MISUSE -> parties.containsAll(chains(key.sites()));
          case HANG ->
              key.sites().isEmpty() || chains(key.sites()).stream().anyMatch(parties::contains);
        };
  }

  private static Set<List<Site.Frame>> chains(Collection<Site> sites) {
    return sites.stream().map(Site::frames).collect(Collectors.toSet());
  }
}
