package dev.fenceline.internal.engine.simulate;

import static java.util.Objects.requireNonNull;

import dev.fenceline.internal.Schedule;
import dev.fenceline.internal.Shrinker;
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

  /** The delays that took effect in the latest run that failed. */
  private List<Integer> used = List.of();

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
    used = all;
    // Leaving a delay out moves what follows, so one that was needed may no longer be.
    for (int before = Integer.MAX_VALUE; kept.size() < before && runsLeft > 0; ) {
      before = kept.size();
      kept = new ArrayList<>(Shrinker.shrink(kept, this::stillFails));
      kept.retainAll(new HashSet<>(used));
    }
    return kept.size() > MOST_DELAYS
        ? Optional.empty()
        : Optional.of(new Schedule(seed, true, List.copyOf(kept)));
  }

  private boolean stillFails(List<Integer> delays) {
    if (new HashSet<>(delays).containsAll(used)) {
      return true;
    } else if (runsLeft <= 0) {
      return false;
    }
    runsLeft--;
    RawRun played = player.play(new Schedule(seed, true, delays));
    if (!played.suspects(finding)) {
      return false;
    }
    used = idsOf(played).stream().filter(new HashSet<>(delays)::contains).toList();
    return true;
  }

  private static List<Integer> idsOf(RawRun played) {
    return requireNonNull(played.delays()).stream().map(Delay::id).toList();
  }
}
