package dev.fenceline.internal.engine;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.execution.Stall;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.model.Counterexample;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.Threads;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** What makes two findings the same one: their kind and their call chains. */
public record FindingKey(FindingKind kind, Set<Site> sites) {
  public static FindingKey of(Threads threads, FindingKind kind, List<Point> points) {
    return new FindingKey(
        kind,
        points.stream()
            .map(point -> threads.site(point.thread(), point.pc()))
            .collect(Collectors.toUnmodifiableSet()));
  }

  public static FindingKey of(Counterexample found) {
    List<Point> points =
        found.kind() == FindingKind.HANG
            ? roots(found.stalls())
            : found.culprits().stream().map(id -> Point.of(found.execution().event(id))).toList();
    return of(found.execution().threads(), found.kind(), points);
  }

  /**
   * The waits that name a hang: the spins, since barriers only pass the wait on, if there are any.
   */
  public static List<Point> roots(List<Stall> stalls) {
    boolean spins = stalls.stream().anyMatch(stall -> stall.meeting() == null);
    return stalls.stream()
        .filter(
            stall ->
                stall.meeting() == null
                    || (!spins
                        && !stall.awaits(SyncPoint.Kind.LAUNCH)
                        && !stall.awaits(SyncPoint.Kind.ADMISSION)))
        .map(stall -> new Point(stall.thread(), stall.pc()))
        .toList();
  }
}
