package dev.fenceline.internal.explain.hang;

import dev.fenceline.check.FindingKind;
import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Stall;
import dev.fenceline.internal.explain.hang.Waiter.Cause;
import dev.fenceline.internal.explain.index.Defects;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.picture.Traces;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.report.Defect;
import dev.fenceline.internal.report.Diagnosis;
import dev.fenceline.internal.report.Picture;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;

/** Explains a hang: who waits for what, with the waits that hold up the others first. */
public final class Hang {
  private static final int MOST_CAUSES = 3;
  private static final int MOST_BLOCKS = 4;

  private final ExecutionIndex run;
  private final Stalls stalls;
  private final WaitGraph graph;

  private Hang(ExecutionIndex run, List<Stall> stalled) {
    this.run = run;
    stalls = new Stalls(run, stalled);
    graph = new WaitGraph(run, stalled);
  }

  public static Diagnosis explain(ExecutionIndex run, List<Stall> stalls) {
    return new Hang(run, stalls).explain();
  }

  private Diagnosis explain() {
    StuckSpins spins = new StuckSpins(run, stalls, graph);
    StuckBarriers barriers = new StuckBarriers(run, stalls, graph);
    Map<Site, List<Waiter>> groups = new LinkedHashMap<>();
    List<Waiter> waiters =
        stalls.all().stream()
            .filter(stall -> !Stalls.awaitsLaunch(stall) && !Stalls.isQueued(stall))
            .map(
                stall ->
                    stall.meeting() == null
                        ? spins.explain(stall)
                        : barriers.explain(stall, stall.meeting()))
            .sorted(Comparator.comparing(Waiter::cause))
            .toList();
    waiters.forEach(
        waiter ->
            groups
                .computeIfAbsent(stalls.site(waiter.stall()), unused -> new ArrayList<>())
                .add(waiter));

    List<Diagnosis.Party> parties = new ArrayList<>();
    List<Diagnosis.Link> links = new ArrayList<>();
    List<Defect> defects = new ArrayList<>(Defects.lateResets(run));
    List<Integer> culprits = new ArrayList<>();
    List<Integer> shown = new ArrayList<>();
    groups.forEach(
        (site, alike) -> {
          Waiter first = alike.get(0);
          String others =
              alike.size() == 1
                  ? ""
                  : " (" + Words.count(alike.size() - 1, "more thread") + " stuck here)";
          parties.add(new Diagnosis.Party(stalls.name(first.stall()), first.did() + others, site));
          boolean isRoot =
              first.cause().compareTo(Cause.WRITER_WAITS) < 0
                  || first.cause() == waiters.get(0).cause();
          if (isRoot && links.size() < MOST_CAUSES) {
            links.add(new Diagnosis.Link(first.problem(), first.change(), null));
            culprits.addAll(stalls.lastEvents(first.stall()));
            shown.addAll(first.shown());
            if (first.cause() == Cause.OVERTAKEN) {
              defects.add(new Defect.Overtaken(first.problem(), site));
            }
          }
        });
    String message =
        waiters.isEmpty()
            ? "Hang: no thread can go on."
            : "Hang: the wait at "
                + Words.line(stalls.site(waiters.get(0).stall()))
                + " can never end. "
                + Words.count(waiters.size(), "thread")
                + (waiters.size() == 1 ? " is" : " are")
                + " stuck"
                + (stalls.all().stream().anyMatch(Stalls::awaitsLaunch)
                    ? ", and later launches never start."
                    : ".");
    List<String> queued =
        stalls.all().stream()
            .filter(Stalls::isQueued)
            .map(stall -> run.threads().place(stall.thread()).blockId())
            .distinct()
            .map(run.names()::block)
            .toList();
    if (!queued.isEmpty()) {
      message += " " + Words.list(queued, MOST_BLOCKS) + " never got an SM.";
      if (waiters.stream().noneMatch(waiter -> waiter.cause() == Cause.WRITER_QUEUED)) {
        links.add(0, new Diagnosis.Link(stalls.room(), stalls.makeRoom(), null));
      }
    }
    HeldTransfers.of(run, List.copyOf(stalls.all())).ifPresent(link -> links.add(0, link));
    Map<Integer, Supplier<Picture.Wait>> waits = new LinkedHashMap<>();
    waiters.forEach(
        waiter ->
            waits.put(
                waiter.stall().thread(),
                () ->
                    new Picture.Wait(
                        stalls.name(waiter.stall()),
                        waiter.did(),
                        stalls.site(waiter.stall()),
                        List.of(),
                        waiter.cause().words)));
    return Diagnosis.of(
            FindingKind.HANG,
            message,
            parties,
            links,
            Traces.of(run, culprits, shown, graph.marks(waits)))
        .withDefects(defects);
  }
}
