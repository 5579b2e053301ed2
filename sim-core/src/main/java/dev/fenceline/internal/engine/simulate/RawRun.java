package dev.fenceline.internal.engine.simulate;

import static java.util.Objects.requireNonNull;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.engine.Ending;
import dev.fenceline.internal.engine.FindingKey;
import dev.fenceline.internal.engine.Point;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.program.Site;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A run as the engine leaves it, before the axioms have looked at its findings.
 *
 * @param result all but findings, caveats, delays and expiries, which need source lines
 * @param queued the first thread of each block that never got an SM
 * @param held the launches that were held back to the end
 * @param delays null if there were too many to list
 */
record RawRun(
    RunResult result,
    List<Suspect> suspects,
    Ending ending,
    List<Integer> queued,
    List<Integer> held,
    List<Waits.Expired> expired,
    Map<Caveat.Reason, Point> caveats,
    @Nullable List<Delay> delays,
    Log log) {
  /** Finding a thread's source lines is slow, so a large hang is named by one thread at each pc. */
  private static final int MOST_WAITERS = 256;

  private List<Point> pointsOf(Suspect suspect) {
    if (suspect.kind() != FindingKind.HANG) {
      return suspect.culprits().stream().map(Point::of).toList();
    }
    List<Point> roots = FindingKey.roots(ending.stalls());
    Set<Integer> pcs = new HashSet<>();
    return roots.stream()
        .filter(root -> pcs.add(root.pc()) || roots.size() <= MOST_WAITERS)
        .limit(MOST_WAITERS)
        .toList();
  }

  FindingKey keyOf(Suspect suspect) {
    return FindingKey.of(result.threads(), suspect.kind(), pointsOf(suspect));
  }

  boolean suspects(FindingKey finding) {
    return suspects.stream()
        .anyMatch(suspect -> suspect.kind() == finding.kind() && keyOf(suspect).equals(finding));
  }

  SampledFinding.Evidence evidence(Suspect suspect, @Nullable Counterexample confirmed) {
    boolean hangs = suspect.kind() == FindingKind.HANG;
    return new SampledFinding.Evidence(
        result.threads(),
        confirmed,
        suspect.culprits(),
        pointsOf(suspect),
        hangs ? ending.stalls().size() : 0,
        hangs ? queued : List.of(),
        hangs ? held : List.of());
  }

  /** The whole result. */
  RunResult with(List<SampledFinding> findings, List<Caveat> notes, boolean doubtful) {
    Map<Site, RunResult.Expiry> expiries = new LinkedHashMap<>();
    for (Waits.Expired limit : expired) {
      expiries.computeIfAbsent(
          result.threads().site(limit.thread(), limit.pc()),
          site ->
              new RunResult.Expiry(limit.thread(), site, limit.time() / Timing.NS, limit.report()));
    }
    boolean reduced = result.schedule().only() != null && delays != null;
    return new RunResult(
        result.threads(),
        result.schedule(),
        doubtful ? RunResult.End.CUT : result.end(),
        findings,
        notes,
        reduced ? requireNonNull(delays) : List.of(),
        result.virtualTimeNs(),
        result.ranks(),
        result.launches(),
        List.copyOf(expiries.values()),
        result.counts(),
        result.traceHash(),
        result.outcome());
  }
}
