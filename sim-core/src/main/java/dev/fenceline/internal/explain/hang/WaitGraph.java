package dev.fenceline.internal.explain.hang;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.execution.Action;
import dev.fenceline.internal.execution.Stall;
import dev.fenceline.internal.execution.SyncPoint;
import dev.fenceline.internal.explain.index.CodeReader;
import dev.fenceline.internal.explain.index.ExecutionIndex;
import dev.fenceline.internal.explain.picture.Marks;
import dev.fenceline.internal.program.Region;
import dev.fenceline.internal.report.Picture;
import it.unimi.dsi.fastutil.ints.IntList;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/** Who waits for whom in a hang, for its picture. */
final class WaitGraph {
  private static final int MOST_LISTED = 10;
  private static final int MOST_DRAWN = 3;

  /** How many threads of later launches have their code searched for a write. */
  private static final int MOST_SEARCHED = 64;

  private final ExecutionIndex run;
  private final List<Stall> stalls;
  private final Map<Integer, List<Integer>> awaited = new HashMap<>();
  private final Map<Integer, Integer> missed = new HashMap<>();
  private final Map<Integer, Integer> unanswered = new HashMap<>();

  WaitGraph(ExecutionIndex run, List<Stall> stalls) {
    this.run = run;
    this.stalls = stalls;
  }

  /** Notes the first few threads that would have to act for one to go on. */
  void awaits(int thread, List<Integer> others) {
    awaited.put(thread, others);
  }

  /** Notes a write that would have ended a thread's wait, had it not been replaced. */
  void missed(int thread, int write) {
    missed.put(thread, write);
  }

  /** Notes a poll that no thread which has started will answer. */
  void polls(int thread, int read) {
    unanswered.put(thread, read);
  }

  /**
   * Lists each of the first waits, and next the one that holds it up. They come without whom they
   * await.
   */
  Marks marks(Map<Integer, Supplier<Picture.Wait>> waits) {
    Set<Integer> left = new LinkedHashSet<>(waits.keySet());
    Marks marks = new Marks();
    List<Picture.Wait> listed = new ArrayList<>();
    Optional<Integer> blocker = Optional.empty();
    while (!left.isEmpty() && listed.size() < MOST_LISTED) {
      boolean chained = blocker.filter(left::contains).isPresent();
      int thread = chained ? blocker.orElseThrow() : left.iterator().next();
      left.remove(thread);
      Picture.Wait wait = requireNonNull(waits.get(thread)).get();
      String cause = wait.cause();
      List<Integer> others = awaited.getOrDefault(thread, List.of());
      blocker = others.stream().findFirst();
      int write = missed.getOrDefault(thread, -1);
      Optional<Integer> unlaunched = laterWriter(thread);
      if (write >= 0) {
        others = List.of(run.event(write).thread());
      } else if (unlaunched.isPresent()) {
        others = List.of(unlaunched.get());
        cause = "the writer's launch follows one that is stuck";
        int launch = run.threads().place(unlaunched.get()).launch();
        blocker =
            waits.keySet().stream()
                .filter(
                    other ->
                        run.threads().order().precedes(run.threads().place(other).launch(), launch))
                .findFirst();
      } else if (unanswered.containsKey(thread)
          && stalls.stream().anyMatch(stall -> stall.awaits(SyncPoint.Kind.ADMISSION))) {
        cause += ", while other blocks wait for an SM";
      }
      if (listed.size() < MOST_DRAWN || chained) {
        marks.tag(lastEvent(thread), "stuck");
        marks.arrow(write, lastEvent(thread), Picture.Relation.CONFLICT, "missed this value");
        blocker.ifPresent(
            other ->
                marks.arrow(
                    lastEvent(thread), lastEvent(other), Picture.Relation.WAITS_FOR, "waits for"));
      }
      listed.add(
          new Picture.Wait(
              wait.thread(),
              wait.does(),
              wait.site(),
              others.stream().map(run.names()::thread).toList(),
              cause));
    }
    marks.waits(listed, waits.size());
    return marks;
  }

  /**
   * A thread of the launch that this one's cooperates with, which has not started and would write
   * what it polls.
   */
  private Optional<Integer> laterWriter(int thread) {
    Integer read = unanswered.get(thread);
    if (read == null) {
      return Optional.empty();
    }
    Action.Access flag = run.event(read).access();
    return stalls.stream()
        .filter(stall -> stall.awaits(SyncPoint.Kind.LAUNCH))
        .map(Stall::thread)
        .filter(other -> run.names().turn(other) == run.names().turn(thread))
        .limit(MOST_SEARCHED)
        .filter(
            other ->
                new CodeReader(run, other)
                    .writesFrom(0)
                    .containsKey(Region.address(flag.region(), flag.offset())))
        .findFirst();
  }

  private int lastEvent(int thread) {
    IntList own = run.execution().ofThread(thread);
    return own.isEmpty() ? -1 : own.getInt(own.size() - 1);
  }
}
