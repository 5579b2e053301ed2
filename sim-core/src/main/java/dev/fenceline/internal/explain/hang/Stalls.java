package dev.fenceline.internal.explain.hang;

import dev.fenceline.internal.Words;
import dev.fenceline.internal.execution.Stall;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.program.Site;
import dev.fenceline.internal.program.analysis.Loop;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** The threads of a hang, and where each of them stands. */
final class Stalls {
  private static final String MAKE_ROOM =
      "Launch no more blocks than fit together, run kernels that wait for each other in one order on every GPU, or do not wait for other blocks.";

  private final ExecutionIndex run;
  private final Map<Integer, Stall> stalls = new LinkedHashMap<>();

  Stalls(ExecutionIndex run, List<Stall> stalled) {
    this.run = run;
    stalled.forEach(stall -> stalls.put(stall.thread(), stall));
  }

  Collection<Stall> all() {
    return stalls.values();
  }

  @Nullable Stall of(int thread) {
    return stalls.get(thread);
  }

  boolean has(int thread) {
    return stalls.containsKey(thread);
  }

  static boolean awaitsLaunch(Stall stall) {
    return stall.awaits(SyncPoint.Kind.LAUNCH);
  }

  static boolean isQueued(Stall stall) {
    return stall.awaits(SyncPoint.Kind.ADMISSION);
  }

  /** The first launch that is held back, if any is. */
  private OptionalInt heldLaunch() {
    return stalls.values().stream()
        .filter(stall -> SyncPoint.HELD_BACK.equals(stall.meeting()))
        .mapToInt(this::launchOf)
        .min();
  }

  private HeldBack whyHeld(int launch) {
    return HeldBack.of(run.threads(), launch, stalls.values().stream().map(Stall::thread).toList());
  }

  private int launchOf(Stall stall) {
    return run.threads().place(stall.thread()).launch();
  }

  String makeRoom() {
    return heldLaunch().isPresent() ? whyHeld(heldLaunch().getAsInt()).fix : MAKE_ROOM;
  }

  String room() {
    if (heldLaunch().isPresent()) {
      return whyHeld(heldLaunch().getAsInt()).cause;
    }
    int slots =
        stalls.values().stream()
            .filter(Stalls::isQueued)
            .mapToInt(
                stall ->
                    run.threads().program().slots(run.threads().place(stall.thread()).launch()))
            .min()
            .orElseThrow();
    return "A GPU holds "
        + Words.count(slots, "block")
        + " at a time, and a block keeps its SM until it exits.";
  }

  /** The iteration that a thread repeats, or its arrival at a meeting. */
  IntList lastEvents(Stall stall) {
    IntList own = run.execution().ofThread(stall.thread());
    int from = stall.meeting() == null ? stall.iteration() : own.size() - 1;
    return own.subList(Math.max(0, Math.min(from, own.size())), own.size());
  }

  Optional<Loop> loop(Stall stall) {
    return stall.meeting() == null
        ? run.loops(stall.thread()).around(stall.pc())
        : Optional.empty();
  }

  int[] polls(Stall stall) {
    return lastEvents(stall).intStream().filter(id -> run.event(id).isRead()).toArray();
  }

  Site site(Stall stall) {
    int[] polls = stall.meeting() == null ? polls(stall) : new int[0];
    return polls.length > 0 ? run.site(polls[0]) : run.site(stall.thread(), stall.pc());
  }

  String name(Stall stall) {
    return run.names().thread(stall.thread());
  }
}
