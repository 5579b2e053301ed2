package dev.fenceline.internal.engine.simulate;

import dev.fenceline.internal.confirm.RecordedRun;
import dev.fenceline.internal.confirm.Slice;
import dev.fenceline.internal.execution.Event;
import dev.fenceline.internal.program.Threads;
import it.unimi.dsi.fastutil.ints.IntOpenHashSet;
import it.unimi.dsi.fastutil.ints.IntSet;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.Optional;
import java.util.function.Predicate;

/** Plays a run again, to record as much of it as the axioms need for each suspect. */
final class Recordings {
  /** Up to here every event is recorded; beyond, only synchronisation and the cells at fault. */
  private static final int MOST_WHOLE = 1_000_000;

  /** No instruction accesses more than these aligned bytes, so its parts stay together. */
  private static final int SECTOR = 64;

  private final Replayer player;
  private final RawRun played;
  private final LongSet sectors = new LongOpenHashSet();
  private final IntSet culprits = new IntOpenHashSet();
  private RecordedRun recorded = new RecordedRun();
  private boolean isWhole;

  /** How many of the run's events the record covers. */
  private long covered;

  Recordings(Replayer player, RawRun played) {
    this.player = player;
    this.played = played;
    for (Suspect suspect : played.suspects()) {
      sectors.add(suspect.cell() / SECTOR);
      suspect.culprits().forEach(culprit -> culprits.add(culprit.thread()));
    }
  }

  /** A record with every event up to a suspect, if there is time and room for one. */
  Optional<RecordedRun> whole(Suspect suspect) {
    if (suspect.events() > MOST_WHOLE) {
      return Optional.empty();
    }
    if (!isWhole || covered <= suspect.events()) {
      isWhole = true;
      record(
          Math.max(FindingConfirmer.WHOLE_RUN, Math.min(MOST_WHOLE, 2 * suspect.events())),
          event -> true);
    }
    return upTo(suspect);
  }

  /**
   * A record that has at least what {@link Slice#narrow} keeps for a suspect's one or two events.
   */
  Optional<RecordedRun> focused(Suspect suspect) {
    if (suspect.events() <= MOST_WHOLE) {
      return whole(suspect);
    }
    if (isWhole || covered <= suspect.events()) {
      recordFocused(suspect);
    }
    // Which cells a fault turns on is known only from a record of its thread.
    boolean lacking = false;
    if (covered > suspect.events()) {
      for (long cell :
          recorded.cellsBehind(recorded.positionOf(suspect.culprits().get(0), suspect.cell()))) {
        lacking |= sectors.add(cell / SECTOR);
      }
    }
    if (lacking) {
      recordFocused(suspect);
    }
    return upTo(suspect);
  }

  private Optional<RecordedRun> upTo(Suspect suspect) {
    return covered > suspect.events() ? Optional.of(recorded) : Optional.empty();
  }

  private void recordFocused(Suspect suspect) {
    Threads threads = played.result().threads();
    isWhole = false;
    // The next suspects often follow soon.
    record(
        suspect.events() + suspect.events() / 16,
        event ->
            Slice.canOrder(threads, event)
                || culprits.contains(event.thread())
                || (event.isAccess() && sectors.contains(event.access().cell() / SECTOR)));
  }

  private void record(long room, Predicate<Event> wanted) {
    recorded = new RecordedRun();
    RawRun again = player.record(played.result().schedule(), new Log(room, wanted));
    recorded = again.log().recorded;
    boolean ended =
        again.result().end() == played.result().end() && again.log().size() == played.log().size();
    covered = again.log().isFull() ? again.log().size() : ended ? Long.MAX_VALUE : 0;
  }
}
