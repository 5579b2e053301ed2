package dev.fenceline.internal.engine.simulate;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.engine.FindingKey;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;

/** Takes delays out of a failing schedule for as long as it still fails in the same way. */
final class ScheduleShrinker {
  /** More than this would make the token long. */
  private static final int MOST_DELAYS = 8;

  // Limits on work and not on time, so that every machine reduces alike.
  private static final int MOST_RUNS = 400;
  private static final long MOST_EVENTS = 20_000_000;

  private final Replayer player;
  private final long seed;
  private final FindingKey finding;
  private long runsLeft;

  private ScheduleShrinker(Replayer player, RawRun failing, FindingKey finding) {
    this.player = player;
    this.finding = finding;
    seed = failing.result().schedule().seed();
    runsLeft = Math.min(MOST_RUNS, MOST_EVENTS / (failing.log().size() + 1));
  }

  /** A schedule with few delays in which the finding is suspected too, if there is one. */
  static Optional<Schedule> reduce(Replayer player, RawRun failing, FindingKey finding) {
    if (!failing.result().schedule().hunts() || failing.delays() == null) {
      return Optional.empty();
    }
    return new ScheduleShrinker(player, failing, finding).reduce(idsOf(failing));
  }

  private Optional<Schedule> reduce(List<Integer> all) {
    List<Integer> kept = all;
    for (int chunk = all.size(); chunk > 0 && runsLeft > 0; ) {
      int before = kept.size();
      for (int from = 0; from < kept.size() && runsLeft > 0; ) {
        List<Integer> fewer = new ArrayList<>(kept);
        fewer.subList(from, Math.min(kept.size(), from + chunk)).clear();
        runsLeft--;
        RawRun played = player.play(new Schedule(seed, true, fewer));
        if (played.suspects(finding)) {
          fewer.retainAll(new HashSet<>(idsOf(played)));
          kept = fewer;
        } else {
          from += chunk;
        }
      }
      chunk = chunk == 1 && kept.size() < before ? 1 : chunk / 2;
    }
    return kept.size() > MOST_DELAYS
        ? Optional.empty()
        : Optional.of(new Schedule(seed, true, List.copyOf(kept)));
  }

  private static List<Integer> idsOf(RawRun played) {
    return requireNonNull(played.delays()).stream().map(Delays.Delay::id).toList();
  }
}
